"""Masks on their way into a file: checked, moved with their box, and turned into what a format can hold."""

from collections.abc import Sequence

import numpy as np
import shapely
from numpy.typing import ArrayLike

from boxlens.core import masks
from boxlens.core.arrays import Flags, Floats
from boxlens.core.masks import RLE, Segmentation
from boxlens.core.shapes import of_mask

_SLACK = 1.0
"""In pixels. Tools round a box, and so does a hand that drags one."""


def usable_mask(entry: object) -> Segmentation | None:
    """An entry of `Boxes.mask` as polygons of three points or more, or as a sound RLE with a pixel in it."""
    mask = masks.segmentation(entry)
    if isinstance(mask, dict):
        return mask if masks.are_sound([mask])[0] and masks.run_lengths(mask)[1::2].any() else None
    return [part for part in mask or () if len(part) >= 6 and len(part) % 2 == 0 and np.isfinite(part).all()] or None


def bounds_of(mask: Segmentation) -> Floats:
    if isinstance(mask, dict):
        left, top, width, height = masks.boxes_and_areas([masks.compressed(mask)])[0][0]
        return np.array([left, top, left + width, top + height])
    points = np.concatenate(mask).reshape(-1, 2)
    return np.hstack([points.min(axis=0), points.max(axis=0)]).astype(float)


def area_of(mask: Segmentation) -> float:
    return float(masks.run_lengths(mask)[1::2].sum() if isinstance(mask, dict) else of_mask(mask).area)


def fits(mask: Segmentation, xyxy: ArrayLike) -> bool:
    return bool(np.abs(bounds_of(mask) - np.asarray(xyxy)).max() <= _SLACK)


def moved_mask(
    entry: object, old_xyxy: ArrayLike, new_xyxy: ArrayLike, image_size: tuple[float, float] | None
) -> Segmentation | None:
    """The mask for a box that was moved or resized, or None if somebody has to draw it again.

    A mask follows a box that keeps its size, and stays if the box was moved onto it. It is never stretched: a box
    that was too small says nothing about the outline of what it missed.
    """
    if (mask := usable_mask(entry)) is None:
        return None
    old, new = (np.asarray(box, float).reshape(2, 2) for box in (old_xyxy, new_xyxy))
    bounds = bounds_of(mask).reshape(2, 2)
    if np.abs(bounds - new).max() <= min(_SLACK, np.abs(bounds - old).max()):
        return mask
    old_size, new_size = old[1] - old[0], new[1] - new[0]
    if np.abs(new_size - old_size).max() > _SLACK or old_size.min() <= 0:
        return None
    shift = new.mean(axis=0) - old.mean(axis=0)
    if isinstance(mask, dict):
        return _shifted(mask, bounds, shift.round().astype(int))
    if image_size and _overhang(bounds + shift, image_size) > _overhang(bounds, image_size) + _SLACK:
        return None
    # Scaled by what rounding left over, since some formats take the box from the outline.
    moved = ((np.reshape(part, (-1, 2)) - old[0]) * new_size / old_size + new[0] for part in mask)
    return [points.round(9).ravel().tolist() for points in moved]


def _overhang(bounds: Floats, size: Sequence[float]) -> float:
    return float(max(0, -bounds.min(), (bounds - size).max()))


def _shifted(rle: RLE, bounds: Floats, shift: Sequence[int] | Floats) -> RLE | None:
    """While all pixels stay in the image, only the first and the last run of background change."""
    height, width = rle["size"]
    if _overhang(bounds + shift, (width, height)):
        return None
    counts, offset = masks.run_lengths(rle).tolist(), int(shift[0] * height + shift[1])
    counts += [0] * (len(counts) % 2 == 0)
    counts[0] += offset
    counts[-1] -= offset
    moved: RLE = {"size": rle["size"], "counts": counts if counts[-1] else counts[:-1]}
    return masks.compressed(moved) if isinstance(rle["counts"], str) else moved


def cropped_pixels(rle: RLE) -> tuple[list[float], Flags]:
    """The box round the mask, and the pixels in that box."""
    box, counts = bounds_of(rle), masks.run_lengths(rle)
    left, top, right, bottom = box.astype(int)
    pixels = np.repeat(np.arange(len(counts)) % 2 == 1, counts).reshape(rle["size"][::-1]).T
    return box.tolist(), pixels[top:bottom, left:right]


def row_runs(pixels: Flags) -> list[int]:
    """The lengths of runs of background and of object in turn, along one row after another."""
    edges = np.flatnonzero(np.diff(pixels.ravel(), prepend=False))
    runs: list[int] = np.diff([0, *edges, pixels.size]).tolist()
    return runs


def is_one_polygon(mask: Segmentation) -> bool:
    if isinstance(mask, list):
        return len(mask) == 1
    return isinstance(shape := of_mask(mask), shapely.Polygon) and not shape.interiors


def as_one_polygon(mask: Segmentation) -> list[float]:
    """Holes are filled, and parts are joined by a line there and back."""
    parts = mask if isinstance(mask, list) else [each.exterior.coords[:-1] for each in shapely.get_parts(of_mask(mask))]
    whole, *others = (np.reshape(part, (-1, 2)) for part in parts)
    for other in others:
        pairs, distances = shapely.STRtree(np.asarray(shapely.points(whole))).query_nearest(
            shapely.points(other), return_distance=True, all_matches=False
        )
        start, joint = pairs[:, distances.argmin()]
        whole = np.vstack([whole[: joint + 1], np.roll(other, -start, axis=0), other[start], whole[joint:]])
    points: list[float] = whole.ravel().tolist()
    return points
