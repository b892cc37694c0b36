"""The gallery of objects with more than one box."""

import numpy as np
import streamlit as st

from boxlens.app.pages.duplicates.controls import try_on
from boxlens.app.state.view import View
from boxlens.app.widgets.gallery.cards import CROP_SIZE, Card, Gallery, show_cards
from boxlens.core.dataset import Dataset
from boxlens.core.protocols import Protocol
from boxlens.core.wording import counted
from boxlens.engine.matcher import matcher_for
from boxlens.engine.reasons import Diagnosis
from boxlens.features.duplicates.clusters import KIND_NOUNS, Kind, Piles, find_piles
from boxlens.features.duplicates.pictures import pile_view
from boxlens.features.duplicates.preview import survival

_ALL = -1
_MOST_ROWS = 100


def piles_of(data: Dataset, view: View) -> Piles:
    """Those that have a box of the chosen class."""
    piles = data.recent(8, _piles, view.protocol, view.iou, view.conf)
    if view.label is None:
        return piles
    of_class = (data.pred.label[piles.extra] == view.label) | (data.pred.label[piles.winner] == view.label)
    return piles[np.flatnonzero(np.isin(piles.winner, piles.winner[of_class]))]


def _piles(data: Dataset, protocol: Protocol, iou: float, conf: float) -> Piles:
    return find_piles(Diagnosis(matcher_for(data, protocol), iou, conf))


def show_found_twice(view: View) -> None:
    piles, diagnosis = piles_of(view.data, view), view.diagnosis
    noun = "object" if len(view.data.gt) else "cluster"
    if not len(piles):
        st.success(f"No {noun} has more than one box at these thresholds. A lower confidence may show some.")
        return
    amounts = {int(kind): int((piles.kind == kind).sum()) for kind in Kind}
    with st.container(horizontal=True, vertical_alignment="center"):
        extras = counted(len(piles), "extra box", "extra boxes")
        st.markdown(f"##### {extras} on {counted(len(piles.bounds) - 1, noun)}", anchors=False)
        kind = st.segmented_control(
            "Kind of extra box",
            [_ALL, *(kind for kind, amount in amounts.items() if amount)],
            format_func=lambda kind: "All" if kind == _ALL else counted(amounts[kind], *KIND_NOUNS[Kind(kind)]),
            default=_ALL,
            required=True,
            label_visibility="collapsed",
        )
    if kind != _ALL:
        piles = piles[np.flatnonzero(np.isin(piles.winner, piles.winner[piles.kind == kind]))]
    bounds = piles.bounds
    gallery = Gallery(
        "",
        f"{view.settings}. Worst first; click one to try suppression on it.",
        len(bounds) - 1,
        lambda index: _card(view, diagnosis, piles[bounds[index] : bounds[index + 1]]),
    )
    show_cards(gallery, f"piles-{view.run}-{kind}-{gallery.size}")


def _card(view: View, diagnosis: Diagnosis, pile: Piles) -> Card:
    data, shown = diagnosis.data, pile_view(diagnosis, pile, CROP_SIZE, _MOST_ROWS)
    extra = shown.first_extra
    text = f"{extra.id}. {survival(data, int(pile.extra[0]), int(pile.winner[0]))}" if data.suppressed else ""
    return Card(
        shown.picture, shown.title, text, extra.style.colour, lambda: try_on(view, shown.image, extra.id), shown.rows
    )
