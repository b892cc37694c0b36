"""Everybody labels one object, and the boxes are measured against each other."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from boxlens.core import geometry
from boxlens.core.arrays import Floats
from boxlens.engine.matcher import reaches
from boxlens.features.classroom.kinds.draw import box_text
from boxlens.features.classroom.kinds.kind import QuestionKind
from boxlens.features.classroom.screen import Answer, Draw, Grade, Prompt, Result, histogram
from boxlens.features.lessons.board import Drawn
from boxlens.features.lessons.scene import as_box

_THRESHOLDS = (0.5, 0.75, 0.9)
_EDGES = ("left", "top", "right", "bottom")


def _disagreement(boxes: Floats, ious: Floats) -> str:
    passing = ", ".join(f"{reaches(ious, threshold).mean():.0%} at {threshold}" for threshold in _THRESHOLDS)
    text = f"With one of you as the label and another as the detector, the pairs that match are {passing}."
    spans = np.ptp(np.percentile(boxes, [10, 90], axis=0), axis=0) / np.tile(np.median(geometry.sides(boxes), 0), 2)
    if not spans.any():
        return text
    return f"{text} You differ most on the {_EDGES[spans.argmax()]} edge. A threshold has to allow for that."


class EverybodyLabels(QuestionKind):
    title = "Everybody labels this object"
    least_objects = least_predictions = 0
    right_answer = ""

    @cached_property
    def prompt(self) -> Prompt:
        dots = [geometry.from_xyxy(item.xyxy, "cxcywh")[:2].tolist() for item in self.question.objects[:1]]
        return Prompt(
            f"Draw a box round the {self.question.subject or 'object'}{' at the dot' * len(dots)}.",
            "Be as exact as you can, as if a detector were to learn from it.",
            [],
            Draw(self.question.frame),
            (dots[0][0], dots[0][1]) if dots else None,
        )

    def grade(self, answer: Answer, answers: Sequence[Answer]) -> Grade:
        if len(answers) < 2:
            return Grade(box_text(answer), "Yours is the only box.", None)
        # The best fit is that of the box with itself.
        iou = round(float(np.median(np.sort(geometry.iou(answer, answers))[:-1])), 2)
        return Grade(box_text(answer), f"Your box has a median IoU of {iou:.2f} with the others.", None, iou=iou)

    def _result(self, answers: Sequence[Answer], grades: Sequence[Grade]) -> Result:
        boxes = np.reshape(answers, (-1, 4)).astype(float)
        ious = geometry.iou(boxes[:, None], boxes)[np.triu_indices(len(boxes), 1)]
        return Result(
            f"Your boxes agree at a median IoU of {np.median(ious):.2f}" if len(ious) else "Nothing to compare",
            _disagreement(boxes, ious) if len(ious) else "It takes two boxes to measure how well people agree.",
            histogram("IoU of each pair of your boxes", ious),
            [Drawn("G1", item.xyxy, "label", "Label") for item in self.question.objects[:1]],
            drawn=[(as_box(answer), None) for answer in answers],
        )
