"""Precision, recall and F1 at every confidence, and the working points on those curves."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from boxlens.core.arrays import Floats, Ints, group_starts
from boxlens.core.conditions import Slice
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.metrics.counts import Counts, count, count_at_levels, counts_in, population, rates

# Under a rule that is not ordered by score, every point costs a match of its own.
_REMATCHED_POINTS = 40


@dataclass(frozen=True, eq=False)
class Curve:
    """The counts that each confidence gives, from the highest down."""

    conf: Floats
    tp: Ints
    fp: Ints
    objects: int
    slice: Slice = field(default_factory=Slice)

    def __len__(self) -> int:
        return len(self.conf)

    @cached_property
    def rates(self) -> tuple[Floats, Floats, Floats]:
        """Precision, recall and F1. NaN for what the slice does not allow."""
        (precision, recall, f1), none = rates(self.tp, self.fp, self.objects - self.tp), np.full(len(self), np.nan)
        if not self.slice.has_precision:
            return none, recall, none
        return (precision, recall, f1) if self.slice.has_recall else (precision, none, none)

    def counts(self, point: int) -> Counts:
        return counts_in(self.slice, int(self.tp[point]), int(self.fp[point]), self.objects - int(self.tp[point]))

    def thinned(self, most: int) -> "Curve":
        """At most about `most` of the points, spread along recall, confidence and rank alike."""
        if len(self) <= most:
            return self
        axes = (self.tp, -self.conf, np.arange(len(self)))
        picks = [np.searchsorted(axis, np.linspace(axis[0], axis[-1], most // 3)) for axis in axes]
        keep = np.unique(np.concatenate(picks))
        return replace(self, conf=self.conf[keep], tp=self.tp[keep], fp=self.fp[keep])

    def run_on_to(self, conf: float) -> "Curve":
        """Below the lowest score nothing changes, so a plot runs on flat to zero, or to `conf` if that is less."""
        if not len(self) or (floor := min(conf, 0.0)) >= self.conf[-1]:
            return self
        last = np.append(np.arange(len(self)), -1)
        return replace(self, conf=np.append(self.conf, floor), tp=self.tp[last], fp=self.fp[last])

    def best_point(self, min_precision: float | None = None, min_recall: float | None = None) -> int | None:
        """The best recall at a required precision, or the reverse, or else the best F1. None if out of reach."""
        precision, recall, merit = self.rates
        if min_precision is not None:
            merit = np.where(precision >= min_precision, recall, np.nan)
        elif min_recall is not None:
            merit = np.where(recall >= min_recall, precision, np.nan)
        if not (merit > 0).any():
            return None
        best = np.flatnonzero(merit == np.nanmax(merit))
        # Equal precision is worth more with more recall; any other tie goes to the fewest boxes.
        return int(best[-1] if min_recall is not None else best[0])


def _distinct_scores(evaluator: Evaluator, class_index: int | None) -> Floats:
    """Also of predictions outside the slice, since they can find its objects."""
    scores = evaluator.within(()).cached(population, class_index)[0]
    return scores[group_starts(scores)][::-1]


def curve(evaluation: Evaluation, class_index: int | None = None) -> Curve:
    """Each point is exactly what `count` gives at its confidence, for one class or all together."""
    evaluator, chosen = evaluation.evaluator, evaluation.data.slice
    if evaluation.protocol.rule.by_score:
        levels = evaluator.whole.cached(_distinct_scores, class_index)
        tp, fp, _ = count_at_levels(evaluation, levels, class_index)
        if chosen.where:
            changes = np.diff(tp + fp, prepend=0) > 0
            levels, tp, fp = levels[changes], tp[changes], fp[changes]
    else:
        levels = evaluator.cached(_spread_levels)
        counts = [count(evaluation.at_confidence(level), class_index) for level in levels.tolist()]
        tp, fp = np.array([(each.tp, each.fp) for each in counts], int).reshape(-1, 2).T
    return Curve(levels, tp, fp, evaluator.cached(population, class_index)[1], chosen)


def _spread_levels(evaluator: Evaluator) -> Floats:
    scores = np.unique(evaluator.data.pred.score)[::-1]
    picks: Ints = np.linspace(0, len(scores) - 1, min(len(scores), _REMATCHED_POINTS), dtype=np.intp)
    return scores[picks]


def simplest_conf(evaluation: Evaluation, conf: float, class_index: int | None = None) -> float:
    """The threshold with the fewest decimals, from two up, that keeps the same predictions, of one class or all."""
    scores = evaluation.evaluator.within(()).cached(population, class_index)[0]
    below = int(np.searchsorted(scores, conf))
    for decimals in range(2, 10):
        nearest = round(float(conf), decimals)
        simple = nearest if nearest <= conf else round(nearest - 10**-decimals, decimals)
        if not below or simple > scores[below - 1]:
            return simple
    return float(conf)
