"""Starting a class, joining one, and coming back to it."""

import secrets
from urllib.parse import parse_qsl

import numpy as np
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from boxlens.app.pages.learn.classroom import pages
from boxlens.app.pages.learn.classroom.invitation import invitations
from boxlens.app.pages.learn.classroom.members import NO_STORE, STUDENT_COOKIE, body_of, find_member, student_token
from boxlens.app.server import classrooms
from boxlens.app.server.gate import has_owners_cookie, may_enter
from boxlens.app.server.visitors import cookie_of
from boxlens.core.errors import InputError
from boxlens.features.classroom.plan import prepared_steps
from boxlens.features.classroom.room import LONGEST_NAME, Room
from boxlens.features.classroom.rooms import TooManyGuessesError, clean_code
from boxlens.features.classroom.steps import step_of

_LONGEST_FORM = 4096
_A_WEEK = 7 * 24 * 3600
_NO_COOKIES = "This browser does not keep cookies, and a class needs one to know you again. Allow them, and try again."


def _form(request: Request, status: int = 200, **fields: str) -> Response:
    """It sets the student's cookie, so that pressing Join twice makes one student."""
    led = classrooms.ROOMS.led_by(cookie_of(request) or "")
    lead_url = classrooms.url(led.code, "lead") if led else ""
    response = pages.page("join.html", status, longest_name=LONGEST_NAME, lead_url=lead_url, **fields)
    token = student_token(request) or secrets.token_hex(16)
    response.set_cookie(STUDENT_COOKIE, token, _A_WEEK, path=classrooms.url(), httponly=True, samesite="lax")
    return response


async def show_form(request: Request) -> Response:
    return _form(request)


async def student_page(request: Request) -> Response:
    code = clean_code(request.path_params["code"])
    if find_member(request):
        return pages.live_page("student", code)
    return _form(request, code=code, key=request.query_params.get("key", ""))


async def join(request: Request) -> Response:
    form = dict(parse_qsl((await body_of(request, _LONGEST_FORM)).decode(errors="replace")))
    code, name, key = clean_code(form.get("code", "")), form.get("name", ""), form.get("key", "")
    try:
        if not (token := student_token(request)):
            raise InputError(_NO_COOKIES)
        if not (room := classrooms.ROOMS.guess(code, request.client.host if request.client else "", key)):
            raise InputError("No class has this code. Check it, or ask whether the class has ended.")
        room.join(token, name)
    except InputError as error:
        status = 429 if isinstance(error, TooManyGuessesError) else 422
        return _form(request, status, code=code, name=name, key=key, problem=str(error))
    return RedirectResponse(classrooms.url(code), 303, NO_STORE)


async def start(request: Request) -> Response:
    """For anybody whom the app lets in. A class's code is not enough."""
    if not may_enter(request):
        return pages.notice(403, "To start a class, open boxlens with its passphrase, and go to Learn.")
    if not (teacher := cookie_of(request)):
        return pages.notice(422, _NO_COOKIES)
    if not (room := classrooms.ROOMS.led_by(teacher)):
        steps = await run_in_threadpool(lambda: [*map(step_of, prepared_steps(np.random.default_rng()))])
        try:
            room = classrooms.ROOMS.start(
                Room(classrooms.ROOMS.unused_code(), teacher, steps), has_owners_cookie(request.cookies)
            )
        except InputError as error:
            return pages.notice(429, str(error))
    classrooms.keep_running(room)
    return RedirectResponse(classrooms.url(room.code, "lead"), 303, NO_STORE)


async def teacher_page(request: Request) -> Response:
    if not (found := find_member(request)):
        return pages.notice(403, "This class has ended, or another browser leads it.")
    room, _ = found
    return pages.live_page("teacher", room.code, invitations=invitations(request, room))
