"""The Explore page: the filters on the left, and on the right a row of controls above the grid."""

from collections.abc import Callable
from copy import deepcopy
from functools import lru_cache

import streamlit as st

from boxlens.app.pages.explore.cards import gallery_of
from boxlens.app.pages.explore.download import show_download
from boxlens.app.pages.explore.filters import show_filters
from boxlens.app.pages.explore.sending import show_sending
from boxlens.app.state.explore import CROPS, PHOTOS, REASONS, current_selection, selection_of, shown_as
from boxlens.app.state.view import View, current_view
from boxlens.app.widgets.gallery.grid import show_grid
from boxlens.app.widgets.navigation import in_address
from boxlens.app.widgets.slicing import ask_condition, offer_measuring
from boxlens.app.widgets.text import literal
from boxlens.app.widgets.toolbar.bar import show_toolbar
from boxlens.core.wording import listed
from boxlens.features.explore.selection import ORDERS, Selection, orders_for

_SHOWN_AS = {PHOTOS: "Photos", CROPS: "Crops", REASONS: "Crops with reasons"}
_FIELDS_NAMED = 30
_STYLE = """<style>
.st-key-explore { margin-bottom: -40px; }
@media (max-width: 700px) {
  .st-key-explore { flex-direction: column; }
  .st-key-explore > *, .st-key-explore-filters { flex: none; width: 100%; }
}
</style>"""


def show_explore() -> None:
    view = current_view()
    show_toolbar(view, is_live=True, note=literal(view.data.slice.note or ""))
    selection, at, show = current_selection(view), _at_thresholds(view), shown_as(view.place)
    st.html(_STYLE)
    with st.container(key="explore", horizontal=True, wrap=False):
        with st.container(key="explore-filters", width=250):
            show_filters(view, selection, at)
        with st.container(gap="xsmall"):
            _controls(view, selection, show)
            gallery = gallery_of(view, selection, show)
            show_grid(gallery, "explore", above=130, at=lambda iou, conf: gallery_of(view, at(iou, conf), show))


def _at_thresholds(view: View) -> Callable[[float, float], Selection]:
    """For a drag, during which the filters and the grid ask for the same selection, and the view may change."""
    evaluation, class_index, place = view.evaluation, view.class_index, deepcopy(view.place)
    return lru_cache(2)(lambda iou, conf: selection_of(evaluation.at(iou=iou, conf=conf), class_index, place))


def _more_filters(view: View) -> None:
    fields = view.evaluation.evaluator.fields
    with st.popover("More filters", key="more-filters"), st.container(width=320):
        ask_condition(view)
        st.caption(literal(f"The fields are {listed(fields, _FIELDS_NAMED)}."))
        offer_measuring(fields)


def _controls(view: View, selection: Selection, show: str) -> None:
    orders = orders_for(selection.evaluation)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.segmented_control(
            "Show",
            [each for each in _SHOWN_AS if each in (PHOTOS, CROPS, show) or selection.judged.has_both_sides],
            format_func=_SHOWN_AS.__getitem__,
            required=True,
            label_visibility="collapsed",
            **in_address(view, "show", show, PHOTOS),
        )
        st.selectbox(
            "Order",
            orders,
            format_func=ORDERS.__getitem__,
            label_visibility="collapsed",
            width=180,
            **in_address(view, "sort", selection.order, orders[0]),
        )
        _more_filters(view)
        st.space("stretch")
        show_download(view, selection)
        if len(view.as_read.data.gt):
            show_sending(view, selection)
