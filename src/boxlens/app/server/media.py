"""Addresses for pictures and other bulky content, so that a rerun does not send them again."""

import streamlit as st
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from boxlens.app.server.visitors import current_tab, visitor_by_key
from boxlens.app.server.workers import run_in_worker
from boxlens.core.errors import InputError
from boxlens.engine.evaluator import Evaluator
from boxlens.render.drawing.pictures import for_browsers

SCREEN_SIDE = 2048
IMAGES_KEPT = 200
"""A class of thirty holds ninety, with those on either side, and what others have left must not push them out."""
# A name is a hash of the content, so a browser need never ask twice.
_HEADERS = {"Cache-Control": "private, max-age=3600, immutable", "X-Content-Type-Options": "nosniff"}


def media_url(content: bytes, slot: str, media_type: str = "image/jpeg") -> str:
    """Served to this browser alone, while it shows it. Later content in the same `slot` of this tab replaces it."""
    visitor = (tab := current_tab()).visitor
    return under_prefix(f"/visitor/{visitor.key}/media/{visitor.media.put((tab, slot), content, media_type)}")


async def _serve(request: Request) -> Response:
    visitor = visitor_by_key(request.path_params["key"])
    if not (visitor and visitor.owns(request) and (media := visitor.media.get(request.path_params["name"]))):
        return PlainTextResponse("This is no longer on the page.", 404)
    return Response(media.content, headers=_HEADERS, media_type=media.media_type)


MEDIA_ROUTE = Route("/{prefix:path}visitor/{key}/media/{name}", _serve)


def under_prefix(path: str) -> str:
    prefix = st.get_option("server.baseUrlPath").strip("/")
    return f"/{prefix}{path}" if prefix else path


def photo_url(evaluator: Evaluator, image: int, longest: int = SCREEN_SIDE, slot: str = "photo") -> str | None:
    content = encoded_photo(evaluator, image, longest)
    return media_url(content, slot) if content else None


def encoded_photo(evaluator: Evaluator, image: int, longest: int) -> bytes | None:
    return evaluator.uncorrected.recent(IMAGES_KEPT, _encoded, image, longest)


def _encoded(evaluator: Evaluator, image: int, longest: int) -> bytes | None:
    file = evaluator.data.images.photo[image]
    try:
        return run_in_worker(for_browsers, file.name, file.read(), longest) if file else None
    except InputError:
        return None
