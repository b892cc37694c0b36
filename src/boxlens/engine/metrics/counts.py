"""True positives, false positives and misses."""

from dataclasses import dataclass

import numpy as np

from boxlens.core.arrays import Floats, Ints
from boxlens.core.dataset import Dataset
from boxlens.core.geometry import ratio
from boxlens.engine.matcher import Matcher, Matches


@dataclass(frozen=True)
class Counts:
    """`ignored` counts predictions on crowds and difficult objects. A ratio of nothing is None."""

    tp: int
    fp: int
    fn: int
    ignored: int = 0

    @property
    def precision(self) -> float | None:
        return self.tp / (self.tp + self.fp) if self.tp + self.fp else None

    @property
    def recall(self) -> float | None:
        return self.tp / (self.tp + self.fn) if self.tp + self.fn else None

    @property
    def f1(self) -> float | None:
        return 2 * self.tp / total if (total := 2 * self.tp + self.fp + self.fn) else None


def rates(tp: Ints, fp: Ints, fn: Ints) -> tuple[Floats, Floats, Floats]:
    """Precision, recall and F1 for arrays of counts; NaN where there is nothing to divide by."""
    return ratio(tp, tp + fp, np.nan), ratio(tp, tp + fn, np.nan), ratio(2 * tp, 2 * tp + fp + fn, np.nan)


def population(data: Dataset, class_index: int | None) -> tuple[Floats, int]:
    """The rising scores and the number of objects, of one class or all."""
    if class_index is None:
        return np.sort(data.pred.score), int((~data.gt.ignored).sum())
    return np.sort(data.pred.score[data.pred.class_index == class_index]), int(
        (data.gt.class_index[~data.gt.ignored] == class_index).sum()
    )


def count(matcher: Matcher, iou: float, conf: float, class_index: int | None = None) -> Counts:
    data, matches = matcher.data, matcher.match(iou, conf)
    scores, objects = data.derived(population, class_index)
    tp, ignored = (
        len(pairs) if class_index is None else int((data.gt.class_index[pairs.gt] == class_index).sum())
        for pairs in (matches.hits, matches.absorbed)
    )
    kept = len(scores) - int(np.searchsorted(scores, conf))
    return Counts(tp, kept - tp - ignored, objects - tp, ignored)


def count_at_levels(matcher: Matcher, iou: float, levels: Floats, class_index: int | None) -> tuple[Ints, Ints, Ints]:
    """tp, fp and fn at each confidence of `levels`, from one match. Only for a rule that is ordered by score."""
    data, matches = matcher.data, matcher.match(iou)
    scores, objects = data.derived(population, class_index)

    def reaching(rows: Ints) -> Ints:
        own = rows if class_index is None else rows[data.pred.class_index[rows] == class_index]
        return np.searchsorted(-data.pred.score[own], -levels, "right")

    tp, ignored = reaching(matches.hits.pred), reaching(matches.absorbed.pred)
    return tp, len(scores) - np.searchsorted(scores, levels) - tp - ignored, objects - tp


def kept_by(data: Dataset, conf: float, pred_group: Ints, groups: int) -> Ints:
    return np.bincount(pred_group, data.pred.score >= conf, groups).astype(np.intp)


def count_by(data: Dataset, matches: Matches, conf: float, gt_group: Ints, pred_group: Ints, groups: int) -> Ints:
    """Rows of tp, fp, fn and ignored for each group. A true positive counts in its object's group."""
    return count_of_kept(data, matches, gt_group, pred_group, kept_by(data, conf, pred_group, groups))


def count_of_kept(data: Dataset, matches: Matches, gt_group: Ints, pred_group: Ints, kept: Ints) -> Ints:
    """As `count_by`, given `kept_by`, which is the slow part and does not depend on the match."""
    hits, absorbed = matches.hits, matches.absorbed
    members = (gt_group[hits.gt], gt_group[~data.gt.ignored], pred_group[hits.pred], pred_group[absorbed.pred])
    tp, objects, right, ignored = (np.bincount(member, minlength=len(kept)) for member in members)
    return np.stack([tp, kept - right - ignored, objects - tp, ignored], axis=1)
