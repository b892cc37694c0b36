from boxlens.ui.controls import lazy_tabs
from boxlens.ui.gallery.cards import show_dialog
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
lazy_tabs(view, TABS)
show_dialog()
