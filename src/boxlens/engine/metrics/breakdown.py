"""Counts and AP by class, by image and by object size."""

from dataclasses import dataclass

import numpy as np

from boxlens.core.arrays import Floats, Ints, argsort_desc
from boxlens.core.dataset import Boxes, Dataset
from boxlens.core.wording import ratio_text
from boxlens.engine.matcher import Matcher
from boxlens.engine.metrics.average_precision import SIZES, class_aps, mean_of_known
from boxlens.engine.metrics.counts import Counts, count_by, count_of_kept, kept_by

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
        numbers = (f"{number:,}" for number in (counts.tp, counts.fp, counts.fn, counts.ignored))
        return [self.name, *numbers, *map(ratio_text, (counts.precision, counts.recall, counts.f1, self.ap))]


def size_of(boxes: Boxes) -> Ints:
    return np.digitize(boxes.size_area, [low for low, _ in SIZES.values()][1:])


def _cells(data: Dataset) -> list[Ints]:
    """For objects and for predictions: class and size in one number."""
    return [boxes.class_index * len(SIZES) + size_of(boxes) for boxes in (data.gt, data.pred)]


def _kept_by_cell(data: Dataset, conf: float) -> Ints:
    return kept_by(data, conf, data.derived(_cells)[1], len(data.classes) * len(SIZES))


def _by_class_and_size(matcher: Matcher, iou: float, conf: float) -> Ints:
    """`(classes, sizes, counts)`."""
    data = matcher.data
    gt_cell, pred_cell = data.derived(_cells)
    counts = count_of_kept(data, matcher.match(iou, conf), gt_cell, pred_cell, data.recent(128, _kept_by_cell, conf))
    return counts.reshape(len(data.classes), len(SIZES), counts.shape[1])


def mean_ap(aps: Floats, class_index: int | None) -> float | None:
    """Over all classes, or of one. The classes are the last axis."""
    return mean_of_known(aps if class_index is None else aps[..., class_index : class_index + 1])


def by_class(matcher: Matcher, iou: float, conf: float) -> list[Group]:
    counts, aps = _by_class_and_size(matcher, iou, conf).sum(axis=1).tolist(), class_aps(matcher, iou)
    return [
        Group(class_index, name, Counts(*counts[class_index]), mean_ap(aps, class_index))
        for class_index, name in enumerate(matcher.data.classes)
    ]


def by_image(matcher: Matcher, iou: float, conf: float) -> tuple[Ints, Ints]:
    """The images from the most false positives and misses down, and a row of `Counts` for each image."""
    data = matcher.data
    counts = count_by(data, matcher.match(iou, conf), conf, data.gt.image, data.pred.image, len(data.images))
    return argsort_desc(counts[:, 1] + counts[:, 2]), counts


def by_size(matcher: Matcher, iou: float, conf: float, class_index: int | None = None) -> list[Group]:
    """The counts add up to the totals. AP follows COCO, which matches again for each range."""
    of_classes = _by_class_and_size(matcher, iou, conf)
    counts = of_classes.sum(axis=0) if class_index is None else of_classes[class_index]
    return [
        Group(index, title, Counts(*counts[index].tolist()), mean_ap(class_aps(matcher, iou, size), class_index))
        for index, (size, title) in enumerate(zip(SIZES, SIZE_TITLES, strict=True))
    ]
