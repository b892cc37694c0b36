"""The boxes behind a number. Each card opens its box on Inspect."""

from dataclasses import dataclass

import numpy as np
import streamlit as st

from boxlens.app.state.view import current_view
from boxlens.app.widgets.gallery.cards import CROP_SIZE, Card, Gallery
from boxlens.app.widgets.navigation import page_file
from boxlens.core.arrays import Ints, argsort_desc
from boxlens.core.wording import number_of
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.reasons import Findings
from boxlens.render.drawing.marks import image_marks, marks
from boxlens.render.drawing.pictures import Pictures
from boxlens.render.sentences import SentenceWriter

NO_BOXES = np.empty(0, np.intp)


@dataclass(frozen=True, eq=False)
class Selection:
    title: str
    evaluation: Evaluation
    pred: Ints
    gt: Ints
    also_under: Evaluation | None = None
    """The same boxes under another protocol, whose verdict each card gives too."""


def gallery_of(selection: Selection) -> Gallery:
    """Most confident first; an object ranks as its partner does."""
    evaluation, rows = selection.evaluation, np.concatenate([selection.pred, selection.gt])
    score = np.append(evaluation.data.pred.score, -np.inf)
    partners = evaluation.gt.partner[selection.gt] if len(selection.gt) else NO_BOXES
    order = argsort_desc(score[np.concatenate([selection.pred, partners])])
    return Gallery(
        f"{selection.title}: {number_of(len(rows), 'box', 'boxes')}",
        f"{evaluation.settings}. " + ("Most confident first; click one to inspect it." if len(rows) else "None."),
        len(rows),
        lambda index: _card(selection, bool(order[index] >= len(selection.pred)), int(rows[order[index]])),
    )


def _card(selection: Selection, is_object: bool, row: int) -> Card:
    whole = selection.evaluation
    boxes = whole.data.gt if is_object else whole.data.pred
    image, pictures = int(boxes.image[row]), whole.evaluator.cached(Pictures)

    def finding(under: Evaluation) -> tuple[Findings, str]:
        local = under.on_image(image)
        found = (local.gt if is_object else local.pred)[np.array([row - boxes.span(image).start])]
        return found, next(SentenceWriter(local).sentences(found))

    found, text = finding(whole)
    if selection.also_under:
        text += f"\nUnder {selection.also_under.protocol.title}: {finding(selection.also_under)[1]}"
    mark = next(marks(whole.on_image(image).data, found))

    def inspect() -> None:
        view = current_view()
        view.show(image, mark.id)
        view.set_conf(whole.conf)
        view.inspect.hidden -= {mark.style.key}
        if view.class_index != mark.class_index:
            view.set_class(None)
        st.switch_page(page_file("inspect"))

    crop = pictures.crop(image, image_marks(whole, image), mark.id, CROP_SIZE)
    return Card(crop, f"{whole.data.images.name[image]} · {mark.title}", text, mark.style.colour, inspect)
