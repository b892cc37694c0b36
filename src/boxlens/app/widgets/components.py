"""Browser components from plain files, with no build step."""

from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

_SHARED = (Path(__file__).parents[1] / "web/dom.js", Path(__file__).parents[1] / "web/dom.css")


@cache
def _joined(files: tuple[Path, ...], suffix: str) -> str:
    return "\n".join(path.read_text("utf-8") for path in (*_SHARED, *files) if path.suffix == suffix)


def files_of(module: str, stem: str) -> tuple[Path, ...]:
    return tuple(Path(module).with_name(f"{stem}.{suffix}") for suffix in ("html", "css", "js"))


def component(name: str, *files: Path) -> Any:
    """A component is one module with one style sheet, so its files are joined in order, after the shared ones."""
    html, css, js = (_joined(files, suffix) for suffix in (".html", ".css", ".js"))
    # Registered on every run: the registry belongs to the running server, not to this module.
    return st.components.v2.component(f"boxlens_{name}", html=html, css=css, js=js)


def last_message(key: str) -> dict[str, Any]:
    return (st.session_state.get(key) or {}).get("message") or {}
