"""Leading to other pages, and keeping a widget's value in the address."""

from typing import Any

import msgspec
import streamlit as st

from boxlens.app.state.explore import REASONS
from boxlens.app.state.place import Place
from boxlens.app.state.view import View
from boxlens.io.workspace import SITE

_VERDICTS_OF_COLUMN = {
    **{title: (title.lower(),) for title in ("TP", "FP", "FN", "Ignored")},
    "Objects": ("tp", "fn"),
    "Precision": ("tp", "fp"),
    "Recall": ("tp", "fn"),
}


def page_file(name: str) -> str:
    """What `st.Page`, `st.switch_page` and `st.page_link` take, for a page such as "inspect"."""
    return str(SITE / "pages" / f"{name}_page.py")


def go_to(view: View, page: str, **keys: object) -> None:
    """Switches to a page other than Inspect, with these keys as its place."""
    place = view.navigation.places[page] = Place()
    place.set(**keys)
    st.switch_page(page_file(page))


def explore_boxes(view: View, column: str = "", figure: str | None = None, *arguments: object, **keys: object) -> None:
    """Switches to Explore, on the boxes behind a number.

    Args:
        view: Its slice and its class filter go on holding.
        column: The number's title, such as Recall, which decides the verdicts. Without one, all are shown.
        figure: A name in `features/explore/figures.py`, where plain filters cannot select the boxes.
        arguments: Those of the figure.
        keys: Further filters, as in Explore's address.
    """
    verdicts = _VERDICTS_OF_COLUMN.get(column, ("fp", "fn")) if column else ()
    of = msgspec.json.encode(arguments).decode() if figure else None
    go_to(view, "explore", verdict=verdicts, figure=figure, of=of, show=REASONS, **keys)


def in_address(view: View, key: str, value: object, default: object) -> dict[str, Any]:
    """A widget's arguments for showing `value`, as read from `view.place`, and for writing a change to `key` there.

    Args:
        view: The view whose place holds the key.
        key: The key in the address.
        value: What the widget shows now.
        default: The value that the address leaves out.
    """
    place, widget = view.place, f"place-{key}"

    def write() -> None:
        chosen = st.session_state[widget]
        # An emptied list must differ from a key that is left out.
        place.set(**{key: None if chosen == default else "" if chosen == [] else chosen})

    st.session_state[widget] = value
    return {"key": widget, "on_change": write}
