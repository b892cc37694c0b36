"""Streamlit components from plain files, with no build step."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import streamlit as st

from boxlens.app.server.modules import APP_FOLDER, module_url, with_imports

# Streamlit runs this from a blob, where only whole addresses resolve. Asking for every module at once saves the
# browser a round trip for each level of imports.
_LOADER = """const modules = await Promise.all({urls}.map((url) => import(new URL(url, location.origin))));
export default modules.at(-1).default;
"""


def component(beside: str, stem: str) -> Any:
    """A component to mount, as in `component(__file__, "viewer")(key="viewer", data=payload)`.

    Args:
        beside: A file in the component's folder.
        stem: The name of its files. `stem.js` is a module whose default export Streamlit calls at each render.
            `stem.html` and `stem.css` are optional. It also gets web/dom.css, and the style sheet of the same name
            beside each module that it imports.

    Returns:
        What `st.components.v2.component` returns.
    """
    # Registered on every run: the registry belongs to the running server, not to this module.
    return st.components.v2.component(**_definition(beside, stem))


def as_bytes(payload: dict[str, Any]) -> bytes:
    """For `fromBytes` in web/dom.js. Streamlit would search a dictionary for tables, and then encode it twice."""
    return msgspec.json.encode(payload, enc_hook=float)


@cache
def _definition(beside: str, stem: str) -> dict[str, Any]:
    path = Path(beside).with_name(stem).relative_to(APP_FOLDER)
    modules = with_imports(f"{path.as_posix()}.js")
    return {
        "name": "_".join(("boxlens", *path.parts)),
        "html": text_beside(modules[-1], ".html"),
        # Sent with the markup, which so never shows unstyled.
        "css": style_sheet(modules),
        "js": _LOADER.format(urls=json.dumps([module_url(module) for module in modules])),
    }


def style_sheet(modules: list[str]) -> str:
    return "".join(text_beside(module, ".css") for module in dict.fromkeys(["web/dom.js", *modules]))


def text_beside(module: str, suffix: str) -> str:
    path = (APP_FOLDER / module).with_suffix(suffix)
    return path.read_text("utf-8") if path.is_file() else ""


def last_message(key: str) -> dict[str, Any]:
    return (st.session_state.get(key) or {}).get("message") or {}
