"""What all figures share."""

import html
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Figure = dict[str, Any]
Trace = dict[str, Any]
Numbers = ArrayLike | Sequence[float | None]

# Distinct from the verdicts' colours, and readable on light and dark backgrounds.
SERIES = ("#3B82F6", "#C2780A", "#8B6FE8", "#0E9AA7", "#C8497A", "#7C8B2A", "#8A8F98", "#A0522D")
GUIDE = "#8A8F98"
_ENTRIES_A_ROW = 4
SHARE = {"range": [-0.02, 1.03]}
"""The axis of a value from 0 to 1."""


def plain(text: str) -> str:
    """Escapes users' text, so that Plotly reads no HTML, template or mathematics in it."""
    return html.escape(text, quote=False).replace("%", "&#37;").replace("$", "&#36;")


def values(array: Numbers) -> list[float | None]:
    """The numbers as a list, with None for NaN. Click events return values from lists, but not from binary arrays."""
    return [None if value != value else value for value in np.asarray(array, float).tolist()]


def line(name: str, x: Numbers, y: Numbers, colour: str, dash: str = "solid", **more: Any) -> Trace:
    """A line trace. `more` adds or overrides Plotly's trace attributes."""
    style = {"color": colour, "width": 2.5, "dash": dash}
    return {"type": "scatter", "mode": "lines", "name": name, "x": values(x), "y": values(y), "line": style, **more}


def markers_kept(opacity: float) -> dict[str, Any]:
    """Trace attributes for markers that keep their opacity when one is clicked."""
    same = {"marker": {"opacity": opacity}}
    # Invisible markers take clicks without being drawn, and drawing is most of a plot's time. So only one is drawn: a
    # `maxdisplayed` of 0 means all.
    marker = {"size": 6, "opacity": opacity, "maxdisplayed": 0 if opacity else 1}
    return {"marker": marker, "selected": same, "unselected": same}


def ring(name: str, x: Numbers, y: Numbers) -> Trace:
    """Rings round the points that the current settings give."""
    marker = {"size": 13, "color": "rgba(0,0,0,0)", "line": {"color": "#E5484D", "width": 3}}
    return {
        "type": "scatter",
        "mode": "markers",
        "name": name,
        "x": values(x),
        "y": values(y),
        "marker": marker,
        "hoverinfo": "skip",
        "cliponaxis": False,
    }


def guide(axis: str, at: float) -> dict[str, Any]:
    """A dotted line across the plot, at a value of one axis."""
    other = "y" if axis == "x" else "x"
    span = {f"{axis}0": at, f"{axis}1": at, f"{other}0": 0, f"{other}1": 1, f"{other}ref": "paper"}
    return {"type": "line", "line": {"color": GUIDE, "width": 1.5, "dash": "dot"}, **span}


def _legend_room(traces: Sequence[Trace], wanted: bool | None) -> int:
    entries = sum(trace.get("showlegend", True) for trace in traces)
    if not (entries > 1 if wanted is None else wanted):
        return 8
    return 44 if entries <= _ENTRIES_A_ROW else 63


def figure(traces: Sequence[Trace], x_axis: dict[str, Any], y_axis: dict[str, Any], **layout: Any) -> Figure:
    """A figure with the shared layout.

    Args:
        traces: What to plot.
        x_axis: Plotly's axis attributes, with "title" as plain text.
        y_axis: Likewise.
        layout: Adds or overrides Plotly's layout attributes.
    """
    axes = {
        name: {
            "fixedrange": True,
            "zeroline": False,
            "automargin": True,
            **axis,
            "title": {"text": axis.get("title"), "standoff": 12},
        }
        for name, axis in (("xaxis", x_axis), ("yaxis", y_axis))
    }
    shared = {
        "height": 290,
        # Room for the usual axes and legend. If they need more, Plotly draws everything twice.
        "margin": {"l": 60, "r": 16, "t": _legend_room(traces, layout.get("showlegend")), "b": 60},
        "legend": {"orientation": "h", "y": 1.01, "yanchor": "bottom", "x": 0},
        "hoverdistance": 60,
    }
    return {"data": list(traces), "layout": {**shared, **axes, **layout}}
