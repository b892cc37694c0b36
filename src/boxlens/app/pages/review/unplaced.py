"""What the page says about decisions that have no label to apply to."""

import streamlit as st

from boxlens.app.widgets.text import literal
from boxlens.core.wording import number_of
from boxlens.features.review.changes import in_words
from boxlens.features.review.decision_log import DecisionLog, Unplaced
from boxlens.features.review.placement import Obstacle

_MOST_NAMED = 10


def unplaced_by(log: DecisionLog, obstacle: Obstacle) -> list[Unplaced]:
    return [each for each in log.unplaced if each.obstacle == obstacle]


def explain_unplaced(log: DecisionLog) -> None:
    if changed := unplaced_by(log, Obstacle.CHANGED):
        lines = [
            f"- {literal(f'{each.decision.suspect.image.name}: {in_words(each.old, each.decision)}')}"
            for each in changed[:_MOST_NAMED]
        ]
        if rest := len(changed) - len(lines):
            lines.append(f"- and {rest:,} more, which the change list names")
        amount = number_of(len(changed), "decision is", "decisions are")
        cause = "the label has changed in the source, or its file is now read differently"
        st.warning("\n".join(lines), title=f"{amount} not applied, because {cause}")
    if left_out := unplaced_by(log, Obstacle.LEFT_OUT):
        amount = number_of(len(left_out), "decision is", "decisions are")
        st.warning(f"{amount} about labels that a fix on the Data page now leaves out.")
    if done := unplaced_by(log, Obstacle.DONE):
        st.caption(f"{number_of(len(done), 'earlier fix is', 'earlier fixes are')} already in these labels.")
