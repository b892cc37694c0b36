"""The entry point for `streamlit run app.py` and for `boxlens`."""

import streamlit as st
from starlette.middleware import Middleware

from boxlens.app.pages.inspect.recount import RECOUNT
from boxlens.app.server.housekeeping import housekeeping
from boxlens.app.server.modules import MODULE_ROUTES
from boxlens.app.server.passphrase import PassphraseCheck
from boxlens.app.server.visitors import naming_visitors
from boxlens.app.shell import show_app


def main() -> None:
    show_app()


# As an st.App, so that a deep link into a fresh server goes through main() rather than straight to pages/.
app = st.App(
    main,
    lifespan=housekeeping,
    routes=[RECOUNT, *MODULE_ROUTES],
    middleware=[Middleware(PassphraseCheck), Middleware(naming_visitors)],
)

# AppTest runs this file as a plain script.
if st.runtime.exists():
    main()
