"""A few boxes that a person may edit, as a data set and as text in a link."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from boxlens.core.boxes import Boxes
from boxlens.core.dataset import Dataset
from boxlens.core.images import ImageInfo, Images
from boxlens.core.settings import Settings
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.evaluator import Evaluator
from boxlens.io.parsing.numbers import number_in
from boxlens.render.drawing.marks import Box

MOST_BOXES = 12
_FARTHEST = 100_000
_CLASSES = ("cat", "dog", "car", "person", "cow", "bird", "horse")
_IMAGES = Images.from_rows([ImageInfo("scene")])


def link_number(value: float) -> str:
    return np.format_float_positional(round(float(value), 6) + 0.0, trim="-")


def as_box(numbers: Sequence[float] | np.ndarray) -> Box:
    left, top, right, bottom = (round(float(number), 6) for number in numbers)
    return left, top, right, bottom


def box_in(text: str) -> Box:
    """Parses a box from a link: its xyxy numbers, joined by underscores."""
    return as_box([number_in(part, -_FARTHEST, _FARTHEST) for part in text.split("_")])


def score_in(text: str) -> float:
    """With no more decimals than a link keeps."""
    return round(number_in(text, 0, 1), 6)


@dataclass(frozen=True)
class Item:
    box: Box
    score: float = 1
    class_name: str = _CLASSES[0]

    def __post_init__(self) -> None:
        if self.box[2] < self.box[0] or self.box[3] < self.box[1] or max(map(abs, self.box)) > _FARTHEST:
            raise ValueError("expected a box whose width and height are not negative, near the picture")
        if self.class_name not in _CLASSES:
            raise ValueError("unknown class")


def items_text(items: Sequence[Item]) -> str:
    return "~".join("_".join([*map(link_number, (*item.box, item.score)), item.class_name]) for item in items) or "none"


def items_in(text: str) -> tuple[Item, ...]:
    """Parses what `items_text` writes. Raises `ValueError` for anything else."""
    entries = [] if text == "none" else [entry.rsplit("_", 2) for entry in text.split("~")]
    if len(entries) > MOST_BOXES:
        raise ValueError("too many boxes")
    return tuple(Item(box_in(box), score_in(score), class_name) for box, score, class_name in entries)


@dataclass(frozen=True)
class Scene:
    objects: tuple[Item, ...] = ()
    predictions: tuple[Item, ...] = ()

    @property
    def by_id(self) -> dict[str, Item]:
        """The boxes by their ids: G1, G2, ... and P1, P2, ..."""
        by_letter = (("G", self.objects), ("P", self.predictions))
        return {f"{letter}{number}": item for letter, items in by_letter for number, item in enumerate(items, 1)}

    def with_item(self, box_id: str, item: Item | None) -> "Scene":
        """Replaces the box of this id, adds it, or with None removes it."""
        items = {**self.by_id, box_id: item}
        return Scene(*(tuple(each for key, each in items.items() if each and key[0] == letter) for letter in "GP"))

    def with_box(self, box_id: str, box: Box) -> "Scene":
        return self.with_item(box_id, replace(self.by_id[box_id], box=box))

    def judged(self, iou: float, rule: str | None = None) -> Evaluation:
        data = Dataset(_boxes(self.objects), _boxes(self.predictions), _IMAGES, _CLASSES)
        return Evaluator(data).evaluate(Settings(iou=iou, rule=rule))


def scene_of(objects: Sequence[Box], *predictions: tuple[Box, float], class_name: str = _CLASSES[0]) -> Scene:
    return Scene(
        tuple(Item(box, 1, class_name) for box in objects), tuple(Item(*each, class_name) for each in predictions)
    )


def _boxes(items: Sequence[Item]) -> Boxes:
    classes = [_CLASSES.index(item.class_name) for item in items]
    return Boxes.from_xyxy([item.box for item in items], 0, classes, [item.score for item in items])
