"""The steps that a new class starts with: the 45-minute plan of docs/teaching.md."""

import numpy as np
from msgspec.structs import replace

from boxlens.core.settings import Settings
from boxlens.features.classroom.inventing import FITTING, LOOSE, prediction_on
from boxlens.features.classroom.making import cut_question
from boxlens.features.classroom.question import Item, KindKey, Question
from boxlens.features.classroom.sources import Source, source_of
from boxlens.features.classroom.steps import LessonLink, Planned
from boxlens.features.lessons.backdrops import sample_run
from boxlens.features.lessons.puzzles import THRESHOLD, marking

# Beyond the exercise numbers of the Learn page, whose answers anybody with the passphrase can print.
_UNPRINTABLE = (10**6, 10**9)


def _sample(photo: str) -> Source:
    run = sample_run()
    return source_of(run.evaluator.evaluate(Settings(iou=THRESHOLD)), run.data.images.find(photo))


def prepared_steps(rng: np.random.Generator) -> list[Planned]:
    """The boxes differ from class to class, and from every scene of the lessons."""

    def ask(kind: KindKey, photo: str, labels: list[int], *aims: tuple[int, float, float]) -> Question:
        """Each aim is for one prediction: the position of its label, its IoU with that, and its score."""
        source = _sample(photo)
        objects = [source.objects[index] for index in labels]
        predictions = [prediction_on(objects[label], iou, score, source.frame, rng) for label, iou, score in aims]
        return cut_question(kind, source, objects, predictions)

    def lesson(key: str) -> LessonLink:
        return LessonLink({"lesson": key})

    puzzle = marking(int(rng.integers(*_UNPRINTABLE)))
    marked = (
        [Item(item.box, item.class_name, item.score) for item in items]
        for items in (puzzle.scene.objects, puzzle.scene.predictions)
    )
    fitting = [(label, FITTING, score) for label, score in enumerate((0.92, 0.74, 0.28))]
    shipping = ask("confidence", "chicken.jpg", [0, 1, 3], *fitting, (0, LOOSE, 0.55), (1, LOOSE, 0.12))
    return [
        ask("label", "horse.jpg", [0]),
        lesson("iou"),
        ask("guess", "cow.jpg", [0], (0, rng.uniform(0.3, 0.45), 1)),
        ask("guess", "chicken.jpg", [3], (0, rng.uniform(0.62, 0.78), 1)),
        lesson("notations"),
        ask("draw", "giraffe.jpg", [0]),
        lesson("threshold"),
        lesson("past-zero"),
        lesson("matching"),
        ask("step", "chicken.jpg", [2, 3], (1, 0.63, 0.9), (1, 0.87, 0.8)),
        cut_question("mark", _sample(puzzle.backdrop.name), *marked),
        replace(shipping, miss_cost=5),
        replace(shipping, miss_cost=1, false_positive_cost=5),
        lesson("ap"),
        lesson("rules"),
        lesson("stages"),
    ]
