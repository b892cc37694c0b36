"""The thumbnails under the viewer. The browser draws their boxes, so that a slider step fetches no picture."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from boxlens.data import Dataset
from boxlens.drawing.marks import HIDDEN_AT_FIRST, STYLE_OF_CODE, STYLES, frame_of
from boxlens.drawing.pictures import Pictures, as_jpeg
from boxlens.ui.media import media_url
from boxlens.ui.view import View

_SIDE = 128
_SHOWN = 13
_MOST_BOXES = 500
_LAYER_OF_CODE = np.array(
    [-1 if style.key in {*HIDDEN_AT_FIRST, "found"} else list(STYLES).index(style.key) for style in STYLE_OF_CODE]
)


def _photo(data: Dataset, image: int) -> bytes | None:
    return as_jpeg(data.derived(Pictures).whole(image, [], _SIDE)) if data.images[image].photo else None


def _strip(data: Dataset, images: tuple[int, ...]) -> Dataset:
    return data.on_images(np.array(images))


def thumbnails(view: View, order: Sequence[int], position: int) -> list[dict[str, Any]]:
    """`boxes` holds five numbers a box: its style's place in the list, and its corners."""
    first = max(0, min(position - _SHOWN // 2, len(order) - _SHOWN))
    images = tuple(order[first : first + _SHOWN])
    strip = view.data.recent(64, _strip, images)
    diagnosis = view.diagnosis_of(strip)
    reason = np.concatenate([diagnosis.pred.reason, diagnosis.gt.reason])
    xyxy, on, label = (
        np.concatenate([getattr(strip.pred, c), getattr(strip.gt, c)]) for c in ("xyxy", "image", "label")
    )
    layer = _LAYER_OF_CODE[reason]
    wanted = np.flatnonzero((layer >= 0) & (view.label is None or label == view.label))
    wanted = wanted[np.argsort(layer[wanted], kind="stable")]

    def thumbnail(slot: int, image: int) -> dict[str, Any]:
        frame, rows = np.array(frame_of(strip, slot)), wanted[on[wanted] == slot][-_MOST_BOXES:]
        photo, scale = view.loaded.recent(1024, _photo, image), _SIDE / frame.max()
        return {
            "position": first + slot,
            "name": strip.images[slot].name,
            "url": photo and media_url(photo, f"thumbnail{slot}"),
            "size": np.ceil(frame * scale).tolist(),
            "boxes": np.column_stack([layer[rows], xyxy[rows] * scale]).round().astype(int).ravel().tolist(),
        }

    return [thumbnail(slot, image) for slot, image in enumerate(images)]
