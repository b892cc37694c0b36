"""The Metrics page without labels: counts and scores by class."""

from dataclasses import astuple

import streamlit as st

from boxlens.app.state.view import View
from boxlens.app.widgets import clickable, controls
from boxlens.app.widgets.navigation import go_to, page_file
from boxlens.app.widgets.text import literal
from boxlens.features.predictions import COLUMNS, NEEDS_LABELS, all_scores, predicted_classes
from boxlens.features.report.document import run_report
from boxlens.render.charts.scores import unjudged_scores

_SCORES = {title: st.column_config.NumberColumn(format="%.2f") for title in COLUMNS[3:]}


def show_predictions(view: View) -> None:
    evaluation, run = view.evaluation, view.workspace.runs[view.run]
    classes = predicted_classes(evaluation)

    def explore_class(row: int, column: str) -> None:
        view.set_class(classes[row].name)
        go_to(view, "explore", show="crops", sort="score")

    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(NEEDS_LABELS, width="content")
        st.page_link(page_file("data"), label="Add labels", icon=":material/folder_open:")
        st.space("stretch")
        controls.report_button(lambda: run_report(run, evaluation), "these predictions")
    left, right = st.columns([3, 2], gap="medium")
    with left:
        st.markdown("**Predictions by class**")
        rows = [dict(zip(COLUMNS, astuple(each), strict=True)) for each in classes]
        clickable.table(rows, "predicted", "Predictions by class", explore_class, config=_SCORES)
        hint = "Click a class to see its boxes." if rows else "No prediction reaches the confidence."
        st.caption(literal(f"{evaluation.caption}. {hint}"))
    if evaluation.data.has_scores:
        with right:
            st.markdown(f"**Scores of {literal(view.class_name or 'all classes')}**")
            scores, conf = all_scores(evaluation, view.class_index), evaluation.conf_of(view.class_index)
            histogram = unjudged_scores(scores, evaluation.evaluator.score_range(), conf)
            clickable.chart(histogram, "scores", "Scores", lambda bar: view.use_conf(bar["customdata"]))
            st.caption("The line is the confidence threshold. Click a bar to move it there.")
