import streamlit as st

from boxlens.ui.controls import bound
from boxlens.ui.gallery.dialog import show_gallery
from boxlens.ui.metrics import confusion, curves, errors, overview, protocols, working_point
from boxlens.ui.view import current_view

TABS = {
    "Classes and sizes": overview.tables,
    "Curves": curves.show_curves,
    "Scores": curves.show_scores,
    "Working point": working_point.show_working_point,
    "Errors": errors.show_errors,
    "Confusion": confusion.show_confusion,
    "Why do my numbers differ?": protocols.show_protocols,
}

view = current_view()
overview.toolbar(view)
overview.headline(view)
tabs = st.tabs(list(TABS), **bound("tab", view.tab or next(iter(TABS)), lambda title: setattr(view, "tab", title)))
for tab, show in zip(tabs, TABS.values(), strict=True):
    # Only the open tab is computed.
    if tab.open:
        with tab:
            show(view)
show_gallery(view)
