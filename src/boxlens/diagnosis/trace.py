"""The trace: one row for every prediction and every object."""

import csv
from collections.abc import Iterator
from typing import TextIO

import numpy as np

from boxlens.diagnosis.reasons import Diagnosis, Reason
from boxlens.diagnosis.sentences import Narrator

COLUMNS = (
    "image",
    "id",
    "label",
    "score",
    "x1",
    "y1",
    "x2",
    "y2",
    "verdict",
    "reason",
    "partner",
    "iou",
    "taken_by",
    "iou_threshold",
    "conf_threshold",
    "protocol",
    "sentence",
)
Row = tuple[str | float | None, ...]


def trace_rows(diagnosis: Diagnosis) -> Iterator[Row]:
    """Image by image: its predictions, then its objects, each in input order."""
    data, narrator = diagnosis.data, Narrator(diagnosis)
    settings = (diagnosis.iou, diagnosis.conf, diagnosis.matcher.protocol.name)
    sides = (("P", data.pred, diagnosis.pred, "G", data.gt), ("G", data.gt, diagnosis.gt, "P", data.pred))
    for index, image in enumerate(data.images):
        for letter, boxes, findings, other_letter, others in sides:
            found = findings[boxes.span(index)]
            for row, sentence in zip(found.box.tolist(), narrator.sentences(found), strict=True):
                reason, partner = Reason(int(findings.reason[row])), findings.partner[row]
                yield (
                    image.name,
                    f"{letter}{boxes.number[row]}",
                    data.classes[boxes.label[row]],
                    None if reason.of_object else float(boxes.score[row]),
                    *np.round(boxes.xyxy[row], 9).tolist(),
                    reason.verdict,
                    reason.key,
                    f"{other_letter}{others.number[partner]}" if partner >= 0 else None,
                    min(float(findings.iou[row]), 1.0) if partner >= 0 else None,
                    f"P{boxes.number[findings.rival[row]]}" if reason == Reason.DUPLICATE else None,
                    *settings,
                    sentence,
                )


def inert(cell: str | float | None) -> str | float | None:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def write_trace(diagnosis: Diagnosis, stream: TextIO) -> None:
    writer = csv.writer(stream)
    writer.writerow(COLUMNS)
    writer.writerows(map(inert, row) for row in trace_rows(diagnosis))
