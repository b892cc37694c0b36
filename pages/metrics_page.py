from boxlens.app.pages.metrics import confusion, curves, errors, overview, protocols, working_point
from boxlens.app.state.view import current_view
from boxlens.app.widgets.controls import lazy_tabs
from boxlens.app.widgets.gallery.cards import show_dialog
from boxlens.app.widgets.toolbar.bar import show_toolbar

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
show_toolbar(view)
overview.headline(view)
lazy_tabs(view, TABS)
show_dialog()
