"""Piles: the boxes on one object. Without labels, a cluster of predictions stands in for the object."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from boxlens.core.arrays import Ints, group_starts
from boxlens.core.nms_settings import METHODS, Suppression
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.overlaps import overlap
from boxlens.engine.reasons import Reason
from boxlens.engine.suppression.neighbours import find_neighbour_pairs
from boxlens.engine.suppression.stage import outcomes

INSIDE = 0.8
"""A fragment has at least this share of its area inside a larger box."""
LOOSELY_ON = 0.3
"""From this IoU, a box that is too loose to match is still meant for the object."""


class ExtraBoxKind(IntEnum):
    DUPLICATE = 0
    OTHER_CLASS = 1
    FRAGMENT = 2
    LOOSE = 3


KIND_NOUNS = {
    ExtraBoxKind.DUPLICATE: ("duplicate", "duplicates"),
    ExtraBoxKind.OTHER_CLASS: ("other class", "of another class"),
    ExtraBoxKind.FRAGMENT: ("fragment", "fragments"),
    ExtraBoxKind.LOOSE: ("loose", "loose"),
}


@dataclass(frozen=True, eq=False)
class DuplicateClusters:
    """One row for each extra box: the worst pile first, and within it the most confident."""

    extra: Ints
    kind: Ints
    winner: Ints
    """The prediction that took the object or, where none did, the most confident one on it."""
    gt: Ints
    """-1 without labels."""

    def __len__(self) -> int:
        return len(self.extra)

    def __getitem__(self, rows: slice | Ints) -> "DuplicateClusters":
        return DuplicateClusters(self.extra[rows], self.kind[rows], self.winner[rows], self.gt[rows])

    @property
    def bounds(self) -> Ints:
        """Where each pile starts, and where the last one ends."""
        return np.append(np.flatnonzero(group_starts(self.winner)), len(self))


def find_clusters(evaluation: Evaluation) -> DuplicateClusters:
    clusters = _on_objects(evaluation) if len(evaluation.data.gt) else _in_clusters(evaluation)
    score = evaluation.data.pred.score[clusters.extra]
    highest = np.full(len(evaluation.data.pred), -np.inf)
    np.maximum.at(highest, clusters.winner, score)
    size = np.bincount(clusters.winner)[clusters.winner]
    return clusters[np.lexsort((clusters.extra, -score, clusters.winner, -highest[clusters.winner], -size))]


def _on_objects(evaluation: Evaluation) -> DuplicateClusters:
    data, found, hits = evaluation.data, evaluation.pred, evaluation.matches.hits
    wrong, _ = evaluation.errors()
    gt, kind = found.partner.copy(), np.full(len(data.pred), -1)
    kind[(found.reason == Reason.LOOSE) & (found.iou >= LOOSELY_ON)] = ExtraBoxKind.LOOSE

    pairs = evaluation.overlap_index.same
    pairs = pairs[wrong[pairs.pred] & (pairs.iou < evaluation.iou)]
    pairs = pairs[overlap(data.pred, pairs.pred, data.gt, pairs.gt, "ioa") >= INSIDE]
    pairs = pairs[group_starts(pairs.pred)]
    gt[pairs.pred], kind[pairs.pred] = pairs.gt, ExtraBoxKind.FRAGMENT

    for reason, its_kind in (
        (Reason.WRONG_CLASS, ExtraBoxKind.OTHER_CLASS),
        (Reason.DUPLICATE, ExtraBoxKind.DUPLICATE),
    ):
        rows = found.reason == reason
        gt[rows], kind[rows] = found.partner[rows], its_kind

    members = np.flatnonzero(kind >= 0)
    members = members[np.lexsort((-data.pred.score[members], gt[members]))]
    winner_of, leading = np.full(len(data.gt), -1), members[group_starts(gt[members])]
    winner_of[gt[leading]] = leading
    winner_of[hits.gt] = hits.pred
    extra = members[winner_of[gt[members]] != members]
    return DuplicateClusters(extra, kind[extra], winner_of[gt[extra]], gt[extra])


def _in_clusters(evaluation: Evaluation) -> DuplicateClusters:
    rows = np.flatnonzero(evaluation.counted)
    pred = evaluation.data.pred[rows]
    # Matching accepts an IoU equal to its threshold, and suppression does not.
    (outcome,) = outcomes(pred, [Suppression(threshold=float(np.nextafter(evaluation.iou, 0)), agnostic=True)])
    winner = np.where(outcome.kept, np.arange(len(pred)), outcome.by)
    kind = np.where(pred.class_index == pred.class_index[winner], ExtraBoxKind.DUPLICATE, ExtraBoxKind.OTHER_CLASS)

    heads, whole = np.flatnonzero(outcome.kept), np.arange(len(pred))
    nested = Suppression(METHODS["containment"], float(np.nextafter(INSIDE, 0)))
    for close_pairs in find_neighbour_pairs(pred[heads], nested):
        a, b = heads[close_pairs.first], heads[close_pairs.second]
        a_is_smaller = pred.area[a] < pred.area[b]
        whole[np.where(a_is_smaller, a, b)] = np.where(a_is_smaller, b, a)
    while (whole[whole] != whole).any():
        whole = whole[whole]
    kind[whole[winner] != winner] = ExtraBoxKind.FRAGMENT
    extra = np.flatnonzero(whole[winner] != np.arange(len(pred)))
    return DuplicateClusters(rows[extra], kind[extra], rows[whole[winner[extra]]], np.full(len(extra), -1))
