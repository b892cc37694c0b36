"""Confidence, NMS and matching: three thresholds, one after the other, on a real detector's output."""

from dataclasses import replace

import numpy as np

from boxlens.core.nms_settings import Suppression
from boxlens.core.settings import Settings
from boxlens.core.wording import number_of
from boxlens.engine.metrics.counts import count
from boxlens.engine.reasons import Reason
from boxlens.features.lessons import judged
from boxlens.features.lessons.backdrops import sample_run, whole_photo
from boxlens.features.lessons.board import Board, Drawn, Part, Table, Text
from boxlens.features.lessons.lesson import MATCHING_IOU, Lesson, Preset, Slider, State
from boxlens.render.drawing.marks import suppressed_marks

_PHOTO = "horse.jpg"


def _boxes(number: int) -> str:
    return number_of(number, "box", "boxes")


def _board(state: State) -> Board:
    conf, iou = state.number("conf"), state.number("iou")
    run = sample_run()
    evaluator = run.evaluator.on_image(run.data.images.find(_PHOTO))
    before = evaluator.evaluate(Settings(iou=iou, conf=conf))
    evaluation = evaluator.evaluate(replace(before.settings, nms=Suppression(threshold=state.number("nms"))))
    raw, left = before.data, evaluation.data
    confident, kept = int(before.counted.sum()), int(evaluation.counted.sum())
    counts, duplicates = count(evaluation), int((evaluation.pred.reason == Reason.DUPLICATE).sum())
    stages = {
        "conf": (
            "A box against a number. Its score is a rank, not a probability.",
            f"{_boxes(len(raw.pred))} → {confident}",
        ),
        "nms": ("A box against a more confident box. No label is looked at.", f"{_boxes(confident)} → {kept}"),
        "iou": (
            "A box against a label. It judges every box, and removes none.",
            f"{_boxes(kept)} → TP {counts.tp} + FP {counts.fp} ({number_of(duplicates, 'duplicate')}); FN {counts.fn}",
        ),
    }
    working: list[Part] = [
        Table(state.lesson.options[key].title, [[state.control(key)], [Text(what, "faint")], [Text(flow, "result")]])
        for key, (what, flow) in stages.items()
    ]
    shown = {f"P{number}" for number in np.flatnonzero(before.counted) + 1}
    ghosts = [Drawn(mark.id, mark.box, "ghost", "") for mark in suppressed_marks(left, 0) if mark.id in shown]
    boxes = judged.drawn(evaluation)
    for box in boxes:
        box.caption = "" if box.style == "found" else box.caption
    removed = "Thin violet boxes were removed by NMS." if ghosts else "NMS has removed no box here."
    key = Text(f"{removed} An honest report names every filter before the match.", "faint")
    return Board(whole_photo(_PHOTO).picture([*boxes, *ghosts]), [key], working)


LESSON = Lesson(
    "stages",
    "Not NMS",
    "Three thresholds. Which one gets rid of a duplicate?",
    "Confidence and NMS decide which boxes are judged; the matching IoU decides only how they are judged.",
    [
        Preset("none", "No NMS", whole_photo(_PHOTO)),
        Preset("usual", "Usual NMS", whole_photo(_PHOTO), values={"nms": "0.5"}),
        Preset("harsh", "Harsh NMS", whole_photo(_PHOTO), values={"nms": "0.1"}),
    ],
    {
        "conf": Slider("Confidence threshold", 0.55, 0, 1),
        "nms": Slider("NMS threshold", 1, 0.05, 1),
        "iou": MATCHING_IOU,
    },
    _board,
)
