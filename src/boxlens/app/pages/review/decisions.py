"""All decisions that stand, as a table."""

import streamlit as st

from boxlens.app.pages.review.session import ReviewSession
from boxlens.app.state.view import View
from boxlens.app.widgets import clickable
from boxlens.features.review.changes import in_words, standing, status_of
from boxlens.features.review.suspects import TITLES


def show_decisions(session: ReviewSession, view: View) -> None:
    pairs = standing(session.log)[::-1]
    if not pairs:
        st.info("Nothing is decided yet. Each answer in the queue is saved at once, and listed here.")
        return
    rows = [
        {
            "Image": decision.suspect.image.name,
            "Suspected": TITLES[decision.suspect.kind],
            "Decision": in_words(session.task.label(decision.suspect.label), decision),
            "Status": status_of(entry, decision),
            "Reviewer": decision.reviewer.name,
            "Time (UTC)": decision.time.removesuffix("+00:00").replace("T", " "),
        }
        for entry, decision in pairs
    ]
    st.caption("Latest first. Click one to see it again, or to change it.")
    clickable.table(rows, "decisions", "Decisions", lambda row, _: session.go_to(view, pairs[row][0].suspect.subject))
