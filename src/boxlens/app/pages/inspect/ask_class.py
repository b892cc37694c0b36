"""Turning the shown image into a question, for a browser that leads a class."""

from html import escape

import streamlit as st

from boxlens.app.server import classrooms
from boxlens.app.state.view import View
from boxlens.app.widgets.text import literal
from boxlens.core.errors import InputError
from boxlens.features.classroom.kinds.registry import KINDS
from boxlens.features.classroom.making import make_question
from boxlens.features.classroom.question import KindKey
from boxlens.features.classroom.room import Room
from boxlens.features.classroom.sources import source_of
from boxlens.features.classroom.steps import QuestionStep

_HELP = "About the selected box, if there is one. Students see this part of the photo at once."
_STYLE = "<style>body { --ask-class: 56px; }</style>"


@st.fragment
def show_ask_class(view: View, room: Room) -> None:
    kinds = {key: kind for key, kind in KINDS.items() if view.loaded.has_labels or not kind.least_objects}
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown("**Ask the class:**", width="content", help=_HELP)
        pressed = [key for key, kind in kinds.items() if st.button(kind.title, key=f"ask-{key}")]
        problem = _ask(view, room, pressed[0]) if pressed else None
        # A toast would cover these buttons. From a fragment, it also takes the place of one of the page's styles.
        said = "Asked. " if pressed and not problem else ""
        link = f'<a href="{escape(classrooms.url(room.code, "lead"))}">Back to the class</a>'
        st.html(f'{_STYLE}<span style="margin-left: 0.5em">{said}{link}</span>', width="content")
    if problem:
        st.warning(literal(problem))


def _ask(view: View, room: Room, key: KindKey) -> str | None:
    """Returns what stands in the way, if anything does."""
    try:
        source = source_of(view.evaluation, view.image, view.box, every_score=key == "confidence")
        classrooms.add_from_script(room, [QuestionStep(make_question(key, source))])
    except InputError as error:
        return str(error)
    return None
