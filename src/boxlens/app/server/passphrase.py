"""The optional passphrase. It stands before everything that the server answers: pages, photos and uploads."""

import asyncio
import hmac
import os
import secrets
import unicodedata
from pathlib import Path
from urllib.parse import parse_qs

from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

PASSPHRASE_VARIABLE = "BOXLENS_PASSPHRASE"
_COOKIE = "boxlens_pass"
_LONGEST_FORM = 4096
_SECONDS_A_WRONG_GUESS = 0.5
_HEADERS = {"Cache-Control": "no-store"}


def _typed(text: str) -> bytes:
    """Phones add a space, and systems differ in how they write an accent."""
    return unicodedata.normalize("NFC", text.strip()).encode(errors="replace")


def passphrase() -> bytes:
    return _typed(os.environ.get(PASSPHRASE_VARIABLE, ""))


class PassphraseCheck:
    """Middleware. A browser that gives the passphrase gets a cookie, which holds until the server stops."""

    def __init__(self, app: ASGIApp) -> None:
        self._app, self._passphrase, self._token = app, passphrase(), secrets.token_hex(32)
        # Two servers on one machine share their cookies.
        self._cookie = f"{_COOKIE}_{secrets.token_hex(4)}"
        self._turn = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or not self._passphrase or self._has_passed(HTTPConnection(scope)):
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await WebSocketClose(1008)(scope, receive, send)
        else:
            await (await self._answer(Request(scope, receive)))(scope, receive, send)

    def _has_passed(self, connection: HTTPConnection) -> bool:
        return hmac.compare_digest(_typed(connection.cookies.get(self._cookie, "")), self._token.encode())

    async def _answer(self, request: Request) -> Response:
        if "text/html" not in request.headers.get("accept", ""):
            return PlainTextResponse("This boxlens asks for a passphrase.", 401, _HEADERS)
        if request.method != "POST":
            return _form("")
        body = b""
        async for chunk in request.stream():
            if len(body := body + chunk) > _LONGEST_FORM:
                break
        given = parse_qs(body.decode(errors="replace")).get("passphrase", [""])[0]
        # Guesses wait in one line, so that many connections guess no faster than one.
        async with self._turn:
            if not hmac.compare_digest(_typed(given), self._passphrase):
                await asyncio.sleep(_SECONDS_A_WRONG_GUESS)
                return _form("That is not the passphrase.")
        # A query alone leads back to the page that was asked for, under any proxy or prefix.
        response = Response(None, 303, {**_HEADERS, "Location": f"?{request.url.query}"})
        response.set_cookie(self._cookie, self._token, httponly=True, samesite="lax")
        return response


def _form(problem: str) -> Response:
    page = Path(__file__).with_suffix(".html").read_text("utf-8")
    return HTMLResponse(page.replace("<!-- problem -->", problem), 401, _HEADERS)
