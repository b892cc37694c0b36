from boxlens.app.pages.compare import TABS, figures, galleries, sides, toolbar
from boxlens.app.state.view import current_view
from boxlens.app.widgets.controls import lazy_tabs
from boxlens.app.widgets.gallery.cards import show_dialog

view = current_view()
if toolbar.has_something_to_compare(view):
    toolbar.show_toolbar(view)
    parts = (figures.show_summary, figures.show_classes, figures.show_curves, galleries.show_changes, sides.show_sides)
    lazy_tabs(view, dict(zip(TABS, parts, strict=True)))
    show_dialog()
