"""The labels with the fixes applied. What was loaded never changes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from boxlens.core import geometry
from boxlens.core.boxes import Boxes
from boxlens.core.dataset import Dataset
from boxlens.core.images import ImageInfo
from boxlens.features.review.decision_log import Decision, DecisionLog
from boxlens.features.review.suspects import Verdict
from boxlens.io.writers.labels import ADDED, Labels


def fixes_of(log: DecisionLog) -> list[Decision]:
    outcomes = (entry.outcome for entry in log.decided.values())
    return [outcome for outcome in outcomes if outcome and outcome.verdict == Verdict.LABEL_WRONG]


def corrected_labels(log: DecisionLog) -> Labels:
    labels, fixes = log.task.labels, fixes_of(log)
    images = tuple(dict.fromkeys([*labels.images, *(fix.suspect.image for fix in fixes)]))
    boxes, classes = _applied(labels.boxes, images, labels.classes, fixes)
    return replace(labels, boxes=boxes, images=images, classes=classes)


def corrected_data(log: DecisionLog, data: Dataset) -> Dataset:
    """One run against the corrected labels."""
    images = [log.task.shared(image) for image in data.images]
    boxes, classes = _applied(data.gt, images, data.classes, fixes_of(log))
    return Dataset(boxes, data.pred, data.images, classes)


def _applied(
    boxes: Boxes, images: Sequence[ImageInfo], classes: Sequence[str], fixes: Sequence[Decision]
) -> tuple[Boxes, tuple[str, ...]]:
    place = {image: index for index, image in enumerate(images)}
    fixes = [fix for fix in fixes if fix.suspect.image in place]
    classes = tuple(dict.fromkeys([*classes, *(fix.fix.name for fix in fixes if fix.fix)]))
    additions = [fix for fix in fixes if fix.suspect.label is None and fix.fix]
    # Blank rows for the additions, which are then filled in like any other fix.
    new = boxes.followed_by(Boxes.from_xyxy(np.zeros((len(additions), 4)), 0, 0))
    added = slice(len(boxes), None)
    new.row[added], new.score[added], new.image[added] = ADDED, 1, [place[fix.suspect.image] for fix in additions]
    index_of = {row: index for index, row in enumerate(boxes.row.tolist())}
    targets = [(index_of[row], fix.fix) for fix in fixes if (row := fix.suspect.label) is not None]
    keep = np.ones(len(new), dtype=bool)
    for index, shape in [*targets, *enumerate((fix.fix for fix in additions), len(boxes))]:
        keep[index] = shape is not None
        if shape:
            new.class_index[index] = classes.index(shape.name)
            if tuple(new.xyxy[index]) != shape.box:
                new.xyxy[index] = shape.box
                new.area[index] = new.size_area[index] = geometry.area(shape.box)
                # A box that was drawn anew is upright, and the old outline no longer fits it.
                for column, none in ((new.corners, np.nan), (new.mask, None)):
                    if column is not None:
                        column[index] = none
    rows = np.flatnonzero(keep)
    return new[rows[np.argsort(new.image[rows], kind="stable")]], classes
