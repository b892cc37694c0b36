"""The part of every page that watches the server from the browser."""

from boxlens.app.server.modules import VERSION
from boxlens.app.server.status import changed_nouns, status_url
from boxlens.app.state.view import View
from boxlens.app.widgets.components import component, last_message


def watch_connection(view: View) -> None:
    """Says when the server is out of reach, and runs the page again when it is back or when files have changed."""
    files = view.workspace.files
    payload = {
        "url": status_url(files),
        "version": VERSION,
        "changed": changed_nouns(files),
        "acknowledged": last_message("connection").get("serial"),
    }
    component(__file__, "connection")(key="connection", data=payload, on_message_change=lambda: None)
