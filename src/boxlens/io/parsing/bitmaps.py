"""The bitmaps of annotation tools. They stay packed as their files hold them until COCO's RLE of one is needed."""

import base64
import io
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, cast

import numpy as np
from PIL import Image
from pycocotools import mask as coco_mask

from boxlens.core import masks
from boxlens.core.arrays import Flags, Ints

MAX_PIXELS = 2**28
"""Of a bitmap that is unpacked, which takes a byte for each."""
# Far enough outside any image, and near enough for pycocotools, which walks along every edge.
_FAR = 100_000


class Patch(NamedTuple):
    """Pixels that fill a box of the image."""

    box: Sequence[float]
    unpack: Callable[[], Flags]
    """Gives its rows. Raises `ValueError` if they are damaged."""


@dataclass(frozen=True)
class Painted:
    """One object's mask. Called, it gives an RLE, or raises `ValueError`."""

    image_size: tuple[float, float] | None
    patches: tuple[Patch, ...]
    polygons: Sequence[Sequence[float]] = ()
    """Further parts of the object, in pixels."""

    def __call__(self) -> masks.RLE:
        far_corner = np.max([patch.box[2:] for patch in self.patches], axis=0)
        width, height = checked_size(*(self.image_size or far_corner))
        canvas = np.zeros((height, width), bool, order="F")
        for patch in self.patches:
            left, top, pixels = round(patch.box[0]), round(patch.box[1]), patch.unpack()
            inside = pixels[max(-top, 0) : max(height - top, 0), max(-left, 0) : max(width - left, 0)]
            canvas[max(top, 0) :, max(left, 0) :][: inside.shape[0], : inside.shape[1]] |= inside
        if polygons := [list(points) for points in self.polygons if len(points) >= 6 and np.abs(points).max() < _FAR]:
            canvas |= unpacked(masks.rasterised(polygons, width, height))
        return packed(canvas)


def checked_size(width: float, height: float) -> tuple[int, int]:
    if not (width >= 1 and height >= 1 and width * height <= MAX_PIXELS):
        raise ValueError(f"expected a mask of at most {MAX_PIXELS:,} pixels")
    return math.ceil(width), math.ceil(height)


def packed(pixels: Flags) -> masks.RLE:
    rle = coco_mask.encode(np.asfortranarray(pixels).view(np.uint8))
    return {"size": rle["size"], "counts": cast("bytes", rle["counts"]).decode()}


def unpacked(rle: masks.RLE) -> Flags:
    """The `(height, width)` pixels of a sound RLE."""
    height, width = rle["size"]
    return _of_runs(masks.run_lengths(rle), height, width).T


def _of_runs(lengths: Ints, width: float, height: float) -> Flags:
    """Runs of background and of object in turn, along one row after another."""
    width, height = checked_size(width, height)
    if not len(lengths) or lengths.min() < 0 or lengths.max() > MAX_PIXELS or lengths.sum() != width * height:
        raise ValueError("the runs do not fill the mask")
    return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths).reshape(height, width)


def cvat_patch(left: float, top: float, width: float, height: float, rle: str) -> Patch:
    return Patch([left, top, left + width, top + height], partial(_cvat_pixels, rle, width, height))


def _cvat_pixels(rle: str, width: float, height: float) -> Flags:
    return _of_runs(np.array([min(abs(int(run)), MAX_PIXELS + 1) for run in rle.split(",")], np.intp), width, height)


def png_patch(box: Sequence[float], png_in_base64: str) -> Patch:
    return Patch(box, partial(_png_pixels, png_in_base64))


def _png_pixels(png_in_base64: str) -> Flags:
    try:
        with Image.open(io.BytesIO(base64.b64decode(png_in_base64)), formats=["PNG"]) as image:
            checked_size(*image.size)
            pixels = np.asarray(image if len(image.getbands()) == 1 else image.convert("L"))
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError(error) from None
    return pixels > 0


def brush_patch(packed_bytes: Sequence[int], width: float, height: float) -> Patch | None:
    """One of Label Studio's brush masks, or None if nothing is painted. Raises `ValueError` if it is damaged."""
    width, height = checked_size(width, height)
    content = bytes(packed_bytes)
    edges = np.cumsum(_brush_runs(content, width * height))
    first, last = edges[:-1:2], edges[1::2] - 1
    if not len(first):
        return None
    # A run that goes on into the next row touches both sides.
    wraps = (first // width != last // width).any()
    left, right = (0, width) if wraps else (int((first % width).min()), int((last % width).max()) + 1)
    box = left, int(first[0] // width), right, int(last[-1] // width) + 1
    return Patch(box, partial(_brush_pixels, content, width, height, box))


def _brush_pixels(content: bytes, width: int, height: int, box: tuple[int, int, int, int]) -> Flags:
    left, top, right, bottom = box
    return _of_runs(_brush_runs(content, width * height), width, height)[top:bottom, left:right]


def _brush_runs(content: bytes, pixel_count: int) -> Ints:
    """Runs of clear and of painted pixels in turn.

    The content is a stream of bits that packs an RGBA image. After a header come stretches, each a flag, a length,
    and then one value for all of the stretch or one for each of its places.
    """
    bits, position = format(int.from_bytes(content), f"0{8 * len(content)}b"), 0

    def take(count: int) -> int:
        nonlocal position
        position += count
        return int(bits[position - count : position], 2)

    total, value_bits, length_bits = take(32), take(5) + 1, [take(4) + 1 for _ in range(4)]
    if total != 4 * pixel_count:
        raise ValueError("the mask has another size than the image")
    edges = [0]
    done, is_painted = 0, False
    while done < total:
        repeats, length = take(1), take(length_bits[take(2)]) + 1
        for step in [length] if repeats else [1] * length:
            # Every fourth value is a pixel's opacity.
            if (take(value_bits) > 0) != is_painted and done // 4 < min(done + step, total) // 4:
                edges.append(done // 4)
                is_painted = not is_painted
            done += step
    return np.diff([*edges, pixel_count])
