"""The objects that only one run finds, and the false positives that only one run has."""

from dataclasses import dataclass, replace

import numpy as np

from boxlens.core import geometry
from boxlens.core.arrays import Flags, Ints, argsort_desc, position_in_group
from boxlens.core.boxes import Boxes
from boxlens.engine.assignment import greedy
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.overlaps import Pairs, find_pairs
from boxlens.engine.reasons import Reason

SAME_MISTAKE = 0.5
"""From this IoU, a false positive of A and one of B, of one class, are the same mistake."""


@dataclass(frozen=True)
class ChangeKind:
    key: str
    title: str
    help: str
    run_index: int
    """The run that has the box, or that found the object: 0 for A, 1 for B."""
    of_objects: bool
    """Whether the changed boxes are labels, as opposed to predictions."""
    good: bool | None
    """Whether the change makes B better than A. None if only labels could tell."""


_PAIRING = f"Boxes pair one to one, by class and from IoU {SAME_MISTAKE:g}; duplicates are among them"
KINDS = {
    kind.key: kind
    for kind in (
        ChangeKind("fixed", "Objects fixed", "Found by B alone", 1, True, True),
        ChangeKind("broken", "Objects broken", "Found by A alone", 0, True, False),
        ChangeKind("fp_gone", "False positives gone", f"A's that pair with none of B's. {_PAIRING}", 0, False, True),
        ChangeKind("fp_new", "False positives new", f"B's that pair with none of A's. {_PAIRING}", 1, False, False),
        ChangeKind(
            "duplicates_gone", "Duplicates gone", "A's, beyond those that B has on the same object", 0, False, True
        ),
        ChangeKind(
            "duplicates_new", "Duplicates new", "B's, beyond those that A has on the same object", 1, False, False
        ),
    )
}
_SAME_PLACE = f"from IoU {SAME_MISTAKE:g}, one to one"
DISAGREEMENTS = {
    kind.key: kind
    for kind in (
        ChangeKind("only_a", "Only in A", f"A's boxes that pair with none of B's, {_SAME_PLACE}", 0, False, None),
        ChangeKind("only_b", "Only in B", f"B's boxes that pair with none of A's, {_SAME_PLACE}", 1, False, None),
        ChangeKind("other_class", "Another class", "B's boxes where A has one of another class", 1, False, None),
    )
}
"""What takes the place of `KINDS` without labels."""
ALL_KINDS = KINDS | DISAGREEMENTS


def find_disagreements(a: Evaluation, b: Evaluation) -> dict[str, Ints]:
    """As `find_changes`, for the keys of `DISAGREEMENTS`. Boxes pair within their class first, and then across."""
    preds, rows = (a.data.pred, b.data.pred), [np.flatnonzero(each.counted) for each in (a, b)]
    lone = _without_counterpart(preds[0][rows[0]], preds[1][rows[1]])
    of_a, of_b = rows[0][lone[0]], rows[1][lone[1]]
    only_a, only_b = _without_counterpart(classless(preds[0][of_a]), classless(preds[1][of_b]))
    found = {}
    for kind, own in zip(DISAGREEMENTS.values(), (of_a[only_a], of_b[only_b], of_b[~only_b]), strict=True):
        inside = own[preds[kind.run_index].inside[own]]
        found[kind.key] = inside[argsort_desc(preds[kind.run_index].score[inside])]
    return found


def classless(boxes: Boxes) -> Boxes:
    return replace(boxes, class_index=np.zeros_like(boxes.class_index))


