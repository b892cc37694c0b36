"""The slices where recall or precision is well below the rest."""

from functools import partial

import streamlit as st

from boxlens.app.state.view import View
from boxlens.app.widgets.navigation import explore_boxes
from boxlens.app.widgets.slice_card import show_slice_card
from boxlens.app.widgets.slicing import offer_measuring
from boxlens.app.widgets.text import literal
from boxlens.core.conditions import Condition
from boxlens.core.wording import listed
from boxlens.features.slices.by_field import narrowed
from boxlens.features.slices.pictures import example_crops
from boxlens.features.slices.weak import weak_slices

_SHOWN_EXAMPLES = 4


def show_weak_slices(view: View) -> None:
    evaluation = view.evaluation
    if view.class_name:
        evaluation = evaluation.within(narrowed(view.settings.where, (Condition("class", "=", view.class_name),)))
    with st.spinner("Searching every field and pair of fields"):
        found = weak_slices(evaluation)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(
            found.summary,
            help=literal(
                f"Searched alone and in pairs: {listed(found.fields, 30)}. The search allows for errors that come "
                "together in one image or video, and for the number of slices that it tries."
            ),
        )
        offer_measuring(evaluation.evaluator.fields)
    for number, each in enumerate(found.slices):
        title, errors = each.metric.capitalize(), "FN" if each.metric == "recall" else "FP"
        show_slice_card(
            view,
            f"weak-{number}",
            each.where,
            each.sentence,
            {f"{title} here": each.value, "On the rest": each.rest},
            example_crops(evaluation, each, _SHOWN_EXAMPLES),
            partial(explore_boxes, view, errors, "slice", list(map(str, each.where))),
        )
