"""Controls that choose a slice, or add fields to slice by."""

import streamlit as st

from boxlens.app.state.view import View
from boxlens.app.widgets.controls import bound, progress_in
from boxlens.core.conditions import Conditions, parse_conditions
from boxlens.core.errors import InputError
from boxlens.engine.slices.fields import Fields
from boxlens.features.slices.by_field import narrowed


def apply_slice(view: View, where: Conditions) -> None:
    """Within the slice that is applied already."""
    view.set_conditions(where=narrowed(view.settings.where, where))


def ask_condition(view: View) -> None:
    def apply_typed(text: str) -> None:
        try:
            apply_slice(view, parse_conditions(text.strip() or None))
        except InputError as error:
            view.refusal = str(error)

    st.text_input(
        "Apply a condition",
        placeholder="such as area<1000",
        help="A field, then =, !=, <, <=, > or >=, then a value. Every page then counts only that slice.",
        width=220,
        **bound("condition", "", apply_typed),
    )


def offer_measuring(fields: Fields) -> None:
    """A button that adds the fields of the photos, as long as they are not known."""
    if fields.needs_measuring and st.button("Add brightness and blur", help="Opens every photo once to measure it."):
        show = progress_in(st.empty())
        fields.measure_photos(lambda share: show(share, "Measuring the photos"))
        st.rerun()
