"""Polygons, rotated boxes, ellipses and masks, each with the upright box (xyxy) round it."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from boxlens.core.errors import InputError

Box = tuple[float, float, float, float]


class Outline(NamedTuple):
    """One part of an object, in the units of its file. A box's `mask` is a tuple of these."""

    kind: Literal["polygon", "ellipse", "cvat-rle", "png"]
    numbers: Sequence[float]
    """A polygon's `x1 y1 x2 y2 ...`; an ellipse's centre, radii and degrees; or the box that `pixels` fills."""
    pixels: str = ""
    """CVAT's run lengths, or a PNG in base64."""


class Shape(NamedTuple):
    box: Sequence[float]
    corners: Sequence[float] | None = None
    """`x1 y1 ... x4 y4`, if it is a rotated box."""
    mask: tuple[Outline, ...] | None = None


def around_points(coordinates: Sequence[float], place: str) -> Box:
    """The bounding box of the points `x1 y1 x2 y2 ...`. `place` names the record in an error."""
    if len(coordinates) < 4 or len(coordinates) % 2:
        raise InputError(f"{place}: expected two or more points, each an x and a y.")
    if any(map(math.isnan, coordinates)):
        return math.nan, math.nan, math.nan, math.nan
    xs, ys = coordinates[::2], coordinates[1::2]
    return min(xs), min(ys), max(xs), max(ys)


def _cos_sin(degrees: float) -> tuple[float, float]:
    radians = math.radians(degrees) if math.isfinite(degrees) else math.nan
    # Rounded, so that a quarter turn is exact.
    return round(math.cos(radians), 15), round(math.sin(radians), 15)


def _corners(box: Sequence[float]) -> list[float]:
    left, top, right, bottom = box
    return [left, top, right, top, right, bottom, left, bottom]


def rectangle(box: Sequence[float], degrees: float = 0, pivot: tuple[float, float] | None = None) -> Shape:
    """`box` rotated clockwise about `pivot` or else its centre, with y pointing down."""
    if not degrees:
        return Shape(box)
    (cos, sin), (px, py) = _cos_sin(degrees), pivot or ((box[0] + box[2]) / 2, (box[1] + box[3]) / 2)
    upright = _corners(box)
    offsets = [(x - px, y - py) for x, y in zip(upright[::2], upright[1::2], strict=True)]
    corners = [value for x, y in offsets for value in (px + x * cos - y * sin, py + x * sin + y * cos)]
    return Shape(around_points(corners, ""), corners)


def polygon(coordinates: Sequence[float], place: str) -> Shape:
    return Shape(around_points(coordinates, place), mask=(Outline("polygon", coordinates),))


def ellipse(x: float, y: float, radius_x: float, radius_y: float, degrees: float = 0) -> Shape:
    """An ellipse with its centre at (x, y), rotated by `degrees`."""
    cos, sin = _cos_sin(degrees)
    half_width, half_height = (math.hypot(radius_x * cos, radius_y * sin), math.hypot(radius_x * sin, radius_y * cos))
    box = x - half_width, y - half_height, x + half_width, y + half_height
    return Shape(box, mask=(Outline("ellipse", (x, y, radius_x, radius_y, degrees)),))


def union(first: Shape, second: Shape) -> Shape:
    """Two parts of one object, such as a cat on either side of a post."""
    parts = (shape.mask or (Outline("polygon", shape.corners or _corners(shape.box)),) for shape in (first, second))
    return Shape(around_points([*first.box, *second.box], ""), mask=tuple(part for each in parts for part in each))
