"""What browsers get of a question: the `Prompt` from the start, and the `Result` and a `Grade` only after Reveal."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike

from boxlens.features.lessons.board import Drawn
from boxlens.render.drawing.marks import Box

Answer = tuple[float, ...]
"""A slider's value, a box as xyxy, or the position of the chosen option in each row."""
_BINS = 20


class Slide(Struct, tag=True):
    title: str
    low: float
    high: float
    step: float
    start: float
    scores: dict[str, float] = {}
    """By box id. A box is hidden while the slider is above its score."""

    def accepts(self, answer: Answer) -> bool:
        return len(answer) == 1 and self.low <= answer[0] <= self.high


class Draw(Struct, tag=True):
    frame: tuple[float, float]

    def accepts(self, answer: Answer) -> bool:
        reach = 3 * max(self.frame)
        return len(answer) == 4 and answer[0] < answer[2] and answer[1] < answer[3] and max(map(abs, answer)) <= reach


class Choose(Struct, tag=True):
    boxes: Sequence[str]
    """The ids of the boxes that are asked about, a row for each."""
    options: Sequence[str]

    def accepts(self, answer: Answer) -> bool:
        return len(answer) == len(self.boxes) and all(each in range(len(self.options)) for each in answer)


class Prompt(Struct):
    text: str
    hint: str
    boxes: Sequence[Drawn]
    input: Slide | Draw | Choose
    dot: tuple[float, float] | None = None
    """Points at the object that is meant."""


class Histogram(Struct, tag=True):
    title: str
    low: float
    high: float
    counts: list[int]
    right: Sequence[tuple[float, float]] = ()
    """The stretches of the axis that count as right."""


def histogram(
    title: str, values: ArrayLike, right: Sequence[tuple[float, float]] = (), low: float = 0, high: float = 1
) -> Histogram:
    # Rounded, so that a slider's 0.35 falls into the bar that starts there.
    places = np.round((np.asarray(values, float) - low) / (high - low) * _BINS, 6)
    counts = np.bincount(np.clip(places, 0, _BINS - 1).astype(int), minlength=_BINS)
    return Histogram(title, low, high, counts.tolist(), [(max(a, low), min(b, high)) for a, b in right])


class Votes(Struct, tag=True):
    boxes: Sequence[str]
    options: Sequence[str]
    counts: list[list[int]]
    """By box, then by option."""
    right: Sequence[int]


class Mistake(Struct, frozen=True):
    what: str
    """Goes on from "12 of 30"."""
    why: str


class Grade(Struct):
    said: str
    """The answer in words, for the answer sheet."""
    feedback: str
    is_right: bool | None
    """None where no answer is wrong."""
    mistakes: Sequence[Mistake] = ()
    iou: float | None = None


class Result(Struct):
    answer: str
    reason: str
    spread: Histogram | Votes
    boxes: Sequence[Drawn]
    overlays: Sequence[tuple[Literal["union", "intersection"], str, str]] = ()
    drawn: Sequence[tuple[Box, bool | None]] = ()
    """The students' boxes, each with whether it is right."""
    tally: str = ""
    mistake: Mistake | None = None
    """The commonest."""
