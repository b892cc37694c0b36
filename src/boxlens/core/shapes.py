"""The shape of a box as a Shapely geometry, in image pixels."""

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from boxlens.core import masks
from boxlens.core.arrays import Floats, in_parallel
from boxlens.core.boxes import Boxes

_BATCH = 4000


def outline(boxes: Boxes, row: int) -> BaseGeometry:
    """What is judged of one box under the table's `iou_type`: a polygon or several, perhaps with holes, or none."""
    if boxes.rle is not None:
        return of_mask(boxes.rle[row])
    return shapely.box(*boxes.xyxy[row]) if boxes.quad is None else shapely.Polygon(boxes.quad[row])


def of_mask(mask: masks.Segmentation) -> BaseGeometry:
    """The area that polygons cover, or the pixels of a sound RLE as squares."""
    if isinstance(mask, dict):
        return shapely.simplify(shapely.union_all(shapely.box(*masks.column_strips(mask).T)), 0)
    rings = (shapely.Polygon(np.reshape(points, (-1, 2))) for points in mask)
    return shapely.union_all([shapely.make_valid(ring, method="structure", keep_collapsed=False) for ring in rings])


def quad_intersection_area(a: Floats, b: Floats) -> Floats:
    """`(N,)`, for two `(N, 4, 2)` arrays of convex quadrilaterals in either winding."""

    def of_batch(start: int) -> Floats:
        first, second = (shapely.polygons(quads[start : start + _BATCH]) for quads in (a, b))
        return np.asarray(shapely.area(shapely.intersection(first, second)))

    return np.concatenate([np.empty(0), *in_parallel(of_batch, range(0, len(a), _BATCH))])
