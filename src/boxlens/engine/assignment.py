"""One-to-one assignment on a sparse list of pairs."""

import numpy as np

from boxlens.core.arrays import Floats, Ints, group_starts

# Below this share of pairs settled in a round, a plain loop is faster than more rounds.
_SLOW_ROUND = 0.05


def greedy(pred: Ints, gt: Ints) -> Ints:
    """Goes down a list of pairs, and accepts each whose prediction and object are both still free.

    A row that comes first for both its prediction and its object is accepted whatever happens elsewhere, so each
    round takes all such rows and drops those that they exclude.

    Args:
        pred, gt: `(N,)` pairs in order of priority. A prediction's rows must be adjacent.

    Returns:
        The accepted rows, ascending.
    """
    accepted = np.zeros(len(pred), dtype=bool)
    rows = np.arange(len(pred))
    first_row = np.empty(gt.max(initial=-1) + 1, np.intp)
    gt_used = np.zeros(len(first_row), dtype=bool)
    pred_used = np.zeros(pred.max(initial=-1) + 1, dtype=bool)
    while len(rows):
        first_row[gt] = len(accepted)
        np.minimum.at(first_row, gt, rows)
        won = np.flatnonzero(group_starts(pred) & (first_row[gt] == rows))
        accepted[rows[won]] = pred_used[pred[won]] = gt_used[gt[won]] = True
        left = np.flatnonzero(~(pred_used[pred] | gt_used[gt]))
        slow = len(left) > (1 - _SLOW_ROUND) * len(rows)
        rows, pred, gt = rows[left], pred[left], gt[left]
        if slow:
            accepted[rows[_one_by_one(pred, gt)]] = True
            break
    return np.flatnonzero(accepted)


def _one_by_one(pred: Ints, gt: Ints) -> list[int]:
    """For chains of overlaps, which would settle one link a round."""
    accepted, taken, last = [], set(), -1
    for row, (p, g) in enumerate(zip(pred.tolist(), gt.tolist(), strict=True)):
        if p != last and g not in taken:
            accepted.append(row)
            taken.add(g)
            last = p
    return accepted


def optimal(pred: Ints, gt: Ints, iou: Floats, most_pairs: bool) -> Ints:
    """The one-to-one assignment with the largest IoU sum.

    Args:
        pred, gt, iou: `(N,)` candidate pairs.
        most_pairs: Chooses only among the assignments with as many pairs as possible.

    Returns:
        The accepted rows, ascending.
    """
    # Imported here: SciPy takes longer to load than most evaluations take to run.
    from scipy.optimize import linear_sum_assignment
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    if not len(pred):
        return np.empty(0, np.intp)
    pred, gt = (np.unique(boxes, return_inverse=True)[1] for boxes in (pred, gt))
    nodes = pred.max() + gt.max() + 2
    graph = coo_array((np.ones(len(pred)), (pred, pred.max() + 1 + gt)), shape=(nodes, nodes))
    cluster = connected_components(graph, directed=False)[1][pred]
    order = np.lexsort((-iou, cluster))
    starts = np.flatnonzero(group_starts(cluster[order]))
    # Most clusters hold one object or one prediction, and then their best pair is the answer.
    simple = np.zeros(len(starts), dtype=bool)
    for boxes in (pred[order], gt[order]):
        simple |= np.minimum.reduceat(boxes, starts) == np.maximum.reduceat(boxes, starts)
    accepted = [order[starts[simple]]]
    for start, stop in zip(starts[~simple], np.append(starts[1:], len(order))[~simple], strict=True):
        rows = order[start:stop]
        p, g = (np.unique(boxes[rows], return_inverse=True)[1] for boxes in (pred, gt))
        row_at = np.full((p.max() + 1, g.max() + 1), -1)
        row_at[p, g] = rows
        gain = np.where(row_at >= 0, iou[row_at] + most_pairs * min(row_at.shape), 0)
        chosen = row_at[linear_sum_assignment(gain, maximize=True)]
        accepted.append(chosen[chosen >= 0])
    return np.sort(np.concatenate(accepted))
