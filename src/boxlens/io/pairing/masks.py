"""Masks follow their boxes into the pixels of the image. Each is converted only when it is needed."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from PIL import Image

from boxlens.core import masks
from boxlens.core.arrays import Floats, Ints
from boxlens.core.table import Column, object_column
from boxlens.io.parsing.bitmaps import checked_size, packed, unpacked


@dataclass(frozen=True, eq=False)
class Placement:
    """How the points of a file become pixels of one image: swap x and y if asked, scale, and add the offset."""

    swaps: bool
    scale: Floats
    offset: Floats
    pixel_scale: Floats
    """For run lengths, which count pixels whatever the unit of the file's coordinates."""
    image_size: Floats
    boxes_are_measured: bool
    """The boxes were measured on the masks, so the two are in the same pixels."""


def placed_masks(written: Column, image: Ints, placements: dict[int, Placement]) -> Column:
    """`placements` is by image."""
    pairs = zip(written, image.tolist(), strict=True)
    return object_column([None if entry is None else partial(_placed, entry, placements[row]) for entry, row in pairs])


def _placed(entry: object, placement: Placement) -> masks.Segmentation | None:
    mask = masks.segmentation(entry)
    if isinstance(mask, dict):
        return _placed_rle(mask, placement)
    return mask and [_placed_points(points, placement) for points in mask]


def _placed_points(points: list[float], placement: Placement) -> list[float]:
    pairs = np.reshape(points, (-1, 2))[:, :: -1 if placement.swaps else 1]
    with np.errstate(over="ignore", invalid="ignore"):
        placed: list[float] = np.round(pairs * placement.scale + placement.offset, 9).ravel().tolist()
    return placed


def _placed_rle(rle: masks.RLE, placement: Placement) -> masks.RLE:
    if not masks.are_sound([rle])[0]:
        return rle
    size = np.array(rle["size"][::-1])
    # One that has the size of its image is in its pixels already, wherever the boxes were.
    fits = (size == placement.image_size).all() and not (placement.swaps and size[0] == size[1])
    if fits and not placement.boxes_are_measured:
        return rle
    checked_size(*size)
    pixels = unpacked(rle).T if placement.swaps else unpacked(rle)
    scale, offset = placement.pixel_scale, placement.offset
    if not (scale > 0).all():
        raise ValueError("the mask has no size")
    target = np.where(np.isnan(placement.image_size), pixels.shape[::-1] * scale, placement.image_size)
    (across, down), (left, top) = 1 / scale, -offset / scale
    source = Image.fromarray(np.ascontiguousarray(pixels).view(np.uint8))
    moved = source.transform(checked_size(*target), Image.Transform.AFFINE, (across, 0, left, 0, down, top))
    return packed(np.asarray(moved) > 0)
