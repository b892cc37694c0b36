"""All decisions that stand, as a table."""

import streamlit as st

from boxlens.app.pages.review.session import EVERY_LABEL, ReviewSession
from boxlens.app.pages.review.unplaced import explain_unplaced
from boxlens.app.state.view import View
from boxlens.app.widgets import clickable
from boxlens.features.review.changes import changes, in_words
from boxlens.features.review.suspects import title_of


def show_decisions(session: ReviewSession, view: View) -> None:
    listed = changes(session.log)[::-1]
    if not listed:
        st.info("Nothing is decided yet. Each answer in the queue is saved at once, and listed here.")
        return
    explain_unplaced(session.log)
    rows = [
        {
            "Image": change.decision.suspect.image.name,
            "Suspected": title_of(change.decision.suspect.kind, bool(session.task.second_set)),
            "Decision": in_words(change.old, change.decision),
            "Status": change.status,
            "Reviewer": change.decision.reviewer.name,
            "Time (UTC)": change.decision.time.removesuffix("+00:00").replace("T", " "),
        }
        for change in listed
    ]

    def show_again(row: int, _: object) -> None:
        if entry := listed[row].entry:
            session.go_to(view, entry.suspect.subject)
        else:
            session.filter(view, EVERY_LABEL, listed[row].decision.suspect.image.name)

    st.caption("Latest first. Click one to see it again, or to change it.")
    clickable.table(rows, "decisions", "Decisions", show_again)
