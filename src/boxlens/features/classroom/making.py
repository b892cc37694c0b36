"""Making a question from a source: its boxes, and the photo cut down to them."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from boxlens.core import geometry
from boxlens.core.errors import InputError
from boxlens.features.classroom.choosing import boxes_for
from boxlens.features.classroom.kinds.registry import KINDS
from boxlens.features.classroom.question import (
    PHOTO_SIDE,
    Item,
    KindKey,
    Question,
)
from boxlens.features.classroom.sources import Source
from boxlens.features.lessons.scene import as_box
from boxlens.render.drawing.marks import Box
from boxlens.render.drawing.pictures import as_jpeg

_FRAME_SIDE = 1000
_MISS_COST = 3
_MARGINS = {"draw": 0.6, "guess": 0.3, "label": 0.3}
"""Round the boxes, as a share of their size. A box with twice the label's area must fit."""


def _region(items: Sequence[Item], frame: tuple[float, float], room: float) -> Box:
    """The part of the frame that holds the boxes with `room` times their size on each side, and is not narrow."""
    if not items:
        return 0, 0, *frame
    corners = np.reshape([item.xyxy for item in items], (-1, 2))
    low, high = corners.min(axis=0), corners.max(axis=0)
    width, height = (high - low) * (1 + 2 * room)
    size = np.minimum([max(width, height * 4 / 3), max(height, width * 2 / 3)], frame)
    start = np.clip((low + high - size) / 2, 0, frame - size)
    return as_box([*start, *(start + size)])


def cut_question(kind: KindKey, source: Source, objects: Sequence[Item], predictions: Sequence[Item]) -> Question:
    """The question about exactly these boxes, on the part of the source's photo that they need."""
    region = _region([*objects, *predictions], source.frame, _MARGINS.get(kind, 0.15))
    size = geometry.sides(region)
    scale, photo = _FRAME_SIDE / size.max(), None

    def moved(items: Sequence[Item]) -> tuple[Item, ...]:
        boxes = (geometry.shifted(item.xyxy, -region[0], -region[1]) * scale for item in items)
        return tuple(Item(as_box(box), item.class_name, item.score) for box, item in zip(boxes, items, strict=True))

    if source.photo:
        limits = np.tile(source.photo.size, 2)
        part = np.clip(np.multiply(region, limits) / np.tile(source.frame, 2), 0, limits)
        pixels = geometry.sides(part)
        width, height = np.maximum(pixels * min(1, PHOTO_SIDE / pixels.max()), 1).round().astype(int).tolist()
        photo = as_jpeg(source.photo.resize((width, height), Image.Resampling.LANCZOS, as_box(part)))
    across, down = np.maximum(size * scale, 1).round(6).tolist()
    subject = (objects[0].class_name if objects else source.subject) if kind == "label" else ""
    miss_cost = _MISS_COST if kind == "confidence" else 1
    return Question(kind, (across, down), moved(objects), moved(predictions), source.iou, subject, miss_cost, 1, photo)


def make_question(kind: KindKey, source: Source) -> Question:
    """Predictions are made up if the source has none.

    Raises:
        InputError: The source lacks what this kind of question needs.
    """
    if kind == "label" and not source.photo:
        raise InputError(f"“{KINDS[kind].title}” needs a photo.")
    if not source.objects and kind != "label":
        raise InputError(f"“{KINDS[kind].title}” needs a labelled object.")
    return cut_question(kind, source, *(boxes_for(kind, source) if source.objects else ((), ())))
