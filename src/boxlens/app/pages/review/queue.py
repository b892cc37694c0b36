"""The queue: one suspect a screen."""

from collections import Counter

import streamlit as st

from boxlens.app.pages.review.actions import act
from boxlens.app.pages.review.screen import STYLE_LIST, screen_of
from boxlens.app.pages.review.session import ALL, CONFLICTS, EVERY_LABEL, UNSURE, Desk
from boxlens.app.state.view import View
from boxlens.app.web.stage import EDITING_FILES
from boxlens.app.widgets import controls
from boxlens.app.widgets.components import component, files_of, last_message
from boxlens.app.widgets.controls import bound
from boxlens.app.widgets.text import literal
from boxlens.features.review.corrections import fixes_of
from boxlens.features.review.decision_log import Entry
from boxlens.features.review.suspects import TITLES, Kind

_FILES = (*EDITING_FILES, *files_of(__file__, "queue"))


def show_queue(desk: Desk, view: View) -> None:
    _toolbar(desk, view)
    ledger, queue = desk.ledger, desk.queue(view.label_name)
    entry = Entry(desk.draft) if desk.draft else ledger.entry(desk.subject)
    if entry is None:
        desk.subject = None
        desk.subject = desk.next_open(queue)
        entry = ledger.entry(desk.subject)
    desk.serial += (entry and entry.suspect) != (desk.shown and desk.shown.suspect)
    desk.shown = entry
    subjects = [suspect.subject for suspect in queue]
    labels, fixes = desk.case.labels, fixes_of(ledger)
    added = (decision.fix.name for decision in fixes if decision.fix)
    payload = {
        "acknowledged": last_message("queue").get("serial"),
        "styles": STYLE_LIST,
        "serial": desk.serial,
        "filter": f"{desk.only} {desk.label}",
        "screen": screen_of(desk, entry) if entry else None,
        "classes": sorted({*labels.class_ids, *(labels.classes if desk.case.second_set else ()), *added}),
        "rival": "Other set" if desk.case.second_set else "Model",
        "position": subjects.index(desk.subject) + 1 if desk.subject in subjects else None,
        "total": len(queue),
        "decided": sum(not desk.is_open(ledger.decided[subject]) for subject in ledger.decided.keys() & subjects),
        "openInAll": sum(suspect.subject not in ledger.decided for suspect in ledger.queue),
        "isFiltered": queue is not ledger.queue,
        "offersEvery": desk.only != EVERY_LABEL,
        "fixes": len(fixes),
        "conflicts": sum(entry.in_conflict for entry in ledger.decided.values()),
        "canUndo": ledger.can_undo(desk.reviewer),
        "reviewer": desk.name,
        "feedback": desk.feedback,
    }
    mounted = component("queue", *_FILES)(
        key="queue",
        data=payload,
        on_message_change=lambda: act(desk, view, last_message("queue")),
        on_leave_change=lambda: None,
    )
    if mounted.leave:
        _leave(desk, view, mounted.leave)


def _leave(desk: Desk, view: View, target: str) -> None:
    if target == "inspect" and desk.shown and (place := desk.case.place_of(desk.shown.suspect.image)):
        data, image = place
        view.choose_run(next(name for name, each in desk.case.runs.items() if each is data))
        index = desk.case.index_of(desk.shown.suspect.label)
        view.show(image, None if index is None else f"G{desk.case.labels.boxes.number[index]}")
        st.switch_page("pages/inspect_page.py")
    elif target in (ALL, EVERY_LABEL, CONFLICTS):
        view.set_label(None)
        desk.filter(view, None if target == ALL else target)
    else:
        view.tabs["review"] = target
    st.rerun()


def _toolbar(desk: Desk, view: View) -> None:
    entries = desk.ledger.decided.values()
    amounts: Counter[str] = Counter(suspect.kind for suspect in desk.ledger.queue)
    amounts |= {ALL: amounts.total(), CONFLICTS: sum(e.in_conflict for e in entries)}
    amounts[UNSURE] = sum(entry.is_unsure for entry in entries)
    amounts[EVERY_LABEL] = len(desk.case.labels.boxes)
    titles = {ALL: "All suspects", **{kind.value: TITLES[kind] for kind in Kind}}
    titles |= {UNSURE: "Unsure", CONFLICTS: "Conflicts", EVERY_LABEL: "Every label"}

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.selectbox(
            "Suspects",
            [key for key in titles if amounts[key] or key in (ALL, desk.only)],
            format_func=lambda key: f"{titles[key]} ({amounts[key]:,})",
            label_visibility="collapsed",
            width=210,
            **bound("only", desk.only or ALL, lambda key: desk.filter(view, None if key == ALL else key, desk.image)),
        )
        controls.class_filter(view)
        if desk.label != view.label_name:
            desk.label, desk.subject = view.label_name, None
        if desk.image:
            st.button(literal(f"Only {desk.image}"), icon=":material/close:", on_click=desk.filter, args=(view,))
        st.caption(literal(" ".join(desk.case.notices)), width="stretch")
