"""The labels that one run's predictions suggest are wrong."""

from collections.abc import Iterator

import numpy as np

from boxlens.core.arrays import Flags, Floats, Ints, group_starts
from boxlens.core.dataset import Dataset
from boxlens.core.nms_settings import Suppression
from boxlens.core.wording import number_of, score_text
from boxlens.engine.overlaps import Pairs, overlap
from boxlens.engine.reasons import NEAR
from boxlens.engine.suppression.stage import outcomes
from boxlens.features.review.score_calibration import SAME_OBJECT_IOU, ScoreCalibration, ramp
from boxlens.features.review.shape import Shape
from boxlens.features.review.suspects import Suspect, SuspectKind, about_label, about_place, label_text

MIN_LIKELIHOOD = 0.1
"""Less likely suspects are not worth a person's time, even if another run has them too."""
_LOOSE_IOU = 0.2


def find_suspects(calibration: ScoreCalibration, run_name: str) -> Iterator[Suspect]:
    """`run_name` names the run at the start of each sentence."""
    best_pairs = _best_predictions(calibration)
    yield from _wrong_classes(calibration, run_name)
    yield from _loose_boxes(calibration, best_pairs, run_name)
    yield from _missing_labels(calibration, best_pairs, run_name)
    yield from _unsupported_labels(calibration, run_name)


def _box_text(data: Dataset, row: int) -> str:
    return f"(P{data.pred.number[row]}, score {score_text(data.pred.score[row])})"


def _likely(pairs: Pairs, likelihood: Floats) -> Iterator[tuple[int, int, float, float]]:
    """The likeliest pair of each label: its prediction, label, IoU and likelihood."""
    order = np.lexsort((-likelihood, pairs.gt))
    order = order[group_starts(pairs.gt[order]) & (likelihood[order] >= MIN_LIKELIHOOD)]
    return zip(*(column[order].tolist() for column in (pairs.pred, pairs.gt, pairs.iou, likelihood)), strict=True)


def _without_label(calibration: ScoreCalibration) -> Flags:
    """Predictions that fit no label of their class."""
    return calibration.comparable & calibration.unmatched & (calibration.near.best_same.iou < SAME_OBJECT_IOU)


def _wrong_classes(calibration: ScoreCalibration, run_name: str) -> Iterator[Suspect]:
    data, best = calibration.data, calibration.near.best_other
    pairs = best[_without_label(calibration) & (best.iou >= SAME_OBJECT_IOU)]
    reliability, support = calibration.reliability[pairs.pred], calibration.support[pairs.gt]
    labelled, predicted = data.gt.class_index[pairs.gt], data.pred.class_index[pairs.pred]
    # If the model often confuses these two classes, its prediction says little about this label.
    class_pair = np.unique(labelled * len(data.classes) + predicted, return_inverse=True)[1]
    others = np.bincount(class_pair, reliability * (support < reliability))[class_pair] - reliability * (
        support < reliability
    )
    recognised = calibration.by_class(data.gt.class_index, calibration.support)[labelled] + 1
    rarity = recognised / (recognised + 2 * others)
    likelihood = np.maximum(reliability - support, 0) ** 0.8 * ramp(pairs.iou, 0.3, 0.75) * rarity
    # It may also have meant a label of its own class.
    likelihood *= 1 - 0.6 * ramp(calibration.near.best_same.iou[pairs.pred], _LOOSE_IOU, SAME_OBJECT_IOU)
    for pred, gt, iou, value in _likely(pairs, likelihood):
        offered = Shape.of(data, data.pred, pred)
        text = f"{run_name} sees “{offered.name}” {_box_text(data, pred)} where the label says {label_text(data, gt)}"
        yield about_label(data, gt, SuspectKind.WRONG_CLASS, offered, f"{text}: IoU {iou:.2f}.", value)


def _best_predictions(calibration: ScoreCalibration) -> Pairs:
    """For each label, the most reliable of the predictions that overlap it more than any other label."""
    best = calibration.near.best_same
    free = calibration.unmatched.copy()
    hits = calibration.matches.hits
    free[hits.pred] = best.gt[hits.pred] == hits.gt
    pairs = best[free & (best.iou >= _LOOSE_IOU)]
    pairs = pairs[np.lexsort((-calibration.reliability[pairs.pred] * ramp(pairs.iou, -0.5, 0.7), pairs.gt))]
    return pairs[group_starts(pairs.gt)]


