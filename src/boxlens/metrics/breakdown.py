"""Counts and AP by class and by object size."""

from dataclasses import dataclass

import numpy as np

from boxlens.arrays import Floats, Ints
from boxlens.data import Boxes
from boxlens.matching import Matcher
from boxlens.metrics.average_precision import SIZES, class_aps, mean_of_known
from boxlens.metrics.counts import Counts, count_by

SIZE_TITLES = ("Small (< 32² px)", "Medium", "Large (≥ 96² px)")


@dataclass(frozen=True)
class Group:
    index: int
    name: str
    counts: Counts
    ap: float | None


def size_of(boxes: Boxes) -> Ints:
    return np.digitize(boxes.size_area, [low for low, _ in SIZES.values()][1:])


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


def by_size(matcher: Matcher, iou: float, conf: float, label: int | None = None) -> list[Group]:
    """The counts add up to the totals. AP follows COCO, which matches again for each range."""
    data, elsewhere = matcher.data, len(SIZES)
    groups = [
        size_of(b) if label is None else np.where(b.label == label, size_of(b), elsewhere) for b in (data.gt, data.pred)
    ]
    counts = count_by(data, matcher.match(iou, conf), conf, groups[0], groups[1], elsewhere + 1)
    return [
        Group(index, title, Counts(*counts[index].tolist()), mean_ap(class_aps(matcher, iou, size), label))
        for index, (size, title) in enumerate(zip(SIZES, SIZE_TITLES, strict=True))
    ]
