"""The questions that are answered by choosing: each box's verdict, and the matcher's next step."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property

from boxlens.core import geometry
from boxlens.core.wording import precise_text, score_text, threshold_text
from boxlens.engine.reasons import Reason
from boxlens.features.classroom.kinds.kind import QuestionKind
from boxlens.features.classroom.question import evaluate
from boxlens.features.classroom.screen import Answer, Choose, Grade, Mistake, Prompt, Result, Votes
from boxlens.features.lessons import judged

_VERDICTS = ("TP", "FP", "Duplicate")


class _Voting(QuestionKind):
    @property
    @abstractmethod
    def _choose(self) -> Choose: ...

    @property
    @abstractmethod
    def _right(self) -> list[int]:
        """The right option of each box that is asked about."""

    def _said(self, answer: Sequence[float]) -> str:
        pairs = zip(self._choose.boxes, answer, strict=True)
        return ", ".join(f"{box}: {self._choose.options[int(option)]}" for box, option in pairs)

    @property
    def right_answer(self) -> str:
        return self._said(self._right)

    @cached_property
    def _reasons(self) -> dict[str, str]:
        return {box: judged.sentence(self.evaluation, int(box[1:]) - 1).text for box in self._choose.boxes}

    def grade(self, answer: Answer, answers: Sequence[Answer]) -> Grade:
        boxes, options = self._choose.boxes, self._choose.options
        rows = zip(boxes, map(int, answer), self._right, strict=True)
        choices = {box: f"“{options[chosen]}” for {box}" for box, chosen, right in rows if chosen != right}
        mistakes = [Mistake(f"chose {choice}", self._reasons[box]) for box, choice in choices.items()]
        feedback = f"You chose {', '.join(choices.values())}." if choices else f"You said {self._said(answer)}."
        return Grade(self._said(answer), feedback, not choices, mistakes)

    def _votes(self, answers: Sequence[Answer]) -> Votes:
        boxes, options = self._choose.boxes, self._choose.options
        counts = [
            [sum(answer[row] == option for answer in answers) for option in range(len(options))]
            for row in range(len(boxes))
        ]
        return Votes(boxes, options, counts, self._right)


class MarkBoxes(_Voting):
    title = "Mark each box"

    @cached_property
    def _choose(self) -> Choose:
        return Choose([f"P{row + 1}" for row in range(len(self.question.predictions))], _VERDICTS)

    @cached_property
    def _right(self) -> list[int]:
        return [{Reason.MATCHED: 0, Reason.DUPLICATE: 2}.get(reason, 1) for reason in self.evaluation.pred.reason]

    @cached_property
    def prompt(self) -> Prompt:
        return Prompt(
            f"At IoU {threshold_text(self.question.iou)}, is each prediction a TP, an FP or a duplicate?",
            "G boxes are labels. A duplicate fits an object that another box has taken. FP is any other wrong box."
            + self.close_calls(),
            self.unjudged(),
            self._choose,
        )

    def _result(self, answers: Sequence[Answer], grades: Sequence[Grade]) -> Result:
        tp, fp, duplicates = (self._right.count(option) for option in range(len(_VERDICTS)))
        return Result(
            f"{tp} TP, {fp} FP, {duplicates} duplicate{'s' * (duplicates != 1)}",
            "Boxes choose in the order of their scores, and each object confirms only one.",
            self._votes(answers),
            judged.drawn(self.evaluation),
        )


class NextStep(_Voting):
    """Asks about the prediction that chooses last. The others have had their turn."""

    title = "Vote on the next step"

    @cached_property
    def _row(self) -> int:
        return int(judged.by_score(self.evaluation)[-1])

    @cached_property
    def _choose(self) -> Choose:
        takes = [f"Takes G{row + 1}" for row in range(len(self.question.objects))]
        return Choose([f"P{self._row + 1}"], [*takes, "Takes nothing"])

    @cached_property
    def _right(self) -> list[int]:
        found = self.evaluation.pred
        is_match = found.reason[self._row] == Reason.MATCHED
        return [int(found.partner[self._row]) if is_match else len(self.question.objects)]

    def _overlaps(self) -> str:
        box = self.question.predictions[self._row].xyxy
        ious = enumerate(geometry.iou(box, [item.xyxy for item in self.question.objects]).tolist(), 1)

        def text(iou: float) -> str:
            return precise_text(iou) if abs(iou - self.question.iou) < 0.001 else f"{iou:.3f}"

        overlaps = [f"{text(iou)} with G{number}" for number, iou in ious if iou >= 0.005]
        return f"Its IoU is {', '.join(overlaps)}." if overlaps else "It hardly touches any object."

    @cached_property
    def prompt(self) -> Prompt:
        question, (name,) = self.question, self._choose.boxes
        boxes = {box.id: box for box in self.unjudged()}
        # The picture is judged without the box in question, so that its verdict cannot show.
        rows = [row for row in range(len(question.predictions)) if row != self._row]
        before = evaluate(question.objects, [question.predictions[row] for row in rows], question.iou)
        for row, reason, partner in zip(rows, before.pred.reason, before.pred.partner, strict=True):
            box = boxes[f"P{row + 1}"]
            box.style, outcome = ("tp", f"took G{partner + 1}") if reason == Reason.MATCHED else ("fp", "took nothing")
            box.caption = f"{box.caption} {outcome}"
        return Prompt(
            f"{name}, with score {score_text(question.predictions[self._row].score)}, chooses next. What does it take?",
            f"{self._overlaps()} The threshold is {threshold_text(question.iou)}.",
            list(boxes.values()),
            self._choose,
        )

    def _result(self, answers: Sequence[Answer], grades: Sequence[Grade]) -> Result:
        (name,), option = self._choose.boxes, self._choose.options[self._right[0]]
        return Result(
            f"{name} t{option[1:]}",
            self._reasons[name],
            self._votes(answers),
            judged.drawn(self.evaluation, done=False),
        )
