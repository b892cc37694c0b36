"""The app's JavaScript modules, and the route that serves them.

A module's name is its path inside `app/`, such as "web/dom.js". Its address also holds a hash of all modules, so a
browser may keep it for good and still never runs an old one after an upgrade.
"""

import hashlib
import posixpath
import re
from pathlib import Path
from urllib.parse import quote

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute, Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from boxlens.app.server.media import under_prefix

APP_FOLDER = Path(__file__).parents[1]
# Read once, so that a running server keeps to one version, and no request ever names a file on disk.
_SOURCES = {
    path.relative_to(APP_FOLDER).as_posix(): path.read_text("utf-8") for path in sorted(APP_FOLDER.rglob("*.js"))
}
VERSION = hashlib.sha256(repr(_SOURCES).encode()).hexdigest()[:12]
_DEFAULT_PAGE = "inspect"
_IMPORT = re.compile(r'^(?:import |(?:import|export) [^;]*? from )"(\.[^"]+)";', re.MULTILINE)


def module_url(name: str) -> str:
    return under_prefix(f"/boxlens-modules/{VERSION}/{name}")


def with_imports(name: str) -> list[str]:
    """A module and all that it imports, directly or not, in the order in which a browser runs them."""
    seen: set[str] = set()

    def visit(module: str) -> list[str]:
        if module in seen:
            return []
        seen.add(module)
        imported = (posixpath.join(posixpath.dirname(module), path) for path in _IMPORT.findall(_SOURCES[module]))
        return [*(each for path in imported for each in visit(posixpath.normpath(path))), module]

    return visit(name)


def preloading_modules(app: ASGIApp) -> ASGIApp:
    """Middleware that names a page's modules in its headers, so that they arrive while Streamlit's script loads."""

    async def respond(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_links(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if headers.get("content-type", "").startswith("text/html"):
                    for name in _modules_of_page(scope["path"]):
                        headers.append("link", f"<{quote(module_url(name))}>; rel=modulepreload")
            await send(message)

        await app(scope, receive, send_with_links)

    return respond


def _modules_of_page(path: str) -> list[str]:
    """Those of one page only, without its subfolders, since nginx refuses an answer with more than 4 kB of headers."""
    page = path.removeprefix(under_prefix("")).strip("/") or _DEFAULT_PAGE
    return sorted(
        {each for name in _SOURCES if posixpath.dirname(name) == f"pages/{page}" for each in with_imports(name)}
    )


async def serve_module(request: Request) -> Response:
    source = _SOURCES.get(request.path_params["name"])
    if source is None or request.path_params["version"] != VERSION:
        return PlainTextResponse("No such module. Reload the page.", 404, {"Cache-Control": "no-store"})
    # Private, or a proxy's cache would answer without asking for the passphrase.
    headers = {"Cache-Control": "private, max-age=31536000, immutable"}
    return Response(source, headers=headers, media_type="text/javascript")


MODULE_ROUTES: list[BaseRoute] = [Route("/{prefix:path}boxlens-modules/{version}/{name:path}", serve_module)]
