"""Drawing a box that has a given IoU with a label."""

from collections.abc import Sequence
from functools import cached_property

from boxlens.core import geometry
from boxlens.core.wording import threshold_text
from boxlens.features.classroom.kinds.kind import CLOSE, QuestionKind, is_close
from boxlens.features.classroom.screen import Answer, Draw, Grade, Mistake, Prompt, Result, histogram
from boxlens.features.lessons.board import Drawn
from boxlens.features.lessons.scene import as_box


def box_text(box: Answer) -> str:
    return " ".join(f"{round(edge)}" for edge in box)


class DrawAtIou(QuestionKind):
    title = "Draw at the threshold"
    least_predictions = 0

    @cached_property
    def prompt(self) -> Prompt:
        return Prompt(
            f"Draw a box that has {self.right_answer} with the label.",
            "That is the worst box that still counts as correct.",
            [Drawn("G1", self.question.objects[0].xyxy, "label", "Label")],
            Draw(self.question.frame),
        )

    @property
    def right_answer(self) -> str:
        return f"IoU {threshold_text(self.question.iou)}"

    def grade(self, answer: Answer, answers: Sequence[Answer]) -> Grade:
        wanted, iou = self.question.iou, round(float(geometry.iou(answer, self.question.objects[0].xyxy)), 2)
        if iou > wanted:
            mistake = Mistake(
                "drew a box that fits too well",
                f"A box round the label with {1 / wanted:.2g} times its area still has {self.right_answer}.",
            )
        else:
            mistake = Mistake(
                "drew a box that fits too badly",
                "Moving a box costs twice: the shared area shrinks, and the area that both cover grows.",
            )
        is_right = is_close(iou, wanted)
        return Grade(box_text(answer), f"Your box has IoU {iou:.2f}.", is_right, [mistake] * (not is_right), iou)

    def _result(self, answers: Sequence[Answer], grades: Sequence[Grade]) -> Result:
        label, wanted = self.question.objects[0].xyxy, self.question.iou
        share = geometry.allowed_shift(1, wanted)
        towards_room = 1 if label[0] + label[2] <= self.question.frame[0] else -1
        example = as_box(geometry.shifted(label, towards_room * share * (label[2] - label[0]), 0))
        return Result(
            f"The white box has {self.right_answer}",
            f"It is the label, moved by {share:.0%} of its width. Any box within {CLOSE} of that IoU counts as right.",
            histogram("IoU of your boxes", [grade.iou or 0 for grade in grades], [(wanted - CLOSE, wanted + CLOSE)]),
            [*self.prompt.boxes, Drawn("P1", example, "prediction", self.right_answer)],
            drawn=[(as_box(answer), grade.is_right) for answer, grade in zip(answers, grades, strict=True)],
        )
