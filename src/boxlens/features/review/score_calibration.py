"""How reliable each prediction of one run is, estimated from how often such predictions match the labels."""

import numpy as np

from boxlens.core.arrays import Flags, Floats, Ints
from boxlens.core.settings import Settings
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.reasons import NEAR

SAME_OBJECT_IOU = 0.5
"""From this IoU, two boxes are taken to mean one object."""
# The weight of the prior, in boxes. It steadies the estimate for a rare class or a small data set.
_PRIOR = 4
_SCORE_BINS = 12
_MANY_IMAGES = 1 / 3


def ramp(values: Floats | float, low: Floats | float, high: Floats | float) -> Floats:
    """0 up to `low`, 1 from `high`, and linear between them."""
    return np.asarray(np.clip((values - low) / (high - low), 0, 1))


class ScoreCalibration:
    def __init__(self, evaluator: Evaluator) -> None:
        self.data = data = evaluator.data
        evaluation = evaluator.evaluate(Settings(iou=SAME_OBJECT_IOU, conf=-np.inf))
        self.near, self.matches = evaluation.overlap_index, evaluation.matches
        self.unmatched = evaluation.errors()[0]
        self.never_labelled = np.bincount(data.gt.class_index, minlength=len(data.classes)) == 0
        self.unlabelled_images = self._unlabelled_images()
        self.comparable: Flags = ~self.never_labelled[data.pred.class_index] & ~self.unlabelled_images[data.pred.image]
        """Predictions of a class, and on an image, that somebody has labelled."""
        self.reliability = self._reliability()
        """For each prediction: the chance that there is an object of its class."""
        same = self.near.same
        self.pair_support = self.reliability[same.pred] * ramp(same.iou, 0.4, 0.7)
        """For each same-class pair: how strongly the prediction confirms the label."""
        self.support = self.max_by_label(same.gt, self.pair_support)
        self.has_prediction_near = self.max_by_label(same.gt, same.iou) >= NEAR
        self.has_prediction_near |= self.max_by_label(self.near.other.gt, self.near.other.iou) >= SAME_OBJECT_IOU

    def max_by_label(self, label_index: Ints, values: Floats) -> Floats:
        best = np.zeros(len(self.data.gt))
        np.maximum.at(best, label_index, values)
        return best

    def by_class(self, class_index: Ints, values: Floats | Flags | None = None) -> Floats:
        return np.bincount(class_index, values, len(self.data.classes)).astype(float)

    def _unlabelled_images(self) -> Flags:
        """A few images that the labels do not mention may have been overlooked. Many were left out on purpose."""
        unmentioned = self.data.images.origin < 0
        return unmentioned if unmentioned.mean() >= _MANY_IMAGES else np.zeros_like(unmentioned)

    def _reliability(self) -> Floats:
        from scipy.optimize import isotonic_regression  # Slow to load.

        pred, reliability = self.data.pred, np.zeros(len(self.data.pred))
        if not self.comparable.any():
            return reliability
        score, class_index = pred.score[self.comparable], pred.class_index[self.comparable]
        right = np.where((self.near.best_same.iou >= SAME_OBJECT_IOU) | ~self.unmatched, 1.0, 0.0)[self.comparable]
        # Scores differ in meaning between models, so each is replaced by the share of such boxes that are right.
        share = ramp(score, min(0.0, score.min()), max(1.0, score.max()))
        bins = np.unique(np.minimum((share * _SCORE_BINS).astype(int), _SCORE_BINS - 1), return_inverse=True)[1]
        sizes = np.bincount(bins)
        centres = np.bincount(bins, share) / sizes
        rates = (np.bincount(bins, right) + _PRIOR * centres) / (sizes + _PRIOR)
        expected = np.interp(share, centres, isotonic_regression(rates, weights=sizes).x)
        expected = np.clip(0.6 * expected + 0.4 * share, 0.001, 0.999)

        # Corrected by how the class's other predictions do, compared with what their scores suggest.
        def of_others(values: Floats) -> Floats:
            return self.by_class(class_index, values)[class_index] - values + _PRIOR / 2

        right_ratio = of_others(right) / of_others(expected)
        odds = expected / (1 - expected) * right_ratio / (of_others(1.0 - right) / of_others(1 - expected))
        reliability[self.comparable] = odds / (1 + odds)
        return reliability
