"""Two sets of labels against each other. Neither has scores, and swapping them gives the same pairs."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from boxlens.core import geometry
from boxlens.core.arrays import Flags, Floats, Ints
from boxlens.core.boxes import Boxes
from boxlens.core.dataset import Dataset
from boxlens.engine.assignment import optimal
from boxlens.engine.matcher import reaches
from boxlens.engine.overlaps import Pairs, find_pairs, overlap
from boxlens.engine.reasons import NEAR
from boxlens.features.review.double_labels import twins
from boxlens.features.review.score_calibration import ramp
from boxlens.features.review.shape import Shape
from boxlens.features.review.suspects import Suspect, SuspectKind, about_label, about_place, label_text


@dataclass(frozen=True)
class Tally:
    """Counts of one group. A pair whose classes differ counts in the class of each of its two boxes."""

    mean_iou: float | None
    own: int
    other: int
    agreed: int
    other_class: int
    other_box: int
    only_own: int
    only_other: int

    @property
    def agreement(self) -> float | None:
        """The share of all boxes, of both sets, that are in an agreeing pair."""
        return 2 * self.agreed / (self.own + self.other) if self.own + self.other else None


class Agreement:
    """`data.gt` is the set under review and `data.pred` the other."""

    def __init__(self, data: Dataset, iou: float) -> None:
        self.data = data
        self._free = (~data.gt.crowd, ~data.pred.crowd)
        (self._own_rank, own), (self._other_rank, other) = (_canonical(boxes) for boxes in (data.gt, data.pred))
        self._own_first = own <= other
        same, different = (find_pairs(data.pred, data.gt, same_class) for same_class in (True, False))
        self.agreed = self._assigned(same[reaches(same.iou, iou)])
        self.other_class = self._assigned(different[reaches(different.iou, iou)])
        self.other_box = self._assigned(same[same.iou >= min(NEAR, iou)])
        # What one set marks as a crowd, the other may label one by one.
        in_other, in_own = same[data.pred.crowd[same.pred]], same[data.gt.crowd[same.gt]]
        own_inside = overlap(data.gt, in_other.gt, data.pred, in_other.pred, "ioa")
        other_inside = overlap(data.pred, in_own.pred, data.gt, in_own.gt, "ioa")
        self.only_own, self.only_other = (free.copy() for free in self._free)
        self.only_own[in_other.gt[reaches(own_inside, iou)]] = False
        self.only_other[in_own.pred[reaches(other_inside, iou)]] = False

    def _assigned(self, pairs: Pairs) -> Pairs:
        """As many pairs as possible among the boxes that are still free, and of those the tightest."""
        own_free, other_free = self._free
        pairs = pairs[own_free[pairs.gt] & other_free[pairs.pred]]
        # Ties fall by the boxes' own order and the sets' own order, so not by which set was named first.
        first, second = (self._own_rank[pairs.gt], self._other_rank[pairs.pred])[:: 1 if self._own_first else -1]
        order = np.lexsort((second, first))
        chosen = pairs[order[optimal(first[order], second[order], pairs.iou[order], most_pairs=True)]]
        own_free[chosen.gt] = other_free[chosen.pred] = False
        return chosen

    def tallies(self, own_group: Ints, other_group: Ints, groups: int) -> list[Tally]:
        def of(group: Ints, rows: Ints | Flags, weights: Floats | None = None) -> Ints:
            return np.bincount(group[rows], weights, groups)

        agreed, other_box = (of(own_group, pairs.gt) for pairs in (self.agreed, self.other_box))
        mixed = self.other_class
        own_mixed, other_mixed = of(own_group, mixed.gt), of(other_group, mixed.pred)
        other_class = own_mixed + of(other_group, mixed.pred[own_group[mixed.gt] != other_group[mixed.pred]])
        only_own, only_other = of(own_group, self.only_own), of(other_group, self.only_other)
        own, other = agreed + other_box + own_mixed + only_own, agreed + other_box + other_mixed + only_other
        counts = np.column_stack([own, other, agreed, other_class, other_box, only_own, only_other]).tolist()
        mean_iou = geometry.ratio(of(own_group, self.agreed.gt, self.agreed.iou), agreed, np.nan).tolist()
        return [Tally(None if np.isnan(mean) else mean, *row) for row, mean in zip(counts, mean_iou, strict=True)]

    def overall(self) -> Tally:
        return self.tallies(np.zeros(len(self.data.gt), np.intp), np.zeros(len(self.data.pred), np.intp), 1)[0]

    def by_class(self) -> list[Tally]:
        return self.tallies(self.data.gt.class_index, self.data.pred.class_index, len(self.data.classes))

    def by_image(self) -> list[Tally]:
        return self.tallies(self.data.gt.image, self.data.pred.image, len(self.data.images))

    def disagreements(self, other: str) -> Iterator[Suspect]:
        """The plainest rank highest: another class in the same place, then large objects in one set only."""
        data = self.data
        for kind, pairs in ((SuspectKind.WRONG_CLASS, self.other_class), (SuspectKind.LOOSE, self.other_box)):
            for pred, gt, iou in zip(pairs.pred.tolist(), pairs.gt.tolist(), pairs.iou.tolist(), strict=True):
                offered = Shape.of(data, data.pred, pred)
                if kind == SuspectKind.LOOSE:
                    text, rank = f"{other} draws this {label_text(data, gt)} differently: IoU {iou:.2f}.", 0.6 - iou / 2
                else:
                    text = f"Labelled {label_text(data, gt)}, but {other} says “{offered.name}” (IoU {iou:.2f})."
                    rank = 0.8 + iou / 6
                yield about_label(data, gt, kind, offered, text, rank)
        rank_of_own, rank_of_other = (_by_size(data, boxes) for boxes in (data.gt, data.pred))
        for row in np.flatnonzero(self.only_other).tolist():
            text = f"{other} has “{data.classes[data.pred.class_index[row]]}” here, and these labels do not."
            yield about_place(data, row, text, rank_of_other[row])
        for row in np.flatnonzero(self.only_own).tolist():
            text = f"Labelled {label_text(data, row)}, but {other} has no label for it."
            yield about_label(data, row, SuspectKind.UNSUPPORTED, None, text, rank_of_own[row])
        unpaired = set(data.gt.row[self.only_own].tolist())
        yield from (twin for twin in twins(data, ~self.only_own) if twin.label in unpaired)


def _canonical(boxes: Boxes) -> tuple[Ints, bytes]:
    """Each box's rank, and the set's content, in an order that depends on neither files nor sides."""
    order = np.lexsort((boxes.class_index, *boxes.xyxy.T))
    return np.argsort(order), boxes.xyxy[order].tobytes() + boxes.class_index[order].tobytes()


def _by_size(data: Dataset, boxes: Boxes) -> Floats:
    """An image that one set leaves empty was probably not that set's work, so it comes last."""
    in_both = np.isin(boxes.image, data.gt.image) & np.isin(boxes.image, data.pred.image)
    return np.where(in_both, 0.5, 0.0) + 0.25 * ramp(np.sqrt(boxes.area), 0, np.sqrt(boxes.area.max(initial=1)))
