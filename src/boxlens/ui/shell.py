"""The frame round every page."""

import streamlit as st

from boxlens.errors import InputError
from boxlens.ui.text import literal
from boxlens.ui.view import current_view, sync_address

_PAGES = (
    ("inspect", "Inspect", ":material/frame_inspect:"),
    ("metrics", "Metrics", ":material/monitoring:"),
    ("data", "Data", ":material/folder_open:"),
)
# Streamlit's margins would push the picture below the fold of a laptop or a projector.
_STYLE = """<style>
[data-testid="stMainBlockContainer"] { padding: 3.9rem 1.25rem 3rem; }
/* Plots follow a slider when it is let go; until then they are out of date. */
body:has([data-moved]) .st-key-follows-sliders { opacity: 0.45; }
</style>"""


def show_app() -> None:
    st.set_page_config("boxlens", "🔍", layout="wide")
    st.html(_STYLE)
    pages = [
        st.Page(f"pages/{name}_page.py", title=title, icon=icon, url_path=name, default=name == "inspect")
        for name, title, icon in _PAGES
    ]
    page = st.navigation(pages, position="top")
    try:
        sync_address(current_view())
        page.run()
    except InputError as error:
        st.error(literal(str(error)))
