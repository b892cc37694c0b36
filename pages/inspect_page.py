from boxlens.app.pages.inspect.image_row import image_order, show_image_row
from boxlens.app.pages.inspect.viewer import show_image
from boxlens.app.state.view import current_view
from boxlens.app.widgets.toolbar.bar import show_toolbar

view = current_view()
# With the worst first, the thresholds decide the order, and so the whole page runs again.
show_toolbar(view, is_live=True, fragments=() if view.inspect.worst_first else ("shown-image",))
order = image_order(view)
show_image_row(view, order)
show_image(view, order)
