"""Clusters: several predictions on one object. Without labels, predictions that overlap each other form one."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from boxlens.core.arrays import Flags, Ints, group_starts
from boxlens.core.nms_settings import METHODS, Suppression
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.overlaps import overlap
from boxlens.engine.reasons import Reason
from boxlens.engine.suppression.neighbours import find_neighbour_pairs
from boxlens.engine.suppression.stage import outcomes

INSIDE = 0.8
"""A fragment has at least this share of its area inside a larger box."""
LOOSELY_ON = 0.3
"""From this IoU, a prediction that is too loose to match still belongs to the object's cluster."""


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
    """One row for each extra box, grouped by cluster: the largest cluster first, and in it the highest score."""

    extra: Ints
    """`(N,)` rows of the predictions."""
    kind: Ints
    """`(N,)` values of `ExtraBoxKind`."""
    winner: Ints
    """`(N,)`: the prediction that took the object or, where none did, the most confident one on it."""
    gt: Ints
    """`(N,)`: the row of the object's label, or -1 without labels."""

    def __len__(self) -> int:
        return len(self.extra)

    def __getitem__(self, rows: slice | Ints) -> "DuplicateClusters":
        return DuplicateClusters(self.extra[rows], self.kind[rows], self.winner[rows], self.gt[rows])

    def followed_by(self, other: "DuplicateClusters") -> "DuplicateClusters":
        return DuplicateClusters(*map(np.append, vars(self).values(), vars(other).values()))

    @property
    def bounds(self) -> Ints:
        """`(clusters + 1,)`: the row at which each cluster starts, and where the last one ends."""
        return np.append(np.flatnonzero(group_starts(self.winner)), len(self))


def find_clusters(evaluation: Evaluation) -> DuplicateClusters:
    """The extra boxes among the counted predictions, grouped by label or, without labels, by overlap."""
    data, whole = evaluation.data, evaluation.unsliced
    clusters = _with_labels(whole) if len(data.gt) else _without_labels(whole, whole.counted)
    if len(data.gt) and data.unjudged.any():
        clusters = clusters.followed_by(_without_labels(whole, whole.counted & data.unjudged))
    if data.slice.where:
        of_label = np.append(data.gt.inside, False)[clusters.gt]
        inside = data.pred.inside[clusters.extra] if data.slice.has_precision else of_label
        clusters = clusters[np.flatnonzero(inside)]
    score = evaluation.data.pred.score[clusters.extra]
    highest = np.full(len(evaluation.data.pred), -np.inf)
    np.maximum.at(highest, clusters.winner, score)
    size = np.bincount(clusters.winner)[clusters.winner]
    return clusters[np.lexsort((clusters.extra, -score, clusters.winner, -highest[clusters.winner], -size))]


def _with_labels(evaluation: Evaluation) -> DuplicateClusters:
    data, findings, hits = evaluation.data, evaluation.pred, evaluation.matches.hits
    wrong, _ = evaluation.errors()
    gt, kind = findings.partner.copy(), np.full(len(data.pred), -1)
    kind[(findings.reason == Reason.LOOSE) & (findings.iou >= LOOSELY_ON)] = ExtraBoxKind.LOOSE

    for pairs in evaluation.overlap_index.same.blocks():
        pairs = pairs[wrong[pairs.pred] & (pairs.iou < evaluation.iou)]
        pairs = pairs[overlap(data.pred, pairs.pred, data.gt, pairs.gt, "ioa") >= INSIDE]
        pairs = pairs[group_starts(pairs.pred)]
        gt[pairs.pred], kind[pairs.pred] = pairs.gt, ExtraBoxKind.FRAGMENT

    for reason, its_kind in (
        (Reason.WRONG_CLASS, ExtraBoxKind.OTHER_CLASS),
        (Reason.DUPLICATE, ExtraBoxKind.DUPLICATE),
    ):
        rows = findings.reason == reason
        gt[rows], kind[rows] = findings.partner[rows], its_kind

    members = np.flatnonzero(kind >= 0)
    members = members[np.lexsort((-data.pred.score[members], gt[members]))]
    winner_of, leading = np.full(len(data.gt), -1), members[group_starts(gt[members])]
    winner_of[gt[leading]] = leading
    winner_of[hits.gt] = hits.pred
    extra = members[winner_of[gt[members]] != members]
    return DuplicateClusters(extra, kind[extra], winner_of[gt[extra]], gt[extra])


def _without_labels(evaluation: Evaluation, among: Flags) -> DuplicateClusters:
    rows = np.flatnonzero(among)
    pred = evaluation.data.pred[rows]
    # Matching accepts an IoU equal to its threshold, and suppression does not.
    (outcome,) = outcomes(pred, [Suppression(threshold=float(np.nextafter(evaluation.iou, 0)), agnostic=True)])
    winner = np.where(outcome.kept, np.arange(len(pred)), outcome.by)
    kind = np.where(pred.class_index == pred.class_index[winner], ExtraBoxKind.DUPLICATE, ExtraBoxKind.OTHER_CLASS)

    heads, container = np.flatnonzero(outcome.kept), np.arange(len(pred))
    nested = Suppression(METHODS["containment"], float(np.nextafter(INSIDE, 0)))
    for close_pairs in find_neighbour_pairs(pred[heads], nested):
        a, b = heads[close_pairs.first], heads[close_pairs.second]
        a_is_smaller = pred.judged_area[a] < pred.judged_area[b]
        container[np.where(a_is_smaller, a, b)] = np.where(a_is_smaller, b, a)
    while (container[container] != container).any():
        container = container[container]
    kind[container[winner] != winner] = ExtraBoxKind.FRAGMENT
    extra = np.flatnonzero(container[winner] != np.arange(len(pred)))
    return DuplicateClusters(rows[extra], kind[extra], rows[container[winner[extra]]], np.full(len(extra), -1))
