"""Why a rotated box or a mask overlaps too little: because of its shape, or because of its place."""

import math
from collections.abc import Iterator

import numpy as np
import shapely

from boxlens.core import geometry
from boxlens.core.arrays import Floats, Ints
from boxlens.core.dataset import Dataset
from boxlens.core.shapes import quad_intersection_area
from boxlens.core.wording import precise_text

Hint = tuple[float, str]
"""A clause, after the highest IoU threshold at which it is true."""
_LEAST_GAIN = 0.1
"""What mending one fault must add to the IoU, for that fault to be named."""


def shape_hints(data: Dataset, pred: Ints, gt: Ints, iou: Floats) -> list[list[Hint]]:
    """For pairs of rows with their IoU: the clauses that may explain each. The first that is true is to be used."""
    if data.pred.quad is not None and data.gt.quad is not None:
        return list(_rotated_hints(data.pred.quad[pred], data.gt.quad[gt], iou))
    of_boxes = geometry.iou(data.pred.xyxy[pred], data.gt.xyxy[gt])
    return [
        [
            (box, f"its box fits ({precise_text(box, 2)}), its mask does not ({precise_text(mask, 2)})"),
            (math.inf, f"its box does not fit either ({precise_text(box, 2)})"),
        ]
        for box, mask in zip(of_boxes.tolist(), iou.tolist(), strict=True)
    ]


def long_side(quads: Floats) -> Floats:
    """The longer of the two lines that join the middles of opposite edges, `(..., 2)` for `(..., 4, 2)`."""
    a, b, c, d = np.moveaxis(quads, -2, 0)
    one, other = (b - a + c - d) / 2, (d - a + c - b) / 2
    longer: Floats = np.where(((one**2 - other**2).sum(axis=-1) >= 0)[..., None], one, other)
    return longer


def turned(quads: Floats, degrees: Floats) -> Floats:
    """`(N, 4, 2)` or one `(4, 2)`, each turned clockwise on the screen about its centre by one of `(N,)` angles."""
    points = quads[..., 0] + 1j * quads[..., 1]
    centre = points.mean(axis=-1, keepdims=True)
    moved = centre + (points - centre) * np.exp(1j * np.radians(degrees))[:, None]
    return np.stack([moved.real, moved.imag], axis=-1)


def quad_iou(a: Floats, b: Floats) -> Floats:
    """For convex quadrilaterals that are in no table, such as a box moved to where it might have been."""
    common = quad_intersection_area(a, b)
    return geometry.ratio(common, shapely.area(shapely.polygons(a)) + shapely.area(shapely.polygons(b)) - common)


def _rotated_hints(pred: Floats, gt: Floats, iou: Floats) -> Iterator[list[Hint]]:
    """Tries turning each prediction to its label's angle, moving it onto its label's centre, and both."""
    pred_angle, gt_angle = (np.degrees(np.arctan2(*long_side(quads).T[::-1])) for quads in (pred, gt))
    turn = (gt_angle - pred_angle + 90) % 180 - 90
    offset = (gt.mean(axis=1) - pred.mean(axis=1))[:, None]
    # Which side of a near square is the longer is chance, so the smaller turn is meant if it does about as well.
    smaller = (turn + 45) % 90 - 45
    as_good = quad_iou(turned(pred, smaller) + offset, gt) >= 0.9 * quad_iou(turned(pred, turn) + offset, gt)
    turn = np.where(as_good, smaller, turn)
    mended = (quad_iou(each, gt) for each in (turned(pred, turn), pred + offset, turned(pred, turn) + offset))
    columns = (iou, np.abs(turn), np.hypot(*offset[:, 0].T), *mended)
    for now, degrees, pixels, if_turned, if_moved, if_both in zip(*(each.tolist() for each in columns), strict=True):
        angle, distance = f"turned by {degrees:.0f}°", f"{pixels:.{0 if pixels >= 3 else 1}f} px out of place"
        single = [
            (if_turned, f"it is in the right place, but {angle}"),
            (if_moved, f"it has the right shape, but is {distance}"),
        ]
        hints = sorted((hint for hint in single if hint[0] >= now + _LEAST_GAIN), reverse=True)
        if if_both >= max(if_turned, if_moved) + _LEAST_GAIN:
            hints.append((if_both, f"it has the right size, but is {angle} and {distance}"))
        yield hints
