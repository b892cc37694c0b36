"""The toolbar as a whole."""

from collections.abc import Sequence
from pathlib import Path
from string import Template
from typing import Any

import streamlit as st

from boxlens.app.state.view import View
from boxlens.app.widgets.controls import bound
from boxlens.app.widgets.navigation import page_file
from boxlens.app.widgets.streamlit_page import SELECTORS
from boxlens.app.widgets.text import literal
from boxlens.app.widgets.toolbar.chips import opened_above_low_scores, show_chips
from boxlens.app.widgets.toolbar.protocol import protocol_title, show_protocol_controls
from boxlens.app.widgets.toolbar.sliders import ShownRuns, show_sliders
from boxlens.core.dataset import Dataset
from boxlens.core.wording import number_of

STYLE = Template(Path(__file__).with_suffix(".css").read_text("utf-8")).substitute(SELECTORS)
"""For the page itself. The sliders have a style sheet of their own."""
_ALL_CLASSES = -1
_LONGEST_RUN_NAME = 20


def show_toolbar(
    view: View, compared: ShownRuns | None = None, is_live: bool = False, fragments: Sequence[str] = (), note: str = ""
) -> None:
    """Call it first on a page. What follows it is dimmed from the start of a drag until the page has run again.

    Args:
        view: What the toolbar shows and changes.
        compared: Two runs, in place of the view's own. The page then offers the choice of runs.
        is_live: The page follows a drag in the browser, through web/thresholds.js, and so is not dimmed.
        fragments: The keys of those that a released slider runs again. By default the whole page runs.
        note: Stands beside the chips, to say where the page departs from the settings.
    """
    runs = compared or ShownRuns(lambda: [view.evaluation], lambda _, conf: view.set_conf(conf))
    with st.container(key="toolbar", gap="xsmall"):
        with st.container(key="toolbar-row", horizontal=True, vertical_alignment="center", gap="xsmall"):
            # Filled last: if these settings cannot be evaluated, the controls that change them are there.
            sliders = st.container(key="sliders")
            _class_filter(view)
            if view.as_read.data.has_labels:
                _run_and_protocol(view, with_run=not compared)
            elif not compared and len(view.workspace.runs) > 1:
                _run_picker(view, label_visibility="collapsed", width=220)
            _warnings([each.data for each in runs.evaluations()] if compared else [view.loaded])
        show_chips(view, note)
    with sliders:
        # The note on the opening confidence must go when that changes, and only a whole run takes it away.
        show_sliders(view, runs, is_live, () if opened_above_low_scores(view) else fragments)


def _class_filter(view: View) -> None:
    classes = view.loaded.classes
    st.selectbox(
        "Class",
        range(_ALL_CLASSES, len(classes)),
        format_func=lambda index: "All classes" if index == _ALL_CLASSES else classes[index],
        label_visibility="collapsed",
        width=140,
        **bound(
            "class",
            _ALL_CLASSES if view.class_index is None else view.class_index,
            lambda index: view.set_class(None if index == _ALL_CLASSES else classes[index]),
        ),
    )


def _run_picker(view: View, **look: Any) -> None:
    st.selectbox("Predictions", list(view.workspace.runs), **look, **bound("run", view.run, view.choose_run))


def _run_and_protocol(view: View, with_run: bool) -> None:
    title = protocol_title(view)
    run = view.run if len(view.run) <= _LONGEST_RUN_NAME else f"…{view.run[1 - _LONGEST_RUN_NAME :]}"
    with st.popover(literal(f"{run} · {title}" if with_run else title), key="settings"):
        if with_run:
            _run_picker(view)
        show_protocol_controls(view)
        st.caption(
            "The **IoU threshold** is the overlap that a prediction needs with a labelled object to be correct: the "
            "area that they share, divided by the area that they cover together. Predictions that score less than the "
            "**confidence threshold** are left out before matching.",
            width=480,
        )


def _warnings(runs: Sequence[Dataset]) -> None:
    if notices := list(dict.fromkeys(notice for data in runs for notice in data.notices)):
        label = f":orange[{number_of(len(notices), 'warning')}]"
        with st.container(key="warnings", width="content"):
            st.page_link(page_file("data"), label=label, icon=":material/warning:", help=literal(notices[0].text))
