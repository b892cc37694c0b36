"""One box as both runs see it. Here, a run's data is one image."""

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
    """By id, each prediction's closest box in the other run, even one that does not count there: that is the reason."""
    boxes, parts = replace(pred, numbering=pred.number)[wanted], []
    for theirs in (other.pred, *([other.suppressed.boxes] if other.suppressed else [])):
        pairs = alike(theirs, boxes)
        parts.append(replace(pairs, pred=boxes.number[pairs.pred], gt=theirs.number[pairs.gt]))
    pairs = Pairs.joined(*parts)
    pairs = pairs[np.lexsort((pairs.gt != pairs.pred, -pairs.iou, pairs.pred))]
    pairs = pairs[group_starts(pairs.pred)]
    return {f"P{own}": f"P{theirs}" for own, theirs in zip(pairs.pred.tolist(), pairs.gt.tolist(), strict=True)}


def note_line(run_index: int, box: str, sentence: str) -> str:
    return f"{LETTERS[run_index]}: {box}. {sentence}"


def no_box_line(run_index: int) -> str:
    return f"{LETTERS[run_index]}: No box of this class here."


def sentence_on(run: Evaluation, box: str) -> str:
    number, gone = int(box[1:]), run.data.suppressed
    if box[0] == "P" and gone and number in gone.boxes.number:
        return next(suppression_sentences(run.data, np.flatnonzero(gone.boxes.number == number)))
    boxes, findings = (run.data.pred, run.pred) if box[0] == "P" else (run.data.gt, run.gt)
    return next(SentenceWriter(run).sentences(findings[boxes.number == number]))
