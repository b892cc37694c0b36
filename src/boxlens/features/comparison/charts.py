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
    tradeoffs, merits, now = list[Trace](), list[Trace](), []
    for run, letter, colour, dash in zip(comparison.runs, LETTERS, COLOURS, _DASHES, strict=True):
        points = curve(run, class_index).thinned(MOST_POINTS)
        (precision, recall, _), flat = points.rates, points.run_on_to(run.conf)
        hover = "precision %{y:.3f}, recall %{x:.3f}"
        tradeoffs.append(clickable(letter, recall, precision, points, colour, dash, hover, len(points) == 1))
        merits.append(clickable(letter, flat.conf, flat.rates[2], flat, colour, dash, "F1 %{y:.3f}", len(flat) == 1))
        merits[-1]["line"]["shape"] = "hv"
        now.append(count(run, class_index))
    tradeoffs.append(ring("Now", [each.recall for each in now], [each.precision for each in now]))
    merits.append(ring("Now", [run.conf for run in comparison.runs], [each.f1 for each in now]))
    return (
        figure(tradeoffs, {"title": "Recall", **SHARE}, {"title": "Precision", **SHARE}),
        figure(merits, {"title": "Confidence threshold"}, {"title": "F1", **SHARE}),
    )


def overlaid_aps(comparison: Comparison, class_index: int | None = None) -> Figure:
    traces = []
    for run, letter, colour, dash in zip(comparison.runs, LETTERS, COLOURS, _DASHES, strict=True):
        by_threshold: Floats = aps_by_threshold(run)
        aps, hover = [mean_ap(row, class_index) for row in by_threshold], f"{letter} at IoU %{{x:.2f}}: %{{y:.3f}}"
        more = {"mode": "lines+markers", "hovertemplate": f"{hover}<extra></extra>", **markers_kept(1)}
        traces.append(line(letter, IOU_SWEEP, aps, colour, dash, **more))
    shapes = [guide("x", comparison.runs[0].iou)]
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
