"""A grid in a dialog, at an address of its own."""

from collections.abc import Callable
from typing import Concatenate, ParamSpec

import msgspec
import streamlit as st

from boxlens.app.state.view import View, current_view
from boxlens.app.widgets.gallery.grid import Gallery, show_grid
from boxlens.app.widgets.text import literal
from boxlens.features.explore.figures import decoded_arguments

P = ParamSpec("P")
_MAKERS: dict[str, Callable[..., Gallery]] = {}


def addressed(name: str) -> Callable[[Callable[Concatenate[View, P], Gallery]], Callable[Concatenate[View, P], None]]:
    """Turns a function that makes a gallery into one that opens it in a dialog.

    The address holds `name` and the arguments after the view, which must be positional, annotated and fit for JSON.
    The function may raise `LookupError` or `ValueError` for arguments that the open data does not have.
    """

    def decorate(make: Callable[Concatenate[View, P], Gallery]) -> Callable[Concatenate[View, P], None]:
        _MAKERS[name] = make

        def open_dialog(view: View, /, *arguments: P.args, **_: P.kwargs) -> None:
            view.place.set(gallery=name, of=msgspec.json.encode(arguments).decode())

        return open_dialog

    return decorate


def show_dialog() -> None:
    """Shows the gallery that the address names, if any."""
    view = current_view()
    if not (name := view.place.get("gallery")):
        return
    try:
        gallery = _MAKERS[name](view, *decoded_arguments(_MAKERS[name], view.place.get("of") or "[]"))
    except (LookupError, ValueError):
        view.place.close_dialog()
        st.toast("This link names a gallery that the open data does not have.")
        return
    st.dialog(literal(gallery.title), width="large", on_dismiss=view.place.close_dialog)(show_grid)(
        gallery, "dialog", above=130
    )
