"""The boxes behind a number, in a dialog."""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import streamlit as st

from boxlens.arrays import Ints
from boxlens.diagnosis.reasons import Diagnosis, Findings
from boxlens.diagnosis.sentences import Narrator
from boxlens.drawing.marks import marks
from boxlens.drawing.pictures import Pictures, as_jpeg
from boxlens.matching import matcher_for
from boxlens.protocols import Protocol, settings_text
from boxlens.ui.components import component
from boxlens.ui.media import jpeg_url
from boxlens.ui.text import literal
from boxlens.ui.view import View
from boxlens.wording import counted

_PAGE = 12
_CROP_SIZE = (400, 225)
_HERE = Path(__file__).parent
NO_BOXES = np.empty(0, np.intp)


@dataclass(frozen=True, eq=False)
class Selection:
    title: str
    diagnosis: Diagnosis
    pred: Ints
    gt: Ints
    also_under: Protocol | None = None
    """A second protocol whose verdict each card gives too."""

    @cached_property
    def entries(self) -> list[tuple[bool, int]]:
        """Whether each is an object, and its row. Most confident first; an object ranks as its partner does."""
        score = np.append(self.diagnosis.data.pred.score, -np.inf)
        partners = self.diagnosis.gt.partner[self.gt] if len(self.gt) else NO_BOXES
        rows = np.concatenate([self.pred, self.gt])
        order = np.argsort(-score[np.concatenate([self.pred, partners])], kind="stable")
        return list(zip((order >= len(self.pred)).tolist(), rows[order].tolist(), strict=True))


def open_gallery(selection: Selection) -> None:
    st.session_state["gallery"] = selection
    st.session_state.pop("gallery-page", None)


def show_gallery(view: View) -> None:
    """The dialog reruns by itself while it is open, so a selection is used up by showing it."""
    if selection := st.session_state.pop("gallery", None):
        title = literal(f"{selection.title}: {counted(len(selection.entries), 'box', 'boxes')}")
        st.dialog(title, width="large")(_gallery)(view, selection)


def _gallery(view: View, selection: Selection) -> None:
    diagnosis, pages = selection.diagnosis, math.ceil(len(selection.entries) / _PAGE)
    with st.container(horizontal=True, vertical_alignment="center"):
        settings = settings_text(diagnosis.matcher.protocol, diagnosis.iou, diagnosis.conf)
        st.caption(f"{literal(settings)}. " + ("Most confident first; click one to inspect it." if pages else "None."))
        page = st.pagination(pages, key="gallery-page") if pages > 1 else 1
    cards = [
        _card(selection, slot, *entry)
        for slot, entry in enumerate(selection.entries[(page - 1) * _PAGE : page * _PAGE])
    ]
    mount = component("boxlens_gallery", '<div class="gallery"></div>', _HERE / "gallery.css", (_HERE / "gallery.js",))
    if opened := mount(key="gallery-cards", data=cards, on_opened_change=lambda: None).opened:
        card = cards[opened["index"]]
        view.show(card["image"], card["id"])
        view.set_conf(diagnosis.conf)
        view.hidden -= {card["style"]}
        if view.label != card["label"]:
            view.set_label(None)
        st.switch_page("pages/inspect_page.py")


def _card(selection: Selection, slot: int, is_object: bool, row: int) -> dict[str, Any]:
    whole = selection.diagnosis
    boxes, protocol = whole.data.gt if is_object else whole.data.pred, whole.matcher.protocol
    image, pictures = int(boxes.image[row]), whole.data.derived(Pictures)

    def finding(under: Protocol) -> tuple[Findings, str]:
        local = Diagnosis(matcher_for(pictures.single(image), under), whole.iou, whole.conf)
        found = (local.gt if is_object else local.pred)[boxes.number[row : row + 1] - 1]
        return found, next(Narrator(local).sentences(found))

    found, text = finding(protocol)
    if selection.also_under:
        text += f"\nUnder {selection.also_under.title}: {finding(selection.also_under)[1]}"
    mark = next(marks(pictures.single(image), found))
    crop = pictures.crop(image, pictures.marks(image, protocol, whole.iou, whole.conf), mark.id, _CROP_SIZE)
    return {
        "url": jpeg_url(as_jpeg(crop), f"crop{slot}"),
        "title": f"{whole.data.images[image].name} · {mark.caption}",
        "text": text,
        "colour": mark.style.colour,
        "style": mark.style.key,
        "image": image,
        "id": mark.id,
        "label": mark.label,
    }
