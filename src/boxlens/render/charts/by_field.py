"""Precision and recall for each value of a field."""

from collections.abc import Mapping, Sequence

from boxlens.render.charts.figure import SERIES, SHARE, Figure, Trace, figure, plain

Estimate = tuple[float, float, float]
"""A value, and the ends of its interval."""
_LONGEST_NAME = 24


def rates_by_group(names: Sequence[str], rates: Mapping[str, Sequence[Estimate | None]]) -> Figure:
    """A row for each name, with a dot and its interval for each of `rates`. A dot's `customdata` is its row."""
    traces: list[Trace] = []
    for index, (title, estimates) in enumerate(rates.items()):
        known = {row: each for row, each in enumerate(estimates) if each}
        colour, shift = SERIES[title != "Recall"], (index - (len(rates) - 1) / 2) * 0.3
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": title,
                "x": [value for value, _, _ in known.values()],
                "y": [row + shift for row in known],
                "customdata": list(known),
                "error_x": {
                    "array": [high - value for value, _, high in known.values()],
                    "arrayminus": [value - low for value, low, _ in known.values()],
                    "color": colour,
                    "width": 0,
                },
                "marker": {"size": 9, "color": colour, "symbol": "circle" if title == "Recall" else "diamond"},
                "hovertemplate": f"{title} %{{x:.3f}}<extra></extra>",
            }
        )
    ticks = [plain(name if len(name) <= _LONGEST_NAME else f"…{name[1 - _LONGEST_NAME :]}") for name in names]
    y_axis = {"tickvals": list(range(len(names))), "ticktext": ticks, "range": [len(names) - 0.5, -0.5]}
    x_axis = {"title": " and ".join(rates).capitalize(), "showgrid": True, **SHARE}
    return figure(traces, x_axis, y_axis, height=max(220, 110 + 30 * len(names)))
