"""Browser components from plain files, with no build step."""

from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

_HELPERS = Path(__file__).parent / "dom.js"


@cache
def joined(*paths: Path) -> str:
    return "\n".join(path.read_text("utf-8") for path in paths)


def component(name: str, html: str, css: Path, scripts: tuple[Path, ...]) -> Any:
    """A component is one module, so its scripts are joined, after the shared helpers."""
    # Registered on every run: the registry belongs to the running server, not to this module.
    return st.components.v2.component(name, html=html, css=joined(css), js=joined(_HELPERS, *scripts))
