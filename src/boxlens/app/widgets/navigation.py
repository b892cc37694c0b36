"""Leading to other pages, and keeping a widget's value in the address."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from boxlens.app.state.place import Place
from boxlens.app.state.view import View
from boxlens.io.workspace import SITE


def page_file(name: str) -> str:
    """What `st.Page`, `st.switch_page` and `st.page_link` take, for a page such as "inspect"."""
    return str(SITE / "pages" / f"{name}_page.py")


def go_to(view: View, page: str, **keys: object) -> None:
    """Switches to a page other than Inspect, with these keys as its place. Not for callbacks."""
    place = view.navigation.places[page] = Place()
    place.set(**keys)
    st.switch_page(page_file(page))


def in_address(view: View, key: str, value: object, default: object, resets: Sequence[str] = ()) -> dict[str, Any]:
    """A widget's arguments for showing `value`, as read from `view.place`, and for writing a change to `key` there.

    Args:
        view: The view whose place holds the key.
        key: The key in the address.
        value: What the widget shows now.
        default: The value that the address leaves out.
        resets: Keys that a change removes, such as the page of a gallery.
    """
    place, widget = view.place, f"place-{key}"

    def write() -> None:
        chosen = st.session_state[widget]
        # An emptied list must differ from a key that is left out.
        place.set(**{key: None if chosen == default else "" if chosen == [] else chosen}, **dict.fromkeys(resets))

    st.session_state[widget] = value
    return {"key": widget, "on_change": write}
