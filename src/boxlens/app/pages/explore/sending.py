"""The menu that sends a selection to Review."""

from dataclasses import replace

import streamlit as st

from boxlens.app.state.review import SELECTION, browser_id
from boxlens.app.state.view import View
from boxlens.app.widgets.navigation import go_to
from boxlens.core.wording import number_of
from boxlens.features.explore.selection import Selection
from boxlens.features.explore.sending import MOST_SENT, suspects_of
from boxlens.features.review.decision_log import Reviewer


def show_sending(view: View, selection: Selection) -> None:
    total = int(selection.chosen.sum())
    with st.popover("Send to Review", icon=":material/fact_check:", disabled=not total), st.container(width=340):
        st.markdown("These boxes go into Review's queue, for everyone who reviews these labels, until each is decided.")
        if total > MOST_SENT:
            st.caption(f"At most {MOST_SENT} of the {total:,} go at once. Filter or sort to choose which.")
        title = f"the first {MOST_SENT} boxes" if total > MOST_SENT else number_of(total, "box", "boxes")
        if st.button(f"Send {title}", type="primary"):
            with st.spinner("Sending"):
                _send(view, selection)
            view.navigation.tabs.pop("review", None)
            go_to(view, "review", only=SELECTION)


def _send(view: View, selection: Selection) -> None:
    live, reviewer = view.decisions(), Reviewer("", browser_id())
    as_read = view.as_read.evaluate(replace(selection.evaluation.settings, class_map=(), classes=(), where=()))
    # A wrong box and the label that it missed are one question.
    suspects = {each.subject: each for each in suspects_of(selection, live.shown.task, as_read)}
    # The queue has the latest at the top.
    live.selection = [live.shown.send(each, reviewer) for each in reversed(suspects.values())][::-1]
    live.show_latest()
