"""The entry point for `streamlit run app.py` and for `boxlens`."""

import streamlit as st
from starlette.middleware import Middleware

from boxlens.ui.gate import Gate
from boxlens.ui.housekeeping import housekeeping
from boxlens.ui.shell import show_app
from boxlens.ui.viewer.recount import RECOUNT
from boxlens.ui.visitors import naming_visitors


def main() -> None:
    show_app()


# As an st.App, so that a deep link into a fresh server goes through main() rather than straight to pages/.
app = st.App(main, lifespan=housekeeping, routes=[RECOUNT], middleware=[Middleware(Gate), Middleware(naming_visitors)])

# AppTest runs this file as a plain script.
if st.runtime.exists():
    main()
