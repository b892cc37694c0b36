"""Who gets in. The gate stands before the whole app: pages, photos, uploads and WebSockets.

Only a live class is answered in front of it, by routes that cannot reach the app (pages/learn/classroom).
"""

import asyncio
from collections.abc import Mapping
from html import escape
from pathlib import Path
from urllib.parse import parse_qs, quote, urlsplit

import streamlit as st
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from boxlens.app.server import classrooms, launch
from boxlens.app.server.access import OWNER_KEY, is_same_secret
from boxlens.app.server.listening import is_loopback

_LONGEST_FORM = 4096
_SECONDS_A_WRONG_GUESS = 0.5
_HEADERS = {"Cache-Control": "no-store"}
_POLICY_VIOLATION = 1008


def is_owner() -> bool:
    """Whether the running script serves the person who started boxlens."""
    return has_owners_cookie(st.context.cookies)


def has_owners_cookie(cookies: Mapping[str, str]) -> bool:
    cookie = cookies.get(_cookie_name("owner"))
    return isinstance(cookie, str) and is_same_secret(cookie, launch.current.access.owner_token)


def _cookie_name(kind: str) -> str:
    """Servers on one machine share their cookies, so the port tells them apart."""
    listening = launch.current.listening
    return f"boxlens_{kind}_{listening.port if listening else 0}"


class Gate:
    """Middleware. The passphrase, or the owner's token, earns a cookie that holds until the server stops."""

    def __init__(self, app: ASGIApp) -> None:
        self._app, self._guessing = app, asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app
        if scope["type"] == "websocket":
            if not may_enter(connection := HTTPConnection(scope)) or is_from_another_site(connection):
                answer = WebSocketClose(_POLICY_VIOLATION)
        elif scope["type"] == "http":
            request = Request(scope, receive)
            if OWNER_KEY in request.query_params:
                answer = _redeem_token(request)
            elif not may_enter(request):
                answer = await self._ask_for_passphrase(request)
        await answer(scope, receive, send)

    async def _ask_for_passphrase(self, request: Request) -> Response:
        access = launch.current.access
        if not access.passphrase:
            return PlainTextResponse("This boxlens serves only its own computer. Start it with --host.", 403, _HEADERS)
        if "text/html" not in request.headers.get("accept", ""):
            return PlainTextResponse("This boxlens asks for a passphrase.", 401, _HEADERS)
        if request.method != "POST":
            return _form("")
        body = b""
        async for chunk in request.stream():
            if len(body := body + chunk) > _LONGEST_FORM:
                break
        given = parse_qs(body.decode(errors="replace")).get("passphrase", [""])[0]
        # Guesses are checked one at a time, so that many connections guess no faster than one.
        async with self._guessing:
            if not access.is_passphrase(given):
                await asyncio.sleep(_SECONDS_A_WRONG_GUESS)
                return _form("That is not the passphrase.")
        return _with_cookie(_back_to_page(request), "pass", access.passphrase_cookie)


def may_enter(connection: HTTPConnection) -> bool:
    access = launch.current.access
    for kind, secret in (("owner", access.owner_token), ("pass", access.passphrase_cookie)):
        if is_same_secret(connection.cookies.get(_cookie_name(kind), ""), secret):
            return True
    # Another ASGI server may listen on more addresses than boxlens was told of.
    local_address, _ = connection.scope.get("server") or (None, None)
    return not access.passphrase and (access.is_open_to_all or is_loopback(local_address))


def is_from_another_site(connection: HTTPConnection) -> bool:
    """Streamlit would trust every port of localhost, and look up this machine's outside address for other sites."""
    origin = connection.headers.get("origin")
    if origin is None or origin in st.get_option("server.corsAllowedOrigins"):
        return False
    return urlsplit(origin).netloc != connection.headers.get("host")


def _redeem_token(request: Request) -> Response:
    """Right or wrong, the token leaves the address bar, so that a copied link does not carry it."""
    access, response = launch.current.access, _back_to_page(request)
    is_right = access.redeem(request.query_params[OWNER_KEY])
    return _with_cookie(response, "owner", access.owner_token) if is_right else response


def _back_to_page(request: Request) -> Response:
    """By a relative address, which holds under any proxy and cannot lead to another site."""
    page, query = quote(request.scope["path"].rpartition("/")[2]), request.url.remove_query_params(OWNER_KEY).query
    return Response(None, 303, {**_HEADERS, "Location": f"./{page}?{query}" if query else f"./{page}"})


def _with_cookie(response: Response, kind: str, secret: str) -> Response:
    # Other sites behind the same proxy do not get it.
    path = "/" + st.get_option("server.baseUrlPath").strip("/")
    response.set_cookie(_cookie_name(kind), secret, path=path, httponly=True, samesite="lax")
    return response


def _form(problem: str) -> Response:
    page = Path(__file__).with_name("passphrase.html").read_text("utf-8")
    if classrooms.ROOMS.by_code:
        page = page.replace("<!-- class -->", f'<a href="{escape(classrooms.url())}">Join a class with its code</a>')
    return HTMLResponse(page.replace("<!-- problem -->", problem), 401, _HEADERS)
