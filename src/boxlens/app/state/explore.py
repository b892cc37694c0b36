"""A selection as keys of an address. Explore has them, and so has Inspect while its arrows go through one."""

import math

from boxlens.app.state.place import Place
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
