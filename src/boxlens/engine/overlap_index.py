"""What overlaps each box, sorted for look-up. It depends on no threshold."""

from collections.abc import Callable
from copy import copy
from functools import cached_property

import numpy as np

from boxlens.core.arrays import Floats, group_starts, running_max_before
from boxlens.core.dataset import Dataset
from boxlens.engine.matcher import Matcher
from boxlens.engine.overlaps import Pairs


class OverlapIndex:
    """The pairs of one class (`same`) and of different classes (`other`), without crowd regions."""

    def __init__(self, matcher: Matcher, other: Pairs) -> None:
        data, ranked = matcher.data, matcher.ranked
        self._data, self._protocol = data, matcher.protocol
        other = other[~data.gt.crowd[other.gt]]
        self.same = ranked[~data.gt.crowd[ranked.gt]]
        self.other = other[np.lexsort((other.gt, -other.iou, other.pred))]
        self.best_same, self.best_other = (self._best(pairs) for pairs in (self.same, self.other))

    def mapped(self, data: Dataset, convert: Callable[[Pairs], Pairs]) -> "OverlapIndex":
        """The same for `data`, whose pairs `convert` makes from these."""
        result = copy(self)
        result._data = data
        vars(result).pop("earlier_iou", None)
        for name in ("same", "other", "best_same", "best_other", "by_object"):
            setattr(result, name, convert(getattr(self, name)))
        return result

    def _best(self, pairs: Pairs) -> Pairs:
        """One row for each prediction: its best object, or -1."""
        size = len(self._data.pred)
        best, first = Pairs(np.arange(size), np.full(size, -1), np.zeros(size)), pairs[group_starts(pairs.pred)]
        best.gt[first.pred], best.iou[first.pred] = first.gt, first.iou
        return best

    @cached_property
    def by_object(self) -> Pairs:
        """All pairs with objects that can be missed: by object, and from the tightest box down."""
        pairs = Pairs.joined(self.same, self.other)
        pairs = pairs[~self._data.gt.ignored[pairs.gt]]
        return pairs[np.lexsort((-pairs.iou, pairs.gt))]

    @cached_property
    def earlier_iou(self) -> Floats:
        """For each prediction: the best IoU on its best object among those that choose before it."""
        turn = self.same.pred if self._protocol.rule.priority == "file" else np.arange(len(self.same))
        pairs = self.same[np.lexsort((turn, self.same.gt))]
        own = self.best_same.gt[pairs.pred] == pairs.gt
        earlier = np.zeros(len(self._data.pred))
        earlier[pairs.pred[own]] = running_max_before(pairs.gt, pairs.iou)[own]
        return earlier
