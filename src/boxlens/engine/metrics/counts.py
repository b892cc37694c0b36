"""True positives, false positives and misses."""

from dataclasses import dataclass

import numpy as np

from boxlens.core.arrays import Floats, Ints
from boxlens.core.conditions import Slice
from boxlens.core.dataset import Dataset
from boxlens.core.geometry import ratio
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.matcher import Matches


@dataclass(frozen=True)
class Counts:
    """`ignored` counts predictions that are neither right nor wrong. A ratio of nothing is None."""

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


class _LabelCounts(Counts):
    """Of a slice that no false positive can be in."""

    precision = f1 = None


class _PredictionCounts(Counts):
    """Of a slice that no miss can be in."""

    recall = f1 = None


def counts_in(chosen: Slice, tp: int, fp: int, fn: int, ignored: int = 0) -> Counts:
    """With None for the ratios that the slice does not allow."""
    kind = _LabelCounts if not chosen.has_precision else Counts if chosen.has_recall else _PredictionCounts
    return kind(tp, fp, fn * chosen.has_recall, ignored)


def defined_counts(counts: Counts) -> dict[str, int | None]:
    """By title. None for the errors that cannot be in their slice, since 0 would read as a perfect score."""
    fp, fn = (
        None if isinstance(counts, kind) else number
        for kind, number in ((_LabelCounts, counts.fp), (_PredictionCounts, counts.fn))
    )
    return {"TP": counts.tp, "FP": fp, "FN": fn}


def rates(tp: Ints, fp: Ints, fn: Ints) -> tuple[Floats, Floats, Floats]:
    """Precision, recall and F1 for arrays of counts; NaN where there is nothing to divide by."""
    return ratio(tp, tp + fp, np.nan), ratio(tp, tp + fn, np.nan), ratio(2 * tp, 2 * tp + fp + fn, np.nan)


def population(evaluator: Evaluator, class_index: int | None) -> tuple[Floats, int]:
    """The scores in ascending order and the number of objects in the slice, of one class or all."""
    gt, pred = evaluator.data.gt, evaluator.data.pred
    if class_index is None:
        return np.sort(pred.score if pred.outside is None else pred.score[pred.inside]), int((~gt.ignored).sum())
    own = pred.inside & (pred.class_index == class_index)
    return np.sort(pred.score[own]), int((gt.class_index[~gt.ignored] == class_index).sum())


def _right_inside(data: Dataset, matches: Matches) -> list[Ints]:
    """Lists, each by descending score, of the slice's predictions that took an object, be that in the slice or not."""
    if data.pred.outside is None:
        return [matches.hits.pred]
    return [pairs.pred[data.pred.inside[pairs.pred]] for pairs in (matches.hits, matches.hits_outside)]


def count(evaluation: Evaluation, class_index: int | None = None) -> Counts:
    """The counts of one class, or of all."""
    data, matches = evaluation.data, evaluation.matches
    scores, objects = evaluation.evaluator.cached(population, class_index)

    def number(rows: Ints) -> int:
        return len(rows) if class_index is None else int((data.pred.class_index[rows] == class_index).sum())

    tp, ignored = number(matches.hits.pred), number(matches.on_ignored.pred)
    right = tp if data.pred.outside is None else sum(map(number, _right_inside(data, matches)))
    total = evaluation.confidence.total(scores, class_index)
    return counts_in(data.slice, tp, total - right - ignored, objects - tp, ignored)


def count_at_levels(
    evaluation: Evaluation, levels: Floats, class_index: int | None, keep_class_conf: bool = False
) -> tuple[Ints, Ints, Ints]:
    """The counts at many confidence thresholds, from one match. Only for a rule that is ordered by score.

    Args:
        evaluation: Gives the protocol and the IoU threshold. Its own confidence plays no part.
        levels: `(L,)` confidence thresholds.
        class_index: One class, or None for all.
        keep_class_conf: The levels are only for the classes that have no confidence of their own, as the slider is.

    Returns:
        tp, fp and fn, each `(L,)`.
    """
    data, matches = evaluation.data, evaluation.matcher.match(evaluation.iou)
    scores, objects = evaluation.evaluator.cached(population, class_index)

    up_to = evaluation.confidence.counted_up_to(data.pred) if keep_class_conf else data.pred.score
    is_by_score = up_to is data.pred.score

    def reaching(rows: Ints) -> Ints:
        own = rows if class_index is None else rows[data.pred.class_index[rows] == class_index]
        return np.searchsorted(-up_to[own] if is_by_score else np.sort(-up_to[own]), -levels, "right")

    total = len(scores) - np.searchsorted(scores, levels) if is_by_score else reaching(np.flatnonzero(data.pred.inside))
    tp, ignored = reaching(matches.hits.pred), reaching(matches.on_ignored.pred)
    right = tp if data.pred.outside is None else sum(map(reaching, _right_inside(data, matches)))
    return tp, total - right - ignored, (objects - tp) * data.slice.has_recall


def count_by(
    evaluation: Evaluation, gt_group: Ints, pred_group: Ints, groups: int, counted: Ints | None = None
) -> Ints:
    """The counts of each group. A true positive counts in its object's group.

    Args:
        evaluation: The match record.
        gt_group, pred_group: Each box's group, from 0 up to `groups`.
        counted: `(groups,)` counted predictions of the slice, if known. No IoU threshold changes them.

    Returns:
        `(groups, 4)`: tp, fp, fn and ignored.
    """
    data, matches = evaluation.data, evaluation.matches
    if counted is None:
        counted = np.bincount(pred_group, evaluation.counted & data.pred.inside, groups).astype(np.intp)
    found, taken = gt_group[matches.hits.gt], pred_group[np.concatenate(_right_inside(data, matches))]
    objects = gt_group[~data.gt.ignored] if data.slice.has_recall else found
    members = (found, objects, taken, pred_group[matches.on_ignored.pred])
    tp, objects, right, ignored = (np.bincount(member, minlength=groups) for member in members)
    return np.stack([tp, counted - right - ignored, objects - tp, ignored], axis=1)
