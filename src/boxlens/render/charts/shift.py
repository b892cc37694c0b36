"""IoU as a box, or any other shape, slides off its own place or turns on it."""

from dataclasses import dataclass

import numpy as np

from boxlens.core import geometry
from boxlens.core.arrays import Floats
from boxlens.core.masks import RLE, column_strips
from boxlens.core.wording import threshold_text
from boxlens.render.charts.figure import SERIES, SHARE, Figure, figure, guide, line, ring
from boxlens.render.drawing.marks import Mark
from boxlens.render.shape_hints import long_side, quad_iou, turned

_STEPS = np.linspace(0, 1, 61)


@dataclass(frozen=True, eq=False)
class ToleranceCurve:
    """A shape's IoU with a copy of itself that has been moved or turned by each of `x`, which starts at 0."""

    name: str
    x: Floats
    iou: Floats

    def limit(self, threshold: float) -> float | None:
        """The `x` at which the IoU first falls below the threshold. None if it never does."""
        if not len(below := np.flatnonzero(self.iou < threshold)):
            return None
        around = [below[0], max(below[0] - 1, 0)]
        # The shared area, unlike the IoU, falls in a straight line as a rectangle slides.
        shared = self.iou[around] / (1 + self.iou[around])
        return float(np.interp(threshold / (1 + threshold), shared, self.x[around]))


def shift_curves(mark: Mark) -> list[ToleranceCurve]:
    """In pixels, for two directions at a right angle. A rotated box moves along its own sides."""
    if mark.table is not None and mark.table.rle is not None:
        return _mask_curves(mark.table.rle[mark.row])
    if mark.rings:
        quad, (dx, dy) = mark.rings[0], long_side(mark.rings[0])
        directions = geometry.ratio([(dx, dy), (-dy, dx)], np.hypot(dx, dy))
        shifts = np.ptp(quad @ directions.T, axis=0)[:, None] * _STEPS
        return [
            ToleranceCurve(name, shift, quad_iou(quad[None], quad + shift[:, None, None] * direction))
            for name, shift, direction in zip(("Lengthways", "Sideways"), shifts, directions, strict=True)
        ]
    right, down = geometry.sides(mark.box)[:, None] * _STEPS
    return [
        ToleranceCurve("Sideways", right, geometry.iou(mark.box, geometry.shifted(mark.box, right, 0))),
        ToleranceCurve("Up or down", down, geometry.iou(mark.box, geometry.shifted(mark.box, 0, down))),
    ]


def _mask_curves(rle: RLE) -> list[ToleranceCurve]:
    """Exact, in whole pixels. With its columns laid end to end, a mask is intervals that any shift only offsets."""
    left, top, right, bottom = column_strips(rle).T.astype(float)
    if not len(left):
        return [ToleranceCurve(name, np.zeros(1), np.zeros(1)) for name in ("Sideways", "Up or down")]
    column = 2.0 * rle["size"][0]
    edges = np.column_stack([left * column + top, left * column + bottom]).ravel()
    covered = np.repeat(np.append(0, np.cumsum(bottom - top)), 2)[1:-1]

    def curve(name: str, extent: float, stride: float) -> ToleranceCurve:
        shifts = np.unique((extent * _STEPS).round())
        common = np.array([np.diff(np.interp(edges + each * stride, edges, covered))[::2].sum() for each in shifts])
        return ToleranceCurve(name, shifts, common / (2 * covered[-1] - common))

    return [curve("Sideways", right.max() - left.min(), column), curve("Up or down", bottom.max() - top.min(), 1)]


def angle_curve(mark: Mark) -> ToleranceCurve | None:
    """In degrees up to 90, for a box that is judged as rotated. None for any other."""
    if mark.table is None or mark.table.quad is None:
        return None
    # Closer together at first, where a long box loses most.
    quad, degrees = mark.table.quad[mark.row], 90 * _STEPS**1.5
    return ToleranceCurve("Turned", degrees, quad_iou(quad[None], turned(quad, degrees)))


def shift_sentence(mark: Mark, threshold: float) -> str:
    """Says how far a shape can move, or turn, before its IoU with its old position falls to `threshold`."""

    def amount(value: float) -> str:
        return f"{value:.{0 if value >= 20 else 1}f}".removesuffix(".0")

    ways = [f"{amount(each.limit(threshold) or 0)} px {each.name.lower()}" for each in shift_curves(mark)]
    if curve := angle_curve(mark):
        limit = curve.limit(threshold)
        ways.append("turn by any angle" if limit is None else f"turn by {amount(limit)}°")
    return (
        f"This {'mask' if mark.is_mask else 'box'} may move {', or '.join(ways)}, at IoU {threshold_text(threshold)}."
    )


def iou_against(curves: list[ToleranceCurve], title: str, threshold: float) -> Figure:
    """`title` names the x axis."""
    hover = "%{x:.1f}: IoU %{y:.3f}<extra></extra>"
    traces = [
        line(each.name, each.x, each.iou, colour, dash, hovertemplate=hover)
        for each, colour, dash in zip(curves, SERIES, ("solid", "dash"), strict=False)
    ]
    limits = [limit for each in curves if (limit := each.limit(threshold)) is not None]
    traces.append(ring("Limit", limits, [threshold] * len(limits)))
    return figure(traces, {"title": title}, {"title": "IoU", **SHARE}, shapes=[guide("y", threshold)])
