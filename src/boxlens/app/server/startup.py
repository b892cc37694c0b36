"""Starting Streamlit, and telling a person at this machine from a visitor."""

import gc
import socket
import threading
from functools import cache
from importlib import import_module
from urllib.parse import urlsplit

import streamlit as st
from streamlit import config
from streamlit.web import cli
from streamlit.web.server.starlette import starlette_server

from boxlens.app.server.listening import Listening, is_loopback
from boxlens.io.workspace import SITE

warming_up = threading.Lock()
"""A page waits for it, or it might find a module half imported."""


def is_local_visitor() -> bool:
    """A proxy also connects over loopback, but names another host or says whom it forwards."""
    headers = st.context.headers
    forwarded = any(name.lower().startswith(("forwarded", "x-forwarded", "x-real-ip", "via")) for name in headers)
    host = urlsplit(f"//{headers.get('Host', 'localhost')}").hostname
    return is_loopback(st.get_option("server.address")) and is_loopback(host) and not forwarded


def flags(listening: Listening, open_browser: bool) -> list[str]:
    """What differs between launches. The rest is in the config.toml beside app.py."""
    options = {
        "server.address": listening.host,
        "server.port": listening.port,
        "server.headless": str(not open_browser).lower(),
        # With a name to show, Streamlit does not look up this machine's outside address.
        "browser.serverAddress": listening.own_host,
        "logger.hideWelcomeMessage": "true",
        **({"server.baseUrlPath": listening.prefix} if listening.prefix else {}),
    }
    hosts = [] if listening.allowed_hosts == ["localhost", "127.0.0.1"] else listening.allowed_hosts
    return [*(f"--{name}={value}" for name, value in options.items()), *(f"--server.allowedHosts={h}" for h in hosts)]


def _warm_up() -> None:
    """While the server starts and the browser loads its scripts. Streamlit's widgets import pandas when first used."""
    try:
        for module in (
            "pandas",
            "boxlens.app.shell",
            "boxlens.app.pages.inspect.toolbar",
            "boxlens.app.pages.inspect.viewer",
        ):
            import_module(module)
        # What exists by now stays, so a collection, which stops every visitor, need not go through it.
        gc.freeze()
    finally:
        warming_up.release()


def _send_at_once() -> None:
    """On Streamlit's socket, the end of an answer waits some 40 ms until the browser has acknowledged its start."""
    bind = starlette_server._bind_socket

    def bind_without_delay(address: str, port: int, backlog: int) -> socket.socket:
        listener = bind(address, port, backlog)
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener

    starlette_server._bind_socket = bind_without_delay


def _read_the_theme_once() -> None:
    """For every rerun, Streamlit goes through all its options once for each section of the theme."""
    config.get_options_for_section = cache(config.get_options_for_section)


def run(listening: Listening, open_browser: bool) -> None:
    _send_at_once()
    _read_the_theme_once()
    warming_up.acquire()
    threading.Thread(target=_warm_up, daemon=True).start()
    # In this process, so that the data which the command line has loaded is not loaded again.
    cli.main(["run", str(SITE / "app.py"), *flags(listening, open_browser)], prog_name="streamlit")
