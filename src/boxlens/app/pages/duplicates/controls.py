"""The controls that choose, apply and export a setting."""

from dataclasses import replace
from functools import partial

import streamlit as st

from boxlens.app.pages.duplicates import TABS
from boxlens.app.pages.duplicates.slider import catch_up
from boxlens.app.server.visitors import DeferredDownload
from boxlens.app.state.view import View
from boxlens.app.widgets.controls import bound
from boxlens.app.widgets.downloads import download_filter
from boxlens.app.widgets.navigation import page_file
from boxlens.app.widgets.text import literal
from boxlens.core.errors import InputError
from boxlens.core.nms_settings import METHODS, Suppression
from boxlens.core.wording import threshold_text
from boxlens.io.loading import Run
from boxlens.io.writers.kept.writer import KeptWriter, class_notes

_WRITER_KEY = "kept-writer"
_KEPT_FILES = (("COCO results (JSON)", "coco", "json", "application/json"), ("CSV", "csv", "csv", "text/csv"))


def name_raw_samples(view: View) -> None:
    """Always takes one place on the page, so that the tabs keep their state when the run changes."""
    with st.container(key="beside-tabs", horizontal=True, vertical_alignment="center", width="content"):
        if view.duplicates.previous_run:
            about = "Their scores are correlations and SVM margins, not probabilities. Choose another run above."
            st.caption("The samples' raw candidates, before any NMS", help=about, width="content")


def try_on(view: View, image: int, box: str) -> None:
    view.duplicates.keep_run()
    view.show(image, box)
    view.navigation.tabs["duplicates"] = TABS[1]
    st.rerun()


def method_controls(view: View) -> None:
    def set_method(name: str) -> None:
        view.duplicates.tried = Suppression(METHODS[name], METHODS[name].usual, view.duplicates.tried.agnostic)

    def set_agnostic(agnostic: bool) -> None:
        view.duplicates.tried = replace(view.duplicates.tried, agnostic=agnostic)

    st.selectbox(
        "Method",
        list(METHODS),
        format_func=lambda name: METHODS[name].title,
        label_visibility="collapsed",
        width=190,
        **bound("method", view.duplicates.tried.method.name, set_method),
    )
    st.toggle(
        "Across classes",
        help="Let a box suppress boxes of other classes too.",
        **bound("agnostic", view.duplicates.tried.agnostic, set_agnostic),
    )


def keep_controls(view: View) -> None:
    def apply() -> None:
        catch_up(view)
        view.apply_nms(view.duplicates.tried)

    def compare() -> None:
        catch_up(view)
        view.duplicates.keep_run()
        view.compare.show_tuned(view.run)
        st.switch_page(page_file("compare"))

    applied = view.settings.nms == view.duplicates.tried
    st.button(
        "Applied" if applied else "Apply to every page",
        key="apply",
        type="primary",
        disabled=applied,
        help=f"Evaluate all classes after {view.duplicates.tried}. The loaded data stays as it is.",
        on_click=apply,
    )
    about = "This run before and after the setting, box by box."
    st.button("Open in Compare", key="to-compare", help=about, icon=":material/compare:", on_click=compare)
    # Filled only once it is open, so that its files are never those of an earlier step of the slider.
    downloads = st.popover("Kept boxes", icon=":material/download:", key="kept", on_change="rerun")
    if downloads.open:
        with downloads:
            _downloads(view)
    else:
        st.session_state.pop(_WRITER_KEY, None)


def _kept_writer(run: Run) -> KeptWriter:
    """Remembered while the menu is open, since it reads the files again and every rerun draws the menu."""
    writer: KeptWriter | None = st.session_state.get(_WRITER_KEY)
    if writer is None or writer.run is not run:
        writer = st.session_state[_WRITER_KEY] = KeptWriter(run)
    writer.require_unchanged()
    return writer


def _downloads(view: View) -> None:
    evaluator, setting, conf = view.evaluator, view.nms_on_trial, view.settings.conf
    settings = replace(view.settings, nms=setting)
    try:
        writer = _kept_writer(view.workspace.runs[view.run])
    except InputError as error:
        st.caption(literal(f"Nothing to download. {error}"))
        return

    filtered = download_filter(writer.run.pred)

    def kept(format_name: str, name: str) -> bytes:
        after = evaluator.evaluate(settings)
        return filtered(name, writer.write(format_name, after.data.pred[after.counted], setting))

    scope = "All images" if view.settings.classes else "All images and classes"
    own = " Classes with a confidence of their own keep it." * bool(settings.class_conf)
    st.caption(literal(f"{scope} after {setting}, with a score of {threshold_text(conf)} or more.{own}"))
    for note in class_notes(view.settings):
        st.caption(literal(note))
    for label, format_name, suffix, mime in _KEPT_FILES:
        if problem := writer.obstacle(format_name):
            st.caption(f"No {label}. {problem}")
            continue
        name = f"kept-{f'{setting.method.name}-by-class' if setting.by_class else setting.key}.{suffix}"
        content = DeferredDownload(partial(kept, format_name, name))
        st.download_button(label, content, name, mime, on_click="ignore", width="stretch")
        for note in writer.notes(format_name, setting):
            st.caption(literal(note))
