"""Counts and AP by class, by image and by object size."""

from dataclasses import dataclass
from math import isnan

import numpy as np

from boxlens.core.arrays import Floats, Ints, argsort_desc
from boxlens.core.boxes import Boxes
from boxlens.core.settings import Settings, Stage
from boxlens.core.wording import ratio_text
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.metrics.average_precision import SIZES, class_aps, has_sizes, mean_of_known
from boxlens.engine.metrics.counts import Counts, count_by, counts_in, defined_counts
from boxlens.engine.reasons import ERRORS, REASONS

ERROR_KEYS = tuple("missed_" * reason.of_object + reason.key for reason in ERRORS)
"""What JSON and gates call each of `ERRORS`."""
SIZE_TITLES = ("Small (< 32² px)", "Medium", "Large (≥ 96² px)")
GROUP_COLUMNS = ("TP", "FP", "FN", "Ignored", "Precision", "Recall", "F1", "AP")


@dataclass(frozen=True)
class Group:
    index: int
    name: str
    counts: Counts
    ap: float | None

    @property
    def cells(self) -> list[str]:
        """Its name, then `GROUP_COLUMNS`."""
        counts = self.counts
        numbers = ("–" if each is None else f"{each:,}" for each in (*defined_counts(counts).values(), counts.ignored))
        return [self.name, *numbers, *map(ratio_text, (counts.precision, counts.recall, counts.f1, self.ap))]


def size_of(boxes: Boxes) -> Ints:
    return np.digitize(boxes.size_area, [low for low, _ in SIZES.values()][1:])


def _cells(evaluator: Evaluator) -> list[Ints]:
    """For objects and for predictions: class and size in one number."""
    return [boxes.class_index * len(SIZES) + size_of(boxes) for boxes in (evaluator.data.gt, evaluator.data.pred)]


def _counted_by_cell(evaluator: Evaluator, settings: Settings) -> Ints:
    cells = len(evaluator.data.classes) * len(SIZES)
    counted = evaluator.confidence(settings).counted & evaluator.data.pred.inside
    return np.bincount(evaluator.whole.cached(_cells)[1], counted, cells).astype(np.intp)


def _by_class_and_size(evaluation: Evaluation) -> Ints:
    """`(classes, sizes, 4)`."""
    evaluator = evaluation.evaluator
    gt_cell, pred_cell = evaluator.whole.cached(_cells)
    counted = evaluator.recent(128, _counted_by_cell, evaluation.settings.of_stages(Stage.COUNT))
    return count_by(evaluation, gt_cell, pred_cell, len(counted), counted).reshape(-1, len(SIZES), 4)


def mean_ap(aps: Floats, class_index: int | None = None) -> float | None:
    """Over all classes, or of one. The classes are the last axis."""
    if class_index is not None and aps.ndim == 1:
        # A table asks this for each of thousands of classes.
        return None if isnan(ap := aps.item(class_index)) else ap
    return mean_of_known(aps if class_index is None else aps[..., class_index : class_index + 1])


def by_class(evaluation: Evaluation) -> list[Group]:
    counts, aps = _by_class_and_size(evaluation).sum(axis=1).tolist(), class_aps(evaluation)
    return [
        Group(class_index, name, counts_in(evaluation.data.slice, *counts[class_index]), mean_ap(aps, class_index))
        for class_index, name in enumerate(evaluation.data.classes)
    ]


def errors_by_class(evaluation: Evaluation) -> Ints:
    """`(classes, len(ERRORS))`: how many false positives and misses have each reason."""
    data = evaluation.data
    sides = ((data.pred, evaluation.pred), (data.gt, evaluation.gt))
    cells = len(data.classes) * len(REASONS)
    pred, gt = (np.bincount(boxes.class_index * len(REASONS) + found.reason, minlength=cells) for boxes, found in sides)
    return (pred + gt).reshape(-1, len(REASONS))[:, list(ERRORS)]


def by_image(evaluation: Evaluation) -> tuple[Ints, Ints]:
    """The images from the most false positives and misses down, and `(images, 4)` counts as `count_by` gives them."""
    data = evaluation.data
    counts = count_by(evaluation, data.gt.image, data.pred.image, len(data.images))
    return argsort_desc(counts[:, 1] + counts[:, 2]), counts


def by_size(evaluation: Evaluation, class_index: int | None = None) -> list[Group]:
    """The counts add up to the totals. AP follows COCO, which matches again for each range.

    Empty where the images' sizes are unknown.
    """
    if not has_sizes(evaluation.data):
        return []
    of_classes = _by_class_and_size(evaluation)
    counts = of_classes.sum(axis=0) if class_index is None else of_classes[class_index]
    groups = [counts_in(evaluation.data.slice, *each) for each in counts.tolist()]
    return [
        Group(index, title, groups[index], mean_ap(class_aps(evaluation, size), class_index))
        for index, (size, title) in enumerate(zip(SIZES, SIZE_TITLES, strict=True))
    ]
