"""One pass of suppression over a set of neighbours.

The textbook loop picks the most confident box, lets it act on the rest, and repeats. A box that outranks all its
unsettled neighbours will be picked before them whatever happens elsewhere, so a round picks all such boxes at once.
"""

import heapq
from dataclasses import dataclass

import numpy as np

from boxlens.core.arrays import Flags, Floats, Ints, group_starts
from boxlens.core.errors import InputError
from boxlens.core.nms_settings import LOWEST_SCORE, Suppression
from boxlens.engine.suppression.neighbours import NeighbourPairs, Neighbours

# A round that settles fewer than one box for so many pairs is slower than the loop.
_PAIRS_A_BOX = {"hard": 50, "soft": 300}


@dataclass(frozen=True, eq=False)
class SuppressionOutcome:
    """For each prediction."""

    kept: Flags
    score: Floats
    by: Ints
    """The box that suppressed it, or that lowered its score most; -1 for none."""


def run_pass(neighbours: Neighbours, setting: Suppression) -> SuppressionOutcome:
    if setting.method.decay and (lowest := neighbours.score.min(initial=0)) < 0:
        raise InputError(f"Soft-NMS multiplies scores, so none may be negative; found {lowest:g}.")
    state, pairs = _Pass(neighbours, setting), neighbours.pairs
    if pairs is None:
        state.one_by_one(np.arange(len(neighbours.order)))
    elif setting.method.decay:
        state.soft_rounds(pairs[setting.acts_on(pairs.overlap)])
    else:
        state.hard_rounds(pairs[setting.acts_on(pairs.overlap)])
    order, place = neighbours.order, np.empty_like(neighbours.order)
    place[order] = np.arange(len(order))
    return SuppressionOutcome(~state.dropped[place], state.score[place], np.append(order, -1)[state.by[place]])


class _Pass:
    """Boxes are numbered from the most confident down."""

    def __init__(self, neighbours: Neighbours, setting: Suppression) -> None:
        self._neighbours, self._setting, size = neighbours, setting, len(neighbours.order)
        self.score, self.by = neighbours.score.copy(), np.full(size, -1)
        self.dropped, self._settled, self._worst = np.zeros(size, bool), np.zeros(size, bool), np.zeros(size)

    def hard_rounds(self, pairs: NeighbourPairs) -> None:
        first, second, dropped = pairs.first, pairs.second, self.dropped
        while len(first):
            waiting, before = np.zeros_like(dropped), np.count_nonzero(dropped)
            waiting[second] = True
            dropped[second[~waiting[first]]] = True
            slow = (np.count_nonzero(dropped) - before) * _PAIRS_A_BOX["hard"] < len(first)
            left = np.flatnonzero(~(dropped[first] | dropped[second]))
            first, second = first[left], second[left]
            if slow:
                starts = np.flatnonzero(group_starts(first)).tolist()
                for box, start, stop in zip(first[starts].tolist(), starts, [*starts[1:], None], strict=False):
                    if not dropped[box]:
                        dropped[second[start:stop]] = True
                break
        acting = pairs[~dropped[pairs.first]]
        self.by[dropped] = len(dropped)
        np.minimum.at(self.by, acting.second, acting.first)

    def soft_rounds(self, pairs: NeighbourPairs) -> None:
        while len(pairs):
            in_order = self.score[pairs.first] >= self.score[pairs.second]
            leader, other = np.where(in_order, pairs.first, pairs.second), np.where(in_order, pairs.second, pairs.first)
            waiting = np.zeros_like(self.dropped)
            waiting[other] = True
            acting, before = np.flatnonzero(~waiting[leader]), np.count_nonzero(self._settled)
            self._settled[leader[acting]] = True
            self._lower(leader[acting], other[acting], pairs.overlap[acting])
            slow = (np.count_nonzero(self._settled) - before) * _PAIRS_A_BOX["soft"] < len(pairs)
            pairs = pairs[~(self._settled[pairs.first] | self._settled[pairs.second])]
            if slow:
                linked = np.zeros_like(self.dropped)
                linked[pairs.first] = linked[pairs.second] = True
                self.one_by_one(np.flatnonzero(linked))
                break

    def one_by_one(self, boxes: Ints) -> None:
        queue = list(zip((-self.score[boxes]).tolist(), boxes.tolist(), strict=True))
        heapq.heapify(queue)
        while queue:
            queued_at, box = heapq.heappop(queue)
            if self._settled[box]:
                continue
            if (now := -self.score.item(box)) != queued_at:
                heapq.heappush(queue, (now, box))
                continue
            self._settled[box] = True
            others, overlap = self._neighbours.around(box, self._settled)
            reached = self._setting.acts_on(overlap)
            others = others[reached]
            if not self._setting.method.decay:
                self.dropped[others] = self._settled[others] = True
                self.by[others] = box
            elif len(others):
                self._lower(np.full(len(others), box), others, overlap[reached])

    def _lower(self, leaders: Ints, others: Ints, overlap: Floats) -> None:
        np.multiply.at(self.score, others, self._setting.factor(overlap))
        np.maximum.at(self._worst, others, overlap)
        worst = overlap == self._worst[others]
        self.by[others[worst]] = leaders[worst]
        faded = others[self.score[others] < LOWEST_SCORE]
        self.dropped[faded] = self._settled[faded] = True
