"""The HTML of a class, and the scripts that it may load."""

from dataclasses import asdict
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from boxlens.app.pages.learn.classroom.members import NO_STORE
from boxlens.app.server import classrooms
from boxlens.app.server.media import under_prefix
from boxlens.app.server.modules import VERSION, serve_module, with_imports
from boxlens.app.widgets.components import style_sheet, text_beside
from boxlens.features.classroom.kinds.registry import KINDS
from boxlens.features.classroom.question import LONGEST_CLASS_NAME, MOST_OBJECTS
from boxlens.features.classroom.steps import CLASS_LESSONS
from boxlens.features.lessons.board import BOARD_STYLES

_TEMPLATES = Environment(loader=PackageLoader(__package__, ""), autoescape=True)
_MODULES = {role: with_imports(f"pages/learn/classroom/{role}.js") for role in ("student", "teacher")}
_BOARD = "pages/learn/board.js"
# The teacher's own photo is shown from a blob, and the QR code from a data URL.
_POLICY = "default-src 'self'; style-src 'unsafe-inline'; img-src 'self' blob: data:; connect-src 'self' ws: wss:"
_HEADERS = NO_STORE | {"Content-Security-Policy": f"{_POLICY}; frame-ancestors 'self'"}


def page(template: str, status: int = 200, **values: Any) -> Response:
    html = _TEMPLATES.get_template(template).render(base=classrooms.url(), app=under_prefix(""), **values)
    return HTMLResponse(html, status, _HEADERS)


def notice(status: int, text: str) -> Response:
    return page("notice.html", status, text=text)


@cache
def _assets(role: str) -> dict[str, Any]:
    """The lesson's board keeps its own style sheet, in a shadow root as on the Learn page."""
    return {
        "css": style_sheet([name for name in _MODULES[role] if name != _BOARD]),
        "board_css": style_sheet(with_imports(_BOARD)),
        "board_html": text_beside(_BOARD, ".html"),
        "styles": [asdict(style) for style in BOARD_STYLES],
        "kinds": {key: kind.title for key, kind in KINDS.items()},
        "lessons": {key: lesson.title for key, lesson in CLASS_LESSONS.items()},
        "most_objects": MOST_OBJECTS,
        "longest_class_name": LONGEST_CLASS_NAME,
    }


def live_page(role: str, code: str, **values: Any) -> Response:
    modules = [classrooms.url("modules", VERSION, name) for name in _MODULES[role]]
    return page(f"{role}.html", code=code, modules=modules, **_assets(role), **values)


async def module(request: Request) -> Response:
    if not any(request.path_params["name"] in names for names in _MODULES.values()):
        raise HTTPException(404)
    return await serve_module(request)
