"""Mount the editor in the viewer's place, with the images round the shown one."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import streamlit as st

from boxlens.app.pages.inspect.image_row import image_order, show_image_row
from boxlens.app.pages.inspect.scene import VOCABULARY
from boxlens.app.pages.inspect.strip import thumbnails
from boxlens.app.server.media import SCREEN_SIDE
from boxlens.app.state.review import LiveLog
from boxlens.app.state.view import View
from boxlens.app.widgets.components import as_bytes, component, last_message
from boxlens.app.widgets.editor.channel import lazy_photo_url
from boxlens.app.widgets.editor.payload import editor_payload, labels_on
from boxlens.app.widgets.navigation import page_file
from boxlens.app.widgets.toolbar.bar import show_toolbar
from boxlens.app.widgets.toolbar.corrections import fix_count
from boxlens.app.widgets.toolbar.totals import undefined_rates
from boxlens.core.settings import CORRECTED
from boxlens.engine.metrics.counts import count
from boxlens.render.drawing.marks import HIDDEN_AT_FIRST, STYLES, Style, frame_of, image_marks

_STEPS_AHEAD = (0, 1, 2, -1)
_KEY = "edit-mode"
# Labels are the subject here, so predictions are thinner, and only the wrong ones have a caption.
_PREDICTION_STYLES = [
    replace(style, width=1.5, prefix=style.prefix if style.priority else None)
    for key, style in STYLES.items()
    if key not in (*HIDDEN_AT_FIRST, "found", "missed")
]
_UNJUDGED = Style("unjudged", "Prediction", "", "#FFB84D", (3, 2), 1.5, "")
_MISSED = replace(STYLES["missed"], title="Missed label", priority=3)


def show_edit_mode(view: View) -> None:
    with st.spinner("Opening the editor"):
        live = view.decisions()
        if fix_count(view):
            view.set_labels(CORRECTED)
    show_toolbar(view)
    order = _steady_order(view)
    _follow_browser(view, live, order, last_message(_KEY))
    show_image_row(view, order)
    position = order.index(view.image)
    near = dict.fromkeys((position + step) % len(order) for step in _STEPS_AHEAD)
    common = editor_payload(live)
    payload = common | {
        "styles": [*_PREDICTION_STYLES, _UNJUDGED, _MISSED, *common["styles"]],
        "screens": [_screen(view, live, order[each]) | {"position": each} for each in near],
        "at": view.data.images.name[view.image],
        "total": len(order),
        "acknowledged": st.session_state.get(f"{_KEY}-acknowledged"),
        "box": view.box,
        "className": view.class_name,
        "strip": {"thumbnails": thumbnails(view, order, position), "vocabulary": {"styles": VOCABULARY["styles"]}},
    }
    mounted = component(__file__, "edit-mode")(
        key=_KEY,
        data=as_bytes(payload),
        on_message_change=lambda: None,
        on_download_change=lambda: None,
    )
    if mounted.download:
        view.navigation.tabs["review"] = "Download"
        st.switch_page(page_file("review"))


def _steady_order(view: View) -> list[int]:
    """An image that has just been put right keeps its place among the worst, or among those of a class."""
    filters = view.class_name, view.inspect.worst_first, dict(view.place.query)
    chosen = view.workspace, view.run, replace(view.settings, labels=None), filters
    if view.inspect.order_of != chosen or view.image not in view.inspect.order:
        view.inspect.order_of, view.inspect.order = chosen, image_order(view)
    return view.inspect.order


def _follow_browser(view: View, live: LiveLog, order: list[int], message: Mapping[str, Any]) -> None:
    if not message or message["serial"] == st.session_state.get(f"{_KEY}-acknowledged"):
        return
    st.session_state[f"{_KEY}-acknowledged"] = message["serial"]
    task, move = live.shown.task, message["move"]
    image = move and task.open_image(str(move["at"]))
    if (index := task.index_in(task.runs[view.run], image) if image else None) is not None:
        # Undo can lead to an image that the filters leave out.
        order += [index] * (index not in order)
        view.show(order[(order.index(index) + int(move["step"] or 0)) % len(order)])


def _screen(view: View, live: LiveLog, index: int) -> dict[str, Any]:
    task, single = live.shown.task, view.evaluation.on_image(index)
    image, frame = task.shared(single.data.images[0]), frame_of(view.data, index)
    marks, counts = image_marks(view.evaluation, index), count(single, view.class_index)
    # A box has the same number without the class settings, and its name is then the one in its file.
    as_read = task.runs[view.run]
    span = as_read.pred.span(index)
    row_of = {f"P{number}": row for row, number in enumerate(as_read.pred.number[span].tolist(), span.start)}
    return {
        "ref": view.data.images.name[index],
        "image": image.name,
        "frame": frame,
        "photo": lazy_photo_url(live, image.name, False) if view.data.images.photo[index] else None,
        "sharpPhoto": lazy_photo_url(live, image.name, True) if max(frame) > SCREEN_SIDE else None,
        "labels": labels_on(live.shown, image),
        "missed": [mark.table.xyxy[mark.row].tolist() for mark in marks if mark.style.key == "missed" and mark.table],
        "predictions": [
            {
                "id": mark.id,
                "shape": task.offer(as_read, as_read.pred, row_of[mark.id]),
                "score": mark.rank,
                "style": (mark.style if mark.style.key in STYLES else _UNJUDGED).key,
                "caption": mark.caption,
            }
            for mark in marks
            if mark.id in row_of
            and mark.style.key not in HIDDEN_AT_FIRST
            and view.class_index in (None, mark.class_index)
        ],
        "counts": (counts.tp, counts.fp, counts.fn),
        "undefinedRates": undefined_rates(view.data),
    }
