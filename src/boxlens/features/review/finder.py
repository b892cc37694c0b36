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
from boxlens.features.review.score_calibration import FITS, Witness, ramp
from boxlens.features.review.suspects import Kind, Shape, Suspect, about_label, about_place, label_text

LEAST = 0.1
"""Less likely doubts are not worth a person's time, even if another run shares them."""
_LOOSELY_ON = 0.2


def doubts(witness: Witness, who: str) -> Iterator[Suspect]:
    """`who` names the run at the start of each sentence."""
    leaders = _leaders(witness)
    yield from _wrong_classes(witness, who)
    yield from _loose_boxes(witness, leaders, who)
    yield from _missing_labels(witness, leaders, who)
    yield from _unsupported_labels(witness, who)


def _box_text(data: Dataset, row: int) -> str:
    return f"(P{data.pred.number[row]}, score {score_text(data.pred.score[row])})"


def _likely(pairs: Pairs, likelihood: Floats) -> Iterator[tuple[int, int, float, float]]:
    """The likeliest pair of each label: its prediction, label, IoU and likelihood."""
    order = np.lexsort((-likelihood, pairs.gt))
    order = order[run_starts(pairs.gt[order]) & (likelihood[order] >= LEAST)]
    return zip(*(column[order].tolist() for column in (pairs.pred, pairs.gt, pairs.iou, likelihood)), strict=True)


def _strays(witness: Witness) -> Flags:
    """Predictions that fit no label of their class."""
    return witness.heard & witness.unmatched & (witness.near.best_same.iou < FITS)


def _wrong_classes(witness: Witness, who: str) -> Iterator[Suspect]:
    data, best = witness.data, witness.near.best_other
    pairs = best[_strays(witness) & (best.iou >= FITS)]
    trust, support = witness.trust[pairs.pred], witness.support[pairs.gt]
    labelled, said = data.gt.label[pairs.gt], data.pred.label[pairs.pred]
    # A model that often calls one class by another's name has a habit, and says little about this label.
    mix_up = np.unique(labelled * len(data.classes) + said, return_inverse=True)[1]
    others = np.bincount(mix_up, trust * (support < trust))[mix_up] - trust * (support < trust)
    recognised = witness.by_class(data.gt.label, witness.support)[labelled] + 1
    rarity = recognised / (recognised + 2 * others)
    likelihood = np.maximum(trust - support, 0) ** 0.8 * ramp(pairs.iou, 0.3, 0.75) * rarity
    # It may also have meant a label of its own class.
    likelihood *= 1 - 0.6 * ramp(witness.near.best_same.iou[pairs.pred], _LOOSELY_ON, FITS)
    for pred, gt, iou, value in _likely(pairs, likelihood):
        offered = Shape.of(data, data.pred, pred)
        text = f"{who} sees “{offered.name}” {_box_text(data, pred)} where the label says {label_text(data, gt)}"
        yield about_label(data, gt, Kind.WRONG_CLASS, offered, f"{text}: IoU {iou:.2f}.", value)


def _leaders(witness: Witness) -> Pairs:
    """For each label, the most trusted of the predictions that aim at it."""
    best = witness.near.best_same
    free = witness.unmatched.copy()
    hits = witness.matches.hits
    free[hits.pred] = best.gt[hits.pred] == hits.gt
    pairs = best[free & (best.iou >= _LOOSELY_ON)]
    pairs = pairs[np.lexsort((-witness.trust[pairs.pred] * ramp(pairs.iou, -0.5, 0.7), pairs.gt))]
    return pairs[run_starts(pairs.gt)]


def _loose_boxes(witness: Witness, leaders: Pairs, who: str) -> Iterator[Suspect]:
    data, trust, label = witness.data, witness.trust[leaders.pred], witness.data.gt.label[leaders.gt]
    # How well this model's boxes of the class fit elsewhere, tempered by three imagined good ones.
    weight = witness.by_class(label, trust)[label] - trust + 3
    usual = (witness.by_class(label, trust * leaders.iou)[label] - trust * leaders.iou + 3 * 0.8) / weight
    likelihood = trust * ramp(usual - leaders.iou, 0.08, 0.4) * ramp(usual, 0.3, 0.85) * ramp(leaders.iou, 0, 0.35)
    same, leader_of = witness.near.same, np.full(len(data.gt), -1)
    leader_of[leaders.gt] = leaders.pred
    others = same.pred != leader_of[same.gt]
    likelihood *= 1 - witness.strongest(same.gt[others], witness.backing[others])[leaders.gt]
    # One box round several labels is the model's fault.
    inside = same[geometry.ioa(data.gt.xyxy[same.gt], data.pred.xyxy[same.pred]) >= 0.6]
    inside = inside[(leader_of[inside.gt] != inside.pred) & (inside.iou >= NEAR)]
    likelihood *= np.where(np.isin(leaders.pred, inside.pred), 0.5, 1)
    for pred, gt, iou, value in _likely(leaders, likelihood):
        text = f"{who} draws this {label_text(data, gt)} differently {_box_text(data, pred)}: IoU {iou:.2f}."
        yield about_label(data, gt, Kind.LOOSE, Shape.of(data, data.pred, pred), text, value)


def _missing_labels(witness: Witness, leaders: Pairs, who: str) -> Iterator[Suspect]:
    data, near = witness.data, witness.near
    stray = _strays(witness) & (near.best_other.iou < FITS)
    stray[leaders.pred] = False
    # A box on part of a labelled object, or round several, is no new object.
    same = near.same[stray[near.same.pred]]
    nested = np.zeros(len(data.pred))
    np.maximum.at(nested, same.pred, geometry.containment(data.pred.xyxy[same.pred], data.gt.xyxy[same.gt]))
    likelihood = witness.trust * (1 - 0.85 * ramp(nested, 0.3, 0.9)) * (1 - ramp(near.best_other.iou, 0.2, 0.9))
    for row in _one_an_object(data, np.flatnonzero(stray & (likelihood >= LEAST))).tolist():
        text = f"{who} sees “{data.classes[data.pred.label[row]]}” here {_box_text(data, row)}"
        yield about_place(data, row, f"{text}, and no label fits that box.", likelihood[row])


def _one_an_object(data: Dataset, rows: Ints) -> Ints:
    (outcome,) = outcomes(data.pred[rows], [Suppression(threshold=0.45, agnostic=True)])
    return rows[outcome.kept]


def _unsupported_labels(witness: Witness, who: str) -> Iterator[Suspect]:
    data, gt = witness.data, witness.data.gt
    has_predictions = np.bincount(data.pred.image, minlength=len(data.images))[gt.image] > 0
    judged = ~gt.ignored & has_predictions
    found = judged & (witness.support > 0)
    found_of_class, others = (
        witness.by_class(gt.label, found)[gt.label],
        witness.by_class(gt.label, judged)[gt.label] - 1,
    )
    # Small objects are missed more often, so a label counts for less the smaller it is than those that were found.
    size = np.log(np.maximum(gt.area, 1))
    usual_size = witness.by_class(gt.label, size * found)[gt.label] / np.maximum(found_of_class, 1)
    likelihood = 0.75 * (found_of_class / (np.maximum(others, 0) + 2)) ** 2 * ramp(size - usual_size, -3, -0.5)
    for row in np.flatnonzero(judged & ~witness.noticed & (likelihood >= LEAST)).tolist():
        record = f"{found_of_class[row]:,.0f} of the class's {counted(int(others[row]), 'other label')}"
        text = f"{who} sees nothing at this {label_text(data, row)}, though it finds {record}."
        yield about_label(data, row, Kind.UNSUPPORTED, None, text, likelihood[row])
