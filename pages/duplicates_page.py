from boxlens.app.pages.duplicates import TABS, controls, costs, fault, found_twice, trying
from boxlens.app.state.view import current_view
from boxlens.app.widgets.controls import lazy_tabs, needing_both_errors
from boxlens.app.widgets.gallery.dialog import show_dialog
from boxlens.app.widgets.toolbar.bar import show_toolbar

view = current_view()
show_toolbar(view)
controls.name_raw_samples(view)
parts = (
    found_twice.show_found_twice,
    trying.show_trying,
    *map(needing_both_errors, (costs.show_costs, fault.show_fault)),
)
# A model's raw candidates, beside what its NMS leaves of them.
lazy_tabs(view, dict(zip(TABS, parts, strict=True)), first=1 if view.workspace.runs[view.run].own_nms else 0)
show_dialog()
