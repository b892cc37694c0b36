"""Starting Streamlit, and telling a person at this machine from a visitor."""

import ipaddress
import socket
from urllib.parse import urlsplit

import streamlit as st
from streamlit.web import cli

from boxlens.launch import SITE

_WILDCARDS = ("0.0.0.0", "::")


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def is_local_visitor() -> bool:
    """A proxy also connects over loopback, but names another host or says whom it forwards."""
    headers = st.context.headers
    forwarded = any(name.lower().startswith(("forwarded", "x-forwarded", "x-real-ip", "via")) for name in headers)
    host = urlsplit(f"//{headers.get('Host', 'localhost')}").hostname
    return is_loopback(st.get_option("server.address")) and is_loopback(host) and not forwarded


def flags(host: str, port: int | None, open_browser: bool) -> list[str]:
    """What differs between launches. The rest is in the config.toml beside app.py."""
    # With a name to show, Streamlit does not look up this machine's outside address.
    options = {"server.address": host, "browser.serverAddress": socket.gethostname() if host in _WILDCARDS else host}
    options["server.headless"] = str(not open_browser).lower()
    if port:
        options["server.port"] = str(port)
    allowed = ["localhost", "127.0.0.1", host] if is_loopback(host) else ["*"]
    extra = [] if host == "127.0.0.1" else [f"--server.allowedHosts={name}" for name in allowed]
    return [*(f"--{name}={value}" for name, value in options.items()), *extra]


def run(host: str, port: int | None, open_browser: bool) -> None:
    # In this process, so that the data which the command line has loaded is not loaded again.
    cli.main(["run", str(SITE / "app.py"), *flags(host, port, open_browser)], prog_name="streamlit")
