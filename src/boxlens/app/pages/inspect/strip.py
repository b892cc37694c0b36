"""The thumbnails under the viewer. The browser draws their boxes, so that a slider step fetches no picture."""

from base64 import b64encode
from collections.abc import Sequence
from typing import Any

import numpy as np

from boxlens.app.server.media import media_url
from boxlens.app.state.view import View
from boxlens.core.settings import Settings
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.reasons import Reason
from boxlens.render.drawing.marks import HIDDEN_AT_FIRST, STYLE_OF_CODE, STYLES, frame_of
from boxlens.render.drawing.pictures import Pictures, as_jpeg

_SIDE = 128
_SHOWN = 13
_MOST_BOXES = 500
_STRIPS_KEPT = 64
_LAYER_OF_CODE = np.array(
    [-1 if style.key in {*HIDDEN_AT_FIRST, "found"} else list(STYLES).index(style.key) for style in STYLE_OF_CODE]
)


def _photo(evaluator: Evaluator, image: int) -> bytes | None:
    return as_jpeg(evaluator.cached(Pictures).whole(image, [], _SIDE)) if evaluator.data.images.photo[image] else None


def _strip(evaluator: Evaluator, images: tuple[int, ...]) -> Evaluator:
    return Evaluator(evaluator.data.on_images(np.array(images)))


def _drawn(
    evaluator: Evaluator, images: tuple[int, ...], settings: Settings, wanted: int | None
) -> list[dict[str, Any]]:
    """`boxes` holds five bytes a box: its style's place in the list, and its corners."""
    evaluation = Evaluation(evaluator.recent(_STRIPS_KEPT, _strip, images), settings)
    strip = evaluation.data
    # All misses look alike, so their causes are not asked for.
    of_objects = evaluation.objects_without_predictions().reason
    of_objects[evaluation.matches.hits.gt] = Reason.FOUND
    reason = np.concatenate([evaluation.pred.reason, of_objects])
    xyxy, on, class_index = (
        np.concatenate([getattr(strip.pred, c), getattr(strip.gt, c)]) for c in ("xyxy", "image", "class_index")
    )
    layer = _LAYER_OF_CODE[reason]
    frames = np.array([frame_of(strip, slot) for slot in range(len(images))])
    scale = _SIDE / frames.max(axis=1, keepdims=True)
    rows = np.flatnonzero((layer >= 0) & (wanted is None or class_index == wanted))
    rows = rows[np.lexsort((layer[rows], on[rows]))]
    boxes = np.column_stack([layer[rows], (xyxy[rows] * scale[on[rows]]).round().clip(0, 255)]).astype(np.uint8)
    of_image = np.split(boxes, np.searchsorted(on[rows], range(1, len(images))))
    return [
        {"name": name, "size": size, "boxes": b64encode(own[-_MOST_BOXES:].tobytes()).decode()}
        for name, size, own in zip(strip.images.name, np.ceil(frames * scale).tolist(), of_image, strict=True)
    ]


def drawings(view: View, order: Sequence[int], position: int) -> list[dict[str, Any]]:
    first = max(0, min(position - _SHOWN // 2, len(order) - _SHOWN))
    # Twice as many as are shown, so that the next steps find theirs drawn.
    start = first - first % _SHOWN
    images = tuple(order[start : start + 2 * _SHOWN])
    drawn = view.evaluation.evaluator.recent(
        _STRIPS_KEPT,
        _drawn,
        images,
        view.settings,
        view.class_index,
    )
    return [{"position": first + slot, **each} for slot, each in enumerate(drawn[first - start :][:_SHOWN])]


def thumbnails(view: View, order: Sequence[int], position: int) -> list[dict[str, Any]]:
    def url(slot: int, image: int) -> str | None:
        photo = view.evaluator.recent(1024, _photo, image)
        return media_url(photo, f"thumbnail{slot}") if photo else None

    shown = drawings(view, order, position)
    return [{**each, "url": url(slot, order[each["position"]])} for slot, each in enumerate(shown)]
