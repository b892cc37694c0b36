"""Mount the viewer, feed it, and take over what the person does in it."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import streamlit as st

from boxlens.app.pages.inspect.scene import VOCABULARY, scene_json, scene_settings
from boxlens.app.pages.inspect.strip import recount_url, thumbnails
from boxlens.app.pages.inspect.tolerance import tolerance
from boxlens.app.server.media import IMAGES_KEPT, SCREEN_SIDE, media_url, photo_url
from boxlens.app.server.scheduler import scheduled
from boxlens.app.server.workers import run_in_worker
from boxlens.app.state.links import write_address
from boxlens.app.state.view import View
from boxlens.app.widgets.components import as_bytes, component, last_message
from boxlens.app.widgets.fragments import is_fragment_run, rerun_only
from boxlens.app.widgets.navigation import page_file
from boxlens.app.widgets.text import literal
from boxlens.app.widgets.toolbar.totals import undefined_rates
from boxlens.core.dataset import Dataset
from boxlens.core.errors import InputError
from boxlens.core.settings import Settings
from boxlens.core.table import object_column
from boxlens.engine.evaluator import Evaluator
from boxlens.render.drawing.marks import STYLES, frame_of, image_marks
from boxlens.render.drawing.photo_cache import LARGEST_SIDE
from boxlens.render.drawing.pictures import Pictures, as_jpeg, visible

_PICTURE_SIDE = 1100
_CROP_SIZE = (480, 240)
# A scene of more boxes is too slow to make on a guess, and too large to keep many of.
_LIGHT_UP_TO = 1000


@st.fragment(key="shown-image")
@scheduled()
def show_image(view: View, order: Sequence[int]) -> None:
    """`order` holds the images that the arrows go through, the shown one among them."""
    _show_viewer(view, order)
    _send_neighbours(view, order)


@st.fragment
@scheduled()
def _show_viewer(view: View, order: Sequence[int]) -> None:
    data, position = view.data, order.index(view.image)
    # A spinner costs a thread and a message, shown or not.
    is_quick = is_fragment_run() and view.settings.effective_protocol.rule.by_score and _is_light(data, view.image)
    try:
        with nullcontext() if is_quick else st.spinner("Judging the boxes at every threshold"):
            image = _image(view, order, position, "shown")
    except InputError as error:
        # A fragment that runs alone is outside the shell, which shows such errors otherwise.
        st.error(literal(str(error)))
        return
    payload = {
        "acknowledged": last_message("viewer").get("serial"),
        "vocabulary": VOCABULARY,
        "thresholds": {"iou": view.settings.iou, "conf": view.evaluation.conf},
        "state": {"box": view.box, "hidden": sorted(view.inspect.hidden)},
        "undefinedRates": undefined_rates(data),
        "isOnlyImage": len(data.images) == 1,
        "label": view.class_index,
        "labelName": view.class_name,
        "recount": recount_url(view, order),
        "positions": len(order),
        "thumbnails": thumbnails(view, order, position),
        **image,
        **_drawn_by_pillow(view),
    }
    mounted = component(__file__, "viewer")(
        key="viewer",
        data=as_bytes(payload),
        on_message_change=lambda: _take_message(view, order),
        on_review_change=lambda: None,
    )
    write_address(view)
    if mounted.review:
        st.session_state["sent-to-review"] = str(mounted.review)
        st.switch_page(page_file("review"))


def _send_neighbours(view: View, order: Sequence[int]) -> None:
    """So that an arrow key shows the next image at once. They go after the viewer, which does not wait for them."""
    position = order.index(view.image)
    near = {(position + step) % len(order) for step in (1, -1)} - {position}
    can_guess = view.settings.effective_protocol.rule.by_score and not view.inspect.as_picture
    wanted = [each for each in near if can_guess and _is_light(view.data, order[each])]
    ahead = [_image(view, order, each, f"ahead{slot}") for slot, each in enumerate(wanted)]
    component(__file__, "neighbours")(key="neighbours", data=as_bytes({"ahead": ahead}))


def _take_message(view: View, order: Sequence[int]) -> None:
    if not (message := last_message("viewer")):
        return
    view.inspect.hidden, view.box = frozenset(message["hidden"]) & frozenset(STYLES), message["box"]
    if message["goTo"] is not None:
        view.show(order[int(message["goTo"]) % len(order)], view.box)
    # Only what has changed runs again.
    if view.inspect.worst_first:
        st.rerun()
    elif message["goTo"] is not None:
        rerun_only("shown-image", "image-list", *["downloads"] * bool(st.session_state.get("download-menu")))


def _is_light(data: Dataset, image: int) -> bool:
    spans = [boxes.span(image) for boxes in (data.gt, data.pred, *([data.suppressed.boxes] if data.suppressed else []))]
    return sum(span.stop - span.start for span in spans) <= _LIGHT_UP_TO


def _scene(evaluator: Evaluator, image: int, settings: Settings) -> bytes:
    single = evaluator.data.on_image(image)
    # An uploaded photo would travel to the worker with all its bytes.
    images = replace(single.images, photo=object_column([None]))
    return run_in_worker(scene_json, replace(single, images=images), settings)


def _image(view: View, order: Sequence[int], position: int, slot: str) -> dict[str, Any]:
    data, image = view.data, order[position]
    name = data.images.name[image]
    # The full photo is sent only once the person zooms past the screen-sized one.
    zoomed = image == view.image and last_message("viewer").get("zoomedInto") == name
    side = LARGEST_SIDE if zoomed else SCREEN_SIDE
    photo = photo_url(view.evaluator, image, side, f"{slot}-photo")
    keep = IMAGES_KEPT if _is_light(data, image) else 4
    scene = view.evaluation.evaluator.recent(keep, _scene, image, scene_settings(view.settings))
    return {
        "name": name,
        "position": position,
        "scene": media_url(scene, f"{slot}-scene", "application/json"),
        "photo": photo,
        "tolerance": tolerance(view, image),
        "sharperPhoto": bool(photo) and not zoomed and max(frame_of(data, image)) > SCREEN_SIDE,
        "noPhoto": "" if photo else view.evaluator.cached(Pictures).damage(image, side) or "No photo",
    }


def _drawn_by_pillow(view: View) -> dict[str, str]:
    pictures, image, contents = view.evaluation.evaluator.cached(Pictures), view.image, {}
    marks = image_marks(view.evaluation, image) if view.inspect.as_picture or view.box else []
    if view.inspect.as_picture:
        contents["picture"] = as_jpeg(
            pictures.whole(image, visible(marks, view.inspect.hidden, view.class_index), _PICTURE_SIDE)
        )
    if view.box and any(mark.id == view.box for mark in marks):
        contents["crop"] = as_jpeg(pictures.crop(image, marks, view.box, _CROP_SIZE, captions=False))
    return {slot: media_url(content, slot) for slot, content in contents.items()}
