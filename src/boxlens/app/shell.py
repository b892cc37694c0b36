"""The frame round every page."""

from contextlib import suppress
from string import Template

import streamlit as st

from boxlens.app.banner import show_banner
from boxlens.app.server.scheduler import scheduled
from boxlens.app.server.startup import warming_up
from boxlens.app.server.visitors import current_visitor, free_page_state_when_gone
from boxlens.app.state.links import sync_address, write_address
from boxlens.app.state.view import View, current_view
from boxlens.app.widgets.editor.channel import keep_in_step
from boxlens.app.widgets.fragments import full_run
from boxlens.app.widgets.model_job import wait_for_models
from boxlens.app.widgets.navigation import page_file
from boxlens.app.widgets.status.connection import watch_connection
from boxlens.app.widgets.streamlit_page import SELECTORS
from boxlens.app.widgets.text import literal
from boxlens.app.widgets.toolbar.bar import STYLE as TOOLBAR_STYLE
from boxlens.core.errors import OUT_OF_MEMORY, InputError
from boxlens.core.settings import CORRECTED

_PAGES = (
    ("inspect", "Inspect", ":material/frame_inspect:"),
    ("explore", "Explore", ":material/grid_view:"),
    ("metrics", "Metrics", ":material/monitoring:"),
    ("duplicates", "Duplicates", ":material/stack:"),
    ("compare", "Compare", ":material/compare:"),
    ("review", "Review", ":material/fact_check:"),
    ("learn", "Learn", ":material/school:"),
    ("data", "Data", ":material/folder_open:"),
)
# A label, and a prediction that has found it. For an emoji, Streamlit would first load its list of them all.
_ICON = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16" fill="none" stroke-width="2">
<path d="M1 1h10v10H1z" stroke="#2563EB"/><path d="M5 5h10v10H5z" stroke="#00C08B"/></svg>"""
# Streamlit's margins would push the picture below the fold of a laptop or a projector.
_STYLE = Template("""<style>
$MAIN_BLOCK { padding: 3.9rem 1.25rem 3rem; }
[class*="st-key-banner-"] { padding: 0 0.75rem; border-radius: 0.5rem; background: #8b5cf62b; }
body:has(.st-key-banner-1) { --banner: 56px; }
body:has(.st-key-banner-2) { --banner: 104px; }
body:has(.st-key-banner-3) { --banner: 152px; }
.st-key-neighbours, .st-key-connection { display: none; }
[data-disconnected] $MAIN_BLOCK { opacity: 0.45; }
.connection-notice {
  position: fixed; inset: 0 0 auto; z-index: 10000000; box-sizing: border-box; min-height: 3.75rem;
  padding: 0.4rem 1.25rem; align-content: center; text-align: center; background: #fde68a; color: #1c1917;
  font: 600 1rem "Source Sans", sans-serif;
}
.st-key-tiles strong { display: block; font-size: 1.6rem; }
$BESIDE_TABS_WRAPPER {
  position: relative; height: 0; margin-bottom: -1rem; align-self: end; z-index: 1;
}
.st-key-beside-tabs { flex: none; min-height: 2.3rem; }
@media (max-width: 820px) {
  $BESIDE_TABS_WRAPPER { height: auto; align-self: start; }
  .st-key-beside-tabs { min-height: 0; }
  [role="tablist"] { flex-wrap: wrap; row-gap: 0; }
}
$PRIMARY_BUTTON { color: light-dark(#fff, #111); }
$PAGES_BUTTON { width: auto; min-height: 40px; padding-right: 0.5rem; }
$PAGES_BUTTON::after { content: "Pages"; font-weight: 600; }
/* Without a mouse a table's buttons always show, and would cover the tabs. */
@media (hover: none) {
  $TABLE { margin-top: 1.5rem; }
}
</style>""").substitute(SELECTORS)


@scheduled()
@full_run()
def show_app() -> None:
    with warming_up:
        st.set_page_config("boxlens", _ICON, layout="wide")
    st.html(f"{_STYLE}<style>{TOOLBAR_STYLE}</style>")
    pages = [
        st.Page(page_file(name), title=title, icon=icon, url_path=name, default=name == "inspect")
        for name, title, icon in _PAGES
    ]
    page = st.navigation(pages, position="top")
    try:
        _resume_upload()
        if wait_for_models(page.url_path):
            return
        current_view().read_decisions()
        watch_connection(current_view())
        if page.url_path == "learn":
            # A lesson keeps its own place in the address.
            current_view().show_raw_samples(False)
            current_view().place.close_dialog()
        elif problem := sync_address(current_view(), page.url_path):
            st.toast(literal(problem), duration="long")
        show_banner(current_view(), page.url_path)
        page.run()
        _keep_in_step(current_view(), page.url_path)
        if page.url_path != "learn":
            write_address(current_view())
    except InputError as error:
        st.error(literal(str(error)))
    except MemoryError:
        st.error(OUT_OF_MEMORY)
    free_page_state_when_gone()


def _keep_in_step(view: View, page: str) -> None:
    """On each page that shows decisions."""
    if page == "review" or (page == "" and view.inspect.is_editing) or view.settings.labels == CORRECTED:
        # The page itself says why they cannot be read.
        with suppress(InputError):
            keep_in_step(view.decisions())


def _resume_upload() -> None:
    """After a reload, or in another tab of the same browser."""
    if (workspace := current_visitor().workspace) and "view" not in st.session_state:
        st.session_state["view"] = View.of(workspace)
