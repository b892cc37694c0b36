"""Counts and AP by class, by image and by object size."""

from dataclasses import dataclass

import numpy as np

from boxlens.arrays import Floats, Ints, falling
from boxlens.data import Boxes, Dataset
from boxlens.matching import Matcher
from boxlens.metrics.average_precision import SIZES, class_aps, mean_of_known
from boxlens.metrics.counts import Counts, count_by
from boxlens.wording import ratio_text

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


def _sizes(data: Dataset) -> tuple[Ints, Ints]:
    return size_of(data.gt), size_of(data.pred)


def mean_ap(aps: Floats, label: int | None) -> float | None:
    """Over all classes, or of one. The classes are the last axis."""
    return mean_of_known(aps if label is None else aps[..., label : label + 1])


def by_class(matcher: Matcher, iou: float, conf: float) -> list[Group]:
    data, aps = matcher.data, class_aps(matcher, iou)
    counts = count_by(data, matcher.match(iou, conf), conf, data.gt.label, data.pred.label, len(data.classes))
    return [
        Group(label, name, Counts(*counts[label].tolist()), mean_ap(aps, label))
        for label, name in enumerate(data.classes)
    ]


def by_image(matcher: Matcher, iou: float, conf: float) -> tuple[Ints, Ints]:
    """The images from the most false positives and misses down, and a row of `Counts` for each image."""
    data = matcher.data
    counts = count_by(data, matcher.match(iou, conf), conf, data.gt.image, data.pred.image, len(data.images))
    return falling(counts[:, 1] + counts[:, 2]), counts


def by_size(matcher: Matcher, iou: float, conf: float, label: int | None = None) -> list[Group]:
    """The counts add up to the totals. AP follows COCO, which matches again for each range."""
    data, elsewhere = matcher.data, len(SIZES)
    groups = [
        sizes if label is None else np.where(boxes.label == label, sizes, elsewhere)
        for boxes, sizes in zip((data.gt, data.pred), data.derived(_sizes), strict=True)
    ]
    counts = count_by(data, matcher.match(iou, conf), conf, groups[0], groups[1], elsewhere + 1)
    return [
        Group(index, title, Counts(*counts[index].tolist()), mean_ap(class_aps(matcher, iou, size), label))
        for index, (size, title) in enumerate(zip(SIZES, SIZE_TITLES, strict=True))
    ]
