"""Made-up predictions, for the prepared questions and for a photo that has only labels."""

from collections.abc import Sequence

import numpy as np

from boxlens.core import geometry
from boxlens.features.classroom.question import Item
from boxlens.features.lessons.scene import as_box

_TRIES = 400
FITTING, LOOSE = 0.82, 0.25
"""IoUs that can be told from 0.5 by eye."""


def prediction_on(label: Item, iou: float, score: float, frame: tuple[float, float], rng: np.random.Generator) -> Item:
    """A prediction of the label's class, inside the frame, whose IoU with it is as near to `iou` as could be found."""
    sides = np.tile(geometry.sides(label.xyxy), 2)
    errors = rng.uniform(-0.35, 0.35, (_TRIES, 4)) + np.tile(rng.uniform(-0.7, 0.7, (_TRIES, 2)), 2)
    boxes = np.clip(label.xyxy + errors * (1 - iou) * sides, 0, np.tile(frame, 2))
    off = np.abs(geometry.iou(boxes, label.xyxy) - iou) + (geometry.sides(boxes) < sides[:2] / 2).any(axis=1)
    return Item(as_box(boxes[off.argmin()] if off.min() < 1 else label.xyxy), label.class_name, score)


def predictions_on(labels: Sequence[Item], frame: tuple[float, float], rng: np.random.Generator) -> list[Item]:
    """For the first three labels: a fitting box each, a duplicate and a loose box, in no order of score or place."""
    aims = [*((label, FITTING) for label in labels[:3]), (labels[0], 0.7), (labels[:3][-1], LOOSE)]
    scores = rng.permutation(np.arange(25, 100, 10)) / 100
    shuffled = (aims[index] for index in rng.permutation(len(aims)))
    scored = zip(shuffled, scores.tolist(), strict=False)
    return [prediction_on(label, iou, score, frame, rng) for (label, iou), score in scored]
