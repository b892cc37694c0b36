"""The kinds of question by their keys, in the order in which they are offered."""

from boxlens.features.classroom.kinds.confidence import ShipConfidence
from boxlens.features.classroom.kinds.draw import DrawAtIou
from boxlens.features.classroom.kinds.guess import Guess
from boxlens.features.classroom.kinds.kind import QuestionKind
from boxlens.features.classroom.kinds.label import EverybodyLabels
from boxlens.features.classroom.kinds.voting import MarkBoxes, NextStep
from boxlens.features.classroom.question import KindKey

KINDS: dict[KindKey, type[QuestionKind]] = {
    "label": EverybodyLabels,
    "guess": Guess,
    "draw": DrawAtIou,
    "step": NextStep,
    "mark": MarkBoxes,
    "confidence": ShipConfidence,
}
