"""A selection as keys of an address. Explore has them, and so has Inspect while its arrows go through one."""

import math

import streamlit as st

from boxlens.app.state.place import Place
from boxlens.app.state.view import View
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.reasons import ERRORS
from boxlens.features.explore.figures import figure_boxes
from boxlens.features.explore.judged import Verdict
from boxlens.features.explore.selection import Filters, Selection, orders_for

FILTER_KEYS = ("verdict", "reason", "min_score", "score_below", "figure", "of")
SELECTION_KEYS = (*FILTER_KEYS, "sort", "show")
PHOTOS, CROPS, REASONS = "photos", "crops", "reasons"
"""The values of `show`."""


def selection_of(evaluation: Evaluation, class_index: int | None, place: Place) -> Selection:
    """Raises `LookupError` or `ValueError` if the place names a figure that the open data does not have."""
    name = place.get("figure")
    figure = figure_boxes(evaluation, name, place.get("of") or "[]") if name else None
    low, high = (place.number(key, -1e300, 1e300, math.nan) for key in ("min_score", "score_below"))
    filters = Filters(
        tuple(verdict for verdict in Verdict if verdict.key in place.get_all("verdict")),
        tuple(reason for reason in ERRORS if reason.name.lower() in place.get_all("reason")),
        class_index,
        None if math.isnan(low) else low,
        None if math.isnan(high) else high,
    )
    orders = orders_for(evaluation)
    return Selection(
        figure.evaluation if figure else evaluation, filters, place.choice("sort", orders, orders[0]), figure
    )


def shown_as(place: Place) -> str:
    return place.choice("show", (PHOTOS, CROPS, REASONS), PHOTOS)


def current_selection(view: View) -> Selection:
    """That of the shown page's address."""
    try:
        return selection_of(view.evaluation, view.class_index, view.place)
    except (LookupError, ValueError):
        if not view.place.get("figure"):
            raise
    view.place.set(figure=None, of=None)
    st.toast("The open data does not have the figure whose boxes were asked for, so they are not singled out.")
    return selection_of(view.evaluation, view.class_index, view.place)


def is_in_selection(view: View) -> bool:
    """On Inspect: whether its arrows go through a selection."""
    return view.place.get("show") is not None
