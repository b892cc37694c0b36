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
from boxlens.ui.components import component, last_message
from boxlens.ui.media import SCREEN_SIDE, media_url, photo_url
from boxlens.ui.stage import STAGE_FILES
from boxlens.ui.view import View, score_range
from boxlens.ui.viewer.scene import VOCABULARY, confidence_levels, scene_json
from boxlens.ui.viewer.totals import totals_along_sliders

_NAMES = ("lookup.js", "trace-table.js", "panel.js", "viewer.js", "viewer.css", "viewer.html")
_FILES = (*STAGE_FILES, *(Path(__file__).parent / name for name in _NAMES))
_PICTURE_SIDE = 1100
_THUMBNAIL_SIDE = 128
_THUMBNAILS = 13
_CROP_SIZE = (480, 240)


class _Assets:
    """Encoded scenes and thumbnails of one data set, shared by all who look at it."""

    def __init__(self, data: Dataset) -> None:
        self._pictures = data.derived(Pictures)
        self.scene = lru_cache(maxsize=32)(self._scene)
        self.thumbnail = lru_cache(maxsize=512)(self._thumbnail)

    def _scene(self, image: int, protocol: Protocol, at: tuple[float, float] | None) -> str:
        return scene_json(self._pictures.single(image), protocol, at)

    def _thumbnail(self, image: int, protocol: Protocol, iou: float, conf: float, label: int | None) -> bytes:
        marks = visible(self._pictures.marks(image, protocol, iou, conf), HIDDEN_AT_FIRST | {"found"}, label)
        return as_jpeg(self._pictures.whole(image, marks, _THUMBNAIL_SIDE, captions=False))


def show_viewer(view: View, order: Sequence[int]) -> None:
    """`order` holds the images that the arrows go through, the shown one among them."""
    data, position = view.data, order.index(view.image)
    at = None if view.protocol.rule.by_score else (view.iou, view.conf)
    low, high = data.derived(score_range)
    payload = {
        "acknowledged": last_message("viewer").get("serial"),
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
    mounted = component("viewer", *_FILES)(
        key="viewer", data=payload, on_message_change=lambda: _take_message(view, order), on_review_change=lambda: None
    )
    if mounted.review:
        st.session_state["sent-to-review"] = str(mounted.review)
        st.switch_page("pages/review_page.py")


def _take_message(view: View, order: Sequence[int]) -> None:
    message = last_message("viewer")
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
            "url": media_url(assets.thumbnail(image, *settings), f"thumbnail{slot}"),
        }
        for slot, image in enumerate(order[first : first + _THUMBNAILS])
    ]


def _pictures(view: View) -> dict[str, Any]:
    pictures, image, name = view.data.derived(Pictures), view.image, view.data.images[view.image].name
    marks = pictures.marks(image, view.protocol, view.iou, view.conf)
    # The full photo is sent only once the person zooms past the screen-sized one.
    zoomed = last_message("viewer").get("zoomedInto") == name
    side = LARGEST_SIDE if zoomed else SCREEN_SIDE
    photo, contents = photo_url(view.loaded, image, side), {}
    if view.as_picture:
        contents["picture"] = as_jpeg(pictures.whole(image, visible(marks, view.hidden, view.label), _PICTURE_SIDE))
    if view.box and any(mark.id == view.box for mark in marks):
        contents["crop"] = as_jpeg(pictures.crop(image, marks, view.box, _CROP_SIZE))
    return {
        **{slot: media_url(content, slot) for slot, content in contents.items()},
        "photo": photo,
        "sharperPhoto": bool(photo) and not zoomed and max(frame_of(view.data, image)) > SCREEN_SIDE,
        "noPhoto": "" if photo else pictures.damage(image, side) or "No photo",
    }
