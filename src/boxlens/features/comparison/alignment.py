"""Two data sets brought to the same images, objects and classes, and what differed between them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from boxlens.core.arrays import Flags, Ints
from boxlens.core.boxes import Boxes
from boxlens.core.dataset import Dataset
from boxlens.core.errors import InputError
from boxlens.core.names import natural_key
from boxlens.core.wording import listed, number_of
from boxlens.engine.recount import with_recounted_notices


@dataclass(frozen=True, eq=False)
class AlignedRuns:
    """Two runs' data sets, in which an index means the same image, label or class in both."""

    a: Dataset
    b: Dataset
    notes: tuple[str, ...]
    """Sentences on how the runs' coverage differs, starting with a summary. Empty if it does not."""


def align_runs(a: Dataset, b: Dataset) -> AlignedRuns:
    """Restricts two runs to the images and labels that both have, with the classes that either has.

    Args:
        a: Run A, loaded with its labels.
        b: Run B, loaded with the same label files.

    Raises:
        InputError: They have no image in common.
    """
    in_b = set(b.images.name)
    images = [name for name in a.images.name if name in in_b]
    if not images:
        raise InputError("The two runs have no image in common, so they cannot be compared.")
    classes = tuple(sorted({*a.classes, *b.classes}, key=lambda name: (natural_key(name), name)))
    # A label's position in its file is the one thing about it that no pairing or fix changes.
    gt_rows = np.intersect1d(a.gt.row, b.gt.row)
    left, right = (_rebased(data, images, classes, gt_rows) for data in (a, b))
    notes = {
        "images": [*_left_out(a, b, images, gt_rows), *_images_without_predictions(left, right)],
        "classes": [*(_unshared_classes if a.has_labels else _unshared_without_labels)(left, right)],
    }
    differing = " and ".join(aspect for aspect, found in notes.items() if found)
    lead = [f"The runs cover different {differing}."] if differing else []
    return AlignedRuns(left, right, (*lead, *notes["images"], *notes["classes"]))


def _positions(names: Sequence[str], among: Sequence[str]) -> Ints:
    position = {name: index for index, name in enumerate(among)}
    return np.array([position.get(name, -1) for name in names], np.intp)


def _rebased(data: Dataset, images: list[str], classes: tuple[str, ...], gt_rows: Ints) -> Dataset:
    image_names = data.images.name.tolist()
    if image_names == images and data.classes == classes and len(data.gt) == len(gt_rows):
        return data
    image_of, class_index_of = _positions(image_names, images), _positions(data.classes, classes)

    def moved(boxes: Boxes, keep: Flags | bool) -> Boxes:
        boxes = replace(
            boxes, image=image_of[boxes.image], class_index=class_index_of[boxes.class_index], numbering=boxes.number
        )
        rows = np.flatnonzero((boxes.image >= 0) & keep)
        return boxes[rows[np.argsort(boxes.image[rows], kind="stable")]]

    infos = data.images.select(_positions(images, image_names))
    gt, pred = moved(data.gt, np.isin(data.gt.row, gt_rows)), moved(data.pred, True)
    return with_recounted_notices(replace(data, gt=gt, pred=pred, images=infos, classes=classes))


def _left_out(a: Dataset, b: Dataset, images: list[str], gt_rows: Ints) -> Iterator[str]:
    for letter, data in (("A", a), ("B", b)):
        shared = _positions(data.images.name.tolist(), images) >= 0
        if not shared.all():
            names = [data.images.name[index] for index in np.flatnonzero(~shared)]
            yield (
                f"{number_of(len(names), 'image is', 'images are')} covered by {letter} alone ({listed(names)}). "
                f"Every figure is for the {number_of(len(images), 'image')} that both cover."
            )
        if alone := int((shared[data.gt.image] & ~np.isin(data.gt.row, gt_rows)).sum()):
            yield f"The labels were read in two ways. Left out: {number_of(alone, 'object')} that only {letter} has."


def _images_without_predictions(a: Dataset, b: Dataset) -> Iterator[str]:
    """An image without predictions may mean that the detector found nothing, so it is scored, with a note."""
    for letter, other_letter, data, other in (("A", "B", a, b), ("B", "A", b, a)):
        if len(empty := _only_in(other.pred.image, data.pred.image)):
            names = listed(data.images.name[index] for index in empty)
            yield (
                f"{letter} has no prediction on {number_of(len(empty), 'image')} where {other_letter} has ({names})"
                + (", so it misses every object there." if data.has_labels else ".")
            )


def _unshared_classes(a: Dataset, b: Dataset) -> Iterator[str]:
    unlabelled = []
    for letter, other_letter, data, other in (("A", "B", a, b), ("B", "A", b, a)):
        unshared = _only_in(data.pred.class_index, other.pred.class_index)
        # A run that predicts a class on images that are not compared does know it.
        unshared = unshared[[data.classes[index] not in other.class_facts.predicted for index in unshared]]
        labelled = np.isin(unshared, data.gt.class_index)
        if labelled.any():
            names = listed(data.classes[class_index] for class_index in unshared[labelled])
            yield f"Only {letter} predicts {names}, so {other_letter} misses every such object."
        if not labelled.all():
            unlabelled.append(
                f"only {letter} predicts {listed(data.classes[class_index] for class_index in unshared[~labelled])}"
            )
    if unlabelled:
        yield f"Of the classes that are never labelled, and so always wrong, {'; '.join(unlabelled)}."


def _unshared_without_labels(a: Dataset, b: Dataset) -> Iterator[str]:
    for letter, data, other in (("A", a, b), ("B", b, a)):
        if names := data.classes_of(data.pred) - other.class_facts.predicted:
            yield f"Only {letter} predicts {listed(name for name in data.classes if name in names)}."


def _only_in(indices: Ints, others: Ints) -> Ints:
    size = max(indices.max(initial=0), others.max(initial=0)) + 1
    return np.flatnonzero((np.bincount(indices, minlength=size) > 0) & (np.bincount(others, minlength=size) == 0))
