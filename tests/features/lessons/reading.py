"""A board as the text that a person would see."""

from boxlens.features.lessons.board import Field, Range, Row, Table
from boxlens.features.lessons.course import state_at


def at(lesson, *events, own=None, **link):
    state, notice = state_at({"lesson": lesson, **{key: str(value) for key, value in link.items()}}, own)
    assert notice is None
    for event in events:
        state = state.after(*((event, "") if isinstance(event, str) else event))
    return state


def board(state):
    return state.lesson.board(state)


def text(part):
    if isinstance(part, Row):
        return " ".join(map(text, part.parts))
    if isinstance(part, Table):
        return "\n".join(" | ".join(map(text, row)) for row in [part.header, *part.rows])
    if isinstance(part, Field | Range):
        return str(part.value)
    return part if isinstance(part, str) else getattr(part, "text", "")


def words(state):
    return "\n".join(map(text, [*board(state).controls, *board(state).working]))


def table(state, name):
    (found,) = (part for part in board(state).working if isinstance(part, Table) and part.name == name)
    return [[text(cell) for cell in row] for row in found.rows]


def boxes(state):
    return {box.id: box for box in board(state).picture.boxes}
