"""The scenes of the exercises, generated with the exercise number as the seed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from random import Random

import numpy as np

from boxlens.core import geometry
from boxlens.features.lessons.backdrops import Backdrop, sample_objects, whole_photo
from boxlens.features.lessons.scene import Item, Scene, as_box
from boxlens.render.drawing.marks import Box

THRESHOLD = 0.5
_BANDS = ((0.05, 0.25), (0.25, 0.45), (0.45, 0.6), (0.6, 0.78), (0.78, 0.95))
ROUNDS = len(_BANDS)
# Students judge by eye, so no IoU may be near the threshold.
_FITS, _LOOSE = (0.68, 0.92), (0.15, 0.33)
_PHOTOS = ("chicken.jpg", "cow.jpg", "horse.jpg")
# Only `random()` is used: Python keeps its sequence for a seed in every version, but not that of other methods.
Rand = Callable[[], float]


@dataclass(frozen=True)
class Puzzle:
    backdrop: Backdrop
    scene: Scene


def _shuffled(count: int, rand: Rand) -> list[int]:
    return sorted(range(count), key=lambda _: rand())


def _near(box: Box, band: tuple[float, float], frame: tuple[float, float], rand: Rand) -> Box:
    """A box inside the frame whose IoU with this one is in the band."""
    sides = np.tile(geometry.sides(box), 2)
    while True:
        error = np.array([rand() * 2 - 1 for _ in range(4)]) * (1 - band[0]) * 0.4
        error += np.tile([rand() * 2 - 1, rand() - 0.5], 2) * (1 - band[0]) ** 2 * 0.8
        guess = as_box(np.clip(box + error * sides, 4, np.tile(frame, 2) - 4).round())
        if band[0] <= geometry.iou(box, guess) <= band[1] and (geometry.sides(guess) > sides[:2] / 2).all():
            return guess


@lru_cache(maxsize=32)
def guessing(number: int) -> list[Puzzle]:
    """One label and one prediction for each round, each round in another band of IoU."""
    rand, puzzles = Random(number).random, []
    for band in _shuffled(ROUNDS, rand):
        photo = _PHOTOS[int(rand() * len(_PHOTOS))]
        backdrop, objects = whole_photo(photo), sample_objects(photo)
        target = objects[int(rand() * len(objects))]
        guess = Item(_near(target.box, _BANDS[band], backdrop.frame, rand), 1, target.class_name)
        puzzles.append(Puzzle(backdrop, Scene((target,), (guess,))))
    return puzzles


@lru_cache(maxsize=32)
def marking(number: int) -> Puzzle:
    """Five predictions on four hens, with at least one duplicate and one loose box."""
    rand = Random(number).random
    backdrop, objects = whole_photo(_PHOTOS[0]), sample_objects(_PHOTOS[0])
    while True:
        first, *others = (objects[index] for index in _shuffled(len(objects), rand))
        aims = [(first, _FITS), (first, _FITS), (others[0], _LOOSE), (others[1], _FITS)]
        aims.append((others[int(rand() * 3)], _FITS if rand() < 0.7 else _LOOSE))
        scores = [(95 - 7 * rank) / 100 for rank in _shuffled(9, rand)]
        predictions = tuple(
            Item(_near(aims[index][0].box, aims[index][1], backdrop.frame, rand), score, first.class_name)
            for index, score in zip(_shuffled(len(aims), rand), scores, strict=False)
        )
        ious = geometry.iou(np.array([item.box for item in objects])[:, None], [item.box for item in predictions])
        if not ((ious > _LOOSE[1]) & (ious < _FITS[0])).any():
            return Puzzle(backdrop, Scene(objects, predictions))
