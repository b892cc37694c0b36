"""The box and the area of COCO records that have a shape and no `bbox`."""

import math
from collections.abc import Sequence

import numpy as np

from boxlens.core import masks
from boxlens.core.arrays import Floats
from boxlens.io.parsing.attributes import as_number
from boxlens.io.parsing.shapes import around_points


def measured(entries: Sequence[object], corners: Sequence[object]) -> tuple[Floats, Floats]:
    """Measures N records, given each one's `segmentation` and Ultralytics' `poly`.

    Returns:
        `(N, 4)` left, top, width and height, NaN for a record without a usable shape; and the masks' `(N,)` areas.
    """
    boxes, areas = np.full((len(entries), 4), np.nan), np.full(len(entries), np.nan)
    rles: dict[int, masks.RLE] = {}
    for row, (mask, points) in enumerate(zip(map(masks.segmentation, entries), corners, strict=True)):
        if isinstance(points, list):
            boxes[row] = _around([[*map(as_number, points)]])
        elif isinstance(mask, dict):
            rles[row] = mask
        elif mask and not math.isnan((box := _around(mask))[0]):
            boxes[row], areas[row] = box, sum(map(_area, mask))
    sound = np.fromiter(rles, np.intp, len(rles))[masks.are_sound([*rles.values()])]
    boxes[sound], areas[sound] = masks.boxes_and_areas([masks.compressed(rles[row]) for row in sound.tolist()])
    return boxes, areas


def _around(polygons: masks.Polygons) -> tuple[float, float, float, float]:
    points = [number for polygon in polygons for number in polygon]
    if len(points) < 4 or any(len(polygon) % 2 for polygon in polygons):
        return math.nan, math.nan, math.nan, math.nan
    left, top, right, bottom = around_points(points, "")
    return left, top, right - left, bottom - top


def _area(polygon: list[float]) -> float:
    xs, ys = polygon[::2], polygon[1::2]
    return abs(sum(xs[i - 1] * ys[i] - xs[i] * ys[i - 1] for i in range(len(xs)))) / 2
