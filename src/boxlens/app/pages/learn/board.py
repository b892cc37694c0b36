"""One screen of a lesson. The browser moves a box at once, and each step asks one fragment for its numbers."""

from dataclasses import asdict

import msgspec
import streamlit as st

from boxlens.app.pages.learn.place import current_place
from boxlens.app.server import classrooms, launch
from boxlens.app.server.media import media_url, photo_url
from boxlens.app.server.visitors import visitor
from boxlens.app.state.view import current_view
from boxlens.app.widgets.components import component, last_message
from boxlens.features.lessons.board import BOARD_STYLES, Board, Download, Row
from boxlens.features.lessons.course import LESSONS
from boxlens.features.lessons.lesson import State
from boxlens.features.lessons.matching import OWN

_STYLES = [asdict(style) for style in BOARD_STYLES]


def _with_addresses(board: Board, state: State) -> Board:
    picture, evaluator = board.picture, current_view().evaluator
    if state.preset.key == OWN:
        picture.photo = photo_url(evaluator, evaluator.data.images.find(picture.name))
    elif isinstance(picture.photo, bytes):
        picture.photo = media_url(picture.photo, "photo")
    for slot, part in enumerate(part for row in board.controls if isinstance(row, Row) for part in row.parts):
        if isinstance(part, Download) and isinstance(part.content, bytes):
            part.content = media_url(part.content, f"sheet{slot}", "text/html")
    return board


def _take_message() -> None:
    for key, value in last_message("board").get("events", ()):
        current_place().take(key, str(value), current_view())


@st.fragment
def show_board() -> None:
    place, view, message = current_place(), current_view(), last_message("board")
    place.follow_address(view)
    place.join(view)
    if not message.get("held"):
        place.write_address()
    state, lesson = place.state, place.state.lesson
    payload = {
        "acknowledged": message.get("serial"),
        "styles": _STYLES,
        "lessons": [(each.key, each.title, each is lesson) for each in LESSONS.values()],
        "presets": [(each.key, each.title, each is state.preset) for each in lesson.presets],
        "question": lesson.question,
        "takeaway": lesson.takeaway,
        "notice": place.notice,
        "forOthers": launch.current.address_for_others,
        "classUrl": classrooms.url("start"),
        "leadsClass": bool(classrooms.ROOMS.led_by(visitor())),
        "chosen": state.values.get("box"),
        "board": msgspec.to_builtins(_with_addresses(lesson.board(state), state)),
    }
    component(__file__, "board")(key="board", data=payload, on_message_change=_take_message)
