"""The frame round every page."""

import streamlit as st

from boxlens.errors import InputError
from boxlens.ui.housekeeping import free_when_gone
from boxlens.ui.links import sync_address
from boxlens.ui.server import warming_up
from boxlens.ui.text import literal
from boxlens.ui.turns import in_turn
from boxlens.ui.view import View, current_view
from boxlens.ui.visitors import last_opened

_PAGES = (
    ("inspect", "Inspect", ":material/frame_inspect:"),
    ("metrics", "Metrics", ":material/monitoring:"),
    ("duplicates", "Duplicates", ":material/stack:"),
    ("compare", "Compare", ":material/compare:"),
    ("review", "Review", ":material/fact_check:"),
    ("learn", "Learn", ":material/school:"),
    ("data", "Data", ":material/folder_open:"),
)
# Streamlit's margins would push the picture below the fold of a laptop or a projector.
_STYLE = """<style>
[data-testid="stMainBlockContainer"] { padding: 3.9rem 1.25rem 3rem; }
/* Plots follow a slider when it is let go; until then they are out of date. */
body:has([data-moved]) .st-key-follows-sliders, [data-behind] { opacity: 0.45; }
.st-key-banner { padding: 0 0.75rem; border-radius: 0.5rem; background: #8b5cf62b; }
body:has(.st-key-banner) { --banner: 56px; }
[data-testid="stLayoutWrapper"]:has(> .st-key-above:empty) { display: none; }
.st-key-neighbours, .st-key-catch-up { display: none; }
.st-key-tiles strong { display: block; font-size: 1.6rem; }
[data-testid="stLayoutWrapper"]:has(> .st-key-beside-tabs) {
  position: relative; height: 0; margin-bottom: -1rem; align-self: end; z-index: 1;
}
.st-key-beside-tabs { flex: none; min-height: 2.3rem; }
</style>"""


@in_turn()
def show_app() -> None:
    with warming_up:
        st.set_page_config("boxlens", "🔍", layout="wide")
    st.html(_STYLE)
    pages = [
        st.Page(f"pages/{name}_page.py", title=title, icon=icon, url_path=name, default=name == "inspect")
        for name, title, icon in _PAGES
    ]
    page = st.navigation(pages, position="top")
    try:
        _resume_upload()
        if page.url_path == "learn":
            # A lesson keeps its own place in the address.
            current_view().borrow_raw(False)
        else:
            sync_address(current_view(), page.url_path)
        _banner(current_view(), judges=page.url_path in ("", "metrics"))
        page.run()
    except InputError as error:
        st.error(literal(str(error)))


def _resume_upload() -> None:
    """After a reload, or in another tab of the same browser."""
    if "view" not in st.session_state and (workspace := last_opened()):
        st.session_state["view"] = View.of(workspace)
        free_when_gone()


def _banner(view: View, judges: bool) -> None:
    """Always takes one place on the page, so that what follows keeps its state when the banner comes and goes."""
    above = st.container(key="above")
    if view.applied:
        with above.container(key="banner", horizontal=True, vertical_alignment="center"):
            st.markdown(f"**Suppression is on:** {view.applied}. The loaded data is unchanged.")
            st.button("Turn it off", type="tertiary", icon=":material/close:", on_click=view.apply, args=(None,))
    elif judges and not len(view.loaded.gt):
        with above.container(key="banner", horizontal=True, vertical_alignment="center"):
            st.markdown("**No labels are open,** so every box counts as wrong here.")
            st.page_link("pages/duplicates_page.py", label="Duplicates works without them", icon=":material/stack:")
    elif judges and not view.workspace.runs[view.run].has_scores:
        with above.container(key="banner", horizontal=True, vertical_alignment="center"):
            st.markdown("**The second set has no scores.** This page treats it as predictions that all score 1.")
            st.page_link(
                "pages/review_page.py", label="Review compares two sets of labels", icon=":material/fact_check:"
            )
