"""IoU as a box, or any other shape, slides off its own place or turns on it."""

from dataclasses import dataclass

import numpy as np

from boxlens.core import geometry
from boxlens.core.arrays import Floats
from boxlens.core.masks import RLE, column_strips
from boxlens.render.drawing.marks import Mark
from boxlens.render.shape_hints import long_side, quad_iou, turned

_STEPS = np.linspace(0, 1, 61)


@dataclass(frozen=True, eq=False)
class ToleranceCurve:
    """A shape's IoU with a copy of itself that has been moved or turned by each of `x`, which starts at 0."""

    name: str
    x: Floats
    iou: Floats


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
