"""Choosing the confidence threshold at which the errors cost least."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from boxlens.core.arrays import Floats, Ints
from boxlens.core.wording import number_of, threshold_text
from boxlens.engine.metrics.counts import count_at_levels
from boxlens.features.classroom.kinds.kind import QuestionKind
from boxlens.features.classroom.screen import Answer, Grade, Mistake, Prompt, Result, Slide, histogram
from boxlens.features.lessons import judged

_STEPS = 100


class ShipConfidence(QuestionKind):
    title = "Choose a confidence"

    @cached_property
    def _levels(self) -> Floats:
        """The slider's values: from 0 to 1, or further for a detector whose scores are no probabilities."""
        scores = [item.score for item in self.question.predictions]
        return np.linspace(math.floor(min(0, *scores)), math.ceil(max(1, *scores)), _STEPS + 1).round(2)

    @cached_property
    def _errors(self) -> tuple[Ints, Ints]:
        """False positives and misses at each level."""
        return count_at_levels(self.evaluation, self._levels, None)[1:]

    @cached_property
    def _costs(self) -> Ints:
        return self._errors[0] * self.question.false_positive_cost + self._errors[1] * self.question.miss_cost

    @cached_property
    def _best(self) -> list[tuple[int, int]]:
        """The first and last position of each stretch of levels with the least cost."""
        edges = np.flatnonzero(np.diff(self._costs == self._costs.min(), prepend=False, append=False))
        return [(int(first), int(stop) - 1) for first, stop in edges.reshape(-1, 2)]

    @cached_property
    def prompt(self) -> Prompt:
        question, low, high = self.question, float(self._levels[0]), float(self._levels[-1])
        scores = {f"P{number}": item.score for number, item in enumerate(question.predictions, 1)}
        return Prompt(
            f"A miss costs {question.miss_cost} and a false positive {question.false_positive_cost}. "
            "Which confidence would you ship?",
            f"Boxes that score below it are dropped. A box needs IoU {threshold_text(question.iou)} with a blue label."
            + self.close_calls(),
            self.unjudged(),
            Slide("Confidence threshold", low, high, (high - low) / _STEPS, low, scores),
        )

    @property
    def right_answer(self) -> str:
        stretches = (dict.fromkeys(f"{self._levels[end]:.2f}" for end in ends) for ends in self._best)
        return " or ".join(" to ".join(ends) for ends in stretches)

    def _bill(self, level: int) -> str:
        wrong, missed = (int(errors[level]) for errors in self._errors)
        errors = f"{number_of(wrong, 'false positive')} and {number_of(missed, 'miss', 'misses')}"
        return f"{errors}, which cost {self._costs[level]}"

    def grade(self, answer: Answer, answers: Sequence[Answer]) -> Grade:
        level = int(np.abs(self._levels - answer[0]).argmin())
        said, is_right = f"{self._levels[level]:.2f}", bool(self._costs[level] == self._costs.min())
        if level > self._best[0][0]:
            mistake = Mistake("chose too high", "The extra misses cost more than any dropped false positives save.")
        else:
            mistake = Mistake("chose too low", "The extra false positives cost more than any found objects save.")
        return Grade(said, f"At your {said}: {self._bill(level)}.", is_right, [mistake] * (not is_right))

    def _result(self, answers: Sequence[Answer], grades: Sequence[Grade]) -> Result:
        best, levels = self._best[0][1], self._levels.tolist()
        right = [(levels[first], levels[min(last + 1, _STEPS)]) for first, last in self._best]
        return Result(
            f"Ship {self.right_answer}",
            f"At {levels[best]:.2f} the errors are {self._bill(best)}. No confidence costs less.",
            histogram("Your confidences", [value for (value,) in answers], right, levels[0], levels[-1]),
            judged.drawn(self.evaluation.at_confidence(levels[best])),
        )
