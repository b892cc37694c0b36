"""Which boxes of one side overlap each other."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from boxlens.core.arrays import Flags, Floats, Ints, argsort_desc, expanded, sorted_by
from boxlens.core.dataset import Boxes
from boxlens.core.nms_settings import Suppression

MOST_LINKS = 10_000_000


@dataclass(frozen=True, eq=False)
class Links:
    """Pairs of boxes, with `first < second`."""

    first: Ints
    second: Ints
    overlap: Floats

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, rows: Ints | Flags) -> "Links":
        picked = np.flatnonzero(rows) if rows.dtype == bool else rows
        return Links(self.first[picked], self.second[picked], self.overlap[picked])

    @staticmethod
    def joined(parts: list["Links"]) -> "Links":
        return Links(
            np.concatenate([np.empty(0, np.intp), *(part.first for part in parts)]),
            np.concatenate([np.empty(0, np.intp), *(part.second for part in parts)]),
            np.concatenate([np.empty(0), *(part.overlap for part in parts)]),
        )


def groups_of(boxes: Boxes, agnostic: bool) -> Ints:
    """Boxes meet only those of their own group."""
    return boxes.image if agnostic else boxes.image * (boxes.class_index.max(initial=0) + 1) + boxes.class_index


def find_links(xyxy: Floats, group: Ints, setting: Suppression) -> Iterator[Links]:
    """In bounded chunks, the pairs of one group that `setting` acts on."""
    if not len(xyxy):
        return
    margin = float(setting.method.plus_one)
    low, span = xyxy[:, 0].min(), np.ptp(xyxy[:, ::2]) + margin or 1
    # Groups lie end to end on one axis, so one binary search serves them all. Rounding can only add candidates.
    lefts, rights = (3.0 * group + (x - low) / span for x in (xyxy[:, 0], xyxy[:, 2] + margin))
    order = np.argsort(lefts)
    boxes, following = xyxy[order], np.arange(1, len(order) + 1)
    top, bottom = boxes[:, 1].copy(), boxes[:, 3] + margin
    for a, b in expanded(following, np.searchsorted(lefts[order], rights[order], "right") - following):
        near = np.flatnonzero((top[a] < bottom[b]) & (top[b] < bottom[a]))
        a, b = a[near], b[near]
        overlap = setting.overlap(boxes.take(a, axis=0), boxes.take(b, axis=0))
        a, b = order[a], order[b]
        yield Links(np.minimum(a, b), np.maximum(a, b), overlap)[setting.acts_on(overlap)]


class Neighbours:
    """Some images' predictions from the most confident down, ready for any threshold from `setting`'s up."""

    def __init__(self, boxes: Boxes, setting: Suppression) -> None:
        self.order = argsort_desc(boxes.score)
        self.score = boxes.score[self.order]
        self._xyxy, self._group = boxes.xyxy[self.order], groups_of(boxes, setting.agnostic)[self.order]
        self._setting = setting
        self.links = self._all_links()
        """Sorted by `first`. None where there are too many to hold; `around` then measures as it is asked."""

    def _all_links(self) -> Links | None:
        parts, total = [], 0
        for part in find_links(self._xyxy, self._group, self._setting):
            parts.append(part)
            if (total := total + len(part)) > MOST_LINKS:
                return None
        links = Links.joined(parts)
        return links[sorted_by(np.arange(len(links)), links.first)]

    @cached_property
    def _both_ways(self) -> tuple[list[int], Ints, Floats]:
        links = self.links or Links.joined([])
        own, other = np.concatenate([links.first, links.second]), np.concatenate([links.second, links.first])
        order = sorted_by(np.arange(len(own)), own)
        starts = np.searchsorted(own[order], np.arange(len(self.order) + 1))
        return starts.tolist(), other[order], np.tile(links.overlap, 2)[order]

    def around(self, box: int, settled: Flags) -> tuple[Ints, Floats]:
        """The unsettled boxes that may overlap this one, and by how much."""
        if self.links is None:
            others = np.flatnonzero(~settled & (self._group == self._group[box]))
            return others, self._setting.overlap(self._xyxy[box], self._xyxy.take(others, axis=0))
        starts, neighbours, overlaps = self._both_ways
        rows = slice(starts[box], starts[box + 1])
        unsettled = ~settled[neighbours[rows]]
        return neighbours[rows][unsettled], overlaps[rows][unsettled]
