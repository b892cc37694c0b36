"""The trace: one row for every prediction and every object."""

import csv
import heapq
from collections.abc import Iterator
from typing import TextIO

import numpy as np

from boxlens.core.boxes import Boxes
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.reasons import Reason
from boxlens.io.parsing.formula_guard import guarded
from boxlens.render.sentences import SentenceWriter, suppression_sentences

COLUMNS = (
    *("image", "id", "label", "score", "x1", "y1", "x2", "y2", "verdict", "reason", "partner", "iou", "taken_by"),
    *("iou_threshold", "conf_threshold", "protocol", "suppression", "suppressed_by", "sentence"),
)
Row = dict[str, str | float | None]


def trace_rows(evaluation: Evaluation) -> Iterator[Row]:
    """Image by image: its predictions, then its objects, each in input order."""
    for image in range(len(evaluation.data.images)):
        predictions = (_judged(evaluation, image, "P"), _suppressed(evaluation, image))
        yield from heapq.merge(*predictions, key=lambda row: int(str(row["id"])[1:]))
        yield from _judged(evaluation, image, "G")


def _row(evaluation: Evaluation, boxes: Boxes, row: int, reason: Reason, sentence: str) -> Row:
    data = evaluation.data
    return dict.fromkeys(COLUMNS) | {
        "image": data.images.name[boxes.image[row]],
        "id": f"{'G' if reason.of_object else 'P'}{boxes.number[row]}",
        "label": data.classes[boxes.class_index[row]],
        "score": None if reason.of_object else float(boxes.score[row]),
        **dict(zip(("x1", "y1", "x2", "y2"), np.round(boxes.xyxy[row], 9).tolist(), strict=True)),
        "verdict": reason.verdict,
        "reason": reason.key,
        "iou_threshold": evaluation.iou,
        "conf_threshold": evaluation.confidence.by_class.item(boxes.class_index[row]),
        "protocol": evaluation.protocol.name,
        "suppression": data.suppression,
        "sentence": sentence,
    }


def _judged(evaluation: Evaluation, image: int, letter: str) -> Iterator[Row]:
    data = evaluation.data
    boxes, findings, other_letter, others = (
        (data.pred, evaluation.pred, "G", data.gt) if letter == "P" else (data.gt, evaluation.gt, "P", data.pred)
    )
    found = findings[boxes.span(image)]
    for box, sentence in zip(found.box.tolist(), SentenceWriter(evaluation).sentences(found), strict=True):
        reason, partner = Reason(int(findings.reason[box])), findings.partner[box]
        row = _row(evaluation, boxes, box, reason, sentence)
        if partner >= 0:
            row |= {"partner": f"{other_letter}{others.number[partner]}", "iou": min(float(findings.iou[box]), 1.0)}
        if reason == Reason.DUPLICATE:
            row["taken_by"] = f"P{boxes.number[findings.rival[box]]}"
        yield row


def _suppressed(evaluation: Evaluation, image: int) -> Iterator[Row]:
    data = evaluation.data
    if gone := data.suppressed:
        span = gone.boxes.span(image)
        for box, sentence in enumerate(suppression_sentences(data, span), span.start):
            row = _row(evaluation, gone.boxes, box, Reason.SUPPRESSED, sentence)
            yield row | {"suppressed_by": f"P{data.pred.number[gone.by[box]]}"}


def write_trace(evaluation: Evaluation, stream: TextIO) -> None:
    writer = csv.writer(stream)
    writer.writerow(COLUMNS)
    writer.writerows(map(guarded, row.values()) for row in trace_rows(evaluation))
