"""Starting the server for `boxlens app`. Streamlit is imported late, once its options are in place."""

import inspect
import json
import os
import socket
import tempfile
import threading
import tomllib
import webbrowser
from collections.abc import Iterator, Mapping
from contextlib import chdir, suppress
from importlib import import_module
from pathlib import Path
from runpy import run_path
from typing import Any
from urllib.parse import urlsplit

import uvicorn

from boxlens.app.server.listening import Listening
from boxlens.core.garbage import settle_collections
from boxlens.io.workspace import SITE

RECONNECT_SECONDS = 100
"""How long a page that has lost its connection can take it up again."""
_WARM_MODULES = (
    "pandas",
    "boxlens.app.shell",
    "boxlens.app.pages.inspect.editing.edit_mode",
    "boxlens.app.pages.inspect.image_row",
    "boxlens.app.pages.inspect.viewer",
)

warming_up = threading.Lock()
"""A page waits for it, or it might find a module half imported."""


def streamlit_options(listening: Listening) -> dict[str, Any]:
    """By dotted name: those of the config.toml beside app.py, and what differs between launches."""
    public = urlsplit(listening.public_url or "")
    return dict(_flattened(tomllib.loads((SITE / ".streamlit/config.toml").read_text("utf-8")))) | {
        "server.address": listening.host,
        "server.port": listening.port,
        "server.headless": True,
        "server.baseUrlPath": listening.prefix,
        "server.allowedHosts": listening.allowed_hosts,
        "server.corsAllowedOrigins": [f"{public.scheme}://{public.netloc}"] if listening.public_url else [],
        "server.disconnectedSessionTTL": RECONNECT_SECONDS,
        "browser.serverAddress": listening.own_host,
        "browser.gatherUsageStats": False,
    }


def _flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        yield from _flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]


def _configure_streamlit(options: Mapping[str, Any]) -> None:
    """Streamlit reads its options once, from the home folder, the working folder and the environment.

    For that moment both folders are one of our own, so that nothing meant for other Streamlit apps applies.
    """
    environment = {name: value for name, value in os.environ.items() if not name.startswith("STREAMLIT_")}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path(".streamlit").mkdir()
        lines = [f"{name} = {json.dumps(value, ensure_ascii=False)}\n" for name, value in options.items()]
        Path(".streamlit/config.toml").write_text("".join(lines), "utf-8")
        _replace_environment(environment | {"HOME": folder, "USERPROFILE": folder})
        try:
            import streamlit as st

            ignored = [name for name, value in options.items() if st.get_option(name) != value]
        finally:
            _replace_environment(environment)
    if ignored:
        raise RuntimeError(f"Streamlit did not take the options {', '.join(ignored)}.")


def _replace_environment(variables: Mapping[str, str]) -> None:
    for name in os.environ.keys() - variables.keys():
        del os.environ[name]
    os.environ.update(variables)


def _warm_up() -> None:
    """While the browser loads its scripts. Streamlit's widgets import pandas when first used."""
    try:
        for module in _WARM_MODULES:
            import_module(module)
        # Streamlit calls this for its first element, and the first call looks up the file of every module.
        inspect.stack()
        settle_collections()
    finally:
        warming_up.release()


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, address_to_open: str | None) -> None:
        super().__init__(config)
        self._address_to_open = address_to_open

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        # Any sooner, it would hold up the start. From now on the browser has work of its own.
        threading.Thread(target=_warm_up, daemon=True).start()
        if self.started and self._address_to_open:
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=(self._address_to_open,), daemon=True).start()


def run(listening: Listening, address_to_open: str | None) -> None:
    """Serves until Ctrl+C, in this process, so that the data which the command line has loaded is not loaded again."""
    _configure_streamlit(streamlit_options(listening))
    config = uvicorn.Config(
        _load_app(),
        host=listening.host,
        port=listening.port,
        lifespan="on",
        log_level="warning",
        # It would record the owner's token.
        access_log=False,
        ws_per_message_deflate=False,
        ws_ping_interval=30,
        ws_ping_timeout=30,
        timeout_graceful_shutdown=3,
    )
    warming_up.acquire()
    with suppress(KeyboardInterrupt):
        _Server(config, address_to_open).run()


def _load_app() -> Any:
    """The `app` of app.py, which lies outside the package in a checkout."""
    return run_path(str(SITE / "app.py"))["app"]
