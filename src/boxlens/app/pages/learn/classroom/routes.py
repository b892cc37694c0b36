"""Everything under /class. Paths here are without that prefix."""

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route, WebSocketRoute

from boxlens.app.pages.learn.classroom import actions, files, joining, live, pages
from boxlens.app.pages.learn.classroom.members import NO_STORE
from boxlens.core.errors import InputError


def _refuse(request: Request, error: Exception) -> Response:
    return PlainTextResponse(str(error), 422, NO_STORE)


# A student's page is /CODE and the teacher's /CODE/lead. Each has the same requests below it.
_PAGES = ("/{code}", "/{code}/lead")
CLASS_APP = Starlette(
    routes=[
        Route("/", joining.show_form),
        Route("/join", joining.join, methods=["POST"]),
        Route("/start", joining.start, methods=["POST"]),
        Route("/modules/{version}/{name:path}", pages.module),
        Route("/{code}", joining.student_page),
        Route("/{code}/lead", joining.teacher_page),
        Route("/{code}/lead/answers.csv", files.answers),
        Route("/{code}/lead/questions.json", files.save_questions),
        Route("/{code}/lead/questions.json", files.open_questions, methods=["PUT"]),
        Route("/{code}/lead/own-photo", files.take_own_photo, methods=["PUT"]),
        *(Route(page + "/photos/{name}", files.photo) for page in _PAGES),
        *(Route(page + "/act", actions.act, methods=["POST"]) for page in _PAGES),
        *(WebSocketRoute(page + "/live", live.follow) for page in _PAGES),
    ],
    exception_handlers={InputError: _refuse},
)
