"""Gives every box an RLE of its image's size, which is what pycocotools can overlap, and reports what did not fit."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import cast

import numpy as np
import shapely

from boxlens.core import geometry, masks, shapes
from boxlens.core.arrays import Floats, Ints
from boxlens.core.boxes import Boxes
from boxlens.core.dataset import Dataset
from boxlens.core.errors import InputError
from boxlens.core.masks import RLE, Polygons, Segmentation
from boxlens.core.notices import Notice
from boxlens.core.table import object_column
from boxlens.core.wording import number_of

_FILLED = "The filled box stands in for each."
# What is wrong with a mask, and what was done about it.
_MISSING = "no mask", _FILLED
_DAMAGED = "a mask that cannot be read", _FILLED
_MISFIT = "a mask made for a picture of other proportions", _FILLED
_RESCALED = "a mask made for a larger or smaller copy of the image", "Each was scaled to its image."
_EMPTY = "a mask that covers no pixel of the image", "Those can match nothing."
# pycocotools holds several numbers for each pixel along a polygon's edge.
_LONGEST_EDGE = 10_000_000


def with_rles(data: Dataset) -> Dataset:
    """Raises `InputError` for an image with more pixels than an RLE can count."""
    read = [_read(boxes) for boxes in (data.gt, data.pred)]
    sizes, notices = _pixel_sizes(data, read), list(data.notices)
    fitted = []
    for boxes, own, noun, letter in zip((data.gt, data.pred), read, ("label", "prediction"), "GP", strict=True):
        boxes, faults = _fitted(boxes, own, sizes)
        fitted.append(boxes)
        for (fault, remedy), rows in faults.items():
            first = f"{letter}{boxes.number[rows[0]]} on {data.images.name[boxes.image[rows[0]]]}"
            text = f"{number_of(len(rows), f'{noun} has', f'{noun}s have')} {fault}, the first being {first}. {remedy}"
            notices.append(Notice(text, unreadable=(fault, remedy) in (_DAMAGED, _MISFIT)))
    return replace(data, gt=fitted[0], pred=fitted[1], notices=tuple(dict.fromkeys(notices)))


def _read(boxes: Boxes) -> list[Segmentation | None]:
    """Each box's mask, with None for one that pycocotools must not see."""
    if boxes.mask is None:
        return [None] * len(boxes)
    read = [*map(masks.segmentation, boxes.mask)]
    rows = np.flatnonzero([isinstance(mask, dict) for mask in read])
    for row in rows[~masks.are_sound([cast("RLE", read[row]) for row in rows.tolist()])]:
        read[row] = None
    return read


def _pixel_sizes(data: Dataset, read: list[list[Segmentation | None]]) -> Ints:
    """`(images, 2)`: height and width. Where no file states them, those of an RLE, or enough to hold every box."""
    sizes = np.round(data.images.size[:, ::-1])
    unknown, reach = np.isnan(sizes[:, 0]), np.ones_like(sizes)
    for boxes, own in zip((data.gt, data.pred), read, strict=True):
        rows = np.flatnonzero(unknown[boxes.image])
        np.maximum.at(reach, boxes.image[rows], np.ceil(boxes.xyxy[rows][:, [3, 2]]))
        for row, image in zip(rows.tolist(), boxes.image[rows].tolist(), strict=True):
            if isinstance(mask := own[row], dict) and np.isnan(sizes[image, 0]):
                sizes[image] = mask["size"]
    sizes = np.maximum(np.where(np.isnan(sizes), reach, sizes), 1)
    if len(too_large := np.flatnonzero(sizes.prod(axis=1) > masks.MAX_PIXELS)):
        name = data.images.name[too_large[0]]
        raise InputError(f"{name} has over {masks.MAX_PIXELS:,} pixels, too many for masks. Use --iou-type bbox.")
    return sizes.astype(np.intp)


def _fitted(
    boxes: Boxes, read: list[Segmentation | None], sizes: Ints
) -> tuple[Boxes, dict[tuple[str, str], list[int]]]:
    """The table with its RLEs, and the rows that have each fault."""
    faults: dict[tuple[str, str], list[int]] = defaultdict(list)
    size_of = sizes.tolist()

    def rles() -> Iterator[RLE]:
        for row, (mask, image) in enumerate(zip(read, boxes.image.tolist(), strict=True)):
            size = size_of[image]
            if isinstance(mask, dict) and mask["size"] == size:
                yield masks.compressed(mask)
            elif isinstance(mask, dict) and _same_proportions(mask["size"], size):
                faults[_RESCALED].append(row)
                yield masks.resized(mask, *size[::-1])
            elif isinstance(mask, list) and (rle := _rasterised(mask, *size[::-1])):
                yield rle
            else:
                if boxes.mask is not None and boxes.mask[row] is not None:
                    faults[_MISFIT if isinstance(mask, dict) else _DAMAGED].append(row)
                elif not (boxes.is_rotated[row] or boxes.crowd[row]):
                    faults[_MISSING].append(row)
                yield cast("RLE", _rasterised([_corners(boxes, row).ravel().tolist()], *size[::-1]))

    column = list(rles())
    ltwh, area = masks.boxes_and_areas(column)
    if not area.all():
        faults[_EMPTY] = np.flatnonzero(area == 0).tolist()
    bounds = geometry.to_xyxy(ltwh, "ltwh")
    if boxes.masks_only and _RESCALED in faults:
        # Their boxes and sizes came from the masks as written.
        boxes = replace(boxes, xyxy=bounds, area=geometry.area(bounds), size_area=area)
    return replace(boxes, rle=object_column(column), shape_area=area, shape_bounds=bounds), faults


def _corners(boxes: Boxes, row: int) -> Floats:
    if boxes.corners is not None and boxes.is_rotated[row]:
        return np.asarray(boxes.corners[row])
    return geometry.corners_of(boxes.xyxy[row])


def _same_proportions(size: list[int], other: list[int]) -> bool:
    """To within the pixel that scaling rounds away."""
    return abs(size[0] * other[1] - size[1] * other[0]) <= max(*size, *other)


def _rasterised(polygons: Polygons, width: int, height: int) -> RLE | None:
    """None for what is no polygon. One that crosses itself is filled by COCO's even-odd rule."""
    parts = [np.array(part, float).reshape(-1, 2) for part in polygons if len(part) >= 6 and len(part) % 2 == 0]
    if not parts or not np.isfinite(reach := np.abs(np.concatenate(parts)).max()):
        return None
    if reach > 2 * max(width, height):
        inside = shapely.intersection(
            shapes.of_mask([part.tolist() for part in parts]), shapely.box(0, 0, width, height)
        )
        rings = [part.exterior for part in shapely.get_parts(inside) if part.area]
        parts = [shapely.get_coordinates(ring) for ring in rings] or [np.zeros((3, 2))]
    if sum(np.abs(np.diff(part, axis=0)).sum() for part in parts) > _LONGEST_EDGE:
        return None
    return masks.rasterised([part.ravel().tolist() for part in parts], width, height)
