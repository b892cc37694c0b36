"""A grid of cards of any length. The browser asks for those in view, and only those are drawn."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from boxlens.app.state.answers import answer_url, dragged_thresholds
from boxlens.app.state.links import query_of
from boxlens.app.state.view import current_view
from boxlens.app.widgets.components import component
from boxlens.app.widgets.text import literal
from boxlens.io.parsing.numbers import number_in

_MOST_AT_ONCE = 24
_NOT_OF_THE_GRID = ("image", "box", "side", "iou", "conf", "conf_b")


@dataclass(frozen=True)
class Card:
    picture: bytes
    """A JPEG."""
    title: str
    text: str
    colour: str
    """Of a line under the picture, or empty for none."""
    target: tuple[object, ...]
    """What the gallery's `open` gets. It travels as JSON, so that a click opens the card that was seen."""
    hint: str = ""
    rows: Sequence[Sequence[str]] = ()
    """A table, header first. Each row starts with its colour."""


@dataclass(frozen=True)
class CardShape:
    """All cards of a grid have one size, so that the place of each is known before it is loaded."""

    least_width: int = 250
    picture_ratio: float = 16 / 9
    lines: int = 5
    """Under the title: of the text and the table together."""


@dataclass(frozen=True)
class Gallery:
    size: int
    card: Callable[[int], Card]
    """Called on another thread, and so without Streamlit."""
    open: Callable[..., None]
    shape: CardShape = field(default_factory=CardShape)
    title: str = "Boxes"
    note: str = ""
    """Stands above the cards."""
    empty: str = "There are none."


def show_grid(gallery: Gallery, key: str, above: int, at: Callable[[float, float], Gallery] | None = None) -> None:
    """The grid scrolls by itself, and keeps its place for as long as the address names the same cards.

    Args:
        gallery: The cards.
        key: Tells the grids of one page apart.
        above: How many pixels of the window's height are not for the grid, the toolbar and the banner aside.
        at: The gallery at another IoU and confidence. With it, the grid follows a drag.
    """

    def answer(query: Mapping[str, str]) -> dict[str, Any]:
        thresholds = dragged_thresholds(query)
        shown = at(*thresholds) if at and thresholds else gallery
        start = int(number_in(query.get("start", ""), 0, 1e12))
        count = int(number_in(query.get("count", ""), 1, _MOST_AT_ONCE))
        return {"size": shown.size, "cards": [shown.card(index) for index in range(shown.size)[start : start + count]]}

    view = current_view()
    query = sorted(item for item in query_of(view).items() if item[0] not in _NOT_OF_THE_GRID)
    payload = {
        "url": answer_url(key, answer),
        "name": hashlib.sha256(repr((view.navigation.page, key, query)).encode()).hexdigest()[:16],
        "size": gallery.size,
        "title": gallery.title,
        "empty": gallery.empty,
        "leastWidth": gallery.shape.least_width,
        "pictureRatio": gallery.shape.picture_ratio,
        "lines": gallery.shape.lines,
        "above": above,
        "thresholds": {"iou": view.settings.iou, "conf": view.evaluation.conf} if at else None,
    }
    if gallery.note:
        st.caption(literal(gallery.note))
    if opened := component(__file__, "grid")(key=f"grid-{key}", data=payload, on_opened_change=lambda: None).opened:
        view.place.close_dialog()
        gallery.open(*opened["target"])
