"""The strip above a page that says why its numbers may not be the expected ones."""

from itertools import count

import streamlit as st

from boxlens.app.state.view import View
from boxlens.app.widgets.navigation import page_file
from boxlens.app.widgets.status.changed_files import show_changed_files
from boxlens.app.widgets.text import literal
from boxlens.app.widgets.toolbar.chips import show_chips

_ICONS = {"data": ":material/folder_open:", "review": ":material/fact_check:"}


def show_banner(view: View, page: str) -> None:
    """Always takes one place on the page, so that what follows keeps its state when the banner comes and goes."""
    above = st.container(key="above", gap="xsmall")
    # The pages leave room by the number of strips.
    strips = (above.container(key=f"banner-{n}", horizontal=True, vertical_alignment="center") for n in count(1))
    if view.workspace.files.changes:
        with next(strips):
            show_changed_files(view)
    if view.refusal:
        above.error(literal(view.refusal))
        view.refusal = None
    if view.remark:
        with next(strips):
            st.markdown(f"**Reloaded.** {literal(view.remark)}")
            _dismiss_button(view, "remark")
    if view.lost_link:
        with next(strips):
            _say_files_are_gone(view, page)
    if page != "learn" and (nouns := _taken_as_written(view, page)):
        with next(strips):
            st.markdown(f"**The {' and the '.join(nouns)} are taken as written,** so these figures may be wrong.")
            if page != "data":
                st.page_link(page_file("data"), label="See what the checks found", icon=":material/warning:")
    if page == "data":
        # The other pages with figures have them in their toolbar.
        with above:
            show_chips(view)
    elif (page == "metrics" or (page == "" and not view.inspect.is_editing)) and (caveat := _caveat(view)):
        text, target, link = caveat
        with next(strips):
            st.markdown(text)
            st.page_link(page_file(target), label=link, icon=_ICONS[target])


def _dismiss_button(view: View, name: str) -> None:
    st.button("Dismiss", name, type="tertiary", icon=":material/close:", on_click=setattr, args=(view, name, None))


def _say_files_are_gone(view: View, page: str) -> None:
    shown = "the samples" if view.workspace.is_samples else "the data that boxlens was started with"
    st.markdown(
        f"**The files that this page showed are not open any more,** so you now see {shown}. "
        "Review decisions are kept.",
        help="Files that you open are for your browser alone. They are freed when boxlens restarts, "
        "and about two minutes after the browser has gone.",
    )
    if page != "data":
        st.page_link(page_file("data"), label="Open them again", icon=":material/folder_open:")
    _dismiss_button(view, "lost_link")


def _taken_as_written(view: View, page: str) -> list[str]:
    runs = view.workspace.runs.values() if page == "compare" else [view.workspace.runs[view.run]]
    return sorted({source.noun for run in runs for source in (run.gt, run.pred) if source.is_as_written})


def _caveat(view: View) -> tuple[str, str, str] | None:
    """A sentence, and the page that helps with its link."""
    if not view.as_read.data.has_labels:
        return None
    if not len(view.as_read.data.gt):
        return "**The labels hold no object,** so every prediction counts as wrong here.", "data", "See what was read"
    if not len(view.as_read.data.pred):
        text = "**There are no predictions,** so every label counts as missed here."
        return text, "review", "Review goes through the labels"
    if not view.workspace.runs[view.run].has_scores:
        text = "**The second set has no scores.** This page treats it as predictions that all score 1."
        return text, "review", "Review compares two sets of labels"
    return None
