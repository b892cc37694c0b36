"""The figures before and after the fixes."""

from typing import Any

import streamlit as st

from boxlens.api import result_of
from boxlens.app.pages.review.session import ReviewSession
from boxlens.app.state.view import View
from boxlens.app.widgets.text import literal
from boxlens.core.dataset import Dataset
from boxlens.core.wording import ratio_text, threshold_text
from boxlens.engine.evaluator import Evaluator
from boxlens.features.review.agreement import Agreement
from boxlens.features.review.corrections import corrected_data


def show_effect(session: ReviewSession, view: View) -> None:
    task = session.task
    if task.is_alone:
        return
    st.subheader("Before and after the fixes", anchor=False)
    if task.second_set:
        st.warning("Fixes that follow the other set raise the agreement with it, whether or not it is right.")
    else:
        st.warning(
            "Labels corrected with one model's hints favour that model. Don't rank it on them: errors that it shares "
            "with the labels were never asked about."
        )
    for name, data in task.runs.items():
        before, after = (
            _figures(view, each, bool(task.second_set)) for each in (data, corrected_data(session.log, data))
        )
        st.text(task.second_set or name)
        rows = [{"Labels": "Before", **before}, {"Labels": "After", **after}]
        st.dataframe(rows, hide_index=True, alt="The figures before and after the fixes")
    loaded = view.before_nms
    st.caption(f"IoU ≥ {threshold_text(view.settings.iou)}" if task.second_set else literal(str(loaded.settings)))


def _figures(view: View, data: Dataset, of_two_sets: bool) -> dict[str, Any]:
    if of_two_sets:
        total = Agreement(data, view.settings.iou).overall()
        return {"Agreement": ratio_text(total.agreement), "Pairs": total.agreed, "Mean IoU": ratio_text(total.mean_iou)}
    result = result_of(Evaluator(data).evaluate(view.before_nms.settings))
    ratios = {"Precision": result.precision, "Recall": result.recall, "F1": result.f1, "mAP": result.map}
    counts = {"TP": result.counts.tp, "FP": result.counts.fp, "FN": result.counts.fn}
    return counts | {name: ratio_text(value) for name, value in ratios.items()}
