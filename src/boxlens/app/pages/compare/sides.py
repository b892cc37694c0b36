"""One image under A and under B, with one zoom."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import streamlit as st

from boxlens.app.pages.compare.choice import class_index_of, comparison_of, show_image, shown_image
from boxlens.app.server.media import SCREEN_SIDE, photo_url
from boxlens.app.state.view import View
from boxlens.app.widgets.components import component, last_message
from boxlens.app.widgets.controls import image_picker
from boxlens.app.widgets.image_titles import image_titles
from boxlens.core.arrays import Ints
from boxlens.core.wording import number_of
from boxlens.engine.evaluation import Evaluation
from boxlens.features.comparison.changes import ALL_KINDS
from boxlens.features.comparison.notes import counterparts, no_box_line, note_line
from boxlens.features.comparison.pictures import on_image
from boxlens.features.comparison.runs import LETTERS, Comparison
from boxlens.render.drawing.marks import ALL_STYLES, for_stage, frame_of, marks_on
from boxlens.render.drawing.photo_cache import LARGEST_SIDE
from boxlens.render.drawing.pictures import visible
from boxlens.render.sentences import SentenceWriter, suppression_sentences, tally

_LISTED = 40


def show_sides(view: View) -> None:
    comparison, class_index = comparison_of(view), class_index_of(view)
    order, changes = comparison.most_changed_images(class_index).tolist(), comparison.changes_by_image(class_index)
    if (image := shown_image(view)) is None:
        show_image(view, image := order[0])
    images = comparison.data.images
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        remarks = [_changes_on(each, changes) for each in range(len(images))]
        titles = image_titles(comparison.evaluations[0].evaluator, remarks)
        image_picker(order, titles, image, lambda chosen: show_image(view, chosen), "Most changed first", width=340)
        st.caption("Most changed first. Zoom in on one picture, and the other follows.")
    runs = on_image(comparison, image)
    zoomed = last_message("sides").get("zoomedInto") == images[image].name
    payload = {
        "styles": [asdict(style) for style in ALL_STYLES],
        "name": images[image].name,
        "frame": np.max([frame_of(run.data, 0) for run in runs], axis=0).tolist(),
        "photo": photo_url(comparison.evaluations[0].evaluator, image, LARGEST_SIDE if zoomed else SCREEN_SIDE),
        "panes": [
            _pane(runs, run_index, compared_run.title, class_index)
            for run_index, compared_run in enumerate(comparison.compared_runs)
        ],
        "lists": [_listed(comparison, image, kind, class_index) for kind in changes if changes[kind][image]],
        "selected": {"side": view.compare.run_index, "box": view.box},
        "settings": comparison.caption,
    }
    component(__file__, "sides")(key="sides", data=payload, on_message_change=lambda: _take_message(view))


def _changes_on(image: int, changes: Mapping[str, Ints]) -> str:
    if "fixed" in changes:
        return f"{changes['fixed'][image]} fixed, {changes['broken'][image]} broken"
    return number_of(sum(column.item(image) for column in changes.values()), "difference")


def _take_message(view: View) -> None:
    if message := last_message("sides"):
        view.box, view.compare.run_index = message["box"], int(bool(message["side"]))


def _pane(
    evaluations: tuple[Evaluation, Evaluation], run_index: int, title: str, class_index: int | None
) -> dict[str, Any]:
    evaluation = evaluations[run_index]
    data, writer = evaluation.data, SentenceWriter(evaluation)
    marks = marks_on(evaluation, 0)
    sentences = [
        *writer.sentences(evaluation.pred),
        *suppression_sentences(data, slice(None)),
        *writer.sentences(evaluation.gt),
    ]
    shown = {mark.id for mark in visible(marks, class_index=class_index)}
    twins = counterparts(data.pred, evaluation.counted, evaluations[1 - run_index].data)
    return {
        "title": f"{LETTERS[run_index]}: {title}",
        "tally": tally(evaluation, class_index),
        "nothing": no_box_line(run_index),
        "idle": f"Point at or tap a box to read what {LETTERS[run_index]} made of it.",
        "boxes": [
            for_stage(mark)
            | {"style": mark.style.key, "caption": mark.caption, "related": mark.related}
            | {"shown": mark.id in shown, "twin": twins.get(mark.id), "about": data.classes[mark.class_index]}
            | {"line": note_line(run_index, mark.id, sentence)}
            for mark, sentence in zip(marks, sentences, strict=True)
        ],
    }


def _listed(comparison: Comparison, image: int, key: str, class_index: int | None) -> dict[str, Any]:
    kind, boxes, rows = ALL_KINDS[key], comparison.boxes_of(key), comparison.changed(key, class_index)
    numbers = boxes.number[rows[boxes.image[rows] == image]]
    ids = [f"{'G' if kind.of_objects else 'P'}{number}" for number in numbers[:_LISTED].tolist()]
    return {"title": kind.title, "total": len(numbers), "side": kind.run_index, "ids": ids}
