"""One image before and after suppression, side by side."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import streamlit as st

from boxlens.app.pages.duplicates.controls import keep_controls, method_controls
from boxlens.app.pages.duplicates.found_twice import clusters_of
from boxlens.app.pages.duplicates.pair_scene import LISTED_IN_SIGHT, LOWEST_STEP, STYLE_LIST, PairScenes
from boxlens.app.pages.duplicates.slider import catch_up
from boxlens.app.server.media import SCREEN_SIDE, media_url, photo_url
from boxlens.app.state.answers import answer_url
from boxlens.app.state.view import View
from boxlens.app.widgets.components import component, last_message
from boxlens.app.widgets.controls import image_picker
from boxlens.app.widgets.image_titles import image_titles
from boxlens.io.parsing.numbers import number_in
from boxlens.render.drawing.photo_cache import LARGEST_SIDE


def show_trying(view: View) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        _image_picker(view)
        method_controls(view)
        st.space("stretch")
        keep_controls(view)
    _pair(view)


def _image_picker(view: View) -> None:
    data = view.loaded
    extras = np.bincount(
        data.pred.image[clusters_of(view.before_nms, view.class_index).extra], minlength=len(data.images)
    ).tolist()
    order = sorted(range(len(extras)), key=lambda image: -extras[image])
    titles = image_titles(view.evaluator, [f"{extra:,} extra" for extra in extras])
    image_picker(order, titles, view.image, view.show, "Most extra boxes first", width=260)


def _pair(view: View) -> None:
    scenes, setting = view.evaluator.cached(PairScenes), view.duplicates.tried
    at = (view.image, view.before_nms.settings, view.class_index)
    zoomed = last_message("pair").get("zoomedInto") == view.loaded.images.name[view.image]

    def dragged(query: Mapping[str, str]) -> dict[str, Any]:
        threshold = number_in(query.get("threshold", ""), LOWEST_STEP, 1)
        return scenes.after(*at, replace(setting, threshold=threshold), view.box, LISTED_IN_SIGHT)

    payload = {
        "url": answer_url("pair", dragged),
        "acknowledged": last_message("pair").get("serial"),
        "styles": STYLE_LIST,
        "name": view.loaded.images.name[view.image],
        "photo": photo_url(view.evaluator, view.image, LARGEST_SIDE if zoomed else SCREEN_SIDE),
        "scene": media_url(scenes.before(*at), "pair", "application/json"),
        "state": {"threshold": setting.threshold, "box": view.box},
        "lowest": LOWEST_STEP,
        "parameter": setting.method.parameter,
        "summary": setting.method.summary,
        "settings": view.before_nms.caption,
        **scenes.after(*at, setting, view.box),
    }
    component(__file__, "pair")(key="pair", data=payload, on_message_change=lambda: catch_up(view))
