"""The strip above a page that says why its numbers may not be the expected ones."""

from itertools import count
from typing import TYPE_CHECKING

import streamlit as st

from boxlens.app.state.view import View
from boxlens.app.widgets.navigation import page_file
from boxlens.app.widgets.text import literal
from boxlens.app.widgets.toolbar.chips import show_chips
from boxlens.core.wording import number_of
from boxlens.features.review.corrections import fixes_of

if TYPE_CHECKING:
    from boxlens.app.pages.review.session import ReviewSession

_ICONS = {"duplicates": ":material/stack:", "review": ":material/fact_check:"}


def show_banner(view: View, page: str) -> None:
    """Always takes one place on the page, so that what follows keeps its state when the banner comes and goes."""
    above = st.container(key="above", gap="xsmall")
    if view.refusal:
        above.error(literal(view.refusal))
        view.refusal = None
    # The pages leave room by the number of strips.
    strips = (above.container(key=f"banner-{n}", horizontal=True, vertical_alignment="center") for n in count(1))
    if page != "learn" and (nouns := _taken_as_written(view, page)):
        with next(strips):
            st.markdown(f"**The {' and the '.join(nouns)} are taken as written,** so these figures may be wrong.")
            if page != "data":
                st.page_link(page_file("data"), label="See what the checks found", icon=":material/warning:")
    if page == "data":
        # The other pages with figures have them in their toolbar.
        with above:
            show_chips(view)
    elif page in ("", "metrics") and (caveat := _caveat(view)):
        text, target, link = caveat
        with next(strips):
            st.markdown(text)
            st.page_link(page_file(target), label=link, icon=_ICONS[target])


def _taken_as_written(view: View, page: str) -> list[str]:
    runs = view.workspace.runs.values() if page == "compare" else [view.workspace.runs[view.run]]
    return sorted({source.noun for run in runs for source in (run.gt, run.pred) if source.is_as_written})


def _caveat(view: View) -> tuple[str, str, str] | None:
    """A sentence, and the page that helps with its link."""
    session: ReviewSession | None = st.session_state.get("review-session")
    if fixes := session and view.as_read.data in session.task.runs.values() and len(fixes_of(session.log)):
        text = f"**These are the labels as opened,** without the {number_of(fixes, 'fix', 'fixes')} from Review."
        return text, "review", "Back to Review"
    if not len(view.as_read.data.gt):
        return (
            "**No labels are open,** so every box counts as wrong here.",
            "duplicates",
            "Duplicates works without them",
        )
    if not len(view.as_read.data.pred):
        text = "**There are no predictions,** so every label counts as missed here."
        return text, "review", "Review goes through the labels"
    if not view.workspace.runs[view.run].has_scores:
        text = "**The second set has no scores.** This page treats it as predictions that all score 1."
        return text, "review", "Review compares two sets of labels"
    return None
