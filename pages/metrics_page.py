from boxlens.app.pages.metrics import (
    by_field,
    confusion,
    curves,
    errors,
    overview,
    predictions,
    protocols,
    weak,
    working_point,
)
from boxlens.app.state.view import current_view
from boxlens.app.widgets.controls import lazy_tabs, needing_both_errors
from boxlens.app.widgets.toolbar.bar import show_toolbar
from boxlens.features.slices.weak import can_search

TABS = {
    "Classes and sizes": overview.tables,
    "By field": by_field.show_by_field,
    "Weak slices": weak.show_weak_slices,
    "Curves": needing_both_errors(curves.show_curves),
    "Scores": needing_both_errors(curves.show_scores),
    "Working point": needing_both_errors(working_point.show_working_point),
    "Errors": errors.show_errors,
    "Confusion": confusion.show_confusion,
    "Why do my numbers differ?": protocols.show_protocols,
}

view = current_view()
show_toolbar(view)
if view.loaded.has_labels:
    overview.headline(view)
    is_usable = {"By field": len(view.data.gt) > 0, "Weak slices": can_search(view.data)}
    lazy_tabs(view, {title: show for title, show in TABS.items() if is_usable.get(title, True)})
else:
    predictions.show_predictions(view)
