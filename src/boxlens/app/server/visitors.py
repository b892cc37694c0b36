"""Telling one browser from another, and freeing what the server holds for it once it has gone."""

import asyncio
import gc
import re
import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Protocol
from weakref import WeakSet, WeakValueDictionary

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from boxlens.app.server.media_store import MediaStore
from boxlens.io.workspace import Workspace

_COOKIE = "boxlens_visitor"
_CONNECTION_HEADER = "x-boxlens-visitor"
"""Set here, never by a browser: it tells the script whose WebSocket it is answering."""
_A_YEAR = 365 * 24 * 3600
# Waiting a little longer than Streamlit does means that no page comes back to freed data.
_GRACE_FACTOR = 1.1


class Closable(Protocol):
    def close(self) -> None: ...


@dataclass(eq=False)
class Visitor:
    """One browser, with all its tabs."""

    name: str
    """Its cookie. A browser that refuses cookies is a new visitor after each reload."""
    has_cookie: bool = False
    key: str = field(default_factory=lambda: secrets.token_hex(16))
    """Stands for it in addresses, which must not give the cookie away."""
    connections: int = 0
    has_gone: bool = False
    timer: asyncio.TimerHandle | None = None
    workspace: Workspace | None = None
    """What it opened last, for a reload or another tab."""
    job: object = None
    """The models that it has started, until their runs are opened."""
    media: MediaStore = field(default_factory=MediaStore)
    _resources: WeakSet[Closable] = field(default_factory=WeakSet)
    _page_state: WeakValueDictionary[int, Any] = field(default_factory=WeakValueDictionary)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def owns(self, connection: HTTPConnection) -> bool:
        """Whether a request may be this browser's. Without cookies, knowing the random address has to do."""
        return not self.has_cookie or secrets.compare_digest(cookie_of(connection) or "", self.name)

    def close_when_gone(self, resource: Closable) -> None:
        """Calls `resource.close()` then, unless the resource has been collected before."""
        with self._lock:
            self._resources.add(resource)

    def empty_when_gone(self, state: object) -> None:
        """Removes all attributes of `state` then, so it must be this visitor's alone."""
        with self._lock:
            self._page_state[id(state)] = state

    def free(self) -> None:
        """Streamlit keeps a closed tab's state, callbacks and fragments until a later visitor leaves.

        No public call drops them, so the objects that they hold are emptied instead.
        """
        self.has_gone, self.workspace, self.job = True, None, None
        self.media.clear()
        with self._lock:
            for resource in list(self._resources):
                resource.close()
            for state in list(self._page_state.values()):
                vars(state).clear()


_present: dict[str, Visitor] = {}


def visitor_by_key(key: str) -> Visitor | None:
    return next((visitor for visitor in _present.values() if visitor.key == key), None)


def cookie_of(connection: HTTPConnection) -> str | None:
    token = connection.cookies.get(_COOKIE, "")
    return token if re.fullmatch("[0-9a-f]{32}", token) else None


@contextmanager
def connected(cookie: str | None) -> Iterator[Visitor]:
    """Holds a visitor for as long as one of its WebSockets is open, and for a grace period after the last."""
    name = cookie or secrets.token_hex(16)
    visitor = _present.setdefault(name, Visitor(name, has_cookie=bool(cookie)))
    visitor.connections += 1
    if visitor.timer:
        visitor.timer.cancel()
    try:
        yield visitor
    finally:
        visitor.connections -= 1
        if not visitor.connections:
            grace = st.get_option("server.disconnectedSessionTTL") * _GRACE_FACTOR
            visitor.timer = asyncio.get_running_loop().call_later(grace, _forget, name)


def _forget(name: str) -> None:
    visitor = _present.pop(name)
    had_data = visitor.workspace is not None
    visitor.free()
    if had_data:
        # A data set and its caches refer to each other.
        gc.collect()


def tracking_visitors(app: ASGIApp) -> ASGIApp:
    """Middleware that sends a random name along with each page, and counts each browser's WebSockets."""

    async def respond(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                name = cookie_of(HTTPConnection(scope)) or secrets.token_hex(16)
                cookie = f"{_COOKIE}={name}; Max-Age={_A_YEAR}; Path=/; HttpOnly; SameSite=Lax"
                MutableHeaders(scope=message).append("set-cookie", cookie)
            await send(message)

        if scope["type"] == "websocket":
            with connected(cookie_of(HTTPConnection(scope))) as visitor:
                MutableHeaders(scope=scope)[_CONNECTION_HEADER] = visitor.name
                await app(scope, receive, send)
        else:
            is_page = scope["type"] == "http" and "text/html" in HTTPConnection(scope).headers.get("accept", "")
            await app(scope, receive, send_with_cookie if is_page else send)

    return respond


@dataclass(frozen=True, eq=False)
class Tab:
    visitor: Visitor


def current_tab() -> Tab:
    """The browser tab that the running script serves."""
    tab: Tab | None = st.session_state.get("browser-tab")
    if tab and not tab.visitor.has_gone:
        return tab
    if tab:
        # Only a browser without cookies can still be here: after a lost connection it counts as another.
        st.session_state.clear()
    found = _present.get(st.context.headers.get(_CONNECTION_HEADER, ""))
    tab = st.session_state["browser-tab"] = Tab(found or Visitor(secrets.token_hex(16)))
    return tab


def current_visitor() -> Visitor:
    return current_tab().visitor


def visitor() -> str:
    return current_visitor().name


class DeferredDownload:
    """For `st.download_button`, which would keep a plain function, and the data in it, after the visitor has gone."""

    def __init__(self, make: Callable[[], Any]) -> None:
        self._make = make
        current_visitor().empty_when_gone(self)

    def __call__(self) -> Any:
        return self._make()


def free_page_state_when_gone() -> None:
    """Registers this tab's state objects, through which callbacks and fragments hold the visitor's own data."""
    if (owner := current_visitor()).workspace:
        for value in st.session_state.to_dict().values():
            if type(value).__module__.startswith(("boxlens.app.state.", "boxlens.app.pages.")):
                owner.empty_when_gone(value)
