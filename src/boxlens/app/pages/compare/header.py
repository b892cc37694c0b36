"""The two runs and their thresholds, and what must be said before any number."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from boxlens.app.pages.compare.choice import (
    class_index_of,
    compared_runs,
    comparison_of,
    run_names,
    set_confidence,
    use_confidence,
)
from boxlens.app.state.compare import AFTER_NMS
from boxlens.app.state.view import View
from boxlens.app.widgets import controls
from boxlens.app.widgets.controls import bound
from boxlens.app.widgets.navigation import page_file
from boxlens.app.widgets.open_data import open_samples
from boxlens.app.widgets.text import literal
from boxlens.app.widgets.toolbar.bar import show_toolbar
from boxlens.app.widgets.toolbar.sliders import ShownRuns
from boxlens.features.comparison.runs import LETTERS
from boxlens.features.report.document import comparison_report

_COVERAGE_STYLE = """<style>
.st-key-coverage { padding: 0.3rem 0.75rem; border-left: 4px solid #c2780a; background: #c2780a22; }
.st-key-coverage p { font-size: 0.85rem; }
body:has(.st-key-coverage) { --coverage: 48px; }
</style>"""


def has_something_to_compare(view: View) -> bool:
    """If not, says what to do next."""
    if len(view.workspace.runs) > 1 or view.compare.named[1] or view.settings.nms:
        return True
    st.subheader("Is the new run better, and what did it break?", anchor=False)
    step = "add a second file of predictions, or start boxlens with `--pred A --pred B`"
    st.info(f"One run is open, and a comparison needs two. On the Data page, {step}.")
    with st.container(horizontal=True, vertical_alignment="center"):
        title = literal(f"Compare it with itself after {view.duplicates.tried}")
        st.button(title, type="primary", on_click=setattr, args=(view.compare, "b", AFTER_NMS))
        st.button("Open the samples", icon=":material/photo_library:", on_click=open_samples)
        st.page_link(page_file("data"), label="Go to the Data page", icon=":material/folder_open:")
    return False


def show_runs(view: View) -> None:
    show_toolbar(view, ShownRuns(lambda: comparison_of(view).evaluations, partial(set_confidence, view)))
    comparison = comparison_of(view)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        _run_pickers(view)
        reason = "Two models' scores are not comparable, so give each the confidence at which its F1 peaks."
        if comparison.data.has_labels:
            st.button("Best F1 for both", help=reason, on_click=_to_best_f1, args=(view,))
        st.space("stretch")
        runs = [view.workspace.runs[compared_run.name] for compared_run in comparison.compared_runs]
        controls.report_button(lambda: comparison_report(runs, comparison), "both runs")
    if remarks := [*_about_suppression(view), *_emphasised(comparison.coverage)]:
        st.html(_COVERAGE_STYLE)
        with st.container(key="coverage"):
            st.markdown(" ".join(remarks))


def _emphasised(notes: Sequence[str]) -> list[str]:
    return [literal(note) if index else f"**{literal(note)}**" for index, note in enumerate(notes)]


def _about_suppression(view: View) -> list[str]:
    """A chip says that suppression is on, but not for which of the two."""
    if not view.settings.nms:
        return []
    if run_names(view)[1] != AFTER_NMS:
        return ["**Both runs are suppressed,** so the difference is not the effect of suppression."]
    tried = (
        ""
        if view.nms_on_trial == view.settings.nms
        else f" B is after the setting that you are trying: {view.duplicates.tried}."
    )
    return [f"**Here, suppression is on for B only.** A is the same run without it.{tried}"]


def _run_pickers(view: View) -> None:
    names, runs, compare = run_names(view), list(view.workspace.runs), view.compare

    def choose(run_index: int, name: str) -> None:
        compare.a, compare.b = (names[0], name) if run_index else (name, names[1])
        view.box = None

    def swap() -> None:
        a, b = compared_runs(view)
        compare.a, compare.b, compare.conf_b, compare.run_index = b.name, a.name, a.settings.conf, 1 - compare.run_index
        view.set_conf(b.settings.conf)

    for run_index, options in enumerate((runs, [*runs, AFTER_NMS])):
        if run_index:
            st.button("Swap", icon=":material/swap_horiz:", disabled=names[1] == AFTER_NMS, on_click=swap)
        titles = {
            name: f"{LETTERS[run_index]}: {f'A after {view.nms_on_trial}' if name == AFTER_NMS else name}"
            for name in options
        }
        st.selectbox(
            f"Run {LETTERS[run_index]}",
            options,
            format_func=titles.__getitem__,
            label_visibility="collapsed",
            width=(240, 320)[run_index],
            **bound(f"run-{LETTERS[run_index]}", names[run_index], partial(choose, run_index)),
        )


def _to_best_f1(view: View) -> None:
    for run_index, conf in enumerate(comparison_of(view).best_confidences(class_index_of(view))):
        use_confidence(view, run_index, conf)
