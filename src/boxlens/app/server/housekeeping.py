"""Freeing what a browser opened once it has gone. Streamlit would keep it until its next visitor leaves."""

import asyncio
import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from streamlit.runtime import Runtime, get_instance
from streamlit.runtime.fragment import FragmentStorage
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.state import SessionState

# A browser that is away for fewer rounds may only have lost its connection.
_ROUNDS_AWAY = 4
_rounds_away: dict[str, int] = {}
_holders: dict[str, tuple[SessionState, FragmentStorage]] = {}


def free_when_gone() -> None:
    if context := get_script_run_ctx():
        _holders[context.session_id] = (context.session_state._state, context.fragment_storage)
        _rounds_away[context.session_id] = 0


def sweep(runtime: Runtime) -> None:
    closed = False
    for browser, rounds in list(_rounds_away.items()):
        _rounds_away[browser] = 0 if runtime.is_active_session(browser) else rounds + 1
        if _rounds_away[browser] >= _ROUNDS_AWAY:
            del _rounds_away[browser]
            runtime.close_session(browser)
            # Streamlit's main loop keeps hold of the last visitor, closed or not.
            if browser in _holders:
                state, fragments = _holders.pop(browser)
                # Its own clear() spares the widgets' callbacks, which hold the data too.
                SessionState.__init__(state)
                fragments.clear()
            closed = True
    if closed:
        # A data set and its caches refer to each other.
        gc.collect()


@asynccontextmanager
async def housekeeping(app: object) -> AsyncIterator[None]:
    async def keep_sweeping() -> None:
        while True:
            # All rounds fit in the time for which Streamlit can still find a disconnected browser's state.
            await asyncio.sleep(st.get_option("server.disconnectedSessionTTL") / (_ROUNDS_AWAY + 1))
            sweep(get_instance())

    task = asyncio.create_task(keep_sweeping())
    yield
    task.cancel()
