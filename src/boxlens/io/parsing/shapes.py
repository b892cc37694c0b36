"""Polygons, rotated boxes, ellipses and masks, each with the upright box (xyxy) round it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from boxlens.core.errors import InputError
from boxlens.io.parsing.bitmaps import Painted, Patch

Box = tuple[float, float, float, float]
Polygons = list[Sequence[float]]
"""Each is `x1 y1 x2 y2 ...`, as in COCO."""
# With so many points, a polygon has 99.8% of its ellipse's area.
_CIRCLE = [(math.cos(step * math.tau / 64), math.sin(step * math.tau / 64)) for step in range(64)]


class Shape(NamedTuple):
    """In the units of its file."""

    box: Sequence[float]
    corners: Sequence[float] | None = None
    """`x1 y1 ... x4 y4`, if it is a rotated box."""
    mask: Polygons | Painted | None = None


def around_points(coordinates: Sequence[float], place: str) -> Box:
    """The bounding box of the points `x1 y1 x2 y2 ...`. `place` names the record in an error."""
    if len(coordinates) < 4 or len(coordinates) % 2:
        raise InputError(f"{place}: expected two or more points, each an x and a y.")
    if math.isnan(sum(coordinates)):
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
    return Shape(around_points(coordinates, place), None, [coordinates])


def ellipse(x: float, y: float, radius_x: float, radius_y: float, degrees: float = 0) -> Shape:
    """An ellipse with its centre at (x, y), rotated clockwise by `degrees`."""
    cos, sin = _cos_sin(degrees)
    ax, ay, bx, by = radius_x * cos, radius_x * sin, -radius_y * sin, radius_y * cos
    half_width, half_height = math.hypot(ax, bx), math.hypot(ay, by)
    rim = [value for a, b in _CIRCLE for value in (x + a * ax + b * bx, y + a * ay + b * by)]
    return Shape((x - half_width, y - half_height, x + half_width, y + half_height), None, [rim])


def bitmap(patch: Patch, image_size: tuple[float, float] | None) -> Shape:
    return Shape(patch.box, None, Painted(image_size, (patch,)))


def union(first: Shape, second: Shape) -> Shape:
    """Two parts of one object, such as a cat on either side of a post."""
    box = around_points([*first.box, *second.box], "")
    masks = [shape.mask or [shape.corners or _corners(shape.box)] for shape in (first, second)]
    polygons = [part for mask in masks for part in (mask.polygons if isinstance(mask, Painted) else mask)]
    if painted := [mask for mask in masks if isinstance(mask, Painted)]:
        patches = tuple(patch for mask in painted for patch in mask.patches)
        return Shape(box, None, Painted(painted[0].image_size, patches, polygons))
    return Shape(box, None, polygons)
