"""All the boxes of an evaluation in one table: the predictions, and then the labels."""

from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from boxlens.core.arrays import Flags, Floats, Ints
from boxlens.core.conditions import Conditions
from boxlens.core.dataset import Dataset
from boxlens.core.settings import Settings
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.reasons import NEAR, Reason
from boxlens.engine.slices.marking import meeting


class Verdict(IntEnum):
    """An address names each in lower case."""

    TP = 0
    FP = 1
    FN = 2
    IGNORED = 3
    BELOW_CONF = 4
    IGNORED_LABEL = 5
    UNJUDGED = 6

    @property
    def key(self) -> str:
        return self.name.lower()


COUNTED = (Verdict.TP, Verdict.FP, Verdict.FN, Verdict.IGNORED, Verdict.UNJUDGED)
_VERDICT_OF_REASON = np.array(
    [
        Verdict.IGNORED_LABEL
        if reason.of_object and reason.verdict == "ignored"
        else Verdict.__members__.get(reason.verdict.upper(), Verdict.BELOW_CONF)
        for reason in Reason
    ],
    np.int8,
)


@dataclass(frozen=True, eq=False)
class JudgedBoxes:
    """Their verdicts are from before any slice. A box is named by its position here."""

    data: Dataset
    image: Ints
    class_index: Ints
    reason: Ints
    verdict: Ints
    iou: Floats
    score: Floats
    """A label has that of its prediction, or NaN if none came near."""
    counted_as: Ints
    """The box whose fields decide its slice: for a true positive its label, and for any other itself."""

    def __len__(self) -> int:
        return len(self.image)

    @property
    def first_label(self) -> int:
        return len(self.data.pred)

    @property
    def has_both_sides(self) -> bool:
        """Without labels, or without predictions, nothing is called correct or wrong."""
        return self.data.has_labels and self.first_label > 0

    @property
    def is_error(self) -> Flags:
        is_error: Flags = (self.verdict == Verdict.FP) | (self.verdict == Verdict.FN)
        return is_error

    def column(self, name: str) -> Floats:
        return np.concatenate([getattr(self.data.pred, name), getattr(self.data.gt, name)])

    def flags(self, pred: Ints, gt: Ints) -> Flags:
        """True for these rows of the predictions and of the labels."""
        flags = np.zeros(len(self), bool)
        flags[pred] = flags[self.first_label + gt] = True
        return flags

    def id_of(self, box: int) -> str:
        """Such as P3 or G1."""
        if box < self.first_label:
            return f"P{self.data.pred.number[box]}"
        return f"G{self.data.gt.number[box - self.first_label]}"

    def on_image(self, image: int) -> Ints:
        pred, gt = self.data.pred.span(image), self.data.gt.span(image)
        return np.concatenate([np.arange(pred.start, pred.stop), self.first_label + np.arange(gt.start, gt.stop)])


def judged_boxes(evaluation: Evaluation) -> JudgedBoxes:
    return evaluation.evaluator.whole.recent(3, _judged, replace(evaluation.settings, where=()))


def _judged(evaluator: Evaluator, settings: Settings) -> JudgedBoxes:
    evaluation, data = Evaluation(evaluator, settings), evaluator.data
    pred, gt, hits = evaluation.pred, evaluation.gt, evaluation.matches.hits
    reason = np.concatenate([pred.reason, gt.reason])
    counted_as = np.arange(len(reason))
    counted_as[hits.pred] = len(pred) + hits.gt
    return JudgedBoxes(
        data,
        np.concatenate([data.pred.image, data.gt.image]),
        np.concatenate([data.pred.class_index, data.gt.class_index]),
        reason,
        _VERDICT_OF_REASON[reason],
        np.concatenate([pred.iou, gt.iou]),
        np.concatenate([data.pred.score, np.append(data.pred.score, np.nan)[np.where(gt.iou < NEAR, -1, gt.partner)]]),
        counted_as,
    )


def in_slice(evaluation: Evaluation, where: Conditions, by_label: bool) -> Flags:
    """Which boxes meet the conditions. `by_label` asks about a true positive's label, as any slice with recall does."""
    meets = evaluation.evaluator.whole.recent(16, _meeting, where)
    return meets[judged_boxes(evaluation).counted_as] if where and by_label else meets


def _meeting(evaluator: Evaluator, where: Conditions) -> Flags:
    return np.concatenate([meeting(evaluator.data, evaluator.fields, where, role) for role in ("pred", "gt")])
