"""A gallery on the page or in a dialog."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import GenericAlias
from typing import Concatenate, ParamSpec, get_type_hints

import msgspec
import streamlit as st
from PIL import Image

from boxlens.app.server.media import media_url
from boxlens.app.state.links import write_address
from boxlens.app.state.view import View, current_view
from boxlens.app.widgets.components import component
from boxlens.app.widgets.navigation import in_address
from boxlens.app.widgets.text import literal
from boxlens.render.drawing.pictures import as_jpeg

CROP_SIZE = (400, 225)
_PAGE = 12
P = ParamSpec("P")


@dataclass(frozen=True)
class Card:
    picture: Image.Image
    title: str
    text: str
    colour: str
    open: Callable[[], None]
    rows: Sequence[Sequence[str]] = ()
    """A table, header first. Each row starts with its colour."""


@dataclass(frozen=True)
class Gallery:
    title: str
    note: str
    size: int
    card: Callable[[int], Card]
    """Called only for the cards on the shown page."""


_MAKERS: dict[str, Callable[..., Gallery]] = {}


def show_cards(gallery: Gallery, key: str = "page") -> None:
    """`key` holds the gallery's page in the address."""
    view, pages = current_view(), math.ceil(gallery.size / _PAGE)
    page = int(view.place.number(key, 1, pages, default=1))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(literal(gallery.note))
        if pages > 1:
            st.pagination(pages, **in_address(view, key, page, default=1))
    write_address(view)
    cards = [gallery.card(index) for index in range(gallery.size)[(page - 1) * _PAGE : page * _PAGE]]
    shown = [
        {"url": media_url(as_jpeg(card.picture), f"crop{slot}"), "size": card.picture.size}
        | {name: getattr(card, name) for name in ("title", "text", "colour", "rows")}
        for slot, card in enumerate(cards)
    ]
    if opened := component(__file__, "gallery")(key=f"cards-{key}", data=shown, on_opened_change=lambda: None).opened:
        view.place.close_dialog()
        cards[opened["index"]].open()


def addressed(name: str) -> Callable[[Callable[Concatenate[View, P], Gallery]], Callable[Concatenate[View, P], None]]:
    """Turns a function that makes a gallery into one that opens it in a dialog, at an address of its own.

    The address holds `name` and the arguments after the view, which must be positional, annotated and fit for JSON.
    The function may raise `LookupError` or `ValueError` for arguments that the open data does not have.
    """

    def decorate(make: Callable[Concatenate[View, P], Gallery]) -> Callable[Concatenate[View, P], None]:
        _MAKERS[name] = make

        def open_dialog(view: View, /, *arguments: P.args, **_: P.kwargs) -> None:
            view.place.set(gallery=name, of=msgspec.json.encode(arguments).decode(), gallery_page=None)

        return open_dialog

    return decorate


def show_dialog() -> None:
    """Shows the gallery that the address names, if any."""
    view = current_view()
    if not (name := view.place.get("gallery")):
        return
    try:
        _, *types, _ = get_type_hints(make := _MAKERS[name]).values()
        gallery = make(view, *msgspec.json.decode(view.place.get("of") or "[]", type=GenericAlias(tuple, tuple(types))))
    except (LookupError, ValueError):
        view.place.close_dialog()
        st.toast("This link names a gallery that the open data does not have.")
        return
    st.dialog(literal(gallery.title), width="large", on_dismiss=view.place.close_dialog)(show_cards)(
        gallery, "gallery_page"
    )
