"""A place to drop files and folders, which go to the server's own upload routes."""

import streamlit as st

from boxlens.app.server.uploads import DropZone
from boxlens.app.server.visitors import current_visitor
from boxlens.app.widgets.components import component
from boxlens.core.file import MAX_FILE_BYTES, File


def drop_zone(key: str, title: str, hint: str, one_photo: bool = False) -> dict[str, list[File]]:
    """Starts empty each time that it comes back on the page.

    Returns:
        The files of each entry (a loose file or a folder) by its id, in the order in which they were added.
    """
    state, zone_key = st.session_state, f"{key}-zone"
    # Streamlit forgets a component's key once a run has not drawn it.
    if key not in state or zone_key not in state:
        state[zone_key] = DropZone(current_visitor())
    zone: DropZone = state[zone_key]
    options = {"url": zone.url, "title": title, "hint": hint, "onePhoto": one_photo, "maxBytes": MAX_FILE_BYTES}
    component(__file__, "drop-zone")(
        key=key, data=options | {"listing": zone.listing()}, on_version_change=lambda: None
    )
    return zone.files()
