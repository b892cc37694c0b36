"""The slices that B made worse."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from boxlens.app.pages.compare.choice import comparison_of
from boxlens.app.pages.compare.galleries import open_worse
from boxlens.app.state.view import View
from boxlens.app.widgets.slice_card import show_slice_card
from boxlens.features.comparison.changes import KINDS
from boxlens.features.comparison.pictures import two_views
from boxlens.features.slices.worse import CHANGE_OF_METRIC, WorseSlice
from boxlens.render.drawing.pictures import as_jpeg

_SHOWN_EXAMPLES = 2


def show_worse_slices(view: View, slices: Sequence[WorseSlice]) -> None:
    if slices:
        st.markdown("**Where B has lost more than elsewhere**, over all classes and beyond noise.")
    for number, each in enumerate(slices):
        kind = KINDS[CHANGE_OF_METRIC[each.metric]]
        rows = each.examples[:_SHOWN_EXAMPLES].tolist()
        views = [two_views(comparison_of(view), kind.run_index, kind.of_objects, row) for row in rows]
        show_slice_card(
            view,
            f"worse-{number}",
            each.where,
            each.sentence,
            {f"B's {each.metric} here": each.b, "A's": each.a},
            [(as_jpeg(shown.picture), shown.title) for shown in views],
            partial(open_worse, view, kind.key, list(map(str, each.where))),
        )
