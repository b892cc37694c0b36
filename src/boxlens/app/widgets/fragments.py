"""Running only some parts of a page again."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

import streamlit as st
from streamlit.errors import StreamlitAPIException

_is_full_run = ContextVar("is_full_run", default=False)


@contextmanager
def full_run() -> Iterator[None]:
    """Goes round the whole script. Whatever is drawn outside it is a fragment running alone."""
    token = _is_full_run.set(True)
    try:
        yield
    finally:
        _is_full_run.reset(token)


def is_fragment_run() -> bool:
    """Not for callbacks, which run before the script."""
    return not _is_full_run.get()


def rerun_only(*fragments: str) -> None:
    """For a callback. A key can arrive together with a click on another page, and then the whole app must run."""
    try:
        st.rerun(scope="fragment")
    except StreamlitAPIException:
        # Streamlit refuses that scope when the whole app is about to run.
        return
    except BaseException:
        # Otherwise it ends the callback with an exception, which the wider request replaces.
        with suppress(StreamlitAPIException):
            st.rerun(list(fragments))
