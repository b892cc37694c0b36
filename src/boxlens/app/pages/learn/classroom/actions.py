"""What students and the teacher do. Each action is answered with the sender's new view."""

from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta, Struct
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from boxlens.app.pages.learn.classroom.members import NO_STORE, body_of, member_of
from boxlens.app.server import classrooms
from boxlens.core.errors import InputError
from boxlens.features.classroom.making import make_question
from boxlens.features.classroom.question import MOST_OBJECTS, ClassName, KindKey, Number
from boxlens.features.classroom.room import Member, Room, Student
from boxlens.features.classroom.sources import source_of_photo
from boxlens.features.classroom.steps import LessonLink, LessonStep, QuestionStep, step_of
from boxlens.features.classroom.views import view_of

_LONGEST_ACTION = 16 * 1024
_Text = Annotated[str, Meta(max_length=200)]


class _Action(Struct, tag=str.lower, tag_field="do"):
    pass


class Answer(_Action):
    step: str
    answer: tuple[Number, ...]


class Go(_Action):
    step: str | None


class Lesson(_Action):
    step: str
    events: Annotated[list[tuple[_Text, _Text]], Meta(max_length=50)]


class Reveal(_Action):
    step: str


class Pace(_Action):
    free: bool


class Repeat(_Action):
    step: str


class Remove(_Action):
    step: str


class Move(_Action):
    step: str
    by: int


class AddLesson(_Action):
    lesson: _Text


class AskOwnPhoto(_Action):
    kind: KindKey
    name: ClassName
    boxes: Annotated[list[tuple[Number, Number, Number, Number]], Meta(max_length=MOST_OBJECTS)]


class End(_Action):
    pass


_Leading = Reveal | Pace | Repeat | Remove | Move | AddLesson | AskOwnPhoto | End
_DECODER: msgspec.json.Decoder[Answer | Go | Lesson | _Leading] = msgspec.json.Decoder(Answer | Go | Lesson | _Leading)


def _own_question(photo: bytes | None, action: AskOwnPhoto) -> QuestionStep:
    if not photo:
        raise InputError("Choose a photo first.")
    return QuestionStep(make_question(action.kind, source_of_photo(photo, np.array(action.boxes), action.name)))


async def _lead(room: Room, action: _Leading) -> None:
    match action:
        case Reveal():
            room.reveal(action.step)
        case Pace():
            room.set_free(action.free)
        case Repeat():
            room.add([QuestionStep(room.question(action.step).planned)])
        case Remove():
            room.remove(action.step)
        case Move():
            room.move(action.step, action.by)
        case AddLesson():
            room.add([await run_in_threadpool(step_of, LessonLink({"lesson": action.lesson}))])
        case AskOwnPhoto():
            room.add([await run_in_threadpool(_own_question, room.own_photo, action)])
        case End():
            classrooms.end(room)


async def _change_lesson(room: Room, member: Member, action: Lesson) -> None:
    if isinstance(step := room.find(action.step), LessonStep) and room.may_steer(member):
        room.show_lesson(member, step, await run_in_threadpool(room.screen_of(member, step).after, action.events))


async def act(request: Request) -> Response:
    room, member = member_of(request)
    try:
        action = _DECODER.decode(await body_of(request, _LONGEST_ACTION))
    except (ValueError, RecursionError):
        raise InputError("The class did not understand that. Reload the page.") from None
    if isinstance(action, Go):
        room.go(member, action.step)
    elif isinstance(action, Lesson):
        await _change_lesson(room, member, action)
    elif isinstance(action, Answer) and isinstance(member, Student):
        room.answer(member, action.step, action.answer)
    elif not isinstance(action, Answer) and member is room.teacher:
        await _lead(room, action)
    else:
        raise HTTPException(403, "Only the teacher leads, and only students answer.", NO_STORE)
    return Response(msgspec.json.encode(view_of(room, member)), headers=NO_STORE, media_type="application/json")
