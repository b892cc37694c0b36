"""The shape of a box as a Shapely geometry, in image pixels."""

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from boxlens.core import masks
from boxlens.core.arrays import expand_ranges
from boxlens.core.boxes import Boxes


def outline(boxes: Boxes, row: int) -> BaseGeometry:
    """What is judged of one box under the table's `iou_type`: a polygon or several, perhaps with holes, or none."""
    if boxes.rle is not None:
        return of_mask(boxes.rle[row])
    return shapely.box(*boxes.xyxy[row]) if boxes.quad is None else shapely.Polygon(boxes.quad[row])


def of_mask(mask: masks.Segmentation) -> BaseGeometry:
    """The area that polygons cover, or the pixels of a sound RLE as squares."""
    if isinstance(mask, dict):
        return _of_runs(mask)
    rings = (shapely.Polygon(np.reshape(points, (-1, 2))) for points in mask)
    return shapely.union_all([shapely.make_valid(ring, method="structure", keep_collapsed=False) for ring in rings])


def _of_runs(rle: masks.RLE) -> BaseGeometry:
    height = rle["size"][0]
    edges = np.cumsum(masks.run_lengths(rle))
    starts, stops = edges[:-1:2], edges[1::2]
    starts, stops = starts[stops > starts], stops[stops > starts]
    strips = []
    # A run may go on into the next column, and so become several strips.
    for run, x in expand_ranges(starts // height, (stops - 1) // height - starts // height + 1):
        top, bottom = np.maximum(starts[run] - x * height, 0), np.minimum(stops[run] - x * height, height)
        strips.append(shapely.box(x, top, x + 1, bottom))
    return shapely.simplify(shapely.union_all(np.concatenate(strips)), 0)
