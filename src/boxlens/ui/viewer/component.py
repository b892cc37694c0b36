"""Mount the viewer, feed it, and take over what the person does in it."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import streamlit as st

from boxlens.data import Dataset
from boxlens.drawing.marks import HIDDEN_AT_FIRST, STYLES, frame_of
from boxlens.drawing.pictures import LARGEST_SIDE, Pictures, as_jpeg, visible
from boxlens.protocols import Protocol
from boxlens.ui.components import component, joined
from boxlens.ui.media import jpeg_url
from boxlens.ui.view import View, score_range
from boxlens.ui.viewer.scene import VOCABULARY, confidence_levels, scene_json
from boxlens.ui.viewer.totals import totals_along_sliders

_HERE = Path(__file__).parent
_SCRIPTS = tuple(
    _HERE / name for name in ("lookup.js", "lines.js", "stage.js", "trace-table.js", "panel.js", "viewer.js")
)
_SCREEN_SIDE = 2048
_PICTURE_SIDE = 1100
_THUMBNAIL_SIDE = 128
_THUMBNAILS = 13
_CROP_SIZE = (480, 240)


class _Assets:
    """Encoded scenes and photos of one data set, shared by all who look at it."""

    def __init__(self, data: Dataset) -> None:
        self._pictures = data.derived(Pictures)
        self.scene = lru_cache(maxsize=32)(self._scene)
        self.photo = lru_cache(maxsize=16)(self._photo)
        self.thumbnail = lru_cache(maxsize=512)(self._thumbnail)

    def _scene(self, image: int, protocol: Protocol, at: tuple[float, float] | None) -> str:
        return scene_json(self._pictures.single(image), protocol, at)

    def _photo(self, image: int, longest: int) -> bytes | None:
        photo = self._pictures.photo(image, longest)
        return as_jpeg(photo) if photo else None

    def _thumbnail(self, image: int, protocol: Protocol, iou: float, conf: float, label: int | None) -> bytes:
        marks = visible(self._pictures.marks(image, protocol, iou, conf), HIDDEN_AT_FIRST | {"found"}, label)
        return as_jpeg(self._pictures.whole(image, marks, _THUMBNAIL_SIDE, captions=False))


def show_viewer(view: View, order: Sequence[int]) -> None:
    """`order` holds the images that the arrows go through, the shown one among them."""
    data, position = view.data, order.index(view.image)
    at = None if view.protocol.rule.by_score else (view.iou, view.conf)
    low, high = data.derived(score_range)
    payload = {
        "acknowledged": _last_message().get("serial"),
        "vocabulary": VOCABULARY,
        "scene": data.derived(_Assets).scene(view.image, view.protocol, at),
        "name": data.images[view.image].name,
        "state": {"iou": view.iou, "conf": view.conf, "box": view.box, "hidden": sorted(view.hidden)},
        "label": view.label,
        "labelName": view.label_name,
        "protocol": view.protocol.title,
        "confRange": [low, high],
        "totals": totals_along_sliders(view.matcher, view.iou, view.conf, view.label, confidence_levels(low, high)),
        "imageCount": len(data.images),
        "position": position,
        "positions": len(order),
        "thumbnails": _thumbnails(view, order, position),
        **_pictures(view),
    }
    viewer = component("boxlens_viewer", joined(_HERE / "viewer.html"), _HERE / "viewer.css", _SCRIPTS)
    viewer(key="viewer", data=payload, on_message_change=lambda: _take_message(view, order))


def _last_message() -> dict[str, Any]:
    return (st.session_state.get("viewer") or {}).get("message") or {}


def _take_message(view: View, order: Sequence[int]) -> None:
    message = _last_message()
    view.set_iou(float(message["iou"]))
    view.set_conf(float(message["conf"]))
    view.hidden, view.box = frozenset(message["hidden"]) & frozenset(STYLES), message["box"]
    if message["goTo"] is not None:
        view.show(order[int(message["goTo"]) % len(order)])


def _thumbnails(view: View, order: Sequence[int], position: int) -> list[dict[str, Any]]:
    first = max(0, min(position - _THUMBNAILS // 2, len(order) - _THUMBNAILS))
    assets, settings = view.data.derived(_Assets), (view.protocol, view.iou, view.conf, view.label)
    return [
        {
            "position": first + slot,
            "name": view.data.images[image].name,
            "url": jpeg_url(assets.thumbnail(image, *settings), f"thumbnail{slot}"),
        }
        for slot, image in enumerate(order[first : first + _THUMBNAILS])
    ]


def _pictures(view: View) -> dict[str, Any]:
    pictures, image, name = view.data.derived(Pictures), view.image, view.data.images[view.image].name
    marks = pictures.marks(image, view.protocol, view.iou, view.conf)
    # The full photo is sent only once the person zooms past the screen-sized one.
    zoomed = _last_message().get("zoomedInto") == name
    side = LARGEST_SIDE if zoomed else _SCREEN_SIDE
    contents = {"photo": view.data.derived(_Assets).photo(image, side)}
    if view.as_picture:
        contents["picture"] = as_jpeg(pictures.whole(image, visible(marks, view.hidden, view.label), _PICTURE_SIDE))
    if view.box and any(mark.id == view.box for mark in marks):
        contents["crop"] = as_jpeg(pictures.crop(image, marks, view.box, _CROP_SIZE))
    urls = {slot: jpeg_url(content, slot) for slot, content in contents.items() if content}
    sharper = not zoomed and "photo" in urls and max(frame_of(view.data, image)) > _SCREEN_SIDE
    return {
        **urls,
        "sharperPhoto": sharper,
        "noPhoto": None if "photo" in urls else pictures.damage(image, side) or "No photo",
    }
