"""The evaluation of one image, as parts of a board."""

from collections.abc import Sequence
from types import MappingProxyType
from typing import Literal

import numpy as np

from boxlens.core.arrays import Ints, argsort_desc
from boxlens.core.wording import precise_text, score_text
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.reasons import Reason
from boxlens.features.lessons.board import ASKED, Drawn, Part, Text
from boxlens.render.drawing.marks import STYLES, for_stage, marks_on, style_of
from boxlens.render.sentences import SentenceWriter

OTHER_CLASS = "–"
VERDICTS = {"tp": "✓ TP", "fp": "✗ FP", "duplicate": "✗ duplicate", "ignored": "ignored"}


class _Writer(SentenceWriter):
    """On a grid, boxes often touch without overlapping, and a box of no area may lie inside another."""

    wordings_at_zero = MappingProxyType(
        {
            Reason.BACKGROUND: "this {own} box shares no area with any labelled object (IoU 0).",
            Reason.MISS_NOTHING_NEAR: "no kept box shares any area with this {own} (IoU 0).",
        }
    )


def by_score(evaluation: Evaluation) -> Ints:
    """The rows of the counted predictions, in the order in which they are matched."""
    order = argsort_desc(evaluation.data.pred.score)
    return order[evaluation.counted[order]]


def drawn(
    evaluation: Evaluation, grip: Literal["", "resize"] = "", waiting: Sequence[int] = (), done: bool = True
) -> list[Drawn]:
    """The boxes to draw: the labels, then the counted predictions.

    Args:
        evaluation: That of a single image.
        grip: What dragging may do to the boxes.
        waiting: Rows of predictions to show without their verdict.
        done: Whether unmatched labels are shown as missed.
    """
    data, boxes = evaluation.data, []
    unjudged = {f"P{number}" for number in data.pred.number[list(waiting)]}
    scores = {f"P{number}": score_text(score) for number, score in zip(data.pred.number, data.pred.score, strict=True)}
    several_classes = len({*data.gt.class_index.tolist(), *data.pred.class_index.tolist()}) > 1
    for mark in sorted(marks_on(evaluation, 0), key=lambda mark: mark.id[0]):
        key, name = mark.style.key, f"{mark.id} {data.classes[mark.class_index][:20]}" if several_classes else mark.id
        if key in ("below", "suppressed"):
            continue
        if mark.id in unjudged:
            key, caption = ASKED[(int(mark.id[1:]) - 1) % len(ASKED)].key, f"{name} {scores[mark.id]}"
        elif mark.id in scores:
            caption = f"{VERDICTS[key][:2] if key in ('tp', 'fp', 'duplicate') else ''}{name} {scores[mark.id]}"
        elif key == "found" and mark.related[0] not in unjudged:
            caption = f"{name} taken"
        elif key == "ignored" or (key == "missed" and done):
            caption = f"{name} {key}"
        else:
            key, caption = "label", name
        boxes.append(Drawn(mark.id, mark.box, key, caption, grip, for_stage(mark).get("rings"), mark.is_mask))
    return boxes


def verdict(evaluation: Evaluation, row: int) -> Text:
    style = style_of(Reason(int(evaluation.pred.reason[row])))
    partner = f" G{evaluation.data.gt.number[evaluation.pred.partner[row]]}" if style.key == "tp" else ""
    return Text(VERDICTS[style.key] + partner, colour=style.colour)


def sentence(evaluation: Evaluation, row: int) -> Text:
    text = next(_Writer(evaluation).sentences(evaluation.pred[row : row + 1]))
    colour = style_of(Reason(int(evaluation.pred.reason[row]))).colour
    return Text(f"P{evaluation.data.pred.number[row]}. {text}", "sentence", colour)


def missed_rows(evaluation: Evaluation) -> Ints:
    return np.flatnonzero(evaluation.errors()[1])


def misses(evaluation: Evaluation) -> list[Text]:
    rows = missed_rows(evaluation)
    texts = zip(evaluation.data.gt.number[rows], _Writer(evaluation).sentences(evaluation.gt[rows]), strict=True)
    return [Text(f"G{number}. {text}", "sentence", STYLES["missed"].colour) for number, text in texts]


def heat_cells(evaluation: Evaluation, row: int, objects: Ints) -> list[Part | str]:
    """One prediction's row of the IoU matrix, for the label rows `objects`, with the IoUs that the matcher used."""
    data, pairs = evaluation.data, evaluation.matcher.ranked
    ious = np.zeros(len(data.gt))
    ious[pairs.gt[pairs.pred == row]] = pairs.iou[pairs.pred == row]
    return [
        Text(precise_text(ious[gt], 2), heat=float(ious[gt]))
        if data.gt.class_index[gt] == data.pred.class_index[row]
        else OTHER_CLASS
        for gt in objects
    ]
