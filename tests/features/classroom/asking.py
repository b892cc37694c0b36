"""Small questions whose answers can be worked out on paper."""

from boxlens.features.classroom.question import Item, Question
from boxlens.features.classroom.steps import QuestionStep

LABELS = [(0, 0, 40, 40), (100, 0, 140, 40)]
# A fair box that takes G1, a perfect one that comes too late, one on nothing, and one that takes G2.
PREDICTIONS = [((10, 0, 50, 40), 0.9), ((0, 0, 40, 40), 0.8), ((60, 60, 90, 90), 0.6), ((100, 0, 140, 40), 0.3)]


def question(kind, objects=LABELS, predictions=PREDICTIONS, **more):
    labels = tuple(Item(box, "cat") for box in objects)
    return Question(kind, (200, 100), labels, tuple(Item(box, "cat", score) for box, score in predictions), **more)


def revealed(asked, *answers):
    step = QuestionStep(asked)
    for student, answer in enumerate(answers):
        step.take(student, tuple(answer))
    step.reveal()
    return step
