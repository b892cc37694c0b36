"""The thumbnails under the viewer. The browser draws their boxes, so that a slider step fetches no picture."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from boxlens.app.server.media import THUMBNAIL_SIDE, thumbnail_url
from boxlens.app.state.answers import answer_url, dragged_thresholds
from boxlens.app.state.view import View
from boxlens.core.settings import Settings
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.reasons import Reason
from boxlens.io.parsing.numbers import number_in
from boxlens.render.drawing.marks import ALL_STYLES, HIDDEN_AT_FIRST, STYLE_OF_CODE, class_style, frame_of
from boxlens.render.drawing.outlines import rings_of

_SHOWN = 13
_MOST_BOXES = 500
_SMALLEST_SHAPE = 5
"""In pixels of a thumbnail. Anything smaller looks the same as its box."""
_STRIPS_KEPT = 64
_LAYER_OF_CODE = np.array(
    [-1 if style.key in {*HIDDEN_AT_FIRST, "found", "outside"} else ALL_STYLES.index(style) for style in STYLE_OF_CODE]
)


def _strip(evaluator: Evaluator, images: tuple[int, ...]) -> Evaluator:
    return Evaluator(evaluator.data.on_images(np.array(images)))


class _Outlines:
    """The shapes of a strip at the size of its thumbnails, each traced once for all thresholds."""

    def __init__(self, strip: Evaluator) -> None:
        self._data = strip.data
        self.of = cache(self._of)

    def _of(self, row: int, scale: float) -> list[bytes]:
        """Each ring's number of points, and those. Rows count the predictions, and then the labels."""
        pred = self._data.pred
        boxes, row = (pred, row) if row < len(pred) else (self._data.gt, row - len(pred))
        left, top, right, bottom = boxes.judged_bounds[row].tolist()
        if max(right - left, bottom - top) * scale < _SMALLEST_SHAPE:
            return []
        rings = (ring[:: len(ring) // 256 + 1][:255] for ring in rings_of(boxes, row, tolerance=0.7 / scale))
        return [bytes([len(ring)]) + (ring * scale).round().clip(0, 255).astype(np.uint8).tobytes() for ring in rings]


def _drawn(
    evaluator: Evaluator, images: tuple[int, ...], settings: Settings, wanted: int | None
) -> list[dict[str, Any]]:
    """`boxes` holds outlines, in bytes: each has its style's place in the list, its number of points, and those.

    An outline of two points is an upright box.
    """
    evaluation = Evaluation(evaluator.recent(_STRIPS_KEPT, _strip, images), settings)
    strip = evaluation.data
    # All misses look alike, so their causes are not asked for.
    of_objects = evaluation.objects_without_predictions().reason
    of_objects[evaluation.matches.hits.gt] = Reason.FOUND
    reason = np.concatenate([evaluation.pred.reason, of_objects])
    xyxy, on, class_index = (
        np.concatenate([getattr(strip.pred, c), getattr(strip.gt, c)])
        for c in ("judged_bounds", "image", "class_index")
    )
    layer, unjudged = _LAYER_OF_CODE[reason], reason == Reason.UNJUDGED
    present, which = np.unique(class_index[unjudged], return_inverse=True)
    layer[unjudged] = np.array([ALL_STYLES.index(class_style(each)) for each in present.tolist()], np.intp)[which]
    frames = np.array([frame_of(strip, slot) for slot in range(len(images))])
    scale = THUMBNAIL_SIDE / frames.max(axis=1, keepdims=True)
    rows = np.flatnonzero((layer >= 0) & (wanted is None or class_index == wanted))
    rows = rows[np.lexsort((layer[rows], on[rows]))]
    corners = (xyxy[rows] * scale[on[rows]]).round().clip(0, 255)
    boxes = np.column_stack([layer[rows], np.full(len(rows), 2), corners]).astype(np.uint8)
    outlines = evaluation.evaluator.cached(_Outlines)

    def lines(slot: int) -> bytes:
        start, stop = np.searchsorted(on[rows], [slot, slot + 1]).tolist()
        own = slice(max(start, stop - _MOST_BOXES), stop)
        if strip.gt.iou_type == strip.pred.iou_type == "bbox":
            return boxes[own].tobytes()
        return b"".join(
            b"".join(box[:1] + ring for ring in outlines.of(row, scale.item(slot))) or box
            for row, box in zip(rows[own].tolist(), map(bytes, boxes[own]), strict=True)
        )

    return [
        {"name": name, "size": size, "boxes": b64encode(lines(slot)).decode()}
        for slot, (name, size) in enumerate(zip(strip.images.name, np.ceil(frames * scale).tolist(), strict=True))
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
    return [
        {**each, "url": thumbnail_url(view.evaluator, order[each["position"]], f"thumbnail{slot}")}
        for slot, each in enumerate(drawings(view, order, position))
    ]


def recount_url(view: View, order: Sequence[int]) -> str:
    """Where a released slider gets its thumbnails, without the rerun that keeps a browser busy for several frames."""

    def boxes(query: Mapping[str, str]) -> list[tuple[str, str]]:
        moved, position = replace(view), int(number_in(query.get("position", ""), 0, len(order) - 1))
        if thresholds := dragged_thresholds(query):
            moved.set_iou(thresholds[0])
            moved.set_conf(thresholds[1])
        return [(each["name"], each["boxes"]) for each in drawings(moved, order, position)]

    return answer_url("recount", boxes)
