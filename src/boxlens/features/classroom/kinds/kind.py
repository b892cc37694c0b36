"""What every kind of question does."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

from boxlens.core import geometry
from boxlens.core.errors import InputError
from boxlens.core.wording import precise_text, score_text
from boxlens.engine.evaluation import Evaluation
from boxlens.features.classroom.question import Question, evaluate
from boxlens.features.classroom.screen import Answer, Grade, Mistake, Prompt, Result
from boxlens.features.lessons.board import ASKED, Drawn

CLOSE = 0.1
"""An IoU that is off by no more than this counts as right."""
_HARD_TO_SEE = 0.07


def is_close(iou: float, wanted: float) -> bool:
    return round(abs(iou - wanted), 6) <= CLOSE


class QuestionKind(ABC):
    title: ClassVar[str]
    least_objects: ClassVar[int] = 1
    least_predictions: ClassVar[int] = 1

    def __init__(self, question: Question) -> None:
        self.question = question
        if len(question.objects) < self.least_objects or len(question.predictions) < self.least_predictions:
            needed = "a labelled object" + " and a prediction" * bool(self.least_predictions)
            raise InputError(f"“{self.title}” needs {needed}.")
        if any(geometry.sides(item.xyxy).min() <= 0 for item in (*question.objects, *question.predictions)):
            raise InputError("A box has no area, or its corners are out of order.")

    @cached_property
    def evaluation(self) -> Evaluation:
        return evaluate(self.question.objects, self.question.predictions, self.question.iou)

    @property
    @abstractmethod
    def prompt(self) -> Prompt:
        """Students get this before Reveal, so nothing in it, not even an order, may follow from the right answer."""

    @property
    @abstractmethod
    def right_answer(self) -> str:
        """In the words of `Grade.said`."""

    @abstractmethod
    def grade(self, answer: Answer, answers: Sequence[Answer]) -> Grade:
        """`answers` are those of the whole class, this one included."""

    @abstractmethod
    def _result(self, answers: Sequence[Answer], grades: Sequence[Grade]) -> Result: ...

    def result(self, answers: Sequence[Answer], grades: Sequence[Grade]) -> Result:
        result = self._result(answers, grades)
        if graded := [grade.is_right for grade in grades if grade.is_right is not None]:
            result.tally = f"{sum(graded)} of {len(graded)} right"
        for mistake, count in Counter(each for grade in grades for each in grade.mistakes).most_common(1):
            result.mistake = Mistake(f"{count} of {len(grades)} {mistake.what}", mistake.why)
        return result

    def close_calls(self) -> str:
        """The IoUs that are too near to the threshold to be judged by eye, to follow a hint."""
        question, calls = self.question, []
        for number, item in enumerate(question.predictions, 1):
            for row, label in enumerate(question.objects):
                iou = float(geometry.iou(item.xyxy, label.xyxy))
                if label.class_name == item.class_name and abs(iou - question.iou) < _HARD_TO_SEE:
                    calls.append(f"P{number} has IoU {precise_text(iou, 2)} with G{row + 1}")
        return f" Hard to see: {', '.join(calls)}." if calls else ""

    def unjudged(self) -> list[Drawn]:
        """The labels, then the predictions, with no sign of any verdict."""
        objects, predictions = self.question.objects, self.question.predictions
        has_classes = len({item.class_name for item in (*objects, *predictions)}) > 1
        boxes = []
        for letter, items in (("G", objects), ("P", predictions)):
            for number, item in enumerate(items, 1):
                style = ASKED[(number - 1) % len(ASKED)].key if letter == "P" else "label"
                words = [f"{letter}{number}", *[item.class_name[:20]] * has_classes]
                words += [score_text(item.score)] * (letter == "P")
                boxes.append(Drawn(words[0], item.xyxy, style, " ".join(words)))
        return boxes
