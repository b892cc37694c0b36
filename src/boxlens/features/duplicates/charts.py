"""What suppression gains and costs, by threshold. A point's `customdata` is its position in `Sweep.costs`."""

from collections.abc import Sequence

from boxlens.core.nms_settings import Suppression
from boxlens.features.duplicates.sweep import SweepPoint
from boxlens.render.charts.figure import GUIDE, SERIES, Figure, Numbers, Trace, figure, guide, line, markers_kept
from boxlens.render.drawing.marks import STYLES

# The missed boxes' yellow, darkened so that it reads on white.
_LOST = "#C9A800"


def _line(points: Sequence[SweepPoint], name: str, y: Numbers, colour: str, dash: str, number: str) -> Trace:
    x = [point.setting.threshold if point.setting else None for point in points]
    hover = f"{name}: %{{y:{number}}} at %{{x:.2f}}<extra></extra>"
    more = {"mode": "lines+markers", "customdata": list(range(len(points))), "hovertemplate": hover}
    return line(name, x, y, colour, dash, **more, **markers_kept(1))


def _figure(traces: Sequence[Trace], current: Suppression, y_axis: dict[str, str]) -> Figure:
    x_axis = {"title": f"← harsher · {current.method.parameter} · gentler →", "range": [0, 1]}
    return figure(traces, x_axis, y_axis, shapes=[guide("x", current.threshold)], height=330, showlegend=True)


def removed_against_lost(points: Sequence[SweepPoint], current: Suppression) -> Figure:
    series = (
        ("False positives removed", [point.fp_removed for point in points], STYLES["fp"].colour, "dot"),
        ("Duplicates removed", [point.duplicates_removed for point in points], STYLES["duplicate"].colour, "solid"),
        ("Real objects lost", [len(point.lost) for point in points], _LOST, "dash"),
    )
    traces = [_line(points, *each, ",") | {"cliponaxis": False} for each in series]
    # Lost objects are too few to read off this axis, yet they decide the choice, so their numbers are written out.
    lost = [len(point.lost) for point in points]
    every = 1 + len(f"{max(lost):,}") // 3
    amounts = [f"{amount:,}" if amount and not place % every else "" for place, amount in enumerate(lost)]
    traces[-1] |= {"mode": "lines+markers+text", "text": amounts, "textposition": "top center"}
    return _figure(traces, current, {"rangemode": "tozero"})


def boxes_removed(points: Sequence[SweepPoint], current: Suppression) -> Figure:
    trace = _line(points, "Boxes removed", [point.boxes_removed for point in points], SERIES[2], "solid", ",")
    return _figure([trace], current, {"rangemode": "tozero"})


def f1_and_ap(points: Sequence[SweepPoint], current: Suppression) -> Figure:
    traces = []
    for name, rates, colour, dash in (
        ("F1", [point.counts.f1 for point in points], SERIES[0], "solid"),
        (points[0].ap_name, [point.ap for point in points], SERIES[1], "dash"),
    ):
        without = line(f"{name} without", [0, 1], [rates[0]] * 2, GUIDE, dash, hoverinfo="skip")
        without["line"]["width"] = 1
        traces += [_line(points, name, rates, colour, dash, ".3f"), without]
    return _figure(traces, current, {})
