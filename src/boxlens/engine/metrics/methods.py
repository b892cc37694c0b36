"""Every way in which a tool turns matches into one figure, as data, and the one function that computes them."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from boxlens.core.arrays import Flags, Floats, Ints
from boxlens.core.dataset import Dataset
from boxlens.core.geometry import ratio
from boxlens.core.protocols import Cap, Protocol
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.metrics.average_precision import (
    COCO_THRESHOLDS,
    averages,
    mean_of_known,
    ranking_of,
)
from boxlens.engine.metrics.counts import count_by, counts_in, rates
from boxlens.engine.metrics.smoothed_peak import Peak, smoothed_peak

Metric = Literal["ap", "precision", "recall", "f1"]
Marks = Literal["coco", "lvis"]
TEN_THRESHOLDS = tuple(COCO_THRESHOLDS.tolist())
_RATES = ("precision", "recall", "f1")
_TOPS = (1, 10)
_KEPT = 64


@dataclass(frozen=True)
class Method:
    protocol: Protocol
    metric: Metric
    thresholds: tuple[float, ...]
    """Of IoU. The figure is the mean over them."""
    cap: Cap | None = None
    marks: Marks | None = None
    """Reads the labels' marks `ignore` and `iscrowd` as that tool does."""
    size: str | None = None
    frequency: str | None = None
    top: int | None = None
    """A recall of only so many predictions an image and class."""
    scores: Literal["all", "peak", "counted"] = "all"
    """`peak` is where the smoothed mean F1 peaks, and `counted` the evaluation's own confidence threshold."""
    pooled: bool = False
    """From the counts of all classes together, and not the mean over classes. Only for `counted`."""


def figure(evaluation: Evaluation, method: Method, class_index: int | None = None) -> float | None:
    """Over all classes, or of one. None where it is undefined."""
    if method.pooled and class_index is None:
        totals = _class_counts(under(evaluation, method)).sum(axis=0).tolist()
        pooled: float | None = getattr(counts_in(evaluation.data.slice, *totals), method.metric)
        return pooled
    values = class_figures(evaluation, method)
    return mean_of_known(values if class_index is None else values[class_index : class_index + 1])


def class_figures(evaluation: Evaluation, method: Method) -> Floats:
    """`(classes,)`, with NaN for a class that is left out of the mean."""
    data = evaluation.data
    if method.scores == "counted":
        tp, fp, fn, _ = _class_counts(under(evaluation, method)).T
        values = rates(tp, fp, fn)[_RATES.index(method.metric)]
        if getattr(counts_in(data.slice, 1, 1, 1), method.metric) is None:
            return np.full_like(values, np.nan)
        return values if method.pooled else np.where(tp + fn > 0, np.nan_to_num(values), np.nan)
    if method.scores == "peak":
        peak: Floats = getattr(peak_of(evaluation, method), method.metric)
        return peak
    # A tool's figures share one table, whichever of its ten thresholds they read.
    is_shared = (method.cap or method.marks) and {*method.thresholds} <= {*TEN_THRESHOLDS}
    thresholds = TEN_THRESHOLDS if is_shared else method.thresholds
    table = evaluator_for(evaluation, method).recent(
        _KEPT, _table, method.protocol, thresholds, method.size, method.cap
    )
    by_threshold = table.ap if method.metric == "ap" else table.recall[method.top]
    values = by_threshold[[*map(thresholds.index, method.thresholds)]].mean(axis=0)
    return np.where(of_frequency(data, method.frequency), values, np.nan)


def peak_of(evaluation: Evaluation, method: Method) -> Peak:
    return evaluator_for(evaluation, method).recent(
        _KEPT, smoothed_peak, method.protocol, *method.thresholds, method.cap
    )


def under(evaluation: Evaluation, method: Method) -> Evaluation:
    """At the evaluation's confidence, and the method's one IoU threshold and protocol."""
    return evaluation.at(iou=method.thresholds[0]).under(method.protocol)


def of_frequency(data: Dataset, frequency: str | None) -> Flags:
    """Which classes have it; or all."""
    return np.array([frequency in (None, data.class_facts.frequencies.get(name)) for name in data.classes], bool)


def _class_counts(evaluation: Evaluation) -> Ints:
    data = evaluation.data
    return count_by(evaluation, data.gt.class_index, data.pred.class_index, len(data.classes))


@dataclass(frozen=True, eq=False)
class _Table:
    """Each is `(thresholds, classes)`."""

    ap: Floats
    recall: dict[int | None, Floats]
    """By `Method.top`."""


def _table(
    evaluator: Evaluator, protocol: Protocol, thresholds: tuple[float, ...], size: str | None, cap: Cap | None
) -> _Table:
    data, ranking = evaluator.data, ranking_of(evaluator, protocol)
    found = averages(evaluator, protocol, np.array(thresholds), size, cap)

    def recall(top: int | None) -> Floats:
        # Less confident predictions choose later, so a lower cap only cuts the tail of the same match.
        kept = ranking.within(cap) & ranking.within(Cap(top, by_class=True) if top else None)
        if not data.has_scores and not kept.all():
            return np.full_like(found.ap, np.nan)
        classes = (data.gt.class_index[each.hits.gt[kept[each.hits.pred]]] for each in found.matches)
        return ratio([np.bincount(each, minlength=len(data.classes)) for each in classes], found.objects, np.nan)

    tops = _TOPS if protocol.official == "coco" and size is None else ()
    return _Table(found.ap, {top: recall(top) for top in (None, *tops)})


def misread_labels(data: Dataset, marks: Marks | None) -> Flags:
    """The labels that are crowd regions for boxlens and not for that tool.

    pycocotools does not heed `ignore`. LVIS knows no crowds, and lets an ignored label excuse only one prediction.
    """
    gt = data.gt
    regions = gt.crowd if marks == "lvis" else gt.ignore if marks and gt.ignore is not None else np.zeros(len(gt), bool)
    return regions if gt.ignored_by_setting is None else regions & ~gt.ignored_by_setting


def marked_ignore(data: Dataset) -> Flags:
    """Whether or not they are also marked `iscrowd`."""
    found = np.zeros(len(data.gt), bool)
    for marks in (data.gt.ignore, data.gt.ignored_crowd):
        found |= False if marks is None else marks
    return found


def evaluator_for(evaluation: Evaluation, method: Method) -> Evaluator:
    return _reading(evaluation.evaluator, method.marks)


def _reading(evaluator: Evaluator, marks: Marks | None) -> Evaluator:
    return evaluator.cached(_with_marks_read, marks) if misread_labels(evaluator.data, marks).any() else evaluator


def _with_marks_read(evaluator: Evaluator, marks: Marks) -> Evaluator:
    data = evaluator.data
    crowd = data.gt.crowd & ~misread_labels(data, marks)
    gt = replace(data.gt, crowd=crowd, ignore=marked_ignore(data) if marks == "lvis" else None)
    return Evaluator(replace(data, gt=gt), None if evaluator.whole is evaluator else _reading(evaluator.whole, marks))
