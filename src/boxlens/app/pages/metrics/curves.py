"""Precision and recall by class and by IoU, AP by IoU, and the scores."""

import numpy as np
import streamlit as st

from boxlens.app.state.view import View
from boxlens.app.widgets import clickable
from boxlens.app.widgets.navigation import explore_boxes, in_address
from boxlens.core.arrays import argsort_desc
from boxlens.engine.metrics.average_precision import IOU_SWEEP, aps_by_threshold, class_aps
from boxlens.engine.metrics.breakdown import mean_ap
from boxlens.engine.metrics.calibration import score_bins
from boxlens.engine.metrics.counts import count
from boxlens.engine.metrics.curves import curve
from boxlens.render.charts.scores import ap_against_iou, reliability_diagram, score_histogram
from boxlens.render.charts.thresholds import precision_recall

_CLASSES_AT_FIRST = 5
_MOST_CLASSES = 16


def show_curves(view: View) -> None:
    data, evaluation = view.data, view.evaluation
    commonest = argsort_desc(np.bincount(data.gt.class_index, minlength=len(data.classes)))
    set_confidence, present = (
        clickable.confidence_setter(view),
        count(evaluation, view.class_index),
    )
    by_class, by_iou, by_threshold = st.columns(3, gap="medium")
    with by_class:
        st.markdown("**By class.** Click a point to set its confidence.")
        place = st.container()
        names = [data.classes[class_index] for class_index in commonest]
        predicted = data.classes_of(data.pred)
        with_curves = [name for name in names if name in predicted]
        default = [view.class_name] if view.class_name else with_curves[:_CLASSES_AT_FIRST]
        linked = view.place.get_all("curve")
        chosen = [name for name in dict.fromkeys(linked) if name in names][:_MOST_CLASSES] if linked else default
        st.multiselect(
            "Classes",
            names,
            max_selections=_MOST_CLASSES,
            wrap=True,
            label_visibility="collapsed",
            **in_address(view, "curve", chosen, default),
        )
        lines = {name: curve(evaluation, data.classes.index(name)) for name in chosen}
        with place:
            clickable.chart(
                precision_recall(lines, None), "by-class", "Precision against recall by class", set_confidence
            )
    with by_iou:
        st.markdown("**By IoU threshold.**")
        lines = {
            f"IoU {iou:.2f}": curve(evaluation.at(iou=iou), view.class_index)
            for iou in sorted({view.settings.iou, 0.5, 0.75, 0.9})
        }
        clickable.chart(precision_recall(lines, present), "by-iou", "Precision against recall by IoU", set_confidence)
    with by_threshold:
        st.markdown("**AP against the IoU threshold.** Click to set it.")
        aps = [mean_ap(row, view.class_index) for row in aps_by_threshold(evaluation)]
        figure = ap_against_iou(IOU_SWEEP, aps, view.settings.iou, mean_ap(class_aps(evaluation), view.class_index))
        clickable.chart(figure, "ap", "AP against the IoU threshold", lambda point: view.set_iou(round(point["x"], 6)))


def show_scores(view: View) -> None:
    def open_bin(column: str, index: int) -> None:
        explore_boxes(view, column, "scores", view.class_name, index, sort="score")

    bins = score_bins(view.evaluation, view.class_index)
    left, right = st.columns(2, gap="medium")
    with left:
        st.markdown("**Scores of correct and wrong predictions.** The dotted line is the confidence.")
        figure = score_histogram(bins, view.evaluation.conf_of(view.class_index))
        clickable.chart(
            figure,
            "scores",
            "Histogram of scores",
            lambda point: open_bin(("TP", "FP")[point["curve_number"]], int(point["customdata"])),
        )
    with right:
        st.markdown("**Reliability.** Below the diagonal, the scores promise more than they keep.")
        clickable.chart(
            reliability_diagram(bins),
            "reliability",
            "Reliability diagram",
            lambda point: open_bin("", int(point["customdata"])),
        )
