"""What the browser last said of the suppression slider and the selected box."""

from dataclasses import replace

import streamlit as st

from boxlens.app.state.view import View
from boxlens.app.widgets.components import last_message


def catch_up(view: View) -> None:
    """A click can arrive together with the slider's last move, and Streamlit calls a button back first."""
    message = last_message("pair")
    if message and st.session_state.get("pair-taken") != message["serial"]:
        st.session_state["pair-taken"] = message["serial"]
        view.duplicates.tried, view.box = (
            replace(view.duplicates.tried, threshold=float(message["threshold"])),
            message["box"],
        )
