"""Convert raw coordinates to pixels of the image, with the geometric fixes applied."""

from dataclasses import replace

import numpy as np

from boxlens.core.arrays import Floats, Ints
from boxlens.core.errors import InputError
from boxlens.core.geometry import Convention, area, to_xyxy
from boxlens.core.images import Images
from boxlens.core.table import Column
from boxlens.io.fixes import Fixes
from boxlens.io.pairing.masks import Placement, placed_masks
from boxlens.io.photos import upright_size
from boxlens.io.raw_annotations import RawAnnotations
from boxlens.io.readers.registry import format_of

_RESIZINGS = ("resized", "letterbox", "longest-side", "photo-pixels")


def in_fractions(raw: RawAnnotations, fixes: Fixes) -> bool:
    return "fractions" in fixes or (raw.fractions and "pixels" not in fixes)


def needs_size(raw: RawAnnotations, fixes: Fixes) -> bool:
    """Whether converting these boxes to pixels takes the size of their images."""
    return in_fractions(raw, fixes) or any(name in fixes for name in _RESIZINGS)


def with_score_moved(raw: RawAnnotations, fixes: Fixes) -> RawAnnotations:
    """Applies "score-second" or "score-last", for rows whose score is at the other end than the format says."""
    if "score-second" in fixes:
        return replace(raw, score=raw.numbers[:, 0], numbers=np.column_stack([raw.numbers[:, 1:], raw.score]))
    if "score-last" in fixes:
        return replace(raw, score=raw.numbers[:, 3], numbers=np.column_stack([raw.score, raw.numbers[:, :3]]))
    return raw


def pixel_boxes(raw: RawAnnotations, convention: Convention, images: Images, fixes: Fixes) -> tuple[Floats, Floats]:
    """Converts N raw boxes to pixels.

    Args:
        raw: The boxes, with an `image` column that indexes `images`.
        convention: How to read `raw.numbers`.
        images: The paired images, for their sizes.
        fixes: The source's parsed fixes.

    Returns:
        The `(N, 4)` boxes as xyxy, and their `(N,)` areas.
    """
    xyxy = to_xyxy(raw.numbers, convention)
    if moves := _moves_points(raw, fixes):
        xyxy = _pixel_points(xyxy.reshape(-1, 2, 2), raw, images, fixes).reshape(-1, 4)
    if "sort-corners" in fixes:
        xyxy = np.sort(xyxy.reshape(-1, 2, 2), axis=1).reshape(-1, 4)
    if "clip" in fixes:
        xyxy = np.fmin(np.maximum(xyxy, 0), np.tile(images.size, 2)[raw.image])
    if convention == "ltwh" and not (moves or "sort-corners" in fixes or "clip" in fixes):
        return xyxy, np.maximum(raw.numbers[:, 2], 0) * np.maximum(raw.numbers[:, 3], 0)
    return xyxy, area(xyxy)


def pixel_corners(raw: RawAnnotations, images: Images, fixes: Fixes) -> Floats | None:
    """The `(N, 4, 2)` corners of rotated boxes, where the file has any."""
    if raw.corners is None or not _moves_points(raw, fixes):
        return raw.corners
    return _pixel_points(raw.corners, raw, images, fixes)


def pixel_masks(raw: RawAnnotations, images: Images, fixes: Fixes) -> Column | None:
    if raw.mask is None or all(entry is None for entry in raw.mask):
        return None
    if not _moves_points(raw, fixes):
        return raw.mask
    (pixel_scale, unit, offset), swaps = _placement(raw, images, fixes), "swap-xy" in fixes
    scale = pixel_scale * unit
    placements = {
        row: Placement(swaps, scale[row], offset[row], pixel_scale[row], images.size[row], raw.masks_only)
        for row in np.unique(raw.image).tolist()
    }
    return placed_masks(raw.mask, raw.image, placements)


def pixel_areas(raw: RawAnnotations, images: Images, fixes: Fixes) -> Floats:
    """`raw.size_area`. One that was measured on a mask is rescaled with it; one that the file states is not."""
    if not raw.masks_only or not _is_scaled(raw, fixes):
        return raw.size_area
    pixel_scale, unit, _ = _placement(raw, images, fixes)
    areas: Floats = raw.size_area * (pixel_scale * unit).prod(axis=1)[raw.image]
    return areas


def _is_scaled(raw: RawAnnotations, fixes: Fixes) -> bool:
    return needs_size(raw, fixes) or "scale" in fixes or format_of(raw).percent or format_of(raw).thousandths


def _moves_points(raw: RawAnnotations, fixes: Fixes) -> bool:
    return _is_scaled(raw, fixes) or "swap-xy" in fixes


def _pixel_points(points: Floats, raw: RawAnnotations, images: Images, fixes: Fixes) -> Floats:
    """`points` is `(N, K, 2)`: K points for each box."""
    if "swap-xy" in fixes:
        points = points[..., ::-1]
    if _is_scaled(raw, fixes):
        pixel_scale, unit, offset = _placement(raw, images, fixes)
        # Rounded, so that 0.1 of 200 is 20 and an IoU that should sit on a threshold does.
        points = np.round(points * (pixel_scale * unit)[raw.image, None] + offset[raw.image, None], 9)
    return points


def _placement(raw: RawAnnotations, images: Images, fixes: Fixes) -> tuple[Floats, Floats | float, Floats]:
    """For each image and for x and y: its pixels to one of the file's, the file's pixels to its unit, and an offset."""
    sizes = images.size
    scale, offset, frame = np.ones_like(sizes), np.zeros_like(sizes), sizes
    if "resized" in fixes:
        frame = np.array(fixes["resized"])
        scale = sizes / frame
    elif "photo-pixels" in fixes:
        frame = _photo_sizes(images, np.unique(raw.image))
        scale = sizes / frame
    elif "letterbox" in fixes:
        frame = np.array(fixes["letterbox"])
        scale = scale * (sizes / frame).max(axis=1, keepdims=True)
        offset = (sizes - frame * scale) / 2
    elif "longest-side" in fixes:
        scale = scale * sizes.max(axis=1, keepdims=True) / fixes["longest-side"][0]
        frame = sizes / scale
    written = 100 if format_of(raw).percent else 1000 if format_of(raw).thousandths else 1
    return scale * fixes.get("scale", (1,))[0], frame if in_fractions(raw, fixes) else written, offset


def _photo_sizes(images: Images, wanted: Ints) -> Floats:
    """`(images, 2)`: the photos' own sizes for the `wanted` images, where they may differ from the stated ones."""
    sizes = images.size.copy()
    for row in wanted.tolist():
        if not images.photo[row]:
            raise InputError(f"The fix photo-pixels needs the photo of {images.name[row]}.")
        sizes[row] = upright_size(images.photo[row])
    return sizes
