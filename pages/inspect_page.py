from boxlens.app.pages.inspect.plots import show_plots
from boxlens.app.pages.inspect.toolbar import image_order, toolbar
from boxlens.app.pages.inspect.viewer import show_image
from boxlens.app.state.view import current_view

view = current_view()
order = image_order(view)
toolbar(view, order)
show_image(view, order)
show_plots(view)
