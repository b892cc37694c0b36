"""The plots of one run that reports and Python show, by name."""

from collections.abc import Callable

from boxlens.engine.evaluation import Evaluation
from boxlens.engine.metrics.average_precision import IOU_SWEEP, aps_by_threshold, class_aps
from boxlens.engine.metrics.breakdown import errors_by_class, mean_ap
from boxlens.engine.metrics.calibration import score_bins
from boxlens.engine.metrics.counts import count
from boxlens.engine.metrics.curves import curve
from boxlens.engine.metrics.error_costs import error_costs
from boxlens.render.charts.errors import cost_bars, reason_bars
from boxlens.render.charts.figure import Figure
from boxlens.render.charts.scores import ap_against_iou, reliability_diagram, score_histogram
from boxlens.render.charts.thresholds import against_confidence, precision_recall


def run_figures(evaluation: Evaluation, class_index: int | None = None) -> dict[str, Callable[[], Figure]]:
    """Of one class or all. Each is computed when it is called."""
    name = "All classes" if class_index is None else evaluation.data.classes[class_index]
    counts, conf = count(evaluation, class_index), evaluation.conf_of(class_index)

    def ap_by_iou() -> Figure:
        aps = [mean_ap(row, class_index) for row in aps_by_threshold(evaluation)]
        return ap_against_iou(IOU_SWEEP, aps, evaluation.iou, mean_ap(class_aps(evaluation), class_index))

    def errors() -> Figure:
        table = errors_by_class(evaluation)
        return reason_bars((table.sum(axis=0) if class_index is None else table[class_index]).tolist())

    return {
        "precision_recall": lambda: precision_recall({name: curve(evaluation, class_index)}, counts),
        "confidence": lambda: against_confidence(curve(evaluation, class_index), conf, counts),
        "ap_by_iou": ap_by_iou,
        "scores": lambda: score_histogram(score_bins(evaluation, class_index), conf),
        "reliability": lambda: reliability_diagram(score_bins(evaluation, class_index)),
        "errors": errors,
        "error_costs": lambda: cost_bars(error_costs(evaluation, class_index)),
    }
