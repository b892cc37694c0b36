"""Guessing the IoU of two boxes."""

from collections.abc import Sequence
from functools import cached_property

from boxlens.core import geometry
from boxlens.features.classroom.kinds.kind import CLOSE, QuestionKind, is_close
from boxlens.features.classroom.screen import Answer, Grade, Mistake, Prompt, Result, Slide, histogram
from boxlens.features.lessons.board import Drawn


class Guess(QuestionKind):
    title = "Guess the IoU"

    @cached_property
    def prompt(self) -> Prompt:
        label, prediction = self.question.objects[0].xyxy, self.question.predictions[0].xyxy
        return Prompt(
            "What is the IoU of these two boxes?",
            "IoU is the area that they share, divided by all the area that they cover.",
            [Drawn("G1", label, "label", "Label"), Drawn("P1", prediction, "prediction", "Prediction")],
            Slide("Your guess", 0, 1, 0.01, 0.5),
        )

    @cached_property
    def _iou(self) -> float:
        """As it is shown, so that a guess is graded against the number on the projector."""
        return round(float(geometry.iou(*(box.xyxy for box in self.prompt.boxes))), 2)

    @property
    def right_answer(self) -> str:
        return f"{self._iou:.2f}"

    @cached_property
    def _mistakes(self) -> tuple[Mistake, Mistake]:
        label, prediction = (box.xyxy for box in self.prompt.boxes)
        shared = geometry.intersection_area(label, prediction)
        of_label, of_prediction = shared / geometry.area([label, prediction])
        shares = f"They share {of_label:.0%} of the label and {of_prediction:.0%} of the prediction"
        return (
            Mistake("guessed too low", f"{shares}. Only the blue parts count against them."),
            Mistake("guessed too high", f"{shares}, and the rest of both boxes counts against them."),
        )

    def grade(self, answer: Answer, answers: Sequence[Answer]) -> Grade:
        (guess,), is_right = answer, is_close(answer[0], self._iou)
        feedback = f"You said {guess:.2f}, which is {abs(guess - self._iou):.2f} off."
        return Grade(f"{guess:.2f}", feedback, is_right, [] if is_right else [self._mistakes[guess > self._iou]])

    def _result(self, answers: Sequence[Answer], grades: Sequence[Grade]) -> Result:
        return Result(
            f"The IoU is {self.right_answer}",
            f"That is the yellow area, divided by yellow and blue together. A guess within {CLOSE} counts as right.",
            histogram("Guesses", [guess for (guess,) in answers], [(self._iou - CLOSE, self._iou + CLOSE)]),
            self.prompt.boxes,
            overlays=[("union", "G1", "P1"), ("intersection", "G1", "P1")],
        )
