"""The plots under the viewer. Drawing them blocks the browser, so they wait until the picture has changed."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from boxlens.app.server.scheduler import scheduled
from boxlens.app.state.links import query_of
from boxlens.app.state.view import View
from boxlens.app.widgets import clickable
from boxlens.app.widgets.components import component
from boxlens.app.widgets.text import literal
from boxlens.engine.metrics.counts import count
from boxlens.engine.metrics.curves import curve
from boxlens.render.charts.figure import Figure
from boxlens.render.charts.shift import angle_curve, iou_against, shift_curves, shift_sentence
from boxlens.render.charts.thresholds import against_confidence, precision_recall
from boxlens.render.drawing.marks import STYLES, Mark, bare_mark, image_marks

_HEIGHT = 350
_SCOPES = ("This image", "All images")


@dataclass(frozen=True)
class _Drawn:
    state: str
    curves: tuple[Figure, Figure] | None
    shift: tuple[str, dict[str, Figure]] | None


def plotted_state(view: View) -> str:
    """The viewer and the plots each tell the browser theirs, which so knows when the plots are behind."""
    return str(query_of(view))


def let_plots_wait() -> None:
    """The next run shows the last plots again, dimmed, and the browser asks for new ones when they are wanted."""
    st.session_state["plots-wait"] = True


@st.fragment
@scheduled()
def show_plots(view: View) -> None:
    state = st.session_state
    # At first there are none at all, since loading Plotly would hold up the first picture.
    if not state.pop("plots-wait", False) and state.get("plots-wanted"):
        state["plots"] = _Drawn(plotted_state(view), _curves(view, state.get("plots-for") == _SCOPES[1]), _shift(view))
    drawn: _Drawn | None = state.get("plots")
    with st.container(key="follows-sliders"):
        if drawn:
            _show(view, drawn)
        else:
            st.space(_HEIGHT)
    payload, want = {"plotted": drawn.state if drawn else ""}, partial(state.update, {"plots-wanted": True})
    component(__file__, "catch-up")(key="catch-up", data=payload, on_wanted_change=want)


def _show(view: View, drawn: _Drawn) -> None:
    def set_confidence(point: dict[str, Any]) -> None:
        clickable.confidence_setter(view)(point)
        st.rerun()

    left, right = st.columns([2, 1], gap="medium")
    with left:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown("**Precision and recall at each confidence.** Click a point to set it.")
            options: dict[str, Any] = {"required": True, "label_visibility": "collapsed", "key": "plots-for"}
            st.segmented_control("Plots for", _SCOPES, default=_SCOPES[0], **options)
        if drawn.curves:
            titles = {"pr": "Precision against recall", "rates": "Precision, recall and F1 against confidence"}
            for column, figure, (key, alt) in zip(st.columns(2), drawn.curves, titles.items(), strict=True):
                with column:
                    clickable.chart(figure, key, alt, set_confidence)
        else:
            st.info("There are no predictions here to plot.")
    with right:
        if drawn.shift:
            st.markdown(drawn.shift[0], help="Select a box to see this for its object.")
            for key, figure in drawn.shift[1].items():
                clickable.chart(figure, key, f"IoU against {key}")
        else:
            st.info("Select a box to see how far it may move.")


def _curves(view: View, of_all_images: bool) -> tuple[Figure, Figure] | None:
    evaluation = view.evaluation if of_all_images else view.evaluation.on_image(view.image)
    points, present = curve(evaluation, view.class_index), count(evaluation, view.class_index)
    if not len(points):
        return None
    trade = precision_recall({view.class_name or "All classes": points}, present)
    return trade, against_confidence(points, view.settings.conf, present)


def _shift_subject(view: View) -> Mark | None:
    """The selected object, or the selected prediction's, or else the first one."""
    by_id = {mark.id: mark for mark in image_marks(view.evaluation, view.image)} if view.box else {}
    if selected := by_id.get(view.box or ""):
        return next((by_id[name] for name in (selected.id, *selected.related) if name.startswith("G")), selected)
    data = view.evaluation.on_image(view.image).data
    rows = np.flatnonzero((data.gt.class_index == view.class_index) | (view.class_index is None))
    return bare_mark(data, "G", int(rows[0]), STYLES["found"]) if len(rows) else None


def _shift(view: View) -> tuple[str, dict[str, Figure]] | None:
    if (subject := _shift_subject(view)) is None:
        return None
    iou, name = view.settings.iou, literal(f"{subject.id}, {view.data.classes[subject.class_index]}")
    figures = {"shift": iou_against(shift_curves(subject), "Shift in pixels", iou)}
    if turn := angle_curve(subject):
        figures["angle"] = iou_against([turn], "Turn in degrees", iou)
    return f"**{name}.** {shift_sentence(subject, iou)}", figures
