"""What the server does when it starts, however it was started."""

import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st

from boxlens.app.server import launch
from boxlens.app.server.access import choose_access
from boxlens.app.server.listening import Listening, is_loopback


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    if not launch.current.listening:
        follow_streamlit_options()
    if workspace := launch.current.workspace:
        # The first look notes how the photos are, so it cannot wait for a visitor.
        threading.Thread(target=workspace.files.look, daemon=True).start()
    yield


def follow_streamlit_options() -> None:
    """Under `streamlit run app.py`, Streamlit's own options say who can reach the server."""
    host = st.get_option("server.address") or "0.0.0.0"
    listening = Listening(host, st.get_option("server.port"), base_path=st.get_option("server.baseUrlPath"))
    # Another host name means that a proxy stands in front.
    names = [*(st.get_option("server.allowedHosts") or ["*"]), st.get_option("browser.serverAddress")]
    has_proxy = not all(map(is_loopback, names)) or bool(st.get_option("server.corsAllowedOrigins"))
    launch.current.listening, launch.current.access = listening, choose_access(listening.is_shared or has_proxy)
    launch.current.address_for_others = next(iter(listening.addresses_for_others), None)
    print(*listening.announcement(launch.current.access), sep="\n", file=sys.stderr)
