"""Errors by reason and their cost in AP."""

import numpy as np
import streamlit as st

from boxlens.app.state.view import View
from boxlens.app.widgets import clickable
from boxlens.app.widgets.navigation import explore_boxes
from boxlens.app.widgets.text import literal
from boxlens.engine.metrics.error_costs import error_costs
from boxlens.engine.reasons import ERRORS, Reason
from boxlens.features.explore.selection import Filters, Selection
from boxlens.render.charts.errors import cost_bars, reason_bars


def show_errors(view: View) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        st.markdown("**Errors by reason**, at this confidence.")
        selection = Selection(view.evaluation, Filters(class_index=view.class_index))
        reasons = selection.judged.reason[selection.chosen]
        clickable.chart(
            reason_bars(np.bincount(reasons, minlength=len(Reason))[list(ERRORS)].tolist()),
            "reasons",
            "Errors by reason",
            lambda point: explore_boxes(view, reason=ERRORS[int(point["customdata"])].name.lower()),
        )
    with right:
        st.markdown(
            "**What fixing each kind alone would gain**, over all scores.",
            help="TIDE's method, except that a duplicate is named first. The gains do not add up.",
        )
        if not (costs := error_costs(view.evaluation, view.class_index)):
            st.info(literal(view.data.slice.note or "These predictions have no scores, so there is no AP to gain."))
            return
        clickable.chart(
            cost_bars(costs),
            "costs",
            "AP gained by fixing each kind of error",
            lambda point: explore_boxes(view, "", "cost", list(costs)[int(point["customdata"])]),
        )
