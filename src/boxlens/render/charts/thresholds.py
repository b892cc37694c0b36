"""Precision and recall as the confidence moves. A point's `customdata` is its confidence."""

from collections.abc import Mapping
from itertools import cycle

from boxlens.core.arrays import Floats
from boxlens.engine.metrics.counts import Counts
from boxlens.engine.metrics.curves import Curve
from boxlens.render.charts.figure import (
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
    values,
)

MOST_POINTS = 120
_MOST_DOTS = 40
_DASHES = ("solid", "dash", "dot")


def clickable(name: str, x: Floats, y: Floats, curve: Curve, colour: str, dash: str, hover: str, dots: bool) -> Trace:
    """A line whose points report their confidence when clicked.

    Args:
        name: The legend entry. It may be users' text.
        x: `(len(curve),)` values.
        y: `(len(curve),)` values.
        curve: Gives each point's confidence.
        colour: A CSS colour.
        dash: A Plotly dash style.
        hover: The last line of the Plotly hover template.
        dots: Whether the points are visible.
    """
    # Plotly reports clicks on markers only, so long curves get invisible ones.
    return line(
        plain(name),
        x,
        y,
        colour,
        dash,
        mode="lines+markers",
        **markers_kept(1 if dots else 0),
        customdata=values(curve.conf),
        hovertemplate=f"{plain(name)}<br>confidence %{{customdata:.3f}}<br>{hover}<extra></extra>",
    )


def precision_recall(curves: Mapping[str, Curve], present: Counts | None) -> Figure:
    """Precision against recall for each named curve, with a ring at the `present` counts."""
    traces, dots = [], all(len(curve) <= _MOST_DOTS for curve in curves.values())
    for index, ((name, full), colour) in enumerate(zip(curves.items(), cycle(SERIES))):
        curve = full.thinned(MOST_POINTS)
        precision, recall, _ = curve.rates
        dash = _DASHES[index // len(SERIES) % len(_DASHES)]
        hover = "precision %{y:.3f}, recall %{x:.3f}"
        traces.append(clickable(name, recall, precision, curve, colour, dash, hover, dots))
    if present and present.precision is not None and present.recall is not None:
        traces.append(ring("Now", [present.recall], [present.precision]))
    return figure(traces, {"title": "Recall", **SHARE}, {"title": "Precision", **SHARE}, showlegend=True)


def against_confidence(full: Curve, conf: float, present: Counts) -> Figure:
    """Precision, recall and F1 against confidence, with rings at `conf`, whose counts are `present`."""
    curve = full.thinned(MOST_POINTS).run_on_to(conf)
    traces = [
        clickable(name, curve.conf, rate, curve, colour, dash, "%{y:.3f}", len(curve) <= _MOST_DOTS)
        for name, rate, colour, dash in zip(("Precision", "Recall", "F1"), curve.rates, SERIES, _DASHES, strict=False)
    ]
    for trace in traces:
        # Between two scores nothing changes: the counts are those of the higher one.
        trace["line"]["shape"] = "hv"
    now = [rate for rate in (present.precision, present.recall, present.f1) if rate is not None]
    traces.append(ring("Now", [conf] * len(now), now))
    return figure(traces, {"title": "Confidence threshold"}, SHARE, shapes=[guide("x", conf)])
