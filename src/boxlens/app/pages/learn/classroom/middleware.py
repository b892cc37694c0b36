"""Takes the requests under /class. They never reach the gate or the app, so a code opens nothing but its class."""

from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from boxlens.app.server import classrooms, launch
from boxlens.app.server.gate import is_from_another_site, may_enter


def _is_refused(connection: HTTPConnection) -> bool:
    serves_only_itself = not launch.current.access.passphrase and not may_enter(connection)
    return serves_only_itself or is_from_another_site(connection)


def serving_classrooms(app: ASGIApp) -> ASGIApp:
    """Middleware, which must come before the gate."""

    async def respond(scope: Scope, receive: Receive, send: Send) -> None:
        base, path = classrooms.url(), scope.get("path", "")
        if path != base and not path.startswith(base + "/"):
            await app(scope, receive, send)
        elif _is_refused(HTTPConnection(scope)):
            refusal = PlainTextResponse("This class cannot be reached from here.", 403, {"Cache-Control": "no-store"})
            await (refusal if scope["type"] == "http" else WebSocketClose())(scope, receive, send)
        else:
            # Imported at the top, it would make every start of the app a quarter slower.
            from boxlens.app.pages.learn.classroom.routes import CLASS_APP

            inside = path.removeprefix(base).rstrip("/") or "/"
            await CLASS_APP({**scope, "path": inside, "root_path": ""}, receive, send)

    return respond
