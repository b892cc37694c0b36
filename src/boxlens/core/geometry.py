"""Box conversions and overlap measures.

Boxes are `(..., 4)` arrays, `xyxy` with continuous edges unless stated. Functions of two boxes broadcast and return
`(...)`: pass `a[:, None]` and `b[None]` for a matrix.
"""

from functools import reduce
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from boxlens.core.arrays import Floats

Convention = Literal["xyxy", "ltwh", "cxcywh"]
Measure = Literal["match", "iou", "ioa", "containment", "diou"]
"""The ways to measure how two boxes overlap; see `engine.overlaps.overlap`."""
IouType = Literal["bbox", "obb", "segm"]
IOU_TYPES: dict[IouType, str] = {"bbox": "upright boxes", "obb": "rotated boxes", "segm": "masks"}
CONVENTIONS: dict[Convention, str] = {
    "xyxy": "corners",
    "ltwh": "left, top, width, height",
    "cxcywh": "centre and size",
}


def _halves(boxes: ArrayLike) -> tuple[Floats, Floats]:
    array = np.asarray(boxes, dtype=np.float64)
    return array[..., :2], array[..., 2:]


def _edges(boxes: ArrayLike) -> tuple[Floats, Floats, Floats, Floats]:
    array = np.asarray(boxes, dtype=np.float64)
    return array[..., 0], array[..., 1], array[..., 2], array[..., 3]


def _joined(first: Floats, second: Floats) -> Floats:
    return np.concatenate([first, second], axis=-1)


def ratio(top: ArrayLike, bottom: ArrayLike, empty: float = 0.0) -> Floats:
    """`top / bottom`, and `empty` where there is nothing to divide by."""
    top, bottom = np.broadcast_arrays(top, bottom)
    quotient: Floats = np.divide(top, bottom, out=np.full(top.shape, empty), where=bottom > 0)
    return quotient


def to_xyxy(boxes: ArrayLike, convention: Convention) -> Floats:
    xyxy = np.array(boxes, dtype=np.float64, order="C")
    # An axis at a time, since NumPy is slow along rows of two.
    for first, second in ((xyxy[..., 0], xyxy[..., 2]), (xyxy[..., 1], xyxy[..., 3])):
        if convention == "ltwh":
            second += first
        elif convention == "cxcywh":
            first[...], second[...] = first - second / 2, first + second / 2
    return xyxy


def from_xyxy(boxes: ArrayLike, convention: Convention) -> Floats:
    low, high = _halves(boxes)
    if convention == "ltwh":
        return _joined(low, high - low)
    if convention == "cxcywh":
        return _joined((low + high) / 2, high - low)
    return _joined(low, high)


def one_pixel_larger(boxes: Floats) -> Floats:
    """Corners that are inclusive pixel indices, as continuous edges."""
    grown: Floats = boxes + np.array([0.0, 0, 1, 1])
    return grown


def sides(boxes: ArrayLike) -> Floats:
    """Width and height, `(..., 2)`; zero for an inverted side."""
    low, high = _halves(boxes)
    return np.maximum(high - low, 0)


def area(boxes: ArrayLike) -> Floats:
    left, top, right, bottom = _edges(boxes)
    return np.maximum(right - left, 0) * np.maximum(bottom - top, 0)


def corners_of(boxes: ArrayLike) -> Floats:
    """`(..., 4, 2)`: the corners, clockwise on screen from the top left."""
    array = np.asarray(boxes, dtype=np.float64)
    return array[..., [0, 1, 2, 1, 2, 3, 0, 3]].reshape(*array.shape[:-1], 4, 2)


def rotated_corners(boxes: Floats, radians: Floats) -> Floats:
    """`(N, 4, 2)`: the corners of `(N, 4)` boxes, turned clockwise on screen about their centres."""
    # Rounded, so that a quarter turn is exact.
    cos, sin = np.cos(radians).round(15)[:, None], np.sin(radians).round(15)[:, None]
    centres = ((boxes[:, :2] + boxes[:, 2:]) / 2)[:, None]
    x, y = np.moveaxis(corners_of(boxes) - centres, -1, 0)
    return np.stack([centres[..., 0] + x * cos - y * sin, centres[..., 1] + x * sin + y * cos], axis=-1)


def bounds_of(quads: Floats) -> Floats:
    """The upright box round each `(..., 4, 2)` quadrilateral."""
    corners = np.moveaxis(quads, -2, 0)
    return _joined(reduce(np.minimum, corners), reduce(np.maximum, corners))


