from boxlens.app.pages.compare import TABS, figures, galleries, header, sides
from boxlens.app.state.view import current_view
from boxlens.app.widgets.controls import lazy_tabs, needing_both_errors
from boxlens.app.widgets.gallery.dialog import show_dialog

view = current_view()
if header.has_something_to_compare(view):
    header.show_runs(view)
    curves = needing_both_errors(figures.show_curves)
    parts = (figures.show_summary, figures.show_classes, curves, galleries.show_changes, sides.show_sides)
    lazy_tabs(view, dict(zip(TABS, parts, strict=True)))
    show_dialog()
