"""The queue: one suspect a screen."""

from collections import Counter

import streamlit as st

from boxlens.app.pages.review.actions import act
from boxlens.app.pages.review.screen import STYLE_LIST, screen_of
from boxlens.app.pages.review.session import ALL, CONFLICTS, EVERY_LABEL, UNSURE, ReviewSession
from boxlens.app.state.view import View
from boxlens.app.widgets.components import component, last_message
from boxlens.app.widgets.controls import bound
from boxlens.app.widgets.navigation import page_file
from boxlens.app.widgets.text import literal
from boxlens.features.review.corrections import fixes_of
from boxlens.features.review.decision_log import Entry
from boxlens.features.review.suspects import SuspectKind, title_of


def show_queue(session: ReviewSession, view: View) -> None:
    _toolbar(session, view)
    log, queue = session.log, session.queue(view)
    entry = Entry(session.draft) if session.draft else log.entry(session.subject)
    if entry is None:
        session.subject = None
        session.subject = session.next_open(queue)
        entry = log.entry(session.subject)
    session.serial += (entry and entry.suspect) != (session.shown and session.shown.suspect)
    session.shown = entry
    subjects = [suspect.subject for suspect in queue]
    labels, fixes = session.task.labels, fixes_of(log)
    added = (decision.fix.name for decision in fixes if decision.fix)
    payload = {
        "acknowledged": last_message("queue").get("serial"),
        "styles": STYLE_LIST,
        "serial": session.serial,
        "filter": f"{session.only} {session.class_name}",
        "screen": screen_of(session, entry) if entry else None,
        "classes": sorted({*labels.class_ids, *(labels.classes if session.task.second_set else ()), *added}),
        "rival": "Other set" if session.task.second_set else "Model",
        "position": subjects.index(session.subject) + 1 if session.subject in subjects else None,
        "total": len(queue),
        "decided": sum(not session.is_open(log.decided[subject]) for subject in log.decided.keys() & subjects),
        "openInAll": sum(suspect.subject not in log.decided for suspect in log.queue),
        "isFiltered": queue is not log.queue,
        "offersEvery": session.only != EVERY_LABEL,
        "fixes": len(fixes),
        "conflicts": sum(entry.in_conflict for entry in log.decided.values()),
        "canUndo": bool(log.history(session.reviewer)),
        "reviewer": session.name,
        "feedback": session.feedback,
    }
    mounted = component(__file__, "queue")(
        key="queue",
        data=payload,
        on_message_change=lambda: act(session, view, last_message("queue")),
        on_leave_change=lambda: None,
    )
    if mounted.leave:
        _leave(session, view, mounted.leave)


def _leave(session: ReviewSession, view: View, target: str) -> None:
    if target == "inspect" and session.shown and (place := session.task.place_of(session.shown.suspect.image)):
        evaluator, image = place
        view.choose_run(next(name for name, each in session.task.evaluators.items() if each is evaluator))
        index = session.task.index_of(session.shown.suspect.label)
        view.show(image, None if index is None else f"G{session.task.labels.boxes.number[index]}")
        st.switch_page(page_file("inspect"))
    elif target in (ALL, EVERY_LABEL, CONFLICTS):
        view.set_class(None)
        session.filter(view, None if target == ALL else target)
    else:
        view.navigation.tabs["review"] = target
    st.rerun()


def _toolbar(session: ReviewSession, view: View) -> None:
    entries = session.log.decided.values()
    amounts: Counter[str] = Counter(suspect.kind for suspect in session.log.queue)
    amounts |= {ALL: amounts.total(), CONFLICTS: sum(e.in_conflict for e in entries)}
    amounts[UNSURE] = sum(entry.is_unsure for entry in entries)
    amounts[EVERY_LABEL] = len(session.task.labels.boxes)
    titles = {
        ALL: "All suspects",
        **{kind.value: title_of(kind, bool(session.task.second_set)) for kind in SuspectKind},
    }
    titles |= {UNSURE: "Unsure", CONFLICTS: "Conflicts", EVERY_LABEL: "Every label"}

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.selectbox(
            "Suspects",
            [key for key in titles if amounts[key] or key in (ALL, session.only)],
            format_func=lambda key: f"{titles[key]} ({amounts[key]:,})",
            label_visibility="collapsed",
            width=280,
            **bound(
                "only",
                session.only or ALL,
                lambda key: session.filter(view, None if key == ALL else key, session.image),
            ),
        )
        if session.class_name != view.class_name:
            session.class_name, session.subject = view.class_name, None
        if session.image:
            st.button(literal(f"Only {session.image}"), icon=":material/close:", on_click=session.filter, args=(view,))
        st.caption(literal(" ".join(session.task.notices)), width="stretch")
