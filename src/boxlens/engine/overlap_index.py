"""What overlaps each box, sorted for look-up. It depends on no threshold."""

from collections.abc import Callable
from copy import copy
from functools import cached_property

import numpy as np

from boxlens.core.arrays import Floats, group_starts, running_max_before
from boxlens.core.dataset import Dataset
from boxlens.engine.matcher import Matcher, by_prediction
from boxlens.engine.overlaps import Pairs


class OverlapIndex:
    """The pairs of one class (`same`) and of different classes (`other`), without crowd regions."""

    def __init__(self, matcher: Matcher, other: Pairs) -> None:
        """`other` is in the order of `best_first`, and has no crowd regions."""
        data, ranked = matcher.data, matcher.ranked
        self._data, self._protocol = data, matcher.protocol
        self.same, self.other = ranked[~data.gt.crowd[ranked.gt]], other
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
        pairs = pairs[~self._data.gt.crowd_or_difficult[pairs.gt]]
        return pairs[np.lexsort((-pairs.iou, pairs.gt))]

    @cached_property
    def earlier_iou(self) -> Floats:
        """For each prediction: the best IoU on its best object among those that choose before it."""
        in_turn = by_prediction(self.same) if self._protocol.rule.priority == "file" else self.same
        earlier, best_so_far = np.zeros(len(self._data.pred)), np.full(len(self._data.gt), -np.inf)
        for block in in_turn.blocks():
            pairs = block[(block.iou > best_so_far[block.gt]) | (self.best_same.gt[block.pred] == block.gt)]
            pairs = pairs[np.argsort(pairs.gt, kind="stable")]
            own = self.best_same.gt[pairs.pred] == pairs.gt
            earlier[pairs.pred[own]] = np.maximum(running_max_before(pairs.gt, pairs.iou), best_so_far[pairs.gt])[own]
            np.maximum.at(best_so_far, pairs.gt, pairs.iou)
        return earlier
