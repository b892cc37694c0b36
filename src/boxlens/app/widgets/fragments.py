"""Running only some parts of a page again."""

from contextlib import suppress

import streamlit as st
from streamlit.errors import StreamlitAPIException
from streamlit.runtime.scriptrunner import get_script_run_ctx


def rerun_only(*fragments: str) -> None:
    """A key can arrive together with a click on another page, or after it, and the click must win."""
    if is_fragment_run():
        with suppress(StreamlitAPIException):
            st.rerun(list(fragments))


def is_fragment_run() -> bool:
    return bool((context := get_script_run_ctx()) and context.fragment_ids_this_run)
