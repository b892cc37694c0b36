"""A gallery on the page or in a dialog."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import streamlit as st
from PIL import Image

from boxlens.app.server.media import media_url
from boxlens.app.widgets.components import component
from boxlens.app.widgets.text import literal
from boxlens.render.drawing.pictures import as_jpeg

CROP_SIZE = (400, 225)
_PAGE = 12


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


def show_cards(gallery: Gallery, key: str) -> None:
    pages = math.ceil(gallery.size / _PAGE)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(literal(gallery.note))
        page = st.pagination(pages, key=f"{key}-page") if pages > 1 else 1
    cards = [gallery.card(index) for index in range(gallery.size)[(page - 1) * _PAGE : page * _PAGE]]
    shown = [
        {"url": media_url(as_jpeg(card.picture), f"crop{slot}"), "size": card.picture.size}
        | {name: getattr(card, name) for name in ("title", "text", "colour", "rows")}
        for slot, card in enumerate(cards)
    ]
    if opened := component(__file__, "gallery")(key="gallery-cards", data=shown, on_opened_change=lambda: None).opened:
        cards[opened["index"]].open()


def open_dialog(gallery: Gallery) -> None:
    st.session_state["gallery"] = gallery
    st.session_state.pop("dialog-page", None)


def show_dialog() -> None:
    """The dialog reruns by itself while it is open, so a gallery is used up by showing it."""
    if gallery := st.session_state.pop("gallery", None):
        st.dialog(literal(gallery.title), width="large")(show_cards)(gallery, "dialog")
