"""Who a request is from. One from outside a class gets the same answer whether or not that class exists."""

import re

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, HTTPConnection, Request

from boxlens.app.server.access import is_same_secret
from boxlens.app.server.classrooms import ROOMS
from boxlens.app.server.visitors import cookie_of
from boxlens.core.errors import InputError
from boxlens.features.classroom.room import Member, Room
from boxlens.features.classroom.rooms import clean_code

STUDENT_COOKIE = "boxlens_student"
NO_STORE = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


def student_token(connection: HTTPConnection) -> str | None:
    token = connection.cookies.get(STUDENT_COOKIE, "")
    return token if re.fullmatch("[0-9a-f]{32}", token) else None


def find_member(connection: HTTPConnection) -> tuple[Room, Member] | None:
    """The teacher is known by the app's own cookie, which outlasts a restart of the browser."""
    if not (room := ROOMS.by_code.get(clean_code(connection.path_params["code"]))):
        return None
    if connection.scope["path"].split("/")[2:3] == ["lead"]:
        return (room, room.teacher) if is_same_secret(cookie_of(connection) or "", room.teacher.token) else None
    student = room.students.get(student_token(connection) or "")
    return (room, student) if student else None


def member_of(request: Request) -> tuple[Room, Member]:
    if not (found := find_member(request)):
        raise HTTPException(403, "This browser is not in that class, or the class has ended.", NO_STORE)
    return found


async def body_of(request: Request, limit: int) -> bytes:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > limit:
                raise InputError(f"That is larger than the limit of {limit / 1024**2:.2g} MB.")
    except ClientDisconnect:
        raise InputError("The connection was lost.") from None
    return bytes(body)
