"""Two runs in one plot. A is dashed and B solid, so that they can be told apart in grey."""

from collections.abc import Sequence

from boxlens.core.arrays import Floats
from boxlens.engine.metrics.average_precision import IOU_SWEEP, aps_by_threshold
from boxlens.engine.metrics.breakdown import mean_ap
from boxlens.engine.metrics.counts import count
from boxlens.engine.metrics.curves import curve
from boxlens.features.comparison.difference import Difference
from boxlens.features.comparison.runs import LETTERS, Comparison
from boxlens.render.charts.figure import (
    GUIDE,
    SERIES,
    SHARE,
    Figure,
    Trace,
    figure,
    guide,
    line,
    markers_kept,
    plain,
    ring,
)
from boxlens.render.charts.thresholds import MOST_POINTS, clickable

COLOURS = (SERIES[1], SERIES[0])
_DASHES = ("dash", "solid")
_READING_COLOURS = {"B better": COLOURS[1], "B worse": COLOURS[0]}


def overlaid_curves(comparison: Comparison, class_index: int | None = None) -> tuple[Figure, Figure]:
    """Precision against recall, and F1 against confidence. The first two traces are A and B."""
    pr_traces, f1_traces, now = list[Trace](), list[Trace](), []
    for evaluation, letter, colour, dash in zip(comparison.evaluations, LETTERS, COLOURS, _DASHES, strict=True):
        points = curve(evaluation, class_index).thinned(MOST_POINTS)
        (precision, recall, _), flat = points.rates, points.run_on_to(evaluation.conf)
        hover = "precision %{y:.3f}, recall %{x:.3f}"
        pr_traces.append(clickable(letter, recall, precision, points, colour, dash, hover, len(points) == 1))
        f1_traces.append(clickable(letter, flat.conf, flat.rates[2], flat, colour, dash, "F1 %{y:.3f}", len(flat) == 1))
        f1_traces[-1]["line"]["shape"] = "hv"
        now.append(count(evaluation, class_index))
    pr_traces.append(ring("Now", [each.recall for each in now], [each.precision for each in now]))
    f1_traces.append(ring("Now", [evaluation.conf for evaluation in comparison.evaluations], [each.f1 for each in now]))
    return (
        figure(pr_traces, {"title": "Recall", **SHARE}, {"title": "Precision", **SHARE}),
        figure(f1_traces, {"title": "Confidence threshold"}, {"title": "F1", **SHARE}),
    )


def overlaid_aps(comparison: Comparison, class_index: int | None = None) -> Figure:
    traces = []
    for evaluation, letter, colour, dash in zip(comparison.evaluations, LETTERS, COLOURS, _DASHES, strict=True):
        by_threshold: Floats = aps_by_threshold(evaluation)
        aps, hover = [mean_ap(row, class_index) for row in by_threshold], f"{letter} at IoU %{{x:.2f}}: %{{y:.3f}}"
        more = {"mode": "lines+markers", "hovertemplate": f"{hover}<extra></extra>", **markers_kept(1)}
        traces.append(line(letter, IOU_SWEEP, aps, colour, dash, **more))
    shapes = [guide("x", comparison.evaluations[0].iou)]
    return figure(traces, {"title": "IoU threshold"}, {"title": "AP", **SHARE}, shapes=shapes)


def intervals(rows: Sequence[tuple[str, Difference]], title: str) -> Figure:
    """A dot for each difference on a bar for its interval. `customdata` is the row's position."""
    traces = []
    for position, (name, each) in enumerate(rows):
        colour = _READING_COLOURS.get(each.reading, GUIDE)
        if each.interval:
            traces.append(line("", each.interval, [position] * 2, colour, hoverinfo="skip"))
        _, _, change, interval, reading = each.cells
        hover = f"{plain(name)}: {change}<br>{interval} {reading}<extra></extra>"
        dot = {"mode": "markers", "customdata": [position], "hovertemplate": hover, **markers_kept(1)}
        dot["marker"] = {"size": 10, "color": colour}
        traces.append(line("", [each.change], [position], colour, **dot))
    names = [plain(name if len(name) <= 24 else f"{name[:23]}…") for name, _ in rows]
    y_axis = {"tickvals": list(range(len(rows))), "ticktext": names, "range": [len(rows) - 0.5, -0.5]}
    reach = 1.1 * max((abs(end or 0) for _, each in rows for end in (each.change, *(each.interval or ()))), default=0)
    x_axis = {"title": f"← A better · {title} · B better →", "range": [-(reach or 0.1), reach or 0.1]}
    return figure(traces, x_axis, y_axis, shapes=[guide("x", 0)], showlegend=False, height=70 + 26 * len(rows))
