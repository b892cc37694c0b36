"""What suppression gains and costs, by threshold. A point's `customdata` is its position among the costs."""

from collections.abc import Sequence

from boxlens.core.nms_settings import Suppression
from boxlens.features.duplicates.sweep import SweepPoint
from boxlens.render.charts.figure import GUIDE, SERIES, Figure, Numbers, Trace, figure, guide, line, markers_kept
from boxlens.render.drawing.marks import STYLES

# The missed boxes' yellow, darkened so that it reads on white.
_LOST = "#C9A800"


def _line(costs: Sequence[SweepPoint], name: str, y: Numbers, colour: str, dash: str, number: str) -> Trace:
    x = [cost.setting.threshold if cost.setting else None for cost in costs]
    hover = f"{name}: %{{y:{number}}} at %{{x:.2f}}<extra></extra>"
    more = {"mode": "lines+markers", "customdata": list(range(len(costs))), "hovertemplate": hover}
    return line(name, x, y, colour, dash, **more, **markers_kept(1))


def _figure(traces: Sequence[Trace], present: Suppression, y_axis: dict[str, str]) -> Figure:
    x_axis = {"title": f"← harsher · {present.method.parameter} · gentler →", "range": [0, 1]}
    return figure(traces, x_axis, y_axis, shapes=[guide("x", present.threshold)], height=330, showlegend=True)


def removed_against_lost(costs: Sequence[SweepPoint], present: Suppression) -> Figure:
    series = (
        ("False positives removed", [cost.fp_removed for cost in costs], STYLES["fp"].colour, "dot"),
        ("Duplicates removed", [cost.duplicates_removed for cost in costs], STYLES["duplicate"].colour, "solid"),
        ("Real objects lost", [len(cost.lost) for cost in costs], _LOST, "dash"),
    )
    traces = [_line(costs, *each, ",") | {"cliponaxis": False} for each in series]
    # The losses are few beside the rest, and they are what decides.
    lost = [len(cost.lost) for cost in costs]
    every = 1 + len(f"{max(lost):,}") // 3
    amounts = [f"{amount:,}" if amount and not place % every else "" for place, amount in enumerate(lost)]
    traces[-1] |= {"mode": "lines+markers+text", "text": amounts, "textposition": "top center"}
    return _figure(traces, present, {"rangemode": "tozero"})


def boxes_removed(costs: Sequence[SweepPoint], present: Suppression) -> Figure:
    trace = _line(costs, "Boxes removed", [cost.boxes_removed for cost in costs], SERIES[2], "solid", ",")
    return _figure([trace], present, {"rangemode": "tozero"})


def f1_and_ap(costs: Sequence[SweepPoint], present: Suppression) -> Figure:
    traces = []
    for name, rates, colour, dash in (
        ("F1", [cost.counts.f1 for cost in costs], SERIES[0], "solid"),
        (costs[0].ap_name, [cost.ap for cost in costs], SERIES[1], "dash"),
    ):
        without = line(f"{name} without", [0, 1], [rates[0]] * 2, GUIDE, dash, hoverinfo="skip")
        without["line"]["width"] = 1
        traces += [_line(costs, name, rates, colour, dash, ".3f"), without]
    return _figure(traces, present, {})
