"""IoU as a box slides off its object."""

import numpy as np

from boxlens.core import geometry
from boxlens.core.arrays import Floats
from boxlens.core.wording import threshold_text
from boxlens.render.charts.figure import SERIES, SHARE, Figure, figure, guide, line, ring


def _allowed(box: Floats, threshold: float) -> list[float]:
    return [geometry.allowed_shift(side, threshold) for side in geometry.sides(box).tolist()]


def shift_sentence(box: Floats, threshold: float) -> str:
    """Says how far a `(4,)` xyxy box can move before its IoU with its old position falls to `threshold`."""
    sideways, down = (
        f"{pixels:.{0 if pixels >= 20 else 1}f}".removesuffix(".0") for pixels in _allowed(box, threshold)
    )
    return f"This box may move {sideways} px sideways, or {down} px up or down, at IoU {threshold_text(threshold)}."


def iou_against_shift(box: Floats, threshold: float) -> Figure:
    """The IoU of a `(4,)` xyxy box with a shifted copy of itself, sideways and vertically."""
    shift = np.linspace(0, 1.05 * geometry.sides(box).max(), 120)
    hover = "%{x:.1f} px: IoU %{y:.3f}<extra></extra>"
    traces = [
        line(name, shift, geometry.iou(box, moved), colour, dash, hovertemplate=hover)
        for name, moved, colour, dash in (
            ("Sideways", geometry.shifted(box, shift, 0), SERIES[0], "solid"),
            ("Up or down", geometry.shifted(box, 0, shift), SERIES[1], "dash"),
        )
    ]
    traces.append(ring("Limit", _allowed(box, threshold), [threshold] * 2))
    return figure(traces, {"title": "Shift in pixels"}, {"title": "IoU", **SHARE}, shapes=[guide("y", threshold)])
