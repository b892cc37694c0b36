"""The entry point for `streamlit run app.py` and for `boxlens`."""

from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware

from boxlens.app import entry
from boxlens.app.pages.learn.classroom.middleware import serving_classrooms
from boxlens.app.server.gate import Gate
from boxlens.app.server.lifespan import lifespan
from boxlens.app.server.media import MEDIA_ROUTE
from boxlens.app.server.modules import MODULE_ROUTES, preloading_modules
from boxlens.app.server.script_path import hiding_script_path
from boxlens.app.server.shell_script import adding_shell_script
from boxlens.app.server.status import STATUS_ROUTE
from boxlens.app.server.uploads import UPLOAD_ROUTES
from boxlens.app.server.visitors import tracking_visitors
from boxlens.app.state.answers import ANSWER_ROUTE
from boxlens.app.widgets.editor.channel import EDITOR_ROUTES

SCRIPT = Path(entry.__file__).with_name("script.py")

app = st.App(
    SCRIPT,
    lifespan=lifespan,
    routes=[
        MEDIA_ROUTE,
        ANSWER_ROUTE,
        STATUS_ROUTE,
        *EDITOR_ROUTES,
        *UPLOAD_ROUTES,
        *MODULE_ROUTES,
    ],
    middleware=[
        Middleware(serving_classrooms),
        Middleware(Gate),
        Middleware(tracking_visitors),
        Middleware(hiding_script_path, SCRIPT),
        Middleware(preloading_modules),
        Middleware(adding_shell_script),
    ],
)

# AppTest runs this file as a plain script.
if __name__ == "__main__":
    from boxlens.app.shell import show_app

    show_app()