def find_changes(a: Evaluation, b: Evaluation) -> dict[str, Ints]:
    """What differs between two evaluations of aligned runs.

    False positives pair one to one, so "new" minus "gone" is exactly the difference of the two counts.

    Returns:
        For each key of `KINDS`, rows of the labels or of the predictions of the run at its `run_index`, most
        confident first.
    """
    wrong = [np.flatnonzero(evaluation.errors()[0]) for evaluation in (a, b)]
    lone = _without_counterpart(a.data.pred[wrong[0]], b.data.pred[wrong[1]])
    gone, new = (
        rows[alone][argsort_desc(evaluation.data.pred.score[rows[alone]])]
        for evaluation, rows, alone in zip((a, b), wrong, lone, strict=True)
    )
    duplicates_gone, duplicates_new = _surplus_duplicates(a, b, gone), _surplus_duplicates(b, a, new)
    found = (_found_alone(b, a), _found_alone(a, b), gone, new, duplicates_gone, duplicates_new)
    return dict(zip(KINDS, found, strict=True))


def _found_alone(evaluation: Evaluation, other: Evaluation) -> Ints:
    objects = evaluation.matches.hits.gt
    return objects[~np.isin(objects, other.matches.hits.gt)]


def alike(a: Boxes, b: Boxes) -> Pairs:
    """Pairs of two runs' predictions with one class and IoU >= `SAME_MISTAKE`. `gt` indexes `a`, and `pred` `b`."""
    as_objects = replace(a, crowd=np.zeros(len(a), bool))
    return find_pairs(b, as_objects, same_class=True, least_iou=SAME_MISTAKE)


def _without_counterpart(a: Boxes, b: Boxes) -> tuple[Flags, Flags]:
    """Flags the boxes of each run that stay unpaired. The highest IoU pairs first, then the closest scores."""
    pairs = alike(a, b)
    best = np.zeros(len(b))
    np.maximum.at(best, pairs.pred, pairs.iou)
    score_gap = np.abs(a.score[pairs.gt] - b.score[pairs.pred])
    pairs = pairs[np.lexsort((score_gap, -pairs.iou, pairs.pred, -best[pairs.pred]))]
    pairs = pairs[greedy(pairs.pred, pairs.gt)]
    lone_a, lone_b = np.ones(len(a), bool), np.ones(len(b), bool)
    lone_a[pairs.gt] = lone_b[pairs.pred] = False

    # A box without area overlaps nothing, not even itself, so it pairs by its corners.
    empty_a, empty_b = (
        np.flatnonzero(lone & (geometry.area(x.judged_bounds) == 0)) for lone, x in ((lone_a, a), (lone_b, b))
    )
    keys = [np.column_stack([x.image, x.class_index, x.xyxy]) for x in (a[empty_a], b[empty_b])]
    places = np.unique(np.concatenate(keys), axis=0, return_inverse=True)[1].ravel()
    place_a, place_b = np.split(places, [len(empty_a)])
    lone_a[empty_a], lone_b[empty_b] = _surplus(place_a, place_b), _surplus(place_b, place_a)
    return lone_a, lone_b


def _surplus(keys: Ints, other_keys: Ints) -> Flags:
    """Where a key occurs n times more often in `keys` than in `other_keys`, flags its last n entries."""
    order, surplus = np.argsort(keys, kind="stable"), np.zeros(len(keys), bool)
    surplus[order] = (
        position_in_group(keys[order]) >= np.bincount(other_keys, minlength=keys.max(initial=0) + 1)[keys[order]]
    )
    return surplus


def duplicates_of(evaluation: Evaluation) -> Ints:
    """The rows of the predictions whose reason is "duplicate"."""
    return np.flatnonzero(evaluation.pred.reason == Reason.DUPLICATE)


def _surplus_duplicates(evaluation: Evaluation, other: Evaluation, lone: Ints) -> Ints:
    """The duplicates beyond those that `other` has on the same object, preferring the unpaired rows `lone`."""
    rows, score = duplicates_of(evaluation), evaluation.data.pred.score
    rows = rows[np.lexsort((-score[rows], np.isin(rows, lone)))]
    rows = rows[_surplus(evaluation.pred.partner[rows], other.pred.partner[duplicates_of(other)])]
    return rows[argsort_desc(score[rows])]
