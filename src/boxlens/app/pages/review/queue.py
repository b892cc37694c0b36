"""The queue: one suspect a screen."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from boxlens.app.pages.review.screen import window
from boxlens.app.pages.review.session import ALL, CONFLICTS, EVERY_LABEL, UNSURE, ReviewSession, filter_of
from boxlens.app.state.review import SELECTION
from boxlens.app.state.view import View
from boxlens.app.widgets.components import as_bytes, component, last_message
from boxlens.app.widgets.controls import bound
from boxlens.app.widgets.editor.payload import editor_payload
from boxlens.app.widgets.navigation import page_file
from boxlens.app.widgets.text import literal
from boxlens.features.review.corrections import fixes_of
from boxlens.features.review.edits import id_of
from boxlens.features.review.suspects import Subject, Suspect, SuspectKind, title_of


def show_queue(session: ReviewSession, view: View) -> None:
    # After a reload only the stored part of a selection is known.
    if filter_of(view) == SELECTION and not session.live.selection:
        view.place.set(only=SuspectKind.SENT)
    _follow_browser(session, view, last_message("queue"))
    _toolbar(session, view)
    log, queue, only = session.log, session.queue(view), filter_of(view)
    if (shown := session.shown(view)) is None:
        session.show(view, shown := _stepped(session, view, queue, "open"))
    subjects = {suspect.subject for suspect in queue}
    payload = {
        **editor_payload(session.live),
        **window(session, view, queue, shown),
        "acknowledged": session.acknowledged,
        "filter": _filters(view),
        "wantsDecided": only in (CONFLICTS, UNSURE),
        "rival": "Other set" if session.task.second_set else "Model",
        "decided": sum(not session.is_open(view, subject) for subject in log.decided.keys() & subjects),
        "openInAll": sum(suspect.subject not in log.decided for suspect in log.queue),
        "isFiltered": queue is not log.queue,
        "offersEvery": only != EVERY_LABEL,
        "fixes": len(fixes_of(log)),
        "conflicts": sum(entry.in_conflict for entry in log.decided.values()),
    }
    mounted = component(__file__, "queue")(
        key="queue",
        data=as_bytes(payload),
        on_message_change=lambda: None,
        on_leave_change=lambda: None,
    )
    if mounted.leave:
        _leave(session, view, mounted.leave["to"], session.subject_at(mounted.leave.get("from")))


def _filters(view: View) -> str:
    return repr((filter_of(view), view.place.get("on"), view.class_name, view.settings.classes))


def _follow_browser(session: ReviewSession, view: View, message: Mapping[str, Any]) -> None:
    """A move counts once, and only under the filters that it was made under."""
    if session.class_name != view.class_name:
        session.class_name = view.class_name
        session.show(view, None)
    if not message or message["serial"] == session.acknowledged:
        return
    session.acknowledged = message["serial"]
    if (move := message["move"]) and move["filter"] == _filters(view):
        session.show(view, session.subject_at(move["at"]))
        if move["step"]:
            session.show(view, _stepped(session, view, session.queue(view), move["step"]))


def _stepped(session: ReviewSession, view: View, queue: Sequence[Suspect], step: int | str) -> Subject | None:
    """From the shown suspect to the next (1), the one before (-1) or the next "open" one, and round the ends."""
    subjects, shown = [suspect.subject for suspect in queue], session.shown(view)
    start = subjects.index(shown) if shown is not None and shown in subjects else -1
    if isinstance(step, int):
        return subjects[(max(start, 0) - 1 if step < 0 else start + 1) % len(subjects)] if subjects else None
    return next((each for each in subjects[start + 1 :] + subjects[: start + 1] if session.is_open(view, each)), None)


def _leave(session: ReviewSession, view: View, target: str, shown: Subject | None) -> None:
    entry = session.log.entry(shown)
    if target == "inspect" and entry and (place := session.task.place_of(entry.suspect.image)):
        evaluator, image = place
        view.choose_run(next(name for name, each in session.task.evaluators.items() if each is evaluator))
        view.show(image, None if entry.suspect.label is None else id_of(session.task, entry.suspect.label))
        st.switch_page(page_file("inspect"))
    elif target in (ALL, EVERY_LABEL, CONFLICTS):
        view.set_class(None)
        session.filter(view, target)
    else:
        view.navigation.tabs["review"] = target
    st.rerun()


def _toolbar(session: ReviewSession, view: View) -> None:
    entries = session.log.decided.values()
    amounts: Counter[str] = Counter(suspect.kind for suspect in session.log.queue)
    amounts |= {ALL: amounts.total(), CONFLICTS: sum(e.in_conflict for e in entries)}
    amounts[UNSURE] = sum(entry.is_unsure for entry in entries)
    amounts[EVERY_LABEL] = len(session.task.labels.boxes)
    amounts[SELECTION] = len(session.live.selection)
    titles = {
        ALL: "All suspects",
        SELECTION: "From Explore",
        **{kind.value: title_of(kind, bool(session.task.second_set)) for kind in SuspectKind},
    }
    titles |= {UNSURE: "Unsure", CONFLICTS: "Conflicts", EVERY_LABEL: "Every label"}

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.selectbox(
            "Suspects",
            [key for key in titles if amounts[key] or key in (ALL, filter_of(view))],
            format_func=lambda key: f"{titles[key]} ({amounts[key]:,})",
            label_visibility="collapsed",
            width=280,
            **bound("only", filter_of(view), lambda key: session.filter(view, key, view.place.get("on"))),
        )
        if image := view.place.get("on"):
            st.button(literal(f"Only {image}"), icon=":material/close:", on_click=session.filter, args=(view,))
        st.caption(literal(" ".join(session.task.notices)), width="stretch")
