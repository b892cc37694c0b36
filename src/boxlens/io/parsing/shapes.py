"""Axis-aligned bounding boxes (xyxy) of polygons, rotated boxes and ellipses."""

import math
from collections.abc import Sequence

from boxlens.core.errors import InputError

Box = tuple[float, float, float, float]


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


def around_turned(box: Box, degrees: float, pivot: tuple[float, float]) -> Box:
    """The bounding box of `box` rotated clockwise about `pivot`, with y pointing down."""
    if not degrees:
        return box
    (cos, sin), (px, py) = _cos_sin(degrees), pivot
    corners = [(x - px, y - py) for x in box[::2] for y in box[1::2]]
    return around_points([v for x, y in corners for v in (px + x * cos - y * sin, py + x * sin + y * cos)], "")


def around_ellipse(x: float, y: float, radius_x: float, radius_y: float, degrees: float = 0) -> Box:
    """The bounding box of an ellipse with its centre at (x, y), rotated by `degrees`."""
    cos, sin = _cos_sin(degrees)
    half_width, half_height = (math.hypot(radius_x * cos, radius_y * sin), math.hypot(radius_x * sin, radius_y * cos))
    return x - half_width, y - half_height, x + half_width, y + half_height
