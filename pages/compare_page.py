from boxlens.app.pages.compare import TABS, disagreement, figures, galleries, header, sides
from boxlens.app.state.view import current_view
from boxlens.app.widgets.controls import lazy_tabs, needing_both_errors
from boxlens.app.widgets.gallery.dialog import show_dialog

view = current_view()
if header.has_something_to_compare(view):
    header.show_runs(view)
    curves = needing_both_errors(figures.show_curves)
    parts = (figures.show_summary, figures.show_classes, curves, galleries.show_changes, sides.show_sides)
    tabs = dict(zip(TABS, parts, strict=True))
    if not view.loaded.has_labels:
        tabs = {TABS[0]: disagreement.show_disagreement} | {title: tabs[title] for title in TABS[3:]}
    lazy_tabs(view, tabs)
    show_dialog()
