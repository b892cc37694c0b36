"""Errors by reason and their cost in AP."""

from collections.abc import Sequence

import numpy as np
import streamlit as st

from boxlens.app.pages.metrics.overview import of_class
from boxlens.app.state.view import View
from boxlens.app.widgets import clickable
from boxlens.app.widgets.gallery.cards import Gallery, addressed
from boxlens.app.widgets.gallery.selection import Selection, gallery_of
from boxlens.app.widgets.text import literal
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.metrics.error_costs import FIXES, MISSED, error_costs
from boxlens.engine.reasons import ERRORS, Reason
from boxlens.render.charts.errors import cost_bars, reason_bars
from boxlens.render.sentences import TITLES


def _selection(view: View, evaluation: Evaluation, title: str, reasons: Sequence[Reason]) -> Selection:
    pred, gt = (
        np.flatnonzero(np.isin(findings.reason, reasons) & of_class(view.class_index)(boxes))
        for findings, boxes in ((evaluation.pred, view.data.pred), (evaluation.gt, view.data.gt))
    )
    return Selection(title, evaluation, pred, gt)


def show_errors(view: View) -> None:
    evaluation = view.evaluation
    left, right = st.columns(2, gap="medium")
    with left:
        st.markdown("**Errors by reason**, at this confidence.")
        sides = ((evaluation.pred, view.data.pred), (evaluation.gt, view.data.gt))
        reasons = np.concatenate([findings.reason[of_class(view.class_index)(boxes)] for findings, boxes in sides])
        clickable.chart(
            reason_bars(np.bincount(reasons, minlength=len(Reason))[list(ERRORS)].tolist()),
            "reasons",
            "Errors by reason",
            lambda point: _open_reason(view, ERRORS[int(point["customdata"])].name.lower()),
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
            lambda point: _open_cost(view, list(costs)[int(point["customdata"])]),
        )


def _of_reason(view: View, evaluation: Evaluation, name: str) -> Gallery:
    reason = Reason[name.upper()]
    return gallery_of(_selection(view, evaluation, TITLES[reason], [reason]))


@addressed("reason")
def _open_reason(view: View, name: str) -> Gallery:
    return _of_reason(view, view.evaluation, name)


@addressed("cost")
def _open_cost(view: View, key: str) -> Gallery:
    all_scores = view.evaluation.at_confidence(view.evaluation.evaluator.score_range()[0])
    if key == MISSED:
        selection = _selection(view, all_scores, FIXES[key], [reason for reason in ERRORS if reason.of_object])
        found = all_scores.unsliced.pred
        aimed_at = found.partner[np.isin(found.reason, (Reason.WRONG_CLASS, Reason.LOOSE))]
        return gallery_of(Selection(FIXES[key], all_scores, selection.pred, np.setdiff1d(selection.gt, aimed_at)))
    return _of_reason(view, all_scores, key)
