"""Telling one browser from another, so that a reload finds its upload and its own review of the samples."""

import re
import secrets
from weakref import WeakValueDictionary

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from boxlens.io.workspace import Workspace

_COOKIE = "boxlens_visitor"
_A_YEAR = 365 * 24 * 3600
# An upload is here only for as long as one of the browser's pages holds it.
_opened: WeakValueDictionary[str, Workspace] = WeakValueDictionary()


def _valid(token: object) -> str | None:
    return token if isinstance(token, str) and re.fullmatch("[0-9a-f]{32}", token) else None


def naming_visitors(app: ASGIApp) -> ASGIApp:
    """Middleware that sends a random name along with each page."""

    async def respond(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_cookie(message: Message) -> None:
            headers = MutableHeaders(scope=message) if message["type"] == "http.response.start" else None
            if headers and "text/html" in HTTPConnection(scope).headers.get("accept", ""):
                token = _valid(HTTPConnection(scope).cookies.get(_COOKIE)) or secrets.token_hex(16)
                headers.append("set-cookie", f"{_COOKIE}={token}; Max-Age={_A_YEAR}; Path=/; HttpOnly; SameSite=Lax")
            await send(message)

        await app(scope, receive, send_with_cookie)

    return respond


def visitor() -> str:
    """A browser that refuses cookies is a new visitor after each reload."""
    return str(st.session_state.setdefault("visitor", _valid(st.context.cookies.get(_COOKIE)) or secrets.token_hex(16)))


def remember(workspace: Workspace) -> None:
    _opened[visitor()] = workspace


def last_opened() -> Workspace | None:
    return _opened.get(visitor())
