"""The box and the area of COCO records that have a shape and no `bbox`."""

import math
from collections.abc import Sequence

import numpy as np

from boxlens.core import masks
from boxlens.core.arrays import Floats
from boxlens.core.geometry import bounds_of, from_xyxy
from boxlens.io.parsing.shapes import around_points


def measured(entries: Sequence[object], corners: Floats) -> tuple[Floats, Floats]:
    """Measures N records, given each one's `segmentation` and its `(N, 4, 2)` corners or NaN.

    Returns:
        `(N, 4)` left, top, width and height, NaN for a record without a usable shape; and the masks' `(N,)` areas.
    """
    boxes, areas = from_xyxy(bounds_of(corners), "ltwh"), np.full(len(entries), np.nan)
    rles: dict[int, masks.RLE] = {}
    for row in np.flatnonzero(np.isnan(boxes[:, 0])).tolist():
        if isinstance(mask := masks.segmentation(entries[row]), dict):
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
