"""Choosing the confidence threshold to ship."""

from typing import Any

import numpy as np
import streamlit as st

from boxlens.app.state.view import View
from boxlens.app.widgets import clickable
from boxlens.app.widgets.navigation import in_address
from boxlens.core.wording import ratio_text, threshold_text
from boxlens.engine.metrics.counts import count
from boxlens.engine.metrics.curves import Curve, curve, simplest_conf
from boxlens.render.charts.thresholds import against_confidence

_GOALS = {"f1": "Best F1", "precision": "Best recall at a precision", "recall": "Best precision at a recall"}
_USUAL_LEAST = 0.9


def show_working_point(view: View) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        goal, wanted = view.place.choice("goal", _GOALS, "f1"), {}
        st.segmented_control(
            "Goal",
            list(_GOALS),
            format_func=_GOALS.__getitem__,
            required=True,
            label_visibility="collapsed",
            **in_address(view, "goal", goal, "f1"),
        )
        if goal != "f1":
            st.markdown("of at least", width="content")
            least = view.place.number("least", 0, 1, _USUAL_LEAST)
            kept = in_address(view, "least", least, _USUAL_LEAST)
            st.number_input(f"Required {goal}", 0.0, 1.0, step=0.01, width=140, label_visibility="collapsed", **kept)
            wanted = {f"min_{goal}": round(least, 6)}

    def best(points: Curve) -> dict[str, Any]:
        point = points.best_point(**wanted)
        if point is None:
            return dict.fromkeys(("Confidence", "Precision", "Recall", "F1"))
        counts, conf = points.counts(point), simplest_conf(view.evaluation, points.conf[point])
        return {"Confidence": conf, "Precision": counts.precision, "Recall": counts.recall, "F1": counts.f1}

    left, right = st.columns(2, gap="medium")
    with left:
        points = curve(view.evaluation, view.class_index)
        _recommend(view, best(points))
        figure = against_confidence(points, view.settings.conf, count(view.evaluation, view.class_index))
        clickable.chart(
            figure, "goal", "Precision, recall and F1 against confidence", clickable.confidence_setter(view)
        )
    with right:
        st.markdown("**By class.** Click a row to apply it to that class; a dash is out of reach.")
        labels = np.unique(view.data.gt.class_index).tolist()
        by_class = ((class_index, curve(view.evaluation, class_index)) for class_index in labels)
        rows = [{"Class": view.data.classes[class_index], **best(points)} for class_index, points in by_class]

        def apply(row: int, column: str) -> None:
            if rows[row]["Confidence"] is not None:
                view.set_class(rows[row]["Class"])
                view.set_conf(rows[row]["Confidence"])

        clickable.table(rows, "goals", "Working points by class", apply)


def _recommend(view: View, point: dict[str, Any]) -> None:
    if (conf := point["Confidence"]) is None:
        st.warning("No confidence threshold reaches this goal. Ask for less, or lower the IoU threshold.")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        rates = ", ".join(f"{name} **{ratio_text(point[name])}**" for name in ("Precision", "Recall", "F1"))
        st.markdown(f"Confidence **{threshold_text(conf)}**: {rates}")
        applied = view.settings.conf == conf
        st.button(
            "Applied" if applied else "Apply", type="primary", disabled=applied, on_click=view.set_conf, args=(conf,)
        )
