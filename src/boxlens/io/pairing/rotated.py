"""Rotated boxes as they are loaded: convex, with an area, and inside the upright box that stands for them."""

from dataclasses import replace

import numpy as np

from boxlens.core import geometry
from boxlens.core.boxes import Boxes
from boxlens.core.images import Images
from boxlens.core.notices import Notice
from boxlens.core.wording import number_of
from boxlens.io.pairing.quadrilaterals import repaired
from boxlens.io.raw_annotations import RawAnnotations
from boxlens.io.source import AnnotationSource


def with_sound_corners(
    boxes: Boxes, raw: RawAnnotations, source: AnnotationSource, images: Images, notices: list[Notice]
) -> Boxes:
    """`boxes` has the rows of `raw`. Adds a warning to `notices` for each kind of fault."""
    assert boxes.corners is not None
    is_rotated = np.isfinite(boxes.corners.reshape(-1, 8) @ np.ones(8))
    if not is_rotated.any():
        return replace(boxes, corners=None)
    corners, crossed, dented, flat = repaired(np.where(is_rotated[:, None, None], boxes.corners, np.nan))
    for flags, fault, outcome in (
        (crossed, "whose sides cross", "The corners were put in order."),
        (dented, "with one corner between the other three", "The triangle of those three is used."),
        (flat, "with no area", "Such a box is left out."),
    ):
        if flags.any():
            amount = number_of(int(flags.sum()), "rotated box", "rotated boxes")
            first = raw.place(int(raw.row[flags].min()))
            notices.append(Notice(f"The {source.noun} have {amount} {fault}, the first at {first}. {outcome}"))
    if "clip" in source.fixes:
        limits = np.nan_to_num(images.size, nan=np.inf)[boxes.image, None]
        corners = repaired(np.clip(corners, 0, limits)).corners
    # No notation and no fix may part the upright box from its corners.
    xyxy = np.where(is_rotated[:, None], geometry.bounds_of(corners), boxes.xyxy)
    area = np.where(is_rotated, geometry.area(xyxy), boxes.area)
    size_area = np.where(raw.size_area >= 0, boxes.size_area, area)
    boxes = replace(boxes, corners=corners, xyxy=xyxy, area=area, size_area=size_area)
    return boxes[~flat] if flat.any() else boxes
