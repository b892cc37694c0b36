"""Which predictions pass the confidence threshold. No other code compares a score with it."""

from bisect import bisect_right
from functools import cached_property

import numpy as np

from boxlens.core.arrays import Flags, Floats
from boxlens.core.boxes import Boxes
from boxlens.core.dataset import Dataset
from boxlens.core.settings import Settings
from boxlens.engine.overlaps import Pairs

ALWAYS = float(np.finfo(float).max)
"""Above every position of the slider, and still finite."""


class ConfidenceFilter:
    """Where all classes have one threshold, `total` and `of_ranked` are binary searches, so a slider step is free."""

    def __init__(self, data: Dataset, settings: Settings) -> None:
        self._pred = data.pred
        own = dict(settings.class_conf)
        self.by_class: Floats = np.array([own.get(name, settings.conf) for name in data.classes], float)
        """`(classes,)`: the lowest score that counts."""
        self.has_own: Flags = np.array([name in own for name in data.classes], bool)
        """`(classes,)`: whether that is from `class_conf`, so that `conf` does not change it."""
        is_shared = len(self.by_class) and (self.by_class == self.by_class[0]).all()
        self._shared: float | None = self.by_class.item(0) if is_shared else None

    @cached_property
    def counted(self) -> Flags:
        """For each prediction: whether its score is at or above its threshold."""
        pred = self._pred
        counted: Flags = pred.score >= (self.by_class[pred.class_index] if self._shared is None else self._shared)
        counted.flags.writeable = False
        return counted

    def counted_up_to(self, pred: Boxes) -> Floats:
        """For each prediction: the highest `conf` at which it counts. `ALWAYS` or its negative where none matters."""
        if not self.has_own.any():
            return pred.score
        fixed = np.where(pred.score >= self.by_class[pred.class_index], ALWAYS, -ALWAYS)
        return np.where(self.has_own[pred.class_index], fixed, pred.score)

    def total(self, ascending_scores: Floats, class_index: int | None) -> int:
        """How many of the slice's predictions, of one class or all, are counted. `ascending_scores` are theirs."""
        conf = self._shared if class_index is None else self.by_class[class_index]
        if conf is None:
            return int(np.count_nonzero(self.counted & self._pred.inside))
        return len(ascending_scores) - int(np.searchsorted(ascending_scores, conf))

    def of_ranked(self, pairs: Pairs) -> Pairs:
        """The pairs of counted predictions, from a list in order of descending score."""
        if self._shared is None:
            return pairs[self.counted[pairs.pred]]
        score = self._pred.score
        return pairs[: bisect_right(pairs.pred, -self._shared, key=lambda row: -score[row])]
