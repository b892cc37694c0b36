"""The strip above a page that says why its numbers may not be the expected ones."""

from typing import TYPE_CHECKING

import streamlit as st

from boxlens.app.state.view import View
from boxlens.app.widgets.navigation import page_file
from boxlens.core.wording import number_of

if TYPE_CHECKING:
    from boxlens.app.pages.review.session import ReviewSession

_ICONS = {"duplicates": ":material/stack:", "review": ":material/fact_check:"}


def show_banner(view: View, page: str) -> None:
    """Always takes one place on the page, so that what follows keeps its state when the banner comes and goes."""
    above = st.container(key="above")
    if view.settings.nms and page != "review":
        with above.container(key="banner", horizontal=True, vertical_alignment="center"):
            st.markdown(f"**Suppression is on:** {view.settings.nms}. The loaded data is unchanged.")
            st.button("Turn it off", type="tertiary", icon=":material/close:", on_click=view.apply_nms, args=(None,))
    elif page in ("", "metrics") and (caveat := _caveat(view)):
        text, target, link = caveat
        with above.container(key="banner", horizontal=True, vertical_alignment="center"):
            st.markdown(text)
            st.page_link(page_file(target), label=link, icon=_ICONS[target])


def _caveat(view: View) -> tuple[str, str, str] | None:
    """A sentence, and the page that helps with its link."""
    session: ReviewSession | None = st.session_state.get("review-session")
    if fixes := session and session.fixes_to(view):
        text = f"**These are the labels as opened,** without the {number_of(fixes, 'fix', 'fixes')} from Review."
        return text, "review", "Back to Review"
    if not len(view.loaded.gt):
        return (
            "**No labels are open,** so every box counts as wrong here.",
            "duplicates",
            "Duplicates works without them",
        )
    if not len(view.loaded.pred):
        text = "**There are no predictions,** so every label counts as missed here."
        return text, "review", "Review goes through the labels"
    if not view.workspace.runs[view.run].has_scores:
        text = "**The second set has no scores.** This page treats it as predictions that all score 1."
        return text, "review", "Review compares two sets of labels"
    return None
