"""After some labels are corrected, only their images are matched again. The rest is taken from before."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from boxlens.core.arrays import Flags, Ints
from boxlens.core.boxes import Boxes
from boxlens.core.dataset import Dataset
from boxlens.engine.matcher import Matcher, Matches
from boxlens.engine.overlaps import Pairs

_COLUMNS_MATCHED = ("xyxy", "area", "crowd", "difficult", "marked_in_file", "quad", "shape_area", "shape_bounds")


class Relabelling:
    """How `after` differs from `before`. Make one with `between`."""

    def __init__(self, before: Dataset, after: Dataset, class_after: Ints) -> None:
        old, new, images = before.gt, after.gt, len(after.images)
        changed = np.bincount(old.image, minlength=images) != np.bincount(new.image, minlength=images)
        old_rows, new_rows = np.flatnonzero(~changed[old.image]), np.flatnonzero(~changed[new.image])
        differs = class_after[old.class_index[old_rows]] != new.class_index[new_rows]
        for name in _COLUMNS_MATCHED:
            if (column := getattr(old, name)) is not None:
                unequal = column[old_rows] != getattr(new, name)[new_rows]
                differs |= unequal.any(axis=tuple(range(1, unequal.ndim)))
        changed[new.image[new_rows[differs]]] = True
        self._after, self._changed = after, changed
        self._row_after = np.full(len(old), -1)
        self._row_after[old_rows[~changed[old.image[old_rows]]]] = np.flatnonzero(~changed[new.image])

    @classmethod
    def between(cls, before: Dataset, after: Dataset) -> "Relabelling | None":
        """None unless the two have the same predictions, judged in the same way."""
        place = {name: index for index, name in enumerate(after.classes)}
        class_after = np.array([place.get(name, -1) for name in before.classes], np.intp)
        old, new = before.pred, after.pred
        is_same = (
            before.iou_type == after.iou_type
            and np.array_equal(old.row, new.row)
            and np.array_equal(old.score, new.score)
            and np.array_equal(class_after[old.class_index], new.class_index)
        )
        return cls(before, after, class_after) if is_same else None

    @cached_property
    def is_changed(self) -> Flags:
        """For each prediction: whether a label of its image has changed."""
        return np.asarray(self._changed[self._after.pred.image])

    def pairs(self, before: Pairs, find: Callable[[Boxes, Boxes], Pairs], turn: Ints | None) -> Pairs:
        """What `find` would give for all predictions and labels, from what it gave `before`."""
        pred, gt = np.flatnonzero(self.is_changed), np.flatnonzero(self._changed[self._after.gt.image])
        found = find(self._after.pred[pred], self._after.gt[gt])
        return self.merged(before, Pairs(pred[found.pred], gt[found.gt], found.iou), turn)

    def merged(self, before: Pairs, new: Pairs, turn: Ints | None) -> Pairs:
        """`before`, with `new` in place of its pairs on changed images.

        Args:
            before, new: Both in the order of `turn`.
            turn: Each prediction's place in that order. None for the order of their rows.
        """
        kept = before[~self.is_changed[before.pred]]
        kept_turns, new_turns = (each.pred if turn is None else turn[each.pred] for each in (kept, new))
        places = np.searchsorted(kept_turns, new_turns)
        columns = (kept.pred, new.pred), (self._row_after[kept.gt], new.gt), (kept.iou, new.iou)
        return Pairs(*(np.insert(old, places, added) for old, added in columns))


class RelabelledMatcher(Matcher):
    """Matching never crosses an image, so it takes the matches of unchanged images from the matcher `before`."""

    def __init__(self, data: Dataset, pairs: Pairs, before: Matcher, relabelling: Relabelling, turn: Ints) -> None:
        super().__init__(data, before.protocol, pairs)
        self._before, self._relabelling, self._turn = before, relabelling, turn
        self._rows = np.flatnonzero(relabelling.is_changed[self.ranked.pred])

    def _assign_all(self, iou: float) -> Matches:
        return self.updated(self._before.match(iou), iou)

    def updated(self, before: Matches, iou: float, counted: Flags | None = None) -> Matches:
        """As `match` without a slice, from what the other matcher gave."""
        new = self._assign_rows(self._rows, iou, counted)
        merged, on_labels = self._relabelling.merged, before.on_ignored[before.on_ignored.gt >= 0]
        both = Matches(merged(before.hits, new.hits, self._turn), merged(on_labels, new.on_ignored, self._turn))
        return self._excusing(both, counted)
