from boxlens.ui.inspection import image_order, toolbar
from boxlens.ui.view import current_view
from boxlens.ui.viewer.component import show_image
from boxlens.ui.viewer.plots import show_plots

view = current_view()
order = image_order(view)
toolbar(view, order)
show_image(view, order)
show_plots(view)
