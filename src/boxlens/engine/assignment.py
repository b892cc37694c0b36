"""One-to-one assignment on a sparse list of pairs."""

from itertools import pairwise

import numpy as np

from boxlens.core.arrays import Flags, Floats, Ints, group_starts, position_in_group, sorted_by
from boxlens.core.errors import InputError

MAX_OPTIMAL_CELLS = 100_000_000
"""Objects times predictions in one cluster of overlapping boxes. The optimal rules hold a matrix of them."""
# Below this share of pairs settled in a round, a plain loop is faster than more rounds.
_SLOW_ROUND = 0.05
# With more pairs a prediction than this, taking the predictions in turn is faster than any round.
_MANY_CHOICES = 64
_BLOCK = 500_000


def greedy(pred: Ints, gt: Ints) -> Ints:
    """Goes down a list of pairs, and accepts each whose prediction and object are both still free.

    Args:
        pred, gt: `(N,)` pairs in order of priority. A prediction's rows must be adjacent.

    Returns:
        The accepted rows, ascending.
    """
    pred_used, gt_used = (np.zeros(boxes.max(initial=-1) + 1, dtype=bool) for boxes in (pred, gt))
    accepted = [np.empty(0, np.intp)]
    # Block by block, so that a long list needs little memory.
    for start in range(0, len(pred), _BLOCK):
        p, g = (boxes[start : start + _BLOCK].astype(np.intp, copy=False) for boxes in (pred, gt))
        firsts = group_starts(p)
        if len(p) > _MANY_CHOICES * np.count_nonzero(firsts):
            won = _by_prediction(p, g, np.flatnonzero(firsts), pred_used, gt_used)
        else:
            won = _in_rounds(p, g, pred_used, gt_used)
        accepted.append(start + won)
    return np.concatenate(accepted)


def _by_prediction(pred: Ints, gt: Ints, starts: Ints, pred_used: Flags, gt_used: Flags) -> Ints:
    """For piles of boxes, where each prediction has many objects to choose from."""
    accepted = []
    for start, stop in pairwise([*starts.tolist(), len(pred)]):
        row = start + int(gt_used[gt[start:stop]].argmin())
        if not (pred_used[pred[row]] or gt_used[gt[row]]):
            pred_used[pred[row]] = gt_used[gt[row]] = True
            accepted.append(row)
    return np.array(accepted, np.intp)


def _in_rounds(pred: Ints, gt: Ints, pred_used: Flags, gt_used: Flags) -> Ints:
    """A row that comes first for both its prediction and its object is accepted whatever happens elsewhere.

    So each round takes all such rows, and drops those that they exclude.
    """
    accepted, rows = np.zeros(len(pred), dtype=bool), np.arange(len(pred))
    first_row = np.empty(len(gt_used), np.intp)
    if gt_used.any():
        rows = np.flatnonzero(~(pred_used[pred] | gt_used[gt]))
        pred, gt = pred[rows], gt[rows]
    slow = False
    while len(rows):
        if slow:
            won = np.array(_one_by_one(pred, gt), np.intp)
        else:
            # Where an index repeats, NumPy assigns the last value.
            first_row[gt[::-1]] = rows[::-1]
            won = np.flatnonzero(group_starts(pred) & (first_row.take(gt) == rows))
        accepted[rows.take(won)] = pred_used[pred.take(won)] = gt_used[gt.take(won)] = True
        left = np.flatnonzero(~(pred_used.take(pred) | gt_used.take(gt)))
        slow = len(left) > (1 - _SLOW_ROUND) * len(rows)
        rows, pred, gt = rows[left], pred[left], gt[left]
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
        The accepted rows, ascending. Raises `InputError` beyond `MAX_OPTIMAL_CELLS`.
    """
    if not len(pred):
        return np.empty(0, np.intp)
    pred, gt = _renumbered(pred), _renumbered(gt)
    pred_cluster, gt_cluster = _clusters(pred, gt)
    shapes = np.column_stack([np.bincount(pred_cluster), np.bincount(gt_cluster)])
    _check_cells(*shapes[shapes.prod(axis=1).argmax()].tolist())
    cluster = pred_cluster[pred]
    # Most clusters hold one object or one prediction, and then their best pair is the answer.
    is_simple = (shapes.min(axis=1) == 1)[cluster]
    simple = np.flatnonzero(is_simple)
    simple = simple[np.lexsort((-iou[simple], cluster[simple]))]
    accepted = [simple[group_starts(cluster[simple])]]
    order = sorted_by(np.flatnonzero(~is_simple), cluster)
    pred_place, gt_place = _places(pred_cluster), _places(gt_cluster)
    for start, stop in pairwise([*np.flatnonzero(group_starts(cluster[order])).tolist(), len(order)]):
        rows = order[start:stop]
        gain = iou[rows]
        gain += most_pairs * shapes[cluster[rows[0]]].min()
        accepted.append(rows[_most_gain(pred_place[pred[rows]], gt_place[gt[rows]], gain)])
    return np.sort(np.concatenate(accepted))


def _renumbered(boxes: Ints) -> Ints:
    """From 0 up without gaps, in the same order."""
    present = np.zeros(boxes.max() + 1, dtype=bool)
    present[boxes] = True
    numbers: Ints = np.cumsum(present, dtype=boxes.dtype) - 1
    return numbers[boxes]


def _clusters(pred: Ints, gt: Ints) -> list[Ints]:
    """For each prediction and for each object: which cluster of overlapping boxes it is in."""
    # Imported here: SciPy takes longer to load than most evaluations take to run.
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    first_object = int(pred.max()) + 1
    nodes = first_object + int(gt.max()) + 1
    graph = csr_array((np.ones(len(pred), dtype=bool), (pred, first_object + gt)), shape=(nodes, nodes))
    return np.split(connected_components(graph, directed=False)[1], [first_object])


def _check_cells(predictions: int, objects: int) -> None:
    if predictions * objects > MAX_OPTIMAL_CELLS:
        raise InputError(
            f"{objects:,} objects and {predictions:,} predictions of one image overlap in one cluster. An optimal rule "
            f"has a limit of {MAX_OPTIMAL_CELLS:,} objects times predictions. Use another rule, or a higher threshold."
        )


def _places(cluster: Ints) -> Ints:
    """Each box's position among those of its cluster."""
    order, places = np.argsort(cluster, kind="stable"), np.empty_like(cluster)
    places[order] = position_in_group(cluster[order])
    return places


def _most_gain(row: Ints, column: Ints, gain: Floats) -> Flags:
    """Which of these cells of a matrix to take, with at most one in each row and each column."""
    from scipy.optimize import linear_sum_assignment

    # SciPy copies a matrix that is taller than wide, or that it is asked to maximise.
    if row.max() > column.max():
        row, column = column, row
    cost = np.zeros((row.max() + 1, column.max() + 1))
    cost[row, column] = gain
    chosen: Flags = linear_sum_assignment(np.negative(cost, out=cost))[1].astype(column.dtype)[row] == column
    return chosen
