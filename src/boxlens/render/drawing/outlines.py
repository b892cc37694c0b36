"""The outlines of rotated boxes and masks as rings of points, which Pillow and the browser both draw.

A point is inside a shape if an odd number of its rings lie round it, so holes need no telling apart.
"""

import numpy as np
import shapely

from boxlens.core.arrays import Floats
from boxlens.core.boxes import Boxes
from boxlens.core.masks import RLE, column_strips

Rings = list[Floats]
"""Each is `(K, 2)`, and its last point joins its first."""
_DETAIL = 400
"""A mask's outline strays by at most its longer side divided by this, so that of a small mask is exact."""
_MOST_RINGS = 500
"""A mask of mere noise has a ring for each speck. The longest are drawn."""


def rings_of(boxes: Boxes, row: int, tolerance: float = 0.0) -> Rings:
    """The shape that is judged, in image pixels; none for an upright box. A mask's may stray by `tolerance`."""
    if boxes.rle is not None:
        left, top, right, bottom = boxes.judged_bounds[row].tolist()
        return _traced(boxes.rle[row], max(tolerance, (right - left) / _DETAIL, (bottom - top) / _DETAIL))
    if boxes.quad is None:
        return []
    quad = boxes.quad[row]
    xs, ys = quad.T.tolist()
    return [quad] if len(set(xs)) > 2 or len(set(ys)) > 2 else []


def _traced(rle: RLE, tolerance: float) -> Rings:
    """Walks round the strips, which is ten times as fast as uniting them as polygons."""
    corners = column_strips(rle)[:, [0, 1, 2, 1, 0, 3, 2, 3]].reshape(-1, 2)
    # Corner 2n is joined sideways to corner 2n + 1. Down each line between two columns, the corners pair off in turn.
    order, partner = np.lexsort(corners.T[::-1]), np.empty(len(corners), np.intp)
    partner[order[::2]], partner[order[1::2]] = order[1::2], order[::2]
    following, walks = partner.tolist(), []
    unvisited = [True] * (len(corners) // 2)
    for start in range(0, len(corners), 2):
        walk, corner = list[int](), start
        while unvisited[corner // 2]:
            unvisited[corner // 2] = False
            walk += (corner, corner ^ 1)
            corner = following[corner ^ 1]
        if walk:
            walks.append([*walk, start])
    lines = [shapely.LineString(corners[walk]) for walk in sorted(walks, key=len, reverse=True)[:_MOST_RINGS]]
    rings = (shapely.get_coordinates(line)[:-1] for line in shapely.simplify(lines, tolerance, preserve_topology=False))
    return [ring for ring in rings if len(ring) > 2]
