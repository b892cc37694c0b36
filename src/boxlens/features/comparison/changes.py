"""The objects and the false positives that one run has and the other has not."""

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
    good: bool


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


def find_changes(a: Evaluation, b: Evaluation) -> dict[str, Ints]:
    """For each of `KINDS`, rows of objects or of its side's predictions, most confident first.

    Boxes pair one to one, so new less gone is exactly the difference of the two counts.
    """
    wrong = [np.flatnonzero(run.errors()[0]) for run in (a, b)]
    lone = _without_counterpart(a.data.pred[wrong[0]], b.data.pred[wrong[1]])
    gone, new = (
        rows[alone][argsort_desc(run.data.pred.score[rows[alone]])]
        for run, rows, alone in zip((a, b), wrong, lone, strict=True)
    )
    duplicates_gone, duplicates_new = _surplus_duplicates(a, b, gone), _surplus_duplicates(b, a, new)
    found = (_found_alone(b, a), _found_alone(a, b), gone, new, duplicates_gone, duplicates_new)
    return dict(zip(KINDS, found, strict=True))


def _found_alone(run: Evaluation, other: Evaluation) -> Ints:
    objects = run.matches.hits.gt
    return objects[~np.isin(objects, other.matches.hits.gt)]


def alike(a: Boxes, b: Boxes) -> Pairs:
    """The predictions of two runs that stand for the same thing, with those of `a` in the place of objects."""
    as_objects = replace(a, crowd=np.zeros(len(a), bool))
    pairs = find_pairs(b, as_objects, same_class=True)
    return pairs[pairs.iou >= SAME_MISTAKE]


def _without_counterpart(a: Boxes, b: Boxes) -> tuple[Flags, Flags]:
    """The closest boxes pair first, and among equals those with the closest scores."""
    pairs = alike(a, b)
    best = np.zeros(len(b))
    np.maximum.at(best, pairs.pred, pairs.iou)
    score_gap = np.abs(a.score[pairs.gt] - b.score[pairs.pred])
    pairs = pairs[np.lexsort((score_gap, -pairs.iou, pairs.pred, -best[pairs.pred]))]
    pairs = pairs[greedy(pairs.pred, pairs.gt)]
    lone_a, lone_b = np.ones(len(a), bool), np.ones(len(b), bool)
    lone_a[pairs.gt] = lone_b[pairs.pred] = False

    # A box without area overlaps nothing, not even itself, so it pairs by its corners.
    empty_a, empty_b = (np.flatnonzero(lone & (geometry.area(x.xyxy) == 0)) for lone, x in ((lone_a, a), (lone_b, b)))
    keys = [np.column_stack([x.image, x.class_index, x.xyxy]) for x in (a[empty_a], b[empty_b])]
    places = np.unique(np.concatenate(keys), axis=0, return_inverse=True)[1].ravel()
    place_a, place_b = np.split(places, [len(empty_a)])
    lone_a[empty_a], lone_b[empty_b] = _surplus(place_a, place_b), _surplus(place_b, place_a)
    return lone_a, lone_b


def _surplus(own: Ints, other: Ints) -> Flags:
    """For each key, its last entries in `own`, as many as `own` has more of it than `other`."""
    order, surplus = np.argsort(own, kind="stable"), np.zeros(len(own), bool)
    surplus[order] = position_in_group(own[order]) >= np.bincount(other, minlength=own.max(initial=0) + 1)[own[order]]
    return surplus


def duplicates_of(run: Evaluation) -> Ints:
    return np.flatnonzero(run.pred.reason == Reason.DUPLICATE)


def _surplus_duplicates(run: Evaluation, other: Evaluation, lone: Ints) -> Ints:
    """Where an object has more of them in `run`, those without a counterpart are the ones to show."""
    rows, score = duplicates_of(run), run.data.pred.score
    rows = rows[np.lexsort((-score[rows], np.isin(rows, lone)))]
    rows = rows[_surplus(run.pred.partner[rows], other.pred.partner[duplicates_of(other)])]
    return rows[argsort_desc(score[rows])]
