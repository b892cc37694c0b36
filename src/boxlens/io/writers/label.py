"""One label in plain values, and the figures that an annotation tool draws it with."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import shapely

from boxlens.core import masks
from boxlens.core.arrays import Flags
from boxlens.core.boxes import Boxes
from boxlens.core.masks import Segmentation
from boxlens.io.parsing.shapes import rectangle
from boxlens.io.writers.masks import as_one_polygon, cropped_pixels, usable_mask

Kind = Literal["box", "rotated", "polygon", "bitmap"]
_ROUNDING = 0.05
"""In pixels: how far a corner may lie from that of a true rectangle."""


class Figure(NamedTuple):
    kind: Kind
    numbers: list[float]
    """A box's xyxy; the points of a rectangle or a polygon, as `x1 y1 x2 y2 ...`; or the xyxy that `pixels` fills."""
    pixels: Flags | None = None


class Turned(NamedTuple):
    """A rectangle as its upright xyxy, and the clockwise angle about its centre."""

    box: list[float]
    degrees: float

    @classmethod
    def of(cls, corners: list[float]) -> "Turned":
        """The first side is its x axis. Another quadrilateral gives the smallest rectangle round it."""
        if not is_rectangle(corners):
            around = shapely.oriented_envelope(shapely.multipoints(np.reshape(corners, (4, 2))))
            corners = shapely.get_coordinates(around)[:4].ravel().tolist()
        return cls._from_sides(corners)

    @classmethod
    def _from_sides(cls, corners: list[float]) -> "Turned":
        a, b, c, d = points = np.reshape(corners, (4, 2))
        along, across = (b - a + c - d) / 2, (d - a + c - b) / 2
        centre, half = points.mean(axis=0), np.array([np.hypot(*along), np.hypot(*across)]) / 2
        degrees = round(math.degrees(math.atan2(along[1], along[0])), 9) % 360
        return cls(np.hstack([centre - half, centre + half]).tolist(), degrees)

    @property
    def corners(self) -> list[float]:
        """Clockwise, from the corner that is the top left one before turning."""
        return list(rectangle(self.box, self.degrees).corners or corners_of(self.box))

    @property
    def centre_and_size(self) -> list[float]:
        left, top, right, bottom = self.box
        return [(left + right) / 2, (top + bottom) / 2, right - left, bottom - top]


def shape_of(boxes: Boxes, row: int) -> tuple[list[float], list[float] | None, Segmentation | None]:
    """One row's xyxy, and its corners and its mask if it has them."""
    corners = (
        None if boxes.corners is None or np.isnan(boxes.corners[row, 0, 0]) else boxes.corners[row].ravel().tolist()
    )
    return boxes.xyxy[row].tolist(), corners, None if boxes.mask is None else usable_mask(boxes.mask[row])


def corners_of(box: list[float]) -> list[float]:
    left, top, right, bottom = box
    return [left, top, right, top, right, bottom, left, bottom]


def is_rectangle(corners: list[float]) -> bool:
    true, given = (np.reshape(each, (4, 2)) for each in (Turned._from_sides(corners).corners, corners))
    return bool(np.abs(true[:, None] - given).max(axis=2).min(axis=0).max() <= _ROUNDING)


@dataclass(frozen=True, slots=True)
class Label:
    image: int
    image_size: tuple[float, float] | None
    name: str
    box: list[float]
    corners: list[float] | None
    mask: Segmentation | None
    crowd: bool
    difficult: bool
    score: float | None
    """Only a prediction has one."""

    @property
    def ignored(self) -> bool:
        return self.crowd or self.difficult

    @property
    def marks(self) -> list[str]:
        """The attributes that are set, by the names that readers know."""
        return ["iscrowd"] * self.crowd + ["difficult"] * self.difficult

    def figures(self, at_most: int | None = None) -> list[Figure]:
        """One for each part. Parts beyond `at_most` make the whole one bitmap, or one polygon if it has no size."""
        if self.corners:
            return [Figure("rotated" if is_rectangle(self.corners) else "polygon", self.corners)]
        if (mask := self.mask) is None:
            return [Figure("box", self.box)]
        if isinstance(mask, list):
            if at_most is None or len(mask) <= at_most:
                return [Figure("polygon", points) for points in mask]
            if (rle := self._rasterised(mask)) is None:
                return [Figure("polygon", as_one_polygon(mask))]
            mask = rle
        return [Figure("bitmap", *cropped_pixels(mask))]

    def _rasterised(self, polygons: masks.Polygons) -> masks.RLE | None:
        width, height = map(int, self.image_size or (0, 0))
        is_near = np.abs(np.concatenate(polygons)).max() <= 2 * max(width, height)
        if not (is_near and 0 < width * height <= masks.MAX_PIXELS):
            return None
        rle = masks.rasterised(polygons, width, height)
        return rle if masks.run_lengths(rle)[1::2].any() else None

    def polygon(self) -> list[float]:
        """Whatever its shape, as one polygon."""
        return self.corners or (as_one_polygon(self.mask) if self.mask else corners_of(self.box))
