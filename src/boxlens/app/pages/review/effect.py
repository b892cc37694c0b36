"""The figures before and after the fixes."""

from dataclasses import replace
from typing import Any

import streamlit as st

from boxlens.api.result import result_of
from boxlens.app.pages.review.session import ReviewSession
from boxlens.app.state.view import View
from boxlens.app.widgets.text import literal
from boxlens.core.settings import Settings
from boxlens.core.wording import ratio_text, threshold_text
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.metrics.counts import defined_counts
from boxlens.features.review.agreement import Agreement
from boxlens.features.review.corrections import CAUTION


def show_effect(session: ReviewSession, view: View) -> None:
    task = session.task
    if task.is_alone:
        return
    st.subheader("Before and after the fixes", anchor=False)
    if task.second_set:
        st.warning("Fixes that follow the other set raise the agreement with it, whether or not it is right.")
    else:
        st.warning(f"{CAUTION} Errors that it shares with the labels were never asked about.")
    for name, evaluator in task.evaluators.items():
        settings = replace(view.before_nms.settings, labels=None, nms=view.nms_of(name))
        before, after = (
            _figures(each, settings, bool(task.second_set)) for each in (evaluator, session.live.corrected(evaluator))
        )
        st.text(task.second_set or name)
        rows = [{"Labels": "Before", **before}, {"Labels": "After", **after}]
        st.dataframe(rows, hide_index=True, placeholder="–", alt="The figures before and after the fixes")
        st.caption(f"IoU ≥ {threshold_text(settings.iou)}" if task.second_set else literal(str(settings)))


def _figures(evaluator: Evaluator, settings: Settings, of_two_sets: bool) -> dict[str, Any]:
    if of_two_sets:
        total = Agreement(evaluator.evaluate(Settings(class_map=settings.class_map)).data, settings.iou).overall()
        return {"Agreement": ratio_text(total.agreement), "Pairs": total.agreed, "Mean IoU": ratio_text(total.mean_iou)}
    result = result_of(evaluator.evaluate(settings))
    ratios = {"Precision": result.precision, "Recall": result.recall, "F1": result.f1}
    ratios[f"mAP at IoU {threshold_text(settings.iou)}"] = result.map
    counts = defined_counts(result.counts)
    return counts | {name: ratio_text(value) for name, value in ratios.items()}
