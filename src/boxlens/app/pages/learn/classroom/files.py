"""The files that go in and out of a class: photos, the answer sheet and the saved questions."""

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from boxlens.app.pages.learn.classroom.members import NO_STORE, body_of, member_of
from boxlens.features.classroom import question_file
from boxlens.features.classroom.answer_sheet import answer_sheet
from boxlens.features.classroom.sources import SOURCE_SIDE
from boxlens.render.drawing.pictures import for_browsers

MAX_PHOTO_BYTES = 48 * 1024**2


def _attachment(content: bytes, name: str, media_type: str) -> Response:
    return Response(content, 200, NO_STORE | {"Content-Disposition": f'attachment; filename="{name}"'}, media_type)


async def photo(request: Request) -> Response:
    room, member = member_of(request)
    if not (content := room.photo(member, request.path_params["name"])):
        raise HTTPException(404)
    # The name is a hash of the content.
    return Response(content, 200, NO_STORE | {"Cache-Control": "private, max-age=3600, immutable"}, "image/jpeg")


async def answers(request: Request) -> Response:
    room, _ = member_of(request)
    return _attachment(answer_sheet(room), f"boxlens-class-{room.code}.csv", "text/csv")


async def save_questions(request: Request) -> Response:
    room, _ = member_of(request)
    return _attachment(question_file.write_steps(room.steps), "boxlens-questions.json", "application/json")


async def open_questions(request: Request) -> Response:
    room, _ = member_of(request)
    room.open(await run_in_threadpool(question_file.read_steps, await body_of(request, question_file.MAX_BYTES)))
    return Response(None, 204)


async def take_own_photo(request: Request) -> Response:
    """Answers with the photo as the question will have it: upright, and without its metadata."""
    room, _ = member_of(request)
    content = await body_of(request, MAX_PHOTO_BYTES)
    room.own_photo = await run_in_threadpool(for_browsers, request.query_params.get("name", ""), content, SOURCE_SIDE)
    return Response(room.own_photo, 200, NO_STORE, "image/jpeg")
