"""The parts of the Inspect page round the viewer."""

import io
from pathlib import PurePosixPath

import numpy as np
import streamlit as st

from boxlens.arrays import falling
from boxlens.charts.shift import iou_against_shift, shift_sentence
from boxlens.charts.thresholds import against_confidence, precision_recall
from boxlens.data import Dataset
from boxlens.diagnosis.reasons import Diagnosis
from boxlens.diagnosis.trace import write_trace
from boxlens.drawing.marks import STYLES, Mark, bare_mark
from boxlens.drawing.pictures import Pictures, visible
from boxlens.formats.image_names import split_suffix
from boxlens.formats.image_pairing import natural_key
from boxlens.matching import Matcher, matcher_for
from boxlens.metrics.counts import count, count_by
from boxlens.metrics.curves import curve
from boxlens.ui import controls
from boxlens.ui.controls import bound
from boxlens.ui.text import literal
from boxlens.ui.view import View

_ORDERS = {False: "By name", True: "Worst first"}
_MODES = {False: "Live", True: "Picture"}


def _by_name(data: Dataset) -> list[int]:
    return sorted(range(len(data.images)), key=lambda image: natural_key(data.images[image].name))


def _names(data: Dataset) -> list[str]:
    return [image.name for image in data.images]


def image_order(view: View) -> list[int]:
    """The images that have the chosen class, and the shown one in any case."""
    data = view.data
    if view.label is None and not view.worst_first:
        return view.loaded.derived(_by_name)
    order = np.array(view.loaded.derived(_by_name))
    gt_image, pred_image = data.gt.image, data.pred.image
    if view.label is not None:
        # Boxes of other classes are counted on an image that does not exist.
        gt_image, pred_image = (np.where(b.label == view.label, b.image, len(order)) for b in (data.gt, data.pred))
        present = np.zeros(len(order) + 1, dtype=bool)
        present[gt_image] = present[pred_image] = present[view.image] = True
        order = order[present[order]]
    if view.worst_first:
        counts = count_by(data, view.diagnosis.matches, view.conf, gt_image, pred_image, len(data.images) + 1)
        order = order[falling(counts[order, 1] + counts[order, 2])]
    return list(order.tolist())


def toolbar(view: View, order: list[int]) -> None:
    def set_order(worst_first: bool) -> None:
        view.worst_first = worst_first
        if worst_first:
            view.show(image_order(view)[0])

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.selectbox(
            "Image",
            order,
            format_func=view.loaded.derived(_names).__getitem__,
            label_visibility="collapsed",
            width=230,
            **bound("image", view.image, view.show),
        )
        st.selectbox(
            "Order",
            list(_ORDERS),
            format_func=_ORDERS.__getitem__,
            label_visibility="collapsed",
            width=135,
            **bound("order", view.worst_first, set_order),
        )
        controls.class_filter(view)
        st.segmented_control(
            "View",
            list(_MODES),
            format_func=_MODES.__getitem__,
            required=True,
            label_visibility="collapsed",
            **bound("mode", view.as_picture, lambda as_picture: setattr(view, "as_picture", as_picture)),
        )
        st.space("stretch")
        controls.warnings_link(view)
        controls.settings(view)
        _downloads(view)


def _single_matcher(view: View) -> Matcher:
    return matcher_for(view.data.derived(Pictures).single(view.image), view.protocol)


def trace_csv(diagnosis: Diagnosis) -> bytes:
    stream = io.StringIO(newline="")
    write_trace(diagnosis, stream)
    # Excel needs the byte-order mark to read names in other alphabets.
    return stream.getvalue().encode("utf-8-sig")


def _downloads(view: View) -> None:
    pictures, image, settings = view.data.derived(Pictures), view.image, view.settings
    stem = PurePosixPath(split_suffix(view.data.images[image].name)[0]).name
    at, shown = (view.protocol, view.iou, view.conf), (view.hidden, view.label)

    def picture() -> bytes:
        return pictures.png(image, visible(pictures.marks(image, *at), *shown), settings)

    this_image, all_images = Diagnosis(_single_matcher(view), view.iou, view.conf), view.diagnosis
    offers = (
        ("This picture (PNG)", picture, f"{stem}-boxes.png", "image/png"),
        ("Trace of this image (CSV)", lambda: trace_csv(this_image), f"{stem}-trace.csv", "text/csv"),
        ("Trace of all images (CSV)", lambda: trace_csv(all_images), "trace.csv", "text/csv"),
    )
    with st.popover("Download", icon=":material/download:"):
        for label, make, name, mime in offers:
            st.download_button(label, make, name, mime, key=label, on_click="ignore", width="stretch")


def plots(view: View) -> None:
    with st.container(key="follows-sliders"):
        left, right = st.columns([2, 1], gap="medium")
        with left:
            _curves(view)
        with right:
            _shift(view)


def _curves(view: View) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("**What the confidence trades.** Click a point to set it.")
        scope = st.segmented_control(
            "Plots for", ("This image", "All images"), default="This image", required=True, label_visibility="collapsed"
        )
    matcher = view.matcher if scope == "All images" else _single_matcher(view)
    points, present = curve(matcher, view.iou, view.label), count(matcher, view.iou, view.conf, view.label)
    if not len(points):
        st.info("There are no predictions here to plot.")
        return
    left, right = st.columns(2)
    set_confidence = controls.confidence_setter(view)
    with left:
        figure = precision_recall({view.label_name or "All classes": points}, present)
        controls.chart(figure, "pr", "Precision against recall", set_confidence)
    with right:
        figure = against_confidence(points, view.conf, present)
        controls.chart(figure, "rates", "Precision, recall and F1 against confidence", set_confidence)


def _shift_subject(view: View) -> Mark | None:
    """The selected object, or the selected prediction's, or else the first one."""
    pictures = view.data.derived(Pictures)
    by_id = (
        {mark.id: mark for mark in pictures.marks(view.image, view.protocol, view.iou, view.conf)} if view.box else {}
    )
    if selected := by_id.get(view.box or ""):
        return next((by_id[name] for name in (selected.id, *selected.related) if name.startswith("G")), selected)
    gt = pictures.single(view.image).gt
    rows = np.flatnonzero((gt.label == view.label) | (view.label is None))
    return bare_mark("G", gt, int(rows[0]), STYLES["found"]) if len(rows) else None


def _shift(view: View) -> None:
    if (subject := _shift_subject(view)) is None:
        st.info("Select a box to see how far it may move.")
        return
    box, name = np.array(subject.box), literal(f"{subject.id}, {view.data.classes[subject.label]}")
    st.markdown(f"**{name}.** {shift_sentence(box, view.iou)}", help="Select a box to see this for its object.")
    controls.chart(iou_against_shift(box, view.iou), "shift", "IoU against shift")
