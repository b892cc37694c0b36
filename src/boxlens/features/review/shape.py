"""One label or prediction by value, as a decision stores it and a browser edits it."""

import math
from dataclasses import dataclass

from boxlens.core.boxes import Boxes
from boxlens.core.dataset import Dataset
from boxlens.io.writers.labels import Labels
from boxlens.render.drawing.marks import Box

Corners = tuple[tuple[float, float], ...]
_LEAST_TURN = math.radians(0.1)


@dataclass(frozen=True)
class Shape:
    name: str
    box: Box
    """For a rotated box, the upright one round it."""
    corners: Corners | None = None
    """The four of a rotated box."""
    crowd: bool = False

    @classmethod
    def of(cls, data: Dataset | Labels, boxes: Boxes, row: int) -> "Shape":
        name, box = data.classes[boxes.class_index[row]], tuple(boxes.xyxy[row].tolist())
        return cls(name, box, corners_of(boxes, row), bool(boxes.crowd[row]))

    @property
    def points(self) -> Corners:
        x1, y1, x2, y2 = self.box
        return self.corners or ((x1, y1), (x2, y1), (x2, y2), (x1, y2))

    @property
    def angle(self) -> float:
        """Of the first edge, in radians."""
        (x1, y1), (x2, y2), *_ = self.points
        return math.atan2(y2 - y1, x2 - x1)

    @property
    def area(self) -> float:
        a, b, c, d = self.points
        return abs((c[0] - a[0]) * (d[1] - b[1]) - (c[1] - a[1]) * (d[0] - b[0])) / 2

    def lies_on(self, other: "Shape", pixels: float = 0.0) -> bool:
        return all(math.dist(a, b) <= pixels for a, b in zip(self.points, other.points, strict=True))

    def is_turned_from(self, other: "Shape") -> bool:
        return abs(math.remainder(self.angle - other.angle, math.tau)) > _LEAST_TURN

    def iou(self, other: "Shape") -> float:
        """Without NumPy, which is slow for one pair: an image with fifty added boxes has a thousand."""
        a, b = self.box, other.box
        common = max(min(a[2], b[2]) - max(a[0], b[0]), 0) * max(min(a[3], b[3]) - max(a[1], b[1]), 0)
        if common and (self.corners or other.corners):
            from shapely import MultiPoint  # Slow to load.

            common = MultiPoint(self.points).convex_hull.intersection(MultiPoint(other.points).convex_hull).area
        return common and common / (self.area + other.area - common)


def corners_of(boxes: Boxes, row: int) -> Corners | None:
    if boxes.corners is None or math.isnan(boxes.corners[row, 0, 0]):
        return None
    return tuple(map(tuple, boxes.corners[row].tolist()))
