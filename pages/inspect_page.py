from boxlens.app.pages.inspect.editing.edit_mode import show_edit_mode
from boxlens.app.pages.inspect.image_row import image_order, show_image_row
from boxlens.app.pages.inspect.viewer import show_image
from boxlens.app.server.classrooms import ROOMS
from boxlens.app.server.visitors import visitor
from boxlens.app.state.view import current_view
from boxlens.app.widgets.toolbar.bar import show_toolbar

view = current_view()
if view.inspect.is_editing:
    show_edit_mode(view)
else:
    # With the worst first, the thresholds decide the order, and so the whole page runs again.
    show_toolbar(view, is_live=True, fragments=() if view.inspect.worst_first else ("shown-image",))
    if room := ROOMS.led_by(visitor()):
        # Only a teacher should wait for these imports.
        from boxlens.app.pages.inspect.ask_class import show_ask_class

        show_ask_class(view, room)
    order = image_order(view)
    show_image_row(view, order)
    show_image(view, order)