def _loose_boxes(calibration: ScoreCalibration, best_pairs: Pairs, run_name: str) -> Iterator[Suspect]:
    data, reliability = calibration.data, calibration.reliability[best_pairs.pred]
    class_index = data.gt.class_index[best_pairs.gt]
    # The mean IoU of the model's other boxes of the class, with a prior of three boxes at 0.8.
    weight = calibration.by_class(class_index, reliability)[class_index] - reliability + 3
    iou_sum = (
        calibration.by_class(class_index, reliability * best_pairs.iou)[class_index] - reliability * best_pairs.iou
    )
    usual = (iou_sum + 3 * 0.8) / weight
    likelihood = (
        reliability * ramp(usual - best_pairs.iou, 0.08, 0.4) * ramp(usual, 0.3, 0.85) * ramp(best_pairs.iou, 0, 0.35)
    )
    same, best_pred_of = calibration.near.same, np.full(len(data.gt), -1)
    best_pred_of[best_pairs.gt] = best_pairs.pred
    others = same.pred != best_pred_of[same.gt]
    likelihood *= 1 - calibration.max_by_label(same.gt[others], calibration.pair_support[others])[best_pairs.gt]
    # One prediction around several labels is the model's error.
    inside = same[overlap(data.gt, same.gt, data.pred, same.pred, "ioa") >= 0.6]
    inside = inside[(best_pred_of[inside.gt] != inside.pred) & (inside.iou >= NEAR)]
    likelihood *= np.where(np.isin(best_pairs.pred, inside.pred), 0.5, 1)
    for pred, gt, iou, value in _likely(best_pairs, likelihood):
        text = f"{run_name} draws this {label_text(data, gt)} differently {_box_text(data, pred)}: IoU {iou:.2f}."
        yield about_label(data, gt, SuspectKind.LOOSE, Shape.of(data, data.pred, pred), text, value)


def _missing_labels(calibration: ScoreCalibration, best_pairs: Pairs, run_name: str) -> Iterator[Suspect]:
    data, near = calibration.data, calibration.near
    unlabelled = _without_label(calibration) & (near.best_other.iou < SAME_OBJECT_IOU)
    unlabelled[best_pairs.pred] = False
    # A box on part of a labelled object, or round several, is no new object.
    same = near.same[unlabelled[near.same.pred]]
    nested = np.zeros(len(data.pred))
    np.maximum.at(nested, same.pred, overlap(data.pred, same.pred, data.gt, same.gt, "containment"))
    likelihood = (
        calibration.reliability * (1 - 0.85 * ramp(nested, 0.3, 0.9)) * (1 - ramp(near.best_other.iou, 0.2, 0.9))
    )
    for row in _after_nms(data, np.flatnonzero(unlabelled & (likelihood >= MIN_LIKELIHOOD))).tolist():
        text = f"{run_name} sees “{data.classes[data.pred.class_index[row]]}” here {_box_text(data, row)}"
        yield about_place(data, row, f"{text}, and no label fits that box.", likelihood[row])


def _after_nms(data: Dataset, rows: Ints) -> Ints:
    (outcome,) = outcomes(data.pred[rows], [Suppression(threshold=0.45, agnostic=True)])
    return rows[outcome.kept]


def _unsupported_labels(calibration: ScoreCalibration, run_name: str) -> Iterator[Suspect]:
    data, gt = calibration.data, calibration.data.gt
    has_predictions = np.bincount(data.pred.image, minlength=len(data.images))[gt.image] > 0
    judged = ~gt.ignored & has_predictions
    found = judged & (calibration.support > 0)
    found_of_class, others = (
        calibration.by_class(gt.class_index, found)[gt.class_index],
        calibration.by_class(gt.class_index, judged)[gt.class_index] - 1,
    )
    # Small objects are missed more often, so a label counts for less the smaller it is than those that were found.
    size = np.log(np.maximum(gt.area, 1))
    usual_size = calibration.by_class(gt.class_index, size * found)[gt.class_index] / np.maximum(found_of_class, 1)
    likelihood = 0.75 * (found_of_class / (np.maximum(others, 0) + 2)) ** 2 * ramp(size - usual_size, -3, -0.5)
    for row in np.flatnonzero(judged & ~calibration.has_prediction_near & (likelihood >= MIN_LIKELIHOOD)).tolist():
        record = f"{found_of_class[row]:,.0f} of the class's {number_of(int(others[row]), 'other label')}"
        text = f"{run_name} sees nothing at this {label_text(data, row)}, though it finds {record}."
        yield about_label(data, row, SuspectKind.UNSUPPORTED, None, text, likelihood[row])
