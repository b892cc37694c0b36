"""Which boxes of one table overlap each other."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from boxlens.core.arrays import Flags, Floats, Ints, argsort_desc, expand_ranges, sorted_by
from boxlens.core.boxes import Boxes
from boxlens.core.nms_settings import Suppression
from boxlens.engine.overlaps import check_pair_count, overlap

MAX_NEIGHBOUR_PAIRS = 10_000_000


@dataclass(frozen=True, eq=False)
class NeighbourPairs:
    """Pairs of boxes, with `first < second`."""

    first: Ints
    second: Ints
    overlap: Floats

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, rows: Ints | Flags) -> "NeighbourPairs":
        if rows.dtype == bool and rows.all():
            return self
        picked = np.flatnonzero(rows) if rows.dtype == bool else rows
        return NeighbourPairs(self.first[picked], self.second[picked], self.overlap[picked])

    @staticmethod
    def joined(parts: list["NeighbourPairs"]) -> "NeighbourPairs":
        return NeighbourPairs(
            np.concatenate([np.empty(0, np.intp), *(part.first for part in parts)]),
            np.concatenate([np.empty(0, np.intp), *(part.second for part in parts)]),
            np.concatenate([np.empty(0), *(part.overlap for part in parts)]),
        )


def groups_of(boxes: Boxes, agnostic: bool) -> Ints:
    """Boxes meet only those of their own group."""
    return boxes.image if agnostic else boxes.image * (boxes.class_index.max(initial=0) + 1) + boxes.class_index


def nms_overlap(setting: Suppression, a: Boxes, a_rows: Ints | int, b: Boxes, b_rows: Ints | int) -> Floats:
    """The overlap that `setting` compares with its threshold."""
    return overlap(a, a_rows, b, b_rows, setting.method.measure, setting.method.plus_one)


def find_neighbour_pairs(boxes: Boxes, setting: Suppression) -> Iterator[NeighbourPairs]:
    """In bounded chunks, the pairs of rows that `setting` acts on. `boxes` may be in any order."""
    if not len(boxes):
        return
    xyxy, group = boxes.judged_bounds, groups_of(boxes, setting.agnostic)
    margin = float(setting.method.plus_one)
    low, span = xyxy[:, 0].min(), np.ptp(xyxy[:, ::2]) + margin or 1
    # Groups lie end to end on one axis, so one binary search serves them all. Rounding can only add candidates.
    lefts, rights = (3.0 * group + (x - low) / span for x in (xyxy[:, 0], xyxy[:, 2] + margin))
    order = np.argsort(lefts)
    ordered, following = boxes[order], np.arange(1, len(order) + 1)
    top, bottom = xyxy[order, 1], xyxy[order, 3] + margin
    for a, b in expand_ranges(following, np.searchsorted(lefts[order], rights[order], "right") - following):
        near = np.flatnonzero((top[a] < bottom[b]) & (top[b] < bottom[a]))
        a, b = a[near], b[near]
        measured = nms_overlap(setting, ordered, a, ordered, b)
        a, b = order[a], order[b]
        yield NeighbourPairs(np.minimum(a, b), np.maximum(a, b), measured)[setting.acts_on(measured)]


def all_neighbour_pairs(boxes: Boxes, setting: Suppression) -> NeighbourPairs:
    """Those of `find_neighbour_pairs` in one list. Raises `InputError`, before holding any, if they are too many."""
    total = 0
    for part in find_neighbour_pairs(boxes, setting):
        check_pair_count(total := total + len(part))
    return NeighbourPairs.joined(list(find_neighbour_pairs(boxes, setting)))


class Neighbours:
    """Some images' predictions from the most confident down, ready for any threshold from `setting`'s up."""

    def __init__(self, boxes: Boxes, setting: Suppression) -> None:
        self.order = argsort_desc(boxes.score)
        self._boxes = boxes[self.order]
        self.score, self._group = self._boxes.score, groups_of(self._boxes, setting.agnostic)
        self._setting = setting
        self.pairs = self._all_pairs()
        """Sorted by `first`. None where there are too many to hold; `around` then measures as it is asked."""

    def _all_pairs(self) -> NeighbourPairs | None:
        parts, total = [], 0
        for part in find_neighbour_pairs(self._boxes, self._setting):
            parts.append(part)
            if (total := total + len(part)) > MAX_NEIGHBOUR_PAIRS:
                return None
        pairs = NeighbourPairs.joined(parts)
        parts.clear()
        return pairs[sorted_by(np.arange(len(pairs)), pairs.first)]

    @cached_property
    def _both_ways(self) -> tuple[list[int], Ints, Floats]:
        pairs = self.pairs or NeighbourPairs.joined([])
        own = np.concatenate([pairs.first, pairs.second], dtype=np.min_scalar_type(len(self.order)), casting="unsafe")
        ends, order = np.cumsum(np.bincount(own, minlength=len(self.order))), np.argsort(own, kind="stable")
        other = np.concatenate([pairs.second, pairs.first])[order]
        return [0, *ends.tolist()], other, pairs.overlap.take(order, mode="wrap")

    def around(self, box: int, settled: Flags) -> tuple[Ints, Floats]:
        """The unsettled boxes that may overlap this one, and by how much."""
        if self.pairs is None:
            others = np.flatnonzero(~settled & (self._group == self._group[box]))
            return others, nms_overlap(self._setting, self._boxes, box, self._boxes, others)
        starts, neighbours, overlaps = self._both_ways
        rows = slice(starts[box], starts[box + 1])
        unsettled = ~settled[neighbours[rows]]
        return neighbours[rows][unsettled], overlaps[rows][unsettled]
