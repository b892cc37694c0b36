"""Mount the viewer, feed it, and take over what the person does in it."""

import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import streamlit as st

from boxlens.data import Dataset
from boxlens.drawing.marks import STYLES, frame_of
from boxlens.drawing.pictures import LARGEST_SIDE, Pictures, as_jpeg, visible
from boxlens.protocols import Protocol
from boxlens.ui.components import component, last_message
from boxlens.ui.media import SCREEN_SIDE, media_url, photo_url
from boxlens.ui.stage import STAGE_FILES
from boxlens.ui.view import View, score_range
from boxlens.ui.viewer.plots import let_plots_wait
from boxlens.ui.viewer.scene import VOCABULARY, scene_json
from boxlens.ui.viewer.strip import thumbnails
from boxlens.ui.viewer.totals import totals_along_sliders

_NAMES = ("lookup.js", "trace-table.js", "panel.js", "strip.js", "viewer.js", "viewer.css", "viewer.html")
_FILES = (*STAGE_FILES, *(Path(__file__).parent / name for name in _NAMES))
_PICTURE_SIDE = 1100
# Enough for a class in which each looks at another image.
_SCENES_KEPT = 64
_CROP_SIZE = (480, 240)


def _keyed_scene(data: Dataset, image: int, protocol: Protocol, at: tuple[float, float] | None) -> tuple[str, str]:
    return secrets.token_hex(8), scene_json(data.derived(Pictures).single(image), protocol, at)


def show_viewer(view: View, order: Sequence[int]) -> None:
    """`order` holds the images that the arrows go through, the shown one among them."""
    data, position = view.data, order.index(view.image)
    at = None if view.protocol.rule.by_score else (view.iou, view.conf)
    key, scene = data.recent(_SCENES_KEPT, _keyed_scene, view.image, view.protocol, at)
    payload = {
        "acknowledged": last_message("viewer").get("serial"),
        "vocabulary": VOCABULARY,
        "sceneKey": key,
        # A crowded image's scene runs to megabytes, and a slider does not change it.
        "scene": None if last_message("viewer").get("sceneKey") == key else scene,
        "name": data.images[view.image].name,
        "state": {"iou": view.iou, "conf": view.conf, "box": view.box, "hidden": sorted(view.hidden)},
        "label": view.label,
        "labelName": view.label_name,
        "protocol": view.protocol.title,
        "confRange": data.derived(score_range),
        "totals": totals_along_sliders(view.matcher, view.iou, view.conf, view.label),
        "imageCount": len(data.images),
        "position": position,
        "positions": len(order),
        "thumbnails": thumbnails(view, order, position),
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
    let_plots_wait()
    view.set_iou(float(message["iou"]))
    view.set_conf(float(message["conf"]))
    view.hidden, view.box = frozenset(message["hidden"]) & frozenset(STYLES), message["box"]
    if message["goTo"] is not None:
        view.show(order[int(message["goTo"]) % len(order)])


def _pictures(view: View) -> dict[str, Any]:
    pictures, image, name = view.data.derived(Pictures), view.image, view.data.images[view.image].name
    marks = pictures.marks(image, view.protocol, view.iou, view.conf) if view.as_picture or view.box else []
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
