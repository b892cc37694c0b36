"""Ultralytics' precision and recall: each class's, at the one confidence where their smoothed mean F1 is highest."""

from dataclasses import dataclass

import numpy as np

from boxlens.core.arrays import Floats
from boxlens.core.geometry import ratio
from boxlens.core.protocols import Cap, Protocol
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.metrics.average_precision import ranking_of

_CONFIDENCES = 1000
_SMOOTHED_OVER = 101


@dataclass(frozen=True, eq=False)
class Peak:
    conf: float
    precision: Floats
    recall: Floats
    """`(classes,)`, with NaN for a class without objects, and for all where the data has no AP."""


def smoothed_peak(evaluator: Evaluator, protocol: Protocol, iou: float, cap: Cap | None) -> Peak:
    """Between two scores the rates are interpolated, so they need not be those of any real threshold."""
    data, ranking = evaluator.data, ranking_of(evaluator, protocol)
    objects = np.bincount(data.gt.class_index[~data.gt.ignored], minlength=len(data.classes)) * data.has_ap
    levels = np.linspace(*evaluator.score_range(), _CONFIDENCES)
    kept = ranking.within(cap)
    right, wrong = evaluator.matcher(protocol).match_within(np.array([iou]), kept)[0].right_and_wrong(data)
    judged = (right | wrong) & kept

    def rates_at(confidences: Floats, class_index: int) -> Floats:
        rows = ranking.of_class(class_index)
        rows = rows[judged[rows]]
        if not len(rows):
            return np.zeros((2, len(confidences)))
        found, ascending = np.cumsum(right[rows]), -data.pred.score[rows]
        precision = np.interp(-confidences, ascending, found / np.arange(1, len(rows) + 1), left=1)
        return np.array([precision, np.interp(-confidences, ascending, found / objects[class_index], left=0)])

    classes, summed_f1 = np.flatnonzero(objects).tolist(), np.zeros(_CONFIDENCES)
    for precision, recall in (rates_at(levels, each) for each in classes):
        summed_f1 += ratio(2 * precision * recall, precision + recall)
    padded = np.pad(summed_f1, _SMOOTHED_OVER // 2, "edge")
    best = levels[[np.lib.stride_tricks.sliding_window_view(padded, _SMOOTHED_OVER).sum(axis=1).argmax()]]
    at_best = np.full((2, len(objects)), np.nan)
    for each in classes:
        at_best[:, each] = rates_at(best, each)[:, 0]
    return Peak(best.item(), *at_best)
