"""Errors by reason."""

from collections.abc import Mapping, Sequence

from boxlens.engine.metrics.error_costs import FIXES, MISSED
from boxlens.engine.reasons import ERRORS
from boxlens.render.charts.figure import Figure, Trace, figure
from boxlens.render.drawing.marks import STYLES, style_of
from boxlens.render.sentences import TITLES


def reason_bars(amounts: Sequence[int]) -> Figure:
    """A bar for each reason. `amounts` holds the number of boxes for each of `ERRORS`, in that order."""
    rows = [(TITLES[reason], amount, style_of(reason).colour) for reason, amount in zip(ERRORS, amounts, strict=True)]
    return _bars(rows, "Boxes", ",")


def cost_bars(costs: Mapping[str, float]) -> Figure:
    """A bar for each kind of error. `costs` maps keys of `FIXES` to the AP that fixing them would gain."""
    colours = {"duplicate": STYLES["duplicate"].colour, MISSED: STYLES["missed"].colour}
    rows = [(FIXES[key], gain, colours.get(key, STYLES["fp"].colour)) for key, gain in costs.items()]
    return _bars(rows, "AP gained", "+.3f")


def _bars(rows: Sequence[tuple[str, float, str]], title: str, number_format: str) -> Figure:
    """Rows of a name, a value and a colour. A bar's `customdata` is its position."""
    names, amounts, colours = (list(column) for column in zip(*rows, strict=True))
    bar = {"type": "bar", "orientation": "h", "y": names, "customdata": list(range(len(rows))), "hoverinfo": "none"}
    longest = 1.15 * max(amounts) or 1
    traces: list[Trace] = [
        # The whole row takes a click, since the bar itself may be a sliver.
        {**bar, "x": [longest] * len(rows), "marker": {"color": "rgba(128,128,128,0.08)"}},
        {**bar, "x": amounts, "marker": {"color": colours}, "texttemplate": f"%{{x:{number_format}}}"},
    ]
    traces[1] |= {"textposition": "outside", "cliponaxis": False}
    x_axis = {"title": title, "range": [0, longest], "showticklabels": False}
    # The left margin holds the longest name, and the right one the longest bar's number where the plot is narrow.
    size = {"height": 40 + 32 * len(rows), "margin": {"l": 196, "r": 36, "t": 8, "b": 24}}
    return figure(traces, x_axis, {"autorange": "reversed"}, barmode="overlay", showlegend=False, **size)
