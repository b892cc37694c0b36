"""A judged image as parts of a board."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from boxlens.core.arrays import Ints, falling
from boxlens.core.wording import precise_text, score_text
from boxlens.engine.reasons import Diagnosis, Reason
from boxlens.features.lessons.board import Drawn, Part, Text
from boxlens.render.drawing.marks import STYLES, marks_on, style_of
from boxlens.render.sentences import Narrator

OTHER_CLASS = "–"
VERDICTS = {"tp": "✓ TP", "fp": "✗ FP", "duplicate": "✗ duplicate", "ignored": "ignored"}


def by_score(diagnosis: Diagnosis) -> Ints:
    """The kept predictions, in the order in which they choose."""
    score = diagnosis.data.pred.score
    return falling(score)[: np.count_nonzero(score >= diagnosis.conf)]


def drawn(
    diagnosis: Diagnosis, grip: Literal["", "resize"] = "", waiting: Sequence[int] = (), done: bool = True
) -> list[Drawn]:
    """Objects, then kept predictions. Those `waiting` have no verdict yet, nor have free objects until `done`."""
    data, boxes = diagnosis.data, []
    unjudged = {f"P{number}" for number in data.pred.number[list(waiting)]}
    scores = {f"P{number}": score_text(score) for number, score in zip(data.pred.number, data.pred.score, strict=True)}
    several_classes = len({*data.gt.label.tolist(), *data.pred.label.tolist()}) > 1
    for mark in sorted(marks_on(diagnosis, 0), key=lambda mark: mark.id[0]):
        key, name = mark.style.key, f"{mark.id} {data.classes[mark.label][:20]}" if several_classes else mark.id
        if key in ("below", "suppressed"):
            continue
        if mark.id in unjudged:
            key, caption = "prediction", f"{name} {scores[mark.id]}"
        elif mark.id in scores:
            caption = f"{VERDICTS[key][:2] if key != 'ignored' else ''}{name} {scores[mark.id]}"
        elif key == "found" and mark.related[0] not in unjudged:
            caption = f"{name} taken"
        elif key == "ignored" or (key == "missed" and done):
            caption = f"{name} {key}"
        else:
            key, caption = "label", name
        boxes.append(Drawn(mark.id, mark.box, key, caption, grip))
    return boxes


def verdict(diagnosis: Diagnosis, row: int) -> Text:
    style = style_of(Reason(int(diagnosis.pred.reason[row])))
    partner = f" G{diagnosis.data.gt.number[diagnosis.pred.partner[row]]}" if style.key == "tp" else ""
    return Text(VERDICTS[style.key] + partner, colour=style.colour)


def sentence(diagnosis: Diagnosis, row: int) -> Text:
    text = next(Narrator(diagnosis).sentences(diagnosis.pred[row : row + 1]))
    colour = style_of(Reason(int(diagnosis.pred.reason[row]))).colour
    return Text(f"P{diagnosis.data.pred.number[row]}. {text}", "sentence", colour)


def missed_rows(diagnosis: Diagnosis) -> Ints:
    return np.flatnonzero(diagnosis.matches.errors(diagnosis.data, diagnosis.conf)[1])


def misses(diagnosis: Diagnosis) -> list[Text]:
    rows = missed_rows(diagnosis)
    texts = zip(diagnosis.data.gt.number[rows], Narrator(diagnosis).sentences(diagnosis.gt[rows]), strict=True)
    return [Text(f"G{number}. {text}", "sentence", STYLES["missed"].colour) for number, text in texts]


def heat_cells(diagnosis: Diagnosis, row: int, objects: Ints) -> list[Part | str]:
    """One prediction's line of the IoU matrix, with the overlaps that the matcher saw."""
    data, pairs = diagnosis.data, diagnosis.matcher.ranked
    ious = np.zeros(len(data.gt))
    ious[pairs.gt[pairs.pred == row]] = pairs.iou[pairs.pred == row]
    return [
        Text(precise_text(ious[gt], 2), heat=float(ious[gt]))
        if data.gt.label[gt] == data.pred.label[row]
        else OTHER_CLASS
        for gt in objects
    ]