def quad_area(quads: Floats) -> Floats:
    """Of `(..., 4, 2)` quadrilaterals that do not cross themselves: half the cross product of the diagonals."""
    first, second = quads[..., 2, :] - quads[..., 0, :], quads[..., 3, :] - quads[..., 1, :]
    return np.abs(first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]) / 2


def intersection_area(a: ArrayLike, b: ArrayLike) -> Floats:
    # Edge by edge: NumPy is several times slower along an axis of length two.
    (a_left, a_top, a_right, a_bottom), (b_left, b_top, b_right, b_bottom) = _edges(a), _edges(b)
    width = np.minimum(a_right, b_right) - np.maximum(a_left, b_left)
    height = np.minimum(a_bottom, b_bottom) - np.maximum(a_top, b_top)
    common: Floats = np.maximum(width, 0) * np.maximum(height, 0)
    return common


def intersection(a: ArrayLike, b: ArrayLike) -> Floats:
    """The common box. It is inverted, and so has no area, where the two are apart."""
    (a_low, a_high), (b_low, b_high) = _halves(a), _halves(b)
    return _joined(np.maximum(a_low, b_low), np.minimum(a_high, b_high))


def enclosure(a: ArrayLike, b: ArrayLike) -> Floats:
    (a_low, a_high), (b_low, b_high) = _halves(a), _halves(b)
    return _joined(np.minimum(a_low, b_low), np.maximum(a_high, b_high))


def union_area(a: ArrayLike, b: ArrayLike) -> Floats:
    return area(a) + area(b) - intersection_area(a, b)


def iou(a: ArrayLike, b: ArrayLike) -> Floats:
    """Intersection over union, from 0 to 1; 0 for two empty boxes."""
    common = intersection_area(a, b)
    return ratio(common, area(a) + area(b) - common)


def ioa(a: ArrayLike, b: ArrayLike) -> Floats:
    """The share of `a` that lies inside `b`."""
    return ratio(intersection_area(a, b), area(a))


def containment(a: ArrayLike, b: ArrayLike) -> Floats:
    """The share of the smaller box that lies inside the other."""
    return ratio(intersection_area(a, b), np.minimum(area(a), area(b)))


def giou(a: ArrayLike, b: ArrayLike) -> Floats:
    """IoU less the share of the enclosing box that neither covers, from -1 to 1."""
    around = area(enclosure(a, b))
    return iou(a, b) - ratio(around - union_area(a, b), around)


def squared_distances(a: ArrayLike, b: ArrayLike) -> tuple[Floats, Floats]:
    """Between the centres, and along the diagonal of the enclosing box."""
    (a_left, a_top, a_right, a_bottom), (b_left, b_top, b_right, b_bottom) = _edges(a), _edges(b)
    across, down = a_left + a_right - b_left - b_right, a_top + a_bottom - b_top - b_bottom
    width = np.maximum(a_right, b_right) - np.minimum(a_left, b_left)
    height = np.maximum(a_bottom, b_bottom) - np.minimum(a_top, b_top)
    return (across**2 + down**2) / 4, width**2 + height**2


def diou(a: ArrayLike, b: ArrayLike) -> Floats:
    """IoU less the squared distance of the centres over the squared diagonal of the enclosing box."""
    return iou(a, b) - ratio(*squared_distances(a, b))


def aspect_penalty(a: ArrayLike, b: ArrayLike) -> tuple[Floats, Floats]:
    """CIoU's weight alpha, and its measure v of how the shapes differ."""
    a_angle, b_angle = (np.arctan2(size[..., 0], size[..., 1]) for size in (sides(a), sides(b)))
    shape = 4 / np.pi**2 * (a_angle - b_angle) ** 2
    return ratio(shape, 1 - iou(a, b) + shape), shape


def ciou(a: ArrayLike, b: ArrayLike) -> Floats:
    """DIoU less a penalty for differing aspect ratios."""
    weight, shape = aspect_penalty(a, b)
    return diou(a, b) - weight * shape


def shifted(box: ArrayLike, right: ArrayLike, down: ArrayLike) -> Floats:
    """`box` moved by each of the offsets."""
    dx, dy = np.broadcast_arrays(right, down)
    moved: Floats = np.asarray(box, dtype=np.float64) + np.stack([dx, dy, dx, dy], axis=-1)
    return moved


def allowed_shift(side: float, threshold: float) -> float:
    """How far a box may move along a side of this length and still reach the IoU `threshold`."""
    return side * (1 - threshold) / (1 + threshold)
