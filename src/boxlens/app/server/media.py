"""Addresses for pictures and other bulky content, so that a rerun does not send them again."""

import secrets
from weakref import ref

import streamlit as st
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from boxlens.app.server.media_store import Media
from boxlens.app.server.visitors import current_tab, visitor_by_key
from boxlens.app.server.workers import run_in_worker
from boxlens.core.errors import InputError
from boxlens.engine.evaluator import Evaluator
from boxlens.render.drawing.pictures import Pictures, as_jpeg, for_browsers

SCREEN_SIDE = 2048
THUMBNAIL_SIDE = 128
_THUMBNAILS_KEPT = 1024
IMAGES_KEPT = 200
"""A class of thirty holds ninety, with those on either side, and what others have left must not push them out."""
# A name never stands for other content, so a browser need never ask twice.
_HEADERS = {"Cache-Control": "private, max-age=3600, immutable", "X-Content-Type-Options": "nosniff"}


def media_url(content: bytes, slot: str, media_type: str = "image/jpeg") -> str:
    """Served to this browser alone, while it shows it. Later content in the same `slot` of this tab replaces it."""
    visitor = (tab := current_tab()).visitor
    return under_prefix(f"/visitor/{visitor.key}/media/{visitor.media.put((tab, slot), content, media_type)}")


def thumbnail_url(evaluator: Evaluator, image: int, slot: str) -> str | None:
    """As `media_url`, but the page does not wait for it: the photo is decoded when the browser asks."""
    if not evaluator.data.images.photo[image]:
        return None
    visitor, original = (tab := current_tab()).visitor, ref(evaluator.uncorrected)

    def make() -> bytes | None:
        return owner.recent(_THUMBNAILS_KEPT, _thumbnail, image) if (owner := original()) else None

    media = Media(f"{evaluator.uncorrected.cached(_random_name)}-{image}.jpg", b"", "image/jpeg", make)
    return under_prefix(f"/visitor/{visitor.key}/media/{visitor.media.hold((tab, slot), media)}")


def _random_name(_: Evaluator) -> str:
    return secrets.token_hex(16)


def _thumbnail(evaluator: Evaluator, image: int) -> bytes:
    return as_jpeg(Pictures(evaluator).thumbnail(image, [], THUMBNAIL_SIDE))


async def _serve(request: Request) -> Response:
    visitor = visitor_by_key(request.path_params["key"])
    media = visitor.media.get(request.path_params["name"]) if visitor and visitor.owns(request) else None
    if not media or (content := await run_in_threadpool(media.make) if media.make else media.content) is None:
        return PlainTextResponse("This is no longer on the page.", 404)
    return Response(content, headers=_HEADERS, media_type=media.media_type)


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
