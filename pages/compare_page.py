from boxlens.ui.compare import TABS, figures, galleries, sides, toolbar
from boxlens.ui.controls import lazy_tabs
from boxlens.ui.gallery.cards import show_dialog
from boxlens.ui.view import current_view

view = current_view()
if toolbar.has_something_to_compare(view):
    toolbar.show_toolbar(view)
    parts = (figures.show_summary, figures.show_classes, figures.show_curves, galleries.show_changes, sides.show_sides)
    lazy_tabs(view, dict(zip(TABS, parts, strict=True)))
    show_dialog()
