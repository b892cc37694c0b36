"""The routes through which a browser saves its edits and fetches photos ahead, without running a page."""

import secrets
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode
from weakref import WeakValueDictionary

import msgspec
import streamlit as st
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from boxlens.app.server.media import SCREEN_SIDE, encoded_photo, under_prefix
from boxlens.app.server.visitors import Visitor, current_visitor
from boxlens.app.state.review import LiveLog, browser_id
from boxlens.app.widgets.components import component
from boxlens.core.errors import InputError
from boxlens.features.review.edits import Edit, Receipt, Undo, saved
from boxlens.render.drawing.photo_cache import LARGEST_SIDE

_LONGEST_BODY = 256 * 1024
_EDITS = msgspec.json.Decoder(list[Edit | Undo])


@dataclass(eq=False)
class _Channel:
    log: LiveLog
    visitor: Visitor
    browser: str
    token: str = field(default_factory=lambda: secrets.token_hex(16))


# Each is held by its tab's state, and goes with it.
_channels: WeakValueDictionary[str, _Channel] = WeakValueDictionary()


def _url_of(log: LiveLog) -> str:
    channel: _Channel | None = st.session_state.get("editor-channel")
    if not channel or channel.log is not log:
        channel = st.session_state["editor-channel"] = _Channel(log, current_visitor(), browser_id())
        _channels[channel.token] = channel
        channel.visitor.empty_when_gone(channel)
    return under_prefix(f"/edits/{channel.token}")


def link_to(log: LiveLog) -> dict[str, Any]:
    """For web/editor/outbox.js. `labels` says whose edits it may send, and stays the same when the server restarts."""
    fingerprint = log.shown.task.fingerprints[0]
    return {
        "url": _url_of(log),
        "labels": (fingerprint.summary.location or fingerprint.digest)[:24],
        "revision": log.shown.revision,
        "seen": log.shown.latest_id,
    }


def keep_in_step(log: LiveLog) -> None:
    """Sends what the browser still holds, and runs the page again when there are new decisions."""
    component(__file__, "sync")(key="editor-sync", data=link_to(log), on_news_change=lambda: None)


def lazy_photo_url(log: LiveLog, image: str, is_sharp: bool) -> str:
    """The photo is made only when the browser asks for it."""
    return f"{_url_of(log)}/photo?{urlencode({'image': image, 'sharp': int(is_sharp)}, errors='replace')}"


def _channel_of(request: Request) -> _Channel | None:
    channel = _channels.get(request.path_params["token"])
    # It is emptied once its visitor has gone.
    return channel if channel and vars(channel) and channel.visitor.owns(request) else None


async def _take_edits(request: Request) -> Response:
    if not (channel := _channel_of(request)):
        return PlainTextResponse("This page is no longer open.", 404)
    body = b""
    try:
        async for chunk in request.stream():
            if len(body := body + chunk) > _LONGEST_BODY:
                return PlainTextResponse("Send fewer edits at once.", 413)
        edits = _EDITS.decode(body)
    except (ClientDisconnect, msgspec.DecodeError) as error:
        return PlainTextResponse(f"Expected a list of edits. {error}", 400)
    answer = await run_in_threadpool(_save, channel, edits)
    return Response(msgspec.json.encode(answer), media_type="application/json")


def _save(channel: _Channel, edits: list[Edit | Undo]) -> dict[str, Any]:
    """An edit has a receipt once it is on disk, or refused for good. The browser sends all others again."""
    receipts, problem = list[Receipt](), ""
    with channel.log.writing:
        try:
            log = channel.log.read()
            for edit in edits:
                receipt, log = saved(log, edit, channel.browser)
                channel.log.latest = log
                receipts.append(receipt)
        except InputError as error:
            problem = str(error)
    return {"revision": channel.log.latest.revision, "receipts": receipts, "problem": problem}


def _photo(request: Request) -> Response:
    task = channel.log.shown.task if (channel := _channel_of(request)) else None
    image = task and task.open_image(request.query_params.get("image", ""))
    place = task.place_of(image) if task and image else None
    side = LARGEST_SIDE if request.query_params.get("sharp") == "1" else SCREEN_SIDE
    if not (place and (content := encoded_photo(*place, side))):
        return PlainTextResponse("There is no such photo.", 404)
    headers = {"Cache-Control": "private, max-age=3600", "X-Content-Type-Options": "nosniff"}
    return Response(content, headers=headers, media_type="image/jpeg")


EDITOR_ROUTES = [
    Route("/{prefix:path}edits/{token}", _take_edits, methods=["POST"]),
    Route("/{prefix:path}edits/{token}/photo", _photo),
]
