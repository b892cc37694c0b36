"""Turning the shown image into a question, for a browser that leads a class."""

from html import escape

import streamlit as st

from boxlens.app.server import classrooms
from boxlens.app.state.view import View
from boxlens.app.widgets.text import literal
from boxlens.core.errors import InputError
from boxlens.features.classroom.kinds.registry import KINDS
from boxlens.features.classroom.making import make_question, source_of
from boxlens.features.classroom.question import KindKey
from boxlens.features.classroom.room import Room
from boxlens.features.classroom.steps import QuestionStep

_HELP = "About the selected box, if there is one. Students see this part of the photo at once."


@st.fragment
def show_ask_class(view: View, room: Room) -> None:
    with st.container(key="ask-class", horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown("**Ask the class:**", width="content", help=_HELP)
        for key, kind in KINDS.items():
            if (view.loaded.has_labels or not kind.least_objects) and st.button(kind.title, key=f"ask-{key}"):
                st.toast(literal(_ask(view, room, key)))
        link = escape(classrooms.url(room.code, "lead"))
        st.html(f'<a href="{link}" style="margin-left: 0.5em">Back to the class</a>', width="content")


def _ask(view: View, room: Room, key: KindKey) -> str:
    """Says how it went."""
    try:
        source = source_of(view.evaluation, view.image, view.box, every_score=key == "confidence")
        classrooms.add_from_script(room, [QuestionStep(make_question(key, source))])
    except InputError as error:
        return str(error)
    return f"The class now has “{KINDS[key].title}” on this image."
