"""The labels that one run casts doubt on."""

from collections.abc import Iterator

import numpy as np

from boxlens.core import geometry
from boxlens.core.arrays import Flags, Floats, Ints, run_starts
from boxlens.core.dataset import Dataset
from boxlens.core.nms_settings import Suppression
from boxlens.core.wording import counted, score_text
from boxlens.engine.overlaps import Pairs
from boxlens.engine.reasons import NEAR
from boxlens.engine.suppression.stage import outcomes
from boxlens.features.review.score_calibration import FITS, ScoreCalibration, ramp
from boxlens.features.review.suspects import Shape, Suspect, SuspectKind, about_label, about_place, label_text

LEAST = 0.1
"""Less likely doubts are not worth a person's time, even if another run shares them."""
_LOOSELY_ON = 0.2


def doubts(calibration: ScoreCalibration, who: str) -> Iterator[Suspect]:
    """`who` names the run at the start of each sentence."""
    leaders = _leaders(calibration)
    yield from _wrong_classes(calibration, who)
    yield from _loose_boxes(calibration, leaders, who)
    yield from _missing_labels(calibration, leaders, who)
    yield from _unsupported_labels(calibration, who)


def _box_text(data: Dataset, row: int) -> str:
    return f"(P{data.pred.number[row]}, score {score_text(data.pred.score[row])})"


def _likely(pairs: Pairs, likelihood: Floats) -> Iterator[tuple[int, int, float, float]]:
    """The likeliest pair of each label: its prediction, label, IoU and likelihood."""
    order = np.lexsort((-likelihood, pairs.gt))
    order = order[run_starts(pairs.gt[order]) & (likelihood[order] >= LEAST)]
    return zip(*(column[order].tolist() for column in (pairs.pred, pairs.gt, pairs.iou, likelihood)), strict=True)


def _strays(calibration: ScoreCalibration) -> Flags:
    """Predictions that fit no label of their class."""
    return calibration.heard & calibration.unmatched & (calibration.near.best_same.iou < FITS)


def _wrong_classes(calibration: ScoreCalibration, who: str) -> Iterator[Suspect]:
    data, best = calibration.data, calibration.near.best_other
    pairs = best[_strays(calibration) & (best.iou >= FITS)]
    trust, support = calibration.trust[pairs.pred], calibration.support[pairs.gt]
    labelled, said = data.gt.class_index[pairs.gt], data.pred.class_index[pairs.pred]
    # A model that often calls one class by another's name has a habit, and says little about this label.
    mix_up = np.unique(labelled * len(data.classes) + said, return_inverse=True)[1]
    others = np.bincount(mix_up, trust * (support < trust))[mix_up] - trust * (support < trust)
    recognised = calibration.by_class(data.gt.class_index, calibration.support)[labelled] + 1
    rarity = recognised / (recognised + 2 * others)
    likelihood = np.maximum(trust - support, 0) ** 0.8 * ramp(pairs.iou, 0.3, 0.75) * rarity
    # It may also have meant a label of its own class.
    likelihood *= 1 - 0.6 * ramp(calibration.near.best_same.iou[pairs.pred], _LOOSELY_ON, FITS)
    for pred, gt, iou, value in _likely(pairs, likelihood):
        offered = Shape.of(data, data.pred, pred)
        text = f"{who} sees “{offered.name}” {_box_text(data, pred)} where the label says {label_text(data, gt)}"
        yield about_label(data, gt, SuspectKind.WRONG_CLASS, offered, f"{text}: IoU {iou:.2f}.", value)


def _leaders(calibration: ScoreCalibration) -> Pairs:
    """For each label, the most trusted of the predictions that aim at it."""
    best = calibration.near.best_same
    free = calibration.unmatched.copy()
    hits = calibration.matches.hits
    free[hits.pred] = best.gt[hits.pred] == hits.gt
    pairs = best[free & (best.iou >= _LOOSELY_ON)]
    pairs = pairs[np.lexsort((-calibration.trust[pairs.pred] * ramp(pairs.iou, -0.5, 0.7), pairs.gt))]
    return pairs[run_starts(pairs.gt)]


def _loose_boxes(calibration: ScoreCalibration, leaders: Pairs, who: str) -> Iterator[Suspect]:
    data, trust, label = calibration.data, calibration.trust[leaders.pred], calibration.data.gt.class_index[leaders.gt]
    # How well this model's boxes of the class fit elsewhere, tempered by three imagined good ones.
    weight = calibration.by_class(label, trust)[label] - trust + 3
    usual = (calibration.by_class(label, trust * leaders.iou)[label] - trust * leaders.iou + 3 * 0.8) / weight
    likelihood = trust * ramp(usual - leaders.iou, 0.08, 0.4) * ramp(usual, 0.3, 0.85) * ramp(leaders.iou, 0, 0.35)
    same, leader_of = calibration.near.same, np.full(len(data.gt), -1)
    leader_of[leaders.gt] = leaders.pred
    others = same.pred != leader_of[same.gt]
    likelihood *= 1 - calibration.strongest(same.gt[others], calibration.backing[others])[leaders.gt]
    # One box round several labels is the model's fault.
    inside = same[geometry.ioa(data.gt.xyxy[same.gt], data.pred.xyxy[same.pred]) >= 0.6]
    inside = inside[(leader_of[inside.gt] != inside.pred) & (inside.iou >= NEAR)]
    likelihood *= np.where(np.isin(leaders.pred, inside.pred), 0.5, 1)
    for pred, gt, iou, value in _likely(leaders, likelihood):
        text = f"{who} draws this {label_text(data, gt)} differently {_box_text(data, pred)}: IoU {iou:.2f}."
        yield about_label(data, gt, SuspectKind.LOOSE, Shape.of(data, data.pred, pred), text, value)


def _missing_labels(calibration: ScoreCalibration, leaders: Pairs, who: str) -> Iterator[Suspect]:
    data, near = calibration.data, calibration.near
    stray = _strays(calibration) & (near.best_other.iou < FITS)
    stray[leaders.pred] = False
    # A box on part of a labelled object, or round several, is no new object.
    same = near.same[stray[near.same.pred]]
    nested = np.zeros(len(data.pred))
    np.maximum.at(nested, same.pred, geometry.containment(data.pred.xyxy[same.pred], data.gt.xyxy[same.gt]))
    likelihood = calibration.trust * (1 - 0.85 * ramp(nested, 0.3, 0.9)) * (1 - ramp(near.best_other.iou, 0.2, 0.9))
    for row in _one_an_object(data, np.flatnonzero(stray & (likelihood >= LEAST))).tolist():
        text = f"{who} sees “{data.classes[data.pred.class_index[row]]}” here {_box_text(data, row)}"
        yield about_place(data, row, f"{text}, and no label fits that box.", likelihood[row])


def _one_an_object(data: Dataset, rows: Ints) -> Ints:
    (outcome,) = outcomes(data.pred[rows], [Suppression(threshold=0.45, agnostic=True)])
    return rows[outcome.kept]


def _unsupported_labels(calibration: ScoreCalibration, who: str) -> Iterator[Suspect]:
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
    for row in np.flatnonzero(judged & ~calibration.noticed & (likelihood >= LEAST)).tolist():
        record = f"{found_of_class[row]:,.0f} of the class's {counted(int(others[row]), 'other label')}"
        text = f"{who} sees nothing at this {label_text(data, row)}, though it finds {record}."
        yield about_label(data, row, SuspectKind.UNSUPPORTED, None, text, likelihood[row])
