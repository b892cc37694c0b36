from boxlens.ui.inspection import image_order, plots, toolbar
from boxlens.ui.view import current_view
from boxlens.ui.viewer.component import show_viewer

view = current_view()
order = image_order(view)
toolbar(view, order)
show_viewer(view, order)
plots(view)
