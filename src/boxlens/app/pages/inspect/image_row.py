"""The controls above the picture, and the order of the images."""

import io
from pathlib import PurePosixPath

import numpy as np
import streamlit as st

from boxlens.app.server.visitors import DeferredDownload
from boxlens.app.state.explore import PHOTOS, SELECTION_KEYS, current_selection, is_in_selection, shown_as
from boxlens.app.state.view import View
from boxlens.app.widgets.controls import bound
from boxlens.app.widgets.image_titles import image_titles
from boxlens.app.widgets.never_predicted import never_predicted_menu
from boxlens.core.arrays import argsort_desc
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.metrics.counts import count_by
from boxlens.features.explore.selection import Selection, images_by_name
from boxlens.io.pairing.image_names import split_suffix
from boxlens.render.drawing.marks import image_marks
from boxlens.render.drawing.pictures import Pictures, visible
from boxlens.render.trace import write_trace

_ORDERS = {"name": "By name", "worst": "Worst first", "selection": "Selection"}
_MODES = {False: "Live", True: "Picture"}
# On a wide screen the viewer's panel, with the plots, reaches up beside this row.
_STYLE = """<style>
body { --panel: clamp(370px, 28.5vw, 620px); }
.st-key-image-row { margin-bottom: -8px; }
@media (min-width: 1200px) { .st-key-image-row { padding-right: calc(var(--panel) + 12px); } }
@media (max-width: 820px) {
  .st-key-image-row { flex-wrap: nowrap; overflow-x: auto; }
  .st-key-image-row > * { flex-shrink: 0; }
  .st-key-image-row > :is(:first-child, .st-key-edit-button) { order: -1; }
}
</style>"""


def _selected_images(view: View, selection: Selection) -> list[int]:
    images = selection.images
    order = list((images if shown_as(view.place) == PHOTOS else selection.as_boxes_come(images)).tolist())
    return order if selection.chosen_images[view.image] else [view.image, *order]


def image_order(view: View) -> list[int]:
    """The images of Explore's selection, or those of the slice with the chosen class; and the shown one in any case."""
    if is_in_selection(view):
        return _selected_images(view, current_selection(view))
    data = view.data
    if view.class_index is None and not (view.inspect.worst_first or data.slice.where):
        return view.evaluator.cached(images_by_name)
    order = np.array(view.evaluator.cached(images_by_name))
    order = order[data.images_in_slice()[order] | (order == view.image)]
    gt_image, pred_image, nowhere = data.gt.image, data.pred.image, len(data.images)
    if view.class_index is not None:
        # Boxes of other classes are counted on an image that does not exist.
        gt_image, pred_image = (
            np.where(b.class_index == view.class_index, b.image, nowhere) for b in (data.gt, data.pred)
        )
        present = np.zeros(nowhere + 1, dtype=bool)
        present[gt_image[data.gt.inside]] = present[pred_image[data.pred.inside]] = present[view.image] = True
        order = order[present[order]]
    if view.inspect.worst_first:
        counts = count_by(view.evaluation, gt_image, pred_image, nowhere + 1)
        order = order[argsort_desc(counts[order, 1] + counts[order, 2])]
    return list(order.tolist())


def show_image_row(view: View, order: list[int]) -> None:
    def set_order(key: str) -> None:
        view.place.set(**dict.fromkeys(SELECTION_KEYS))
        view.inspect.worst_first = key == "worst"
        if view.inspect.worst_first:
            view.show(image_order(view)[0])

    present = "selection" if is_in_selection(view) else "worst" if view.inspect.worst_first else "name"
    st.html(_STYLE)
    with st.container(key="image-row", horizontal=True, vertical_alignment="center", gap="xsmall"):
        with st.container(width=210):
            _image_list(view, order)
        st.selectbox(
            "Order",
            list(dict.fromkeys(["name", *["worst"] * view.loaded.has_labels, present])),
            format_func=_ORDERS.__getitem__,
            label_visibility="collapsed",
            width=130,
            **bound("order", present, set_order),
        )
        if not view.inspect.is_editing:
            st.segmented_control(
                "View",
                list(_MODES),
                format_func=_MODES.__getitem__,
                required=True,
                label_visibility="collapsed",
                **bound(
                    "mode", view.inspect.as_picture, lambda as_picture: setattr(view.inspect, "as_picture", as_picture)
                ),
            )
        _edit_button(view)
        with st.container(width="content"):
            _downloads(view)
        never_predicted_menu(view)


def _edit_button(view: View) -> None:
    def switch() -> None:
        view.inspect.is_editing, view.inspect.order = not view.inspect.is_editing, []

    if view.inspect.is_editing:
        st.button("Done", "edit-button", on_click=switch, type="primary", icon=":material/check:")
    else:
        st.button("Edit", "edit-button", "Correct the labels, or draw new ones", switch, icon=":material/edit:")


@st.fragment(key="image-list")
def _image_list(view: View, order: list[int]) -> None:
    def show(image: int) -> None:
        view.show(image)
        st.rerun()

    titles = view.evaluator.cached(image_titles)
    st.selectbox(
        "Image", order, format_func=titles.__getitem__, label_visibility="collapsed", **bound("image", view.image, show)
    )


def trace_csv(evaluation: Evaluation) -> bytes:
    stream = io.StringIO(newline="")
    write_trace(evaluation, stream)
    # Excel needs the byte-order mark to read names in other alphabets.
    return stream.getvalue().encode("utf-8-sig")


@st.fragment(key="downloads")
def _downloads(view: View) -> None:
    """Each reads the view when it is clicked, since the sliders do not redraw this row."""
    pictures, image = view.evaluation.evaluator.cached(Pictures), view.image
    stem = PurePosixPath(split_suffix(view.data.images.name[image])[0]).name

    def picture() -> bytes:
        marks = image_marks(view.evaluation, image)
        return pictures.png(image, visible(marks, view.inspect.hidden, view.class_index), view.evaluation.caption)

    def own_trace() -> bytes:
        return trace_csv(view.evaluation.on_image(image))

    offers = (
        ("This picture (PNG)", picture, f"{stem}-boxes.png", "image/png"),
        ("Trace of this image (CSV)", own_trace, f"{stem}-trace.csv", "text/csv"),
        ("Trace of all images (CSV)", lambda: trace_csv(view.evaluation), "trace.csv", "text/csv"),
    )
    # Filled only while it is open, so that a closed one need not follow the image.
    menu = st.popover("Download", icon=":material/download:", key="download-menu", on_change="rerun")
    for label, make, name, mime in offers if menu.open else ():
        menu.download_button(label, DeferredDownload(make), name, mime, key=label, on_click="ignore", width="stretch")
