"""AP against the IoU threshold, and plots of the scores. Bars and points carry their bin as `customdata`."""

from collections.abc import Sequence

import numpy as np

from boxlens.core.arrays import Floats
from boxlens.engine.metrics.calibration import BINS, ScoreBins
from boxlens.render.charts.figure import GUIDE, SERIES, SHARE, Figure, figure, guide, line, markers_kept, ring, values
from boxlens.render.drawing.marks import STYLES


def ap_against_iou(thresholds: Floats, aps: Sequence[float | None], iou: float, present: float | None) -> Figure:
    """One AP for each of the `(T,)` thresholds, with a ring at the current `iou`, whose AP is `present`."""
    hover = "IoU %{x:.2f}: AP %{y:.3f}<extra></extra>"
    traces = [line("AP", thresholds, aps, SERIES[0], mode="lines+markers", hovertemplate=hover, **markers_kept(1))]
    traces.append(ring("Now", [iou], [present]))
    return figure(traces, {"title": "IoU threshold"}, {"title": "AP", **SHARE}, shapes=[guide("x", iou)])


def score_histogram(bins: ScoreBins, conf: float) -> Figure:
    """Correct and wrong predictions by score, with a line at the confidence threshold."""
    traces = [
        {
            "type": "bar",
            "name": name,
            "x": values((bins.edges[:-1] + bins.edges[1:]) / 2),
            "y": values(bins.histogram(preds)),
            "customdata": list(range(BINS)),
            "marker": {"color": STYLES[style].colour, "pattern": {"shape": pattern}},
            "hovertemplate": "%{y:,}<extra></extra>",
        }
        for name, preds, style, pattern in (
            ("Correct (TP)", bins.right, "tp", ""),
            ("Wrong (FP)", bins.wrong, "fp", "/"),
        )
    ]
    low, high = sorted(bins.histogram(preds).max() for preds in (bins.right, bins.wrong))
    y_axis = {"title": "Predictions", "type": "log" if high > 20 * max(low, 5) else "linear"}
    return figure(traces, {"title": "Score"}, y_axis, shapes=[guide("x", conf)], bargap=0.1, barmode="group")


def unjudged_scores(scores: Floats, score_range: tuple[float, float], conf: float) -> Figure:
    """All predictions by score. A bar's `customdata` is its lowest score."""
    amounts, edges = np.histogram(scores, BINS, score_range)
    bars = {
        "type": "bar",
        "x": values((edges[:-1] + edges[1:]) / 2),
        "y": values(amounts),
        "customdata": edges[:-1].round(6).tolist(),
        "marker": {"color": SERIES[0]},
        "hovertemplate": "%{y:,}<extra></extra>",
    }
    axes = {"title": "Score"}, {"title": "Predictions"}
    return figure([bars], *axes, shapes=[guide("x", conf)], bargap=0.1, showlegend=False)


def reliability_diagram(bins: ScoreBins) -> Figure:
    """The share of correct predictions in each score bin, against the bin's mean score."""
    mean_score, correct, total = bins.reliability()
    measured = line(
        "Measured",
        mean_score,
        correct,
        SERIES[0],
        mode="lines+markers",
        connectgaps=True,
        customdata=list(range(BINS)),
        text=[f"{number:,.0f}" for number in total],
        hovertemplate="%{text} predictions near %{x:.2f}: %{y:.0%} correct<extra></extra>",
        **markers_kept(1),
    )
    ideal = line("If scores were probabilities", [0, 1], [0, 1], GUIDE, "dot", hoverinfo="skip")
    return figure([measured, ideal], {"title": "Mean score"}, {"title": "Share correct", **SHARE})
