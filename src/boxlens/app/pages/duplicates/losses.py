"""Galleries of the objects that a setting loses, or would lose even with perfect boxes."""

from dataclasses import replace
from functools import partial

from boxlens.app.pages.duplicates.controls import try_on
from boxlens.app.state.view import View
from boxlens.app.widgets.gallery.grid import Card, CardShape, Gallery
from boxlens.core.arrays import Ints
from boxlens.core.wording import number_of, precise_text
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.suppression.neighbours import NeighbourPairs
from boxlens.features.duplicates.preview import SuppressionPreview
from boxlens.features.explore.pictures import LARGE_CROP
from boxlens.render.drawing.marks import STYLES, Mark, bare_mark
from boxlens.render.drawing.pictures import Pictures, as_jpeg


def _card(evaluator: Evaluator, image: int, marks: list[Mark], text: str) -> Card:
    data, subject = evaluator.data, marks[0]
    painter = evaluator.cached(Pictures).close_up(image, [mark.box for mark in marks], LARGE_CROP)
    painter.outline(marks)
    painter.name(marks)
    title = f"{data.images.name[image]} · {subject.id} {data.classes[subject.class_index]}"
    return Card(as_jpeg(painter.picture), title, text, subject.style.colour, (image, subject.id))


def lost_gallery(view: View, lost: Ints) -> Gallery:
    evaluator, before_nms, data, setting = view.evaluator, view.before_nms, view.loaded, view.duplicates.tried

    def card(index: int) -> Card:
        image = int(data.gt.image[lost[index]])
        before = before_nms.on_image(image)
        single, row = before.data, int(lost[index]) - data.gt.span(image).start
        preview = SuppressionPreview(before, setting)
        finder = int(preview.before.gt.partner[row])
        marks = [bare_mark(single, "G", row, STYLES["missed"])]
        if preview.removed[finder]:
            marks.append(bare_mark(single, "P", finder, replace(STYLES["suppressed"], width=2.5)))
            marks.append(bare_mark(single, "P", int(preview.points_to[finder]), replace(STYLES["found"], width=2.5)))
        return _card(evaluator, image, marks, preview.about_object(row))

    note = "Yellow is the object, lilac its box, and blue the box that suppressed it." if len(lost) else ""
    title = f"{setting}: {number_of(len(lost), 'object')} lost"
    return Gallery(len(lost), card, partial(try_on, view), CardShape(lines=4), title, note, "It loses no object.")


def neighbours_gallery(view: View, close_pairs: NeighbourPairs) -> Gallery:
    evaluator, data, style = view.evaluator, view.loaded, replace(STYLES["found"], width=2.5)

    def card(index: int) -> Card:
        first, second = int(close_pairs.first[index]), int(close_pairs.second[index])
        marks = [
            bare_mark(data, "G", first, style),
            bare_mark(data, "G", second, replace(style, dash=(3, 2))),
        ]
        other = f"{marks[1].id} {data.classes[marks[1].class_index]}"
        text = f"It overlaps {other} by {precise_text(close_pairs.overlap[index])}."
        return _card(evaluator, int(data.gt.image[first]), marks, text)

    title = f"{number_of(len(close_pairs), 'pair')} of labelled objects too close for {view.duplicates.tried}"
    note = "Closest first. A pair may also be one object labelled twice."
    return Gallery(len(close_pairs), card, partial(try_on, view), CardShape(lines=2), title, note)
