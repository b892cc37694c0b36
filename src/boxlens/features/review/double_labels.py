"""Objects that are labelled twice. The labels alone show them."""

from collections.abc import Iterator

import numpy as np

from boxlens.core.arrays import Flags, argsort_desc
from boxlens.core.boxes import Boxes
from boxlens.core.dataset import Dataset
from boxlens.engine.overlaps import Pairs, find_pairs
from boxlens.features.review.score_calibration import ramp
from boxlens.features.review.shape import Shape
from boxlens.features.review.suspects import Suspect, SuspectKind, about_label, label_text

_SAME_CLASS, _OTHER_CLASS = 0.65, 0.9


def _each_once(gt: Boxes, same_class: bool, least_iou: float) -> Pairs:
    pairs = find_pairs(gt, gt, same_class, least_iou=least_iou)
    return pairs[(pairs.pred < pairs.gt) & ~gt.crowd[pairs.pred] & ~gt.crowd[pairs.gt]]


def twins(data: Dataset, confirmed: Flags) -> Iterator[Suspect]:
    """The doubt falls on the twin that is not `confirmed`, or else on the later one."""
    gt = data.gt
    pairs = Pairs.joined(_each_once(gt, True, _SAME_CLASS), _each_once(gt, False, _OTHER_CLASS))
    likelihood = np.where(
        gt.class_index[pairs.pred] == gt.class_index[pairs.gt], 0.98 * ramp(pairs.iou, 0.55, 0.9), 0.5
    )
    # Two boxes that each confirm one of them suggest two objects.
    likelihood *= np.where(confirmed[pairs.pred] & confirmed[pairs.gt] & (pairs.iou < _OTHER_CLASS), 0.5, 1)
    spare: set[int] = set()
    for index in argsort_desc(likelihood):
        kept, doubted = int(pairs.pred[index]), int(pairs.gt[index])
        if confirmed[doubted] > confirmed[kept]:
            kept, doubted = doubted, kept
        # Deleting every suspect must leave one label on the object.
        if not spare & {kept, doubted}:
            spare.add(doubted)
            text = (
                f"This {label_text(data, doubted)} lies on {label_text(data, kept)}, with IoU {pairs.iou[index]:.2f}."
            )
            yield about_label(data, doubted, SuspectKind.TWICE, Shape.of(data, gt, kept), text, likelihood[index])
