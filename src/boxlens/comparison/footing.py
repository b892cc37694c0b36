"""Two data sets brought to the same images, objects and classes, and what differed between them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from boxlens.arrays import Flags, Ints
from boxlens.data import Boxes, Dataset, ImageInfo
from boxlens.errors import InputError
from boxlens.formats.image_pairing import natural_key
from boxlens.wording import counted, listed


@dataclass(frozen=True, eq=False)
class Footing:
    """An index means the same image, object or class in both."""

    a: Dataset
    b: Dataset
    notes: tuple[str, ...]
    """How the runs' coverage differs, and what is done about it."""


def common_footing(a: Dataset, b: Dataset) -> Footing:
    """The images that both have, and the classes that either has. Both were read from the same labels."""
    in_b = {image.name for image in b.images}
    images = [image.name for image in a.images if image.name in in_b]
    if not images:
        raise InputError("The two runs have no image in common, so they cannot be compared.")
    classes = tuple(sorted({*a.classes, *b.classes}, key=lambda name: (natural_key(name), name)))
    # A label's position in its file is the one thing about it that no pairing or fix changes.
    objects = np.intersect1d(a.gt.row, b.gt.row)
    left, right = (_rebased(data, images, classes, objects) for data in (a, b))
    return Footing(left, right, (*_left_out(a, b, images, objects), *_one_sided(left, right)))


def _positions(names: Sequence[str], among: Sequence[str]) -> Ints:
    position = {name: index for index, name in enumerate(among)}
    return np.array([position.get(name, -1) for name in names], np.intp)


def _names(images: Sequence[ImageInfo]) -> list[str]:
    return [image.name for image in images]


def _rebased(data: Dataset, images: list[str], classes: tuple[str, ...], objects: Ints) -> Dataset:
    own = _names(data.images)
    if own == images and data.classes == classes and len(data.gt) == len(objects):
        return data
    image_of, label_of = _positions(own, images), _positions(data.classes, classes)

    def moved(boxes: Boxes, keep: Flags | bool) -> Boxes:
        boxes = replace(boxes, image=image_of[boxes.image], label=label_of[boxes.label], numbering=boxes.number)
        rows = np.flatnonzero((boxes.image >= 0) & keep)
        return boxes[rows[np.argsort(boxes.image[rows], kind="stable")]]

    infos = tuple(data.images[index] for index in _positions(images, own))
    return Dataset(moved(data.gt, np.isin(data.gt.row, objects)), moved(data.pred, True), infos, classes, data.notices)


def _left_out(a: Dataset, b: Dataset, images: list[str], objects: Ints) -> Iterator[str]:
    for letter, data in (("A", a), ("B", b)):
        shared = _positions(_names(data.images), images) >= 0
        if not shared.all():
            names = [data.images[index].name for index in np.flatnonzero(~shared)]
            yield (
                f"Only {letter} covers {counted(len(names), 'image')} ({listed(names)}). "
                f"Every figure is for the {counted(len(images), 'image')} that both cover."
            )
        if alone := int((shared[data.gt.image] & ~np.isin(data.gt.row, objects)).sum()):
            yield f"The labels were read in two ways. Left out: {counted(alone, 'object')} that only {letter} has."


def _one_sided(a: Dataset, b: Dataset) -> Iterator[str]:
    """Silence may mean that a detector found nothing, so it counts against it, and the reader is told."""
    for letter, other_letter, data, other in (("A", "B", a, b), ("B", "A", b, a)):
        if len(silent := np.setdiff1d(other.pred.image, data.pred.image)):
            names = listed(data.images[index].name for index in silent)
            yield (
                f"{letter} has no prediction on {counted(len(silent), 'image')} where {other_letter} has ({names}). "
                f"The objects there count as missed by {letter}."
            )
        lacking = np.setdiff1d(other.pred.label, data.pred.label)
        labelled = np.isin(lacking, data.gt.label)
        for labels, kind, effect in (
            (lacking[labelled], "labelled", f"Their objects count as missed by {letter}."),
            (lacking[~labelled], "unlabelled", "Each such box that is kept is a false positive."),
        ):
            if len(labels):
                amount = counted(len(labels), f"{kind} class", f"{kind} classes")
                yield f"Only {other_letter} predicts {amount} ({listed(data.classes[i] for i in labels)}). {effect}"
