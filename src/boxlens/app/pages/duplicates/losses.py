"""Galleries of the objects that a setting loses, or would lose even with perfect boxes."""

from dataclasses import replace

from boxlens.app.pages.duplicates.controls import try_on
from boxlens.app.state.view import View
from boxlens.app.widgets.gallery.cards import CROP_SIZE, Card, Gallery
from boxlens.core.arrays import Ints
from boxlens.core.wording import number_of, precise_text
from boxlens.engine.suppression.neighbours import NeighbourPairs
from boxlens.features.duplicates.preview import SuppressionPreview
from boxlens.render.drawing.marks import STYLES, Mark, bare_mark
from boxlens.render.drawing.pictures import Pictures


def _card(view: View, image: int, marks: list[Mark], text: str) -> Card:
    data, subject = view.loaded, marks[0]
    painter = view.evaluator.cached(Pictures).close_up(image, [mark.box for mark in marks], CROP_SIZE)
    painter.outline(marks)
    painter.name(marks)
    title = f"{data.images.name[image]} · {subject.id} {data.classes[subject.class_index]}"
    return Card(painter.picture, title, text, subject.style.colour, lambda: try_on(view, image, subject.id))


def lost_gallery(view: View, lost: Ints) -> Gallery:
    data, setting = view.loaded, view.duplicates.tried

    def card(index: int) -> Card:
        image = int(data.gt.image[lost[index]])
        before = view.before_nms.on_image(image)
        single, row = before.data, int(lost[index]) - data.gt.span(image).start
        preview = SuppressionPreview(before, setting)
        finder = int(preview.before.gt.partner[row])
        marks = [bare_mark(single, "G", row, STYLES["missed"])]
        if preview.removed[finder]:
            marks.append(bare_mark(single, "P", finder, replace(STYLES["suppressed"], width=2.5)))
            marks.append(bare_mark(single, "P", int(preview.points_to[finder]), replace(STYLES["found"], width=2.5)))
        return _card(view, image, marks, preview.about_object(row))

    note = "Yellow is the object, lilac its box, and blue the box that suppressed it." if len(lost) else "It is free."
    return Gallery(f"{setting}: {number_of(len(lost), 'object')} lost", note, len(lost), card)


def neighbours_gallery(view: View, close_pairs: NeighbourPairs) -> Gallery:
    gt, style = view.loaded.gt, replace(STYLES["found"], width=2.5)

    def card(index: int) -> Card:
        first, second = int(close_pairs.first[index]), int(close_pairs.second[index])
        marks = [
            bare_mark(view.loaded, "G", first, style),
            bare_mark(view.loaded, "G", second, replace(style, dash=(3, 2))),
        ]
        other = f"{marks[1].id} {view.loaded.classes[marks[1].class_index]}"
        return _card(
            view, int(gt.image[first]), marks, f"It overlaps {other} by {precise_text(close_pairs.overlap[index])}."
        )

    title = f"{number_of(len(close_pairs), 'pair')} of labelled objects too close for {view.duplicates.tried}"
    return Gallery(title, "Closest first. A pair may also be one object labelled twice.", len(close_pairs), card)
