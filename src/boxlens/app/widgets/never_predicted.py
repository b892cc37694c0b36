"""The labelled classes that the shown run never predicts, and what can be done about them."""

import streamlit as st

from boxlens.app.state.view import View
from boxlens.app.widgets.navigation import page_file
from boxlens.app.widgets.text import literal
from boxlens.core.wording import listed, number_of
from boxlens.engine.evaluator import Evaluator
from boxlens.features.class_pairs import one_sided_classes


def _never_predicted(evaluator: Evaluator) -> list[str]:
    data = evaluator.data
    with_objects = data.classes_of(data.gt[~data.gt.ignored])
    return [name for name in one_sided_classes(data)[1] if name in with_objects]


def never_predicted_menu(view: View) -> None:
    """Nothing where there is no such class, or no model."""
    has_model = len(view.as_read.data.pred) and view.workspace.runs[view.run].has_scores
    if not has_model or not (names := view.evaluator.cached(_never_predicted)):
        return
    title = f":orange[Never predicts {number_of(len(names), 'class', 'classes')}]"
    with st.popover(title, type="tertiary", key="never-predicted"):
        st.markdown(f"**This run never predicts** {literal(listed(names, 12))}, so all their objects count as missed.")
        st.page_link(page_file("data"), label="Pair classes", icon=":material/category:")
        predicted = [name for name in view.loaded.classes if not view.loaded.class_facts.never_predicts(name)]
        if view.can_judge_only(predicted):
            label = "Judge only the classes that it predicts"
            st.button(label, icon=":material/filter_alt:", on_click=view.judge_only, args=(predicted,))
