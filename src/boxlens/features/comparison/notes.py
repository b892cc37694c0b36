"""What each of two runs makes of one box, in words. All data here is that of a single image."""

from dataclasses import replace

import numpy as np

from boxlens.core.arrays import Flags, group_starts
from boxlens.core.boxes import Boxes
from boxlens.core.dataset import Dataset
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.overlaps import Pairs
from boxlens.features.comparison.changes import alike
from boxlens.features.comparison.runs import LETTERS
from boxlens.render.sentences import SentenceWriter, suppression_sentences


def counterparts(pred: Boxes, wanted: Flags, other: Dataset) -> dict[str, str]:
    """Finds each prediction's closest box in the other run.

    Uncounted and suppressed boxes are included, since they often explain why the runs differ.

    Args:
        pred: One run's N predictions.
        wanted: `(N,)` flags for those to look up.
        other: The other run.

    Returns:
        The counterpart's id by the prediction's id, such as `{"P3": "P5"}`. Those without one are left out.
    """
    boxes, parts = replace(pred, numbering=pred.number)[wanted], []
    for other_boxes in (other.pred, *([other.suppressed.boxes] if other.suppressed else [])):
        pairs = alike(other_boxes, boxes)
        parts.append(replace(pairs, pred=boxes.number[pairs.pred], gt=other_boxes.number[pairs.gt]))
    pairs = Pairs.joined(*parts)
    pairs = pairs[np.lexsort((pairs.gt != pairs.pred, -pairs.iou, pairs.pred))]
    pairs = pairs[group_starts(pairs.pred)]
    return {f"P{number}": f"P{closest}" for number, closest in zip(pairs.pred.tolist(), pairs.gt.tolist(), strict=True)}


def note_line(run_index: int, box_id: str, sentence: str) -> str:
    return f"{LETTERS[run_index]}: {box_id}. {sentence}"


def no_box_line(run_index: int) -> str:
    return f"{LETTERS[run_index]}: No box of this class here."


def sentence_on(evaluation: Evaluation, box_id: str) -> str:
    """The sentence that explains the box with this id, such as P3 or G1."""
    number, suppressed = int(box_id[1:]), evaluation.data.suppressed
    if box_id[0] == "P" and suppressed and number in suppressed.boxes.number:
        return next(suppression_sentences(evaluation.data, np.flatnonzero(suppressed.boxes.number == number)))
    boxes, findings = (
        (evaluation.data.pred, evaluation.pred) if box_id[0] == "P" else (evaluation.data.gt, evaluation.gt)
    )
    return next(SentenceWriter(evaluation).sentences(findings[boxes.number == number]))
