"""The Review page: which tabs it has, and what it says when there is nothing to review."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

import streamlit as st

from boxlens.app.pages.review.agreement import show_agreement
from boxlens.app.pages.review.decisions import show_decisions
from boxlens.app.pages.review.download import show_download
from boxlens.app.pages.review.queue import show_queue
from boxlens.app.pages.review.session import QUEUE, ReviewSession, current_session
from boxlens.app.pages.review.unplaced import unplaced_by
from boxlens.app.state.review import browser_id
from boxlens.app.state.view import View, current_view
from boxlens.app.widgets import controls
from boxlens.app.widgets.navigation import page_file
from boxlens.app.widgets.open_data import Request, ask_to_open, open_requested, open_samples
from boxlens.app.widgets.text import literal
from boxlens.app.widgets.toolbar.bar import show_toolbar
from boxlens.app.widgets.toolbar.corrections import fix_count
from boxlens.core.wording import number_of
from boxlens.features.review.database import DatabaseLockedError
from boxlens.features.review.decision_log import Reviewer
from boxlens.features.review.placement import Obstacle

_SECONDS_BETWEEN_ATTEMPTS = 1


def show_review() -> None:
    if "request" in st.session_state:
        open_requested()
    view = current_view()
    if not (len(view.workspace.runs[view.run].data.gt) or fix_count(view)):
        st.info("There are no labels to review. Open some on the Data page, or make them with **Edit** on Inspect.")
        st.button("Open the samples", on_click=open_samples)
        return
    show_toolbar(view, note="The queue follows only the class settings and the slice.")
    with st.container(key="beside-tabs", horizontal=True, vertical_alignment="center", width="content"):
        with st.spinner("Looking for doubtful labels"):
            session = _session_unless_locked(view)
        if session:
            _take_sent(session, view)
            _sides(session, view)
    # This always takes one place, so that the tabs keep their state when the message comes and goes.
    with st.container():
        if not session or session.live.is_stale or "sent-to-review" in st.session_state:
            _wait_for_lock(session, view, time.monotonic())
    if not session:
        return
    tabs: dict[str, Callable[[View], None]] = {QUEUE: partial(show_queue, session)}
    if agreement := session.task.agreement:
        tabs["Agreement"] = partial(show_agreement, session, agreement=agreement)
    tabs |= {"Decisions": partial(show_decisions, session), "Download": partial(show_download, session)}
    controls.lazy_tabs(view, tabs)


def _session_unless_locked(view: View) -> ReviewSession | None:
    try:
        return current_session(view)
    except DatabaseLockedError:
        return None


@st.fragment(run_every=_SECONDS_BETWEEN_ATTEMPTS)
def _wait_for_lock(session: ReviewSession | None, view: View, drawn_at: float) -> None:
    """Tries again and again, and draws the page afresh once the database is free."""
    if session is None:
        st.warning("Another program has locked the decisions. The review opens as soon as it lets go.")
    else:
        st.warning("Another program has locked the decisions, so the latest ones may not show yet. Trying again.")
    # The first call is part of drawing the page, which must not wait for another attempt.
    if time.monotonic() - drawn_at < _SECONDS_BETWEEN_ATTEMPTS / 2:
        return
    view.read_decisions()
    if (session := _session_unless_locked(view)) and not session.live.is_stale:
        st.rerun()


def _take_sent(session: ReviewSession, view: View) -> None:
    """Under a lock the box goes on waiting."""
    if not (sent := st.session_state.get("sent-to-review")):
        return
    with suppress(DatabaseLockedError):
        # A box has the same number without the class settings, and its name is then the one in its file.
        settings = replace(view.settings, class_map=(), classes=())
        single = view.as_read.evaluate(settings).on_image(view.image)
        if suspect := session.task.suspect_for(single, sent):
            subject = session.log.send(suspect, Reviewer("", browser_id()))
            session.live.show_latest()
            session.go_to(view, subject)
        del st.session_state["sent-to-review"]


def _sides(session: ReviewSession, view: View) -> None:
    runs = view.workspace.runs
    if view.workspace.is_samples:
        st.page_link(page_file("data"), label="These are samples. Open your own", icon=":material/folder_open:")
    elif runs[view.run].gt.is_given:
        st.markdown(f"Correcting **{literal(session.task.name[-40:])}**", width="content")
    if changed := unplaced_by(session.log, Obstacle.CHANGED):
        st.button(
            f"{number_of(len(changed), 'decision')} not applied",
            icon=":material/warning:",
            type="tertiary",
            help="Their labels have changed in the source. The Decisions tab lists them.",
            on_click=view.navigation.tabs.update,
            args=({"review": "Decisions"},),
        )
    if session.task.second_set:
        run = runs[view.run]
        swapped = Request(
            replace(run.given["pred"], role="gt", as_labels=False),
            [replace(run.given["gt"], role="pred", as_labels=True)],
            run.photos,
        )
        st.button(
            "Swap the sets",
            icon=":material/swap_horiz:",
            type="tertiary",
            help="Fixes go to the first set. Each set keeps its own decisions.",
            on_click=ask_to_open,
            args=(swapped,),
        )
