"""The switch between the original and the corrected labels."""

from contextlib import suppress

import streamlit as st

from boxlens.app.state.review import store
from boxlens.app.state.view import View
from boxlens.app.widgets.controls import bound
from boxlens.core.errors import InputError
from boxlens.core.settings import CORRECTED, LABELS, ORIGINAL
from boxlens.core.wording import number_of
from boxlens.features.review.corrections import CAUTION, fixes_of


def fix_count(view: View) -> int:
    """0 also where the decisions cannot be read. Review says why."""
    with suppress(InputError):
        return len(fixes_of(view.decisions().shown)) if store().exists else 0
    return 0


def choose_labels(view: View, fixes: int) -> None:
    # Once there are two versions, the link and the report must say which they show.
    labels = view.settings.labels or ORIGINAL
    view.change(labels=labels)
    st.segmented_control(
        "Labels",
        list(LABELS),
        format_func=lambda each: f"{each.capitalize()} labels",
        required=True,
        label_visibility="collapsed",
        **bound("labels", labels, view.set_labels),
    )
    amount, is_corrected = number_of(fixes, "fix", "fixes"), labels == CORRECTED
    caution = f" {CAUTION}" if view.workspace.runs[view.run].has_scores and len(view.loaded.pred) else ""
    st.caption(f"With {amount}.{caution}" if is_corrected else f"Without the {amount}.", width="content")
