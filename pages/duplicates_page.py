from boxlens.ui.controls import lazy_tabs
from boxlens.ui.duplicates import TABS, controls, costs, fault, found_twice, trying
from boxlens.ui.gallery.cards import show_dialog
from boxlens.ui.view import current_view

view = current_view()
controls.toolbar(view)
parts = (found_twice.show_found_twice, trying.show_trying, costs.show_costs, fault.show_fault)
lazy_tabs(view, dict(zip(TABS, parts, strict=True)))
show_dialog()
