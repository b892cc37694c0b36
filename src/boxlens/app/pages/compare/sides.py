"""One image under A and under B, with one zoom."""

from dataclasses import asdict
from typing import Any

import numpy as np
import streamlit as st

from boxlens.app.pages.compare.choice import comparison_of, label_of, show_image, shown_image
from boxlens.app.server.media import SCREEN_SIDE, photo_url
from boxlens.app.state.view import View
from boxlens.app.web.panes import PANE_FILES
from boxlens.app.widgets.components import component, files_of, last_message
from boxlens.app.widgets.controls import image_picker
from boxlens.engine.metrics.counts import count
from boxlens.engine.reasons import Diagnosis
from boxlens.features.comparison.changes import KINDS
from boxlens.features.comparison.notes import counterparts, no_box_line, note_line
from boxlens.features.comparison.pictures import on_image
from boxlens.features.comparison.runs import LETTERS, Comparison
from boxlens.render.drawing.marks import STYLES, frame_of, marks_on
from boxlens.render.drawing.pictures import LARGEST_SIDE, visible
from boxlens.render.sentences import Narrator, suppression_sentences

_FILES = files_of(__file__, "sides")
_LISTED = 40


def show_sides(view: View) -> None:
    comparison, label = comparison_of(view), label_of(view)
    order, changes = comparison.most_changed_images(label).tolist(), comparison.changes_by_image(label)
    if (image := shown_image(view)) is None:
        show_image(view, image := order[0])
    fixed, broken, images = changes["fixed"].tolist(), changes["broken"].tolist(), comparison.data.images
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        titles = {i: f"{images[i].name} ({fixed[i]} fixed, {broken[i]} broken)" for i in order}
        image_picker(titles, image, lambda chosen: show_image(view, chosen), "Most changed first", width=340)
        st.caption("Most changed first. Zoom in on one picture, and the other follows.")
    runs = on_image(comparison, image)
    zoomed = last_message("sides").get("zoomedInto") == images[image].name
    payload = {
        "styles": [asdict(style) for style in STYLES.values()],
        "name": images[image].name,
        "frame": np.max([frame_of(run.data, 0) for run in runs], axis=0).tolist(),
        "photo": photo_url(comparison.data, image, LARGEST_SIDE if zoomed else SCREEN_SIDE),
        "panes": [_pane(runs, side, entrant.title, label) for side, entrant in enumerate(comparison.entrants)],
        "lists": [_listed(comparison, image, kind, label) for kind in KINDS if changes[kind][image]],
        "selected": {"side": view.rivals.side, "box": view.box},
        "settings": comparison.settings,
    }
    component("sides", *PANE_FILES, *_FILES)(key="sides", data=payload, on_message_change=lambda: _take_message(view))


def _take_message(view: View) -> None:
    message = last_message("sides")
    view.box, view.rivals.side = message["box"], int(bool(message["side"]))


def _pane(runs: tuple[Diagnosis, Diagnosis], side: int, title: str, label: int | None) -> dict[str, Any]:
    run, data, narrator = runs[side], runs[side].data, Narrator(runs[side])
    marks, counts = marks_on(run, 0), count(run.matcher, run.iou, run.conf, label)
    sentences = [*narrator.sentences(run.pred), *suppression_sentences(data, slice(None)), *narrator.sentences(run.gt)]
    shown = {mark.id for mark in visible(marks, label=label)}
    twins = counterparts(data.pred, data.pred.score >= run.conf, runs[1 - side].data)
    return {
        "title": f"{LETTERS[side]}: {title}",
        "tally": f"TP {counts.tp:,} · FP {counts.fp:,} · FN {counts.fn:,}",
        "nothing": no_box_line(side),
        "idle": f"Point at a box to read what {LETTERS[side]} made of it.",
        "boxes": [
            {"id": mark.id, "xyxy": mark.box, "style": mark.style.key, "caption": mark.caption, "related": mark.related}
            | {"shown": mark.id in shown, "twin": twins.get(mark.id), "about": data.classes[mark.label]}
            | {"line": note_line(side, mark.id, sentence)}
            for mark, sentence in zip(marks, sentences, strict=True)
        ],
    }


def _listed(comparison: Comparison, image: int, key: str, label: int | None) -> dict[str, Any]:
    kind, boxes, rows = KINDS[key], comparison.boxes_of(key), comparison.changed(key, label)
    numbers = boxes.number[rows[boxes.image[rows] == image]]
    ids = [f"{'G' if kind.of_objects else 'P'}{number}" for number in numbers[:_LISTED].tolist()]
    return {"title": kind.title, "total": len(numbers), "side": kind.side, "ids": ids}
