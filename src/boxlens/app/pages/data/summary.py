"""What was understood of the open data, and what looks wrong with it."""

from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from boxlens.app.pages.data.class_editor import show_class_editor
from boxlens.app.pages.data.models import show_model_inputs
from boxlens.app.state.view import View
from boxlens.app.widgets.controls import bound
from boxlens.app.widgets.navigation import page_file
from boxlens.app.widgets.open_data import as_opened, ask_to_open
from boxlens.app.widgets.picture import show_picture
from boxlens.app.widgets.text import literal
from boxlens.core.geometry import CONVENTIONS
from boxlens.core.notices import Fix
from boxlens.core.wording import listed, number_of
from boxlens.engine.recount import DROP_UNLABELLED
from boxlens.io.source import AnnotationSource
from boxlens.io.workspace import SAMPLES
from boxlens.render.drawing.marks import image_marks
from boxlens.render.drawing.pictures import Pictures, as_jpeg, visible

_PICTURE_SIDE = 640
_PICTURE_HEIGHT = 330
_UNSTATED = "As the format and the boxes show"


def _apply(view: View, fix: Fix) -> None:
    ask_to_open(as_opened(view).with_fix(fix, list(view.workspace.runs).index(view.run)))


def show_summary(view: View) -> None:
    run, data = view.workspace.runs[view.run], view.loaded
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Samples" if view.workspace.is_samples else "Open now", anchor=False, width="stretch")
        if len(view.workspace.runs) > 1:
            runs = list(view.workspace.runs)
            st.selectbox(
                "Predictions", runs, label_visibility="collapsed", width=220, **bound("run", view.run, view.choose_run)
            )
        if len(data.gt) and st.button("Review", icon=":material/fact_check:", help="Find and fix wrong labels"):
            st.switch_page(page_file("review"))
        if not data.has_labels and st.button("Find duplicates", icon=":material/stack:"):
            st.switch_page(page_file("duplicates"))
        if st.button("Inspect the boxes", type="primary", icon=":material/frame_inspect:"):
            st.switch_page(page_file("inspect"))
    if view.workspace.sample:
        st.caption(SAMPLES[view.workspace.sample].about)
    for index, notice in enumerate(data.notices):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.warning(literal(notice.text), icon=":material/warning:")
            # The editor of classes offers to pair them before it offers to leave any out.
            if notice.fix and notice.fix != DROP_UNLABELLED:
                st.button(notice.fix.title, key=f"fix-{index}", on_click=_apply, args=(view, notice.fix))
    if not data.notices and not view.workspace.is_samples:
        st.success("The checks found nothing wrong.", icon=":material/check:")

    photos = sum(image.photo is not None for image in data.images)
    facts = {
        source.noun.capitalize(): f"{number_of(len(boxes), 'box', 'boxes')}. {run.descriptions[source.role]}"
        if source.is_given
        else "none"
        for source, boxes in ((run.gt, data.gt), (run.pred, data.pred))
    } | {
        "Images": f"{len(data.images):,}, {photos:,} with a photo. {data.images.coverage() if data.has_labels else ''}",
        "Classes": f"{len(data.classes):,}: {listed(data.classes, 8)}",
    }
    st.markdown("  \n".join(f"**{name}:** {literal(fact)}" for name, fact in facts.items()))
    show_class_editor(view)
    _picture(view)
    show_model_inputs(view)
    with st.expander(
        "Read the files differently", expanded=any(source.fixes or source.box for source in run.given.values())
    ):
        for column, source in zip(st.columns(2), (each for each in run.given.values() if each.is_given), strict=False):
            with column:
                _options(view, source)


def _picture(view: View) -> None:
    data, pictures = view.data, view.evaluation.evaluator.cached(Pictures)
    has_boxes = np.isin(np.arange(len(data.images)), (data.gt if len(data.gt) else data.pred).image)
    image = view.image if has_boxes[view.image] else int(has_boxes.argmax())
    picture = pictures.whole(image, visible(image_marks(view.evaluation, image)), _PICTURE_SIDE)
    width = max(1, min(picture.width, picture.width * _PICTURE_HEIGHT // picture.height))
    show_picture(as_jpeg(picture), "as-read", "The boxes as they were read", width)
    settings = f" · {view.evaluation.caption}" if view.workspace.runs[view.run].has_scores else ""
    st.caption(literal(data.images.name[image] + settings))


def _options(view: View, source: AnnotationSource) -> None:
    def change(option: str, value: Any) -> None:
        ask_to_open(as_opened(view).changed(source, {option: None if value == _UNSTATED else value}))

    st.selectbox(
        f"The {source.noun}' four numbers are",
        [_UNSTATED, *CONVENTIONS],
        format_func=lambda name: f"{CONVENTIONS[name]} ({name})" if name in CONVENTIONS else name,
        **bound(f"{source.role}-box", source.box or _UNSTATED, partial(change, "box")),
    )
    for fix in dict.fromkeys(source.fixes):
        others = tuple(other for other in source.fixes if other != fix)
        st.button(literal(f"Undo {fix}"), key=f"undo-{source.role}-{fix}", on_click=change, args=("fixes", others))
