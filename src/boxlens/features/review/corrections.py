"""The labels with the fixes applied. What was loaded never changes."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np

from boxlens.core import geometry
from boxlens.core.boxes import Boxes
from boxlens.core.dataset import Dataset
from boxlens.core.errors import InputError
from boxlens.core.images import ImageInfo
from boxlens.core.masks import Segmentation
from boxlens.core.settings import Settings
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.recount import with_recounted_notices
from boxlens.features.review.decision_log import Decision, DecisionLog
from boxlens.features.review.shape import Shape, corners_of
from boxlens.features.review.store import Store
from boxlens.features.review.suspects import Verdict
from boxlens.features.review.task import task_for
from boxlens.io.loading import Run
from boxlens.io.workspace import named_runs
from boxlens.io.writers.labels import ADDED, Labels
from boxlens.io.writers.masks import moved_mask

CAUTION = "Labels corrected with one model's hints favour that model. Don't rank it on them."


def fixes_of(log: DecisionLog) -> list[Decision]:
    outcomes = (entry.outcome for entry in log.decided.values())
    return [outcome for outcome in outcomes if outcome and outcome.verdict == Verdict.LABEL_WRONG]


def corrected_labels(log: DecisionLog) -> Labels:
    labels, fixes = log.task.labels, fixes_of(log)
    images = tuple(dict.fromkeys([*labels.images, *(fix.suspect.image for fix in fixes)]))
    place = {image: index for index, image in enumerate(images)}
    boxes, classes = _applied(labels.boxes, place, labels.classes, fixes)
    return replace(labels, boxes=boxes, images=images, classes=classes)


def corrected_data(log: DecisionLog, data: Dataset) -> Dataset:
    """One of the task's runs against the corrected labels."""
    fixes = fixes_of(log)
    images = {fix.suspect.image for fix in fixes}
    place = {image: index for image in images if (index := log.task.index_in(data, image)) is not None}
    boxes, classes = _applied(data.gt, place, data.classes, fixes)
    labelled = data.images.labelled.copy()
    labelled[list(place.values())] = True
    corrected = replace(data, gt=boxes, images=replace(data.images, labelled=labelled), classes=classes)
    return with_recounted_notices(replace(corrected, corrections=len(fixes)))


def corrected_evaluator(log: DecisionLog, evaluator: Evaluator) -> Evaluator:
    """Visitors with the same fixes share it, and it matches only the images that have one."""
    key = tuple((fix.suspect.image, fix.suspect.label, fix.fix) for fix in fixes_of(log))
    return evaluator.recent(4, _corrected, key, log=log)


def _corrected(evaluator: Evaluator, fixes: Hashable, log: DecisionLog) -> Evaluator:
    return Evaluator(corrected_data(log, evaluator.data), uncorrected=evaluator)


def stored_corrections(runs: Sequence[Run], settings: Settings, folder: Path | None) -> list[Evaluator]:
    """For the commands and for Python: each run against the labels as they were corrected in the app.

    Raises:
        InputError: The folder, by default the app's own, holds no correction of these labels.
    """
    store, named, evaluators = Store(folder), named_runs(runs), []
    for name, run in named.items():
        # Runs that were read in different ways share no task.
        alike = {other: each for other, each in named.items() if each.given["gt"] is run.given["gt"]}
        log = DecisionLog(task_for(alike, name, settings), store)
        if not fixes_of(log):
            raise InputError(
                f"{store.path.parent} holds no correction of these labels. Name the folder that the app keeps them in "
                "(--data-dir), or download the corrected labels on its Review page and open those."
            )
        evaluators.append(corrected_evaluator(log, run.evaluator))
    return evaluators


def _applied(
    boxes: Boxes, place: Mapping[ImageInfo, int], classes: Sequence[str], fixes: Sequence[Decision]
) -> tuple[Boxes, tuple[str, ...]]:
    """`place` gives each image's index. A label keeps its number, and an added one takes the next on its image."""
    fixes = [fix for fix in fixes if fix.suspect.image in place]
    classes = tuple(dict.fromkeys([*classes, *(fix.fix.name for fix in fixes if fix.fix)]))
    additions = [fix for fix in fixes if fix.suspect.label is None and fix.fix]
    # Blank rows for the additions, which are then filled in like any other fix.
    blank = Boxes.from_xyxy(np.zeros((len(additions), 4)), [place[fix.suspect.image] for fix in additions], 0)
    last = {image: boxes.number[boxes.span(image)].max(initial=0) for image in set(blank.image.tolist())}
    counters = {image: count(number + 1) for image, number in last.items()}
    numbers = np.array([next(counters[image]) for image in blank.image.tolist()], np.intp)
    blank = replace(blank, row=np.full(len(blank), ADDED), numbering=numbers)
    new = replace(boxes, numbering=boxes.number).followed_by(blank)
    if new.corners is None and any(fix.fix and fix.fix.corners for fix in fixes):
        new = replace(new, corners=np.full((len(new), 4, 2), np.nan))
    by_row = {fix.suspect.label: fix for fix in fixes}
    edited = np.flatnonzero(np.isin(boxes.row, [row for row in by_row if row is not None])).tolist()
    keep = np.ones(len(new), dtype=bool)
    for index, fix in [*((each, by_row[boxes.row.item(each)]) for each in edited), *enumerate(additions, len(boxes))]:
        keep[index] = fix.fix is not None
        if fix.fix:
            new.class_index[index] = classes.index(fix.fix.name)
            _reshape(new, index, fix.fix, fix.suspect.image)
    rows = np.flatnonzero(keep)
    return new[rows[np.argsort(new.image[rows], kind="stable")]], classes


def _reshape(boxes: Boxes, index: int, shape: Shape, image: ImageInfo) -> None:
    if boxes.crowd[index] != shape.crowd:
        boxes.crowd[index] = shape.crowd
        for marks in (boxes.ignore, boxes.ignored_crowd):
            if marks is not None:
                marks[index] = False
    if _outline(boxes, index).lies_on(shape):
        return
    mask = mask_after(boxes, index, shape, image)
    boxes.xyxy[index], boxes.area[index] = shape.box, geometry.area(shape.box)
    if mask is None:
        boxes.size_area[index] = shape.area
    if boxes.corners is not None:
        boxes.corners[index] = shape.corners or np.nan
    if boxes.mask is not None:
        boxes.mask[index] = mask


def mask_after(boxes: Boxes, index: int, shape: Shape, image: ImageInfo) -> Segmentation | None:
    """That of a label whose box becomes `shape`. None if it has none, or if it must be drawn again."""
    old = _outline(boxes, index)
    if boxes.mask is None or shape.is_turned_from(old):
        return None
    return moved_mask(boxes.mask[index], old.box, shape.box, image.size)


def _outline(boxes: Boxes, index: int) -> Shape:
    return Shape("", tuple(boxes.xyxy[index].tolist()), corners_of(boxes, index))
