"""The thumbnails under the viewer. The browser draws their boxes, so that a slider step fetches no picture."""

from base64 import b64encode
from collections.abc import Sequence
from typing import Any

import numpy as np

from boxlens.data import Dataset
from boxlens.diagnosis.reasons import Reason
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
    """`boxes` holds five bytes a box: its style's place in the list, and its corners."""
    first = max(0, min(position - _SHOWN // 2, len(order) - _SHOWN))
    # Twice as many as are shown, so that the next steps find their overlaps computed.
    start = first - first % _SHOWN
    images = tuple(order[start : start + 2 * _SHOWN])
    strip = view.data.recent(64, _strip, images)
    diagnosis = view.diagnosis_of(strip)
    # All misses look alike, so their causes are not asked for.
    of_objects = diagnosis.unexplained_objects().reason
    of_objects[diagnosis.matches.hits.gt] = Reason.FOUND
    reason = np.concatenate([diagnosis.pred.reason, of_objects])
    xyxy, on, label = (
        np.concatenate([getattr(strip.pred, c), getattr(strip.gt, c)]) for c in ("xyxy", "image", "label")
    )
    layer = _LAYER_OF_CODE[reason]
    frames = np.array([frame_of(strip, slot) for slot in range(len(images))])
    scale = _SIDE / frames.max(axis=1, keepdims=True)
    rows = np.flatnonzero((layer >= 0) & (view.label is None or label == view.label))
    rows = rows[np.lexsort((layer[rows], on[rows]))]
    boxes = np.column_stack([layer[rows], (xyxy[rows] * scale[on[rows]]).round().clip(0, 255)]).astype(np.uint8)
    of_image = np.split(boxes, np.searchsorted(on[rows], range(1, len(images))))
    entries = list(zip(images, np.ceil(frames * scale).tolist(), of_image, strict=True))[first - start :][:_SHOWN]
    return [
        {
            "position": first + slot,
            "name": view.data.images[image].name,
            "url": (photo := view.loaded.recent(1024, _photo, image)) and media_url(photo, f"thumbnail{slot}"),
            "size": size,
            "boxes": b64encode(own[-_MOST_BOXES:].tobytes()).decode(),
        }
        for slot, (image, size, own) in enumerate(entries)
    ]
