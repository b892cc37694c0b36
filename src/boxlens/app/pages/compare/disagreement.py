"""The summary of two runs without labels."""

import streamlit as st

from boxlens.app.pages.compare.choice import class_index_of, comparison_of
from boxlens.app.pages.compare.galleries import open_changes, show_tiles
from boxlens.app.state.view import View
from boxlens.app.widgets import clickable
from boxlens.app.widgets.text import literal
from boxlens.features.comparison.disagreement import COLUMNS, METHOD, by_class, summary


def show_disagreement(view: View) -> None:
    comparison, class_index = comparison_of(view), class_index_of(view)
    classes = by_class(comparison)

    def clicked(row: int, column: str) -> None:
        kinds = [key for key in comparison.kinds if COLUMNS[key] == column] or list(comparison.kinds)
        open_changes(view, kinds, comparison.data.classes.index(list(classes)[row]))

    scope = "" if class_index is None else f"For {literal(comparison.data.classes[class_index])} alone: "
    lead, _, grounds = summary(comparison, class_index).partition(". ")
    st.markdown(f"{scope}**{lead}.** {grounds}")
    show_tiles(view)
    rows = [{"Class": name} | {COLUMNS[key]: amount for key, amount in row.items()} for name, row in classes.items()]
    clickable.table(rows, "disagreement", "Boxes of A and B by class", clicked)
    st.caption(literal(f"{comparison.caption}. {METHOD} Click a class to see where the runs disagree."))
