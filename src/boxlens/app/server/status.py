"""What an open page asks every few seconds: whether the server is there, and whether its files have changed."""

import asyncio
import secrets
from weakref import WeakKeyDictionary

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from boxlens.app.server.media import under_prefix
from boxlens.app.server.modules import VERSION
from boxlens.app.server.visitors import current_visitor, visitor_by_key
from boxlens.io.file_changes import WatchedFiles

# A scan that takes longer goes on by itself, and a later request gets its result.
_SECONDS_TO_WAIT = 0.3
_names: WeakKeyDictionary[WatchedFiles, str] = WeakKeyDictionary()


def status_url(files: WatchedFiles) -> str:
    return under_prefix(f"/visitor/{current_visitor().key}/status/{_names.setdefault(files, secrets.token_hex(8))}")


def changed_nouns(files: WatchedFiles) -> list[str]:
    """The page runs again when these differ, and not for each further file of a long run."""
    return sorted({change.noun for change in files.changes})


async def _status(request: Request) -> Response:
    """`changed` is null once the server no longer knows the page, as after a restart."""
    visitor, changed = visitor_by_key(request.path_params["key"]), None
    known = (reference() for reference in _names.keyrefs())
    files = next((each for each in known if each and _names[each] == request.path_params["name"]), None)
    if visitor and visitor.owns(request) and files:
        await asyncio.wait([asyncio.get_running_loop().run_in_executor(None, files.look)], timeout=_SECONDS_TO_WAIT)
        changed = changed_nouns(files)
    return JSONResponse({"version": VERSION, "changed": changed}, headers={"Cache-Control": "no-store"})


STATUS_ROUTE = Route("/{prefix:path}visitor/{key}/status/{name}", _status)
