"""The gallery of objects with more than one box."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import numpy as np
import streamlit as st

from boxlens import geometry
from boxlens.data import Dataset
from boxlens.diagnosis.reasons import Diagnosis, Reason
from boxlens.drawing.marks import STYLES, UNJUDGED, Mark, Style, bare_mark
from boxlens.drawing.pictures import Pictures
from boxlens.duplicates.piles import KIND_NOUNS, Kind, Piles, find_piles
from boxlens.duplicates.trial import survival
from boxlens.matching import matcher_for
from boxlens.protocols import Protocol
from boxlens.ui.duplicates.controls import try_on
from boxlens.ui.gallery.cards import CROP_SIZE, Card, Gallery, show_cards
from boxlens.ui.view import View
from boxlens.wording import counted, ratio_text, score_text

_ALL = -1
_THIN_ABOVE = 4
_MOST_ROWS = 100


def piles_of(data: Dataset, view: View) -> Piles:
    """Those that have a box of the chosen class."""
    piles = data.derived(_recent_piles)(view.protocol, view.iou, view.conf)
    if view.label is None:
        return piles
    of_class = (data.pred.label[piles.extra] == view.label) | (data.pred.label[piles.winner] == view.label)
    return piles[np.flatnonzero(np.isin(piles.winner, piles.winner[of_class]))]


def _recent_piles(data: Dataset) -> Callable[[Protocol, float, float], Piles]:
    return lru_cache(8)(lambda protocol, iou, conf: find_piles(Diagnosis(matcher_for(data, protocol), iou, conf)))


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
    data, pred, winner, gt = diagnosis.data, diagnosis.data.pred, int(pile.winner[0]), int(pile.gt[0])
    image, found = int(pred.image[winner]), gt >= 0 and diagnosis.pred.reason[winner] == Reason.MATCHED
    lead = bare_mark("P", pred, winner, UNJUDGED if gt < 0 else STYLES["tp" if found else "fp"])
    label = [bare_mark("G", data.gt, gt, STYLES["found" if found else "missed"])] if gt >= 0 else []
    shown = pile[:_MOST_ROWS]
    extras = [
        bare_mark("P", pred, row, _style(Kind(kind), len(pile)))
        for row, kind in zip(shown.extra.tolist(), shown.kind.tolist(), strict=True)
    ]
    painter = data.derived(Pictures).close_up(image, [mark.box for mark in (lead, *label, *extras)], CROP_SIZE)
    painter.outline([*extras, *label])
    painter.outline([lead])

    def row(mark: Mark, role: str, score: float) -> list[str]:
        name = data.classes[mark.label] if mark.label != (label or [lead])[0].label else role
        overlaps = ("" if o is mark else ratio_text(float(geometry.iou(mark.box, o.box))) for o in (*label, lead))
        return [mark.style.colour, f"{mark.id} {name}", score_text(score), *overlaps]

    rows = [["", "Box", "Score", *(["IoU: label"] if label else []), "IoU: winner"]]
    rows.append(row(lead, "winner" if found or gt < 0 else "first, but wrong", pred.score[winner]))
    rows += map(row, extras, (KIND_NOUNS[Kind(kind)][0] for kind in shown.kind), pred.score[shown.extra])
    if len(pile) > len(shown):
        rows.append(["", f"and {len(pile) - len(shown):,} more"])
    subject = (label or [lead])[0]
    title = f"{len(pile) + 1:,} boxes on {data.classes[subject.label]} {subject.id} · {data.images[image].name}"
    text = f"{extras[0].id}. {survival(data, int(pile.extra[0]), winner)}" if data.suppressed else ""
    return Card(painter.picture, title, text, extras[0].style.colour, lambda: try_on(view, image, extras[0].id), rows)


def _style(kind: Kind, extras: int) -> Style:
    style = STYLES["duplicate" if kind == Kind.DUPLICATE else "fp"]
    return replace(style, width=1, dash=()) if extras > _THIN_ABOVE else style
