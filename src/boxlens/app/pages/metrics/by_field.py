"""The figures for each value or range of a field."""

from typing import Any

import streamlit as st

from boxlens.app.state.view import View
from boxlens.app.widgets import clickable
from boxlens.app.widgets.navigation import explore_boxes, in_address
from boxlens.app.widgets.slicing import apply_slice, ask_condition, offer_measuring
from boxlens.app.widgets.text import literal
from boxlens.core.conditions import Conditions
from boxlens.engine.slices.field import Field
from boxlens.features.slices.by_field import INTERVALS, Breakdown, FieldGroup, by_field
from boxlens.render.charts.by_field import rates_by_group

_PLOTTED = 24
_VALUE, _ONLY, _IGNORE = "Value", "Slice", "Labels"
_ABOUT_ONLY = "Every page then counts only these boxes."
_ABOUT_IGNORE = "These labels are then never missed, and boxes on them are not counted."


def show_by_field(view: View) -> None:
    fields = view.evaluation.evaluator.fields
    offered = {each.name: each for each in fields.varied()}
    # The classes have a tab of their own, so the files' own fields come first.
    names = sorted(offered, key=lambda name: name == "class")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if names:
            name = view.place.choice("field", names, names[0])
            st.selectbox("Field", names, width=220, **in_address(view, "field", name, None))
        ask_condition(view)
        offer_measuring(fields)
    if names:
        _show_breakdown(view, offered[name], by_field(view.evaluation, name, view.class_index))
    else:
        st.info("No field has two values here. Add a table of fields for the images on the Data page.")


def _show_breakdown(view: View, field: Field, breakdown: Breakdown) -> None:
    if not (groups := breakdown.groups):
        st.info("No box is left to count. Remove the slice or the class filter at the top.")
        return

    def can_ignore(where: Conditions) -> bool:
        return field.describes("gt") and len(where) == 1

    def clicked(row: int, column: str) -> None:
        if column not in (_ONLY, _IGNORE):
            explore_boxes(view, column, "slice", list(map(str, groups[row].group.where)))

    def ignore(row: int) -> None:
        view.set_conditions(ignore=(*view.settings.ignore, *groups[row].group.where))

    config = {
        **{title: st.column_config.TextColumn() for title in ("Precision", "Recall")},
        _ONLY: clickable.button_column("only", _ABOUT_ONLY, lambda row: apply_slice(view, groups[row].group.where)),
        _IGNORE: clickable.button_column("ignore", _ABOUT_IGNORE, ignore),
    }
    rows = [
        {_VALUE: each.group.title, **{title: _cell(each, title) for title in breakdown.columns}}
        | {_ONLY: "Only this", _IGNORE: "Ignore" if can_ignore(each.group.where) else None}
        for each in groups
    ]
    left, right = st.columns([3, 2], gap="medium")
    with left:
        columns = [_VALUE, *breakdown.columns, _ONLY, *[_IGNORE] * field.describes("gt")]
        clickable.table(rows, "by-field", "Metrics by field", clicked, columns, config)
        note = breakdown.slice.note if breakdown.slice.note != view.data.slice.note else None
        st.caption(literal(f"{field.description} {INTERVALS} {note or ''}"))
    with right:
        plotted = breakdown.largest(_PLOTTED)
        figure = rates_by_group([groups[row].group.title for row in plotted], breakdown.estimates(plotted))
        alt = "Precision and recall by field"
        clickable.chart(figure, "field-plot", alt, lambda point: clicked(plotted[int(point["customdata"])], _VALUE))
        if len(plotted) < len(groups):
            st.caption(f"The {len(plotted)} values with most boxes, of {len(groups):,}.")


def _cell(group: FieldGroup, title: str) -> Any:
    """Counts stay numbers, so that their columns sort."""
    return group.numbers.get(title, group.cells[title])
