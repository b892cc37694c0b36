"""The matcher: one object confirms one prediction."""

from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from boxlens.core.arrays import Flags, Floats, argsort_desc, group_starts
from boxlens.core.dataset import Dataset
from boxlens.core.protocols import Protocol
from boxlens.engine.assignment import greedy, optimal
from boxlens.engine.overlaps import Pairs

# So that identical boxes match at threshold 1 despite rounding, as in pycocotools.
_HIGHEST_THRESHOLD = 1 - 1e-10


def reaches(iou: Floats, threshold: float | Floats) -> Flags:
    return iou >= np.minimum(threshold, _HIGHEST_THRESHOLD)


def by_prediction(pairs: Pairs, protocol: Protocol) -> Pairs:
    """Predictions in input order, each one's objects from best to worst."""
    return pairs[np.lexsort((-pairs.gt if protocol.rule.last_on_ties else pairs.gt, -pairs.iou, pairs.pred))]


@dataclass(frozen=True, eq=False)
class Matches:
    """What happened at one pair of thresholds. Both lists are in order of descending score."""

    hits: Pairs
    """True positives."""
    on_ignored: Pairs
    """Predictions that fell on an ignored object, and are neither right nor wrong."""

    def errors(self, data: Dataset, counted: Flags | None = None) -> tuple[Flags, Flags]:
        """Which of the `counted` predictions, by default all, are false positives; and which objects are missed."""
        wrong, missed = np.ones(len(data.pred), bool) if counted is None else counted.copy(), ~data.gt.ignored
        wrong[self.hits.pred] = wrong[self.on_ignored.pred] = missed[self.hits.gt] = False
        return wrong, missed

    def right_and_wrong(self, data: Dataset) -> tuple[Flags, Flags]:
        """Which predictions are true positives, and which false ones, for a match over all scores."""
        right = np.zeros(len(data.pred), dtype=bool)
        right[self.hits.pred] = True
        return right, self.errors(data)[0]


class Matcher:
    """Holds a data set's candidate pairs in the order of a rule, and matches at any thresholds."""

    def __init__(self, data: Dataset, protocol: Protocol, pairs: Pairs) -> None:
        """`pairs` are those of one class, in the order of `by_prediction`."""
        self.data = data
        self.protocol = protocol
        self.ranked = pairs[argsort_desc(data.pred.score[pairs.pred])]
        """Same-class pairs: predictions by descending score, each one's objects from best to worst."""
        self._contested, self._fallback = self._split(self.ranked, data.gt.ignored)
        self._over_all_scores = lru_cache(maxsize=128)(partial(self._assign, self._contested, self._fallback))

    def match(self, iou: float, counted: Flags | None = None) -> Matches:
        """Matches the `counted` predictions, by default all, to objects that they overlap by `iou` or more."""
        if counted is None:
            return self._over_all_scores(iou)
        contested, fallback = (pairs[counted[pairs.pred]] for pairs in (self._contested, self._fallback))
        return self._assign(contested, fallback, iou)

    def match_each(self, thresholds: Floats) -> Matches:
        """Over all scores, with a threshold for each prediction."""
        contested, fallback = (p[reaches(p.iou, thresholds[p.pred])] for p in (self._contested, self._fallback))
        return self._assign(contested, fallback, 0.0)

    def match_within(self, thresholds: Floats, preds: Flags, objects: Flags) -> list[Matches]:
        """Matches as COCO does for one size range.

        Args:
            thresholds: `(T,)` IoU thresholds.
            preds: The predictions that take part.
            objects: The objects that count. Any other may take one prediction, which is then ignored.

        Returns:
            One `Matches` for each threshold.
        """
        pairs = self.ranked[preds[self.ranked.pred] & reaches(self.ranked.iou, thresholds.min())]
        contested, fallback = self._split(pairs, ~objects)
        return [self._assign(contested, fallback, threshold) for threshold in thresholds]

    def _split(self, pairs: Pairs, ignored: Flags) -> tuple[Pairs, Pairs]:
        """The pairs that predictions compete for, and those with ignored objects, which are tried after."""
        if not self.protocol.rule.second_choice:
            # A difficult object can be a prediction's one choice. A crowd region is always a last resort.
            keep = self.data.gt.crowd[pairs.gt]
            single = np.flatnonzero(~keep)
            keep[single[group_starts(pairs.pred[single])]] = True
            pairs = pairs[keep]
        return pairs[~ignored[pairs.gt]], pairs[ignored[pairs.gt]]

    def _assign(self, contested: Pairs, fallback: Pairs, iou: float) -> Matches:
        hits = self._compete(contested[reaches(contested.iou, iou)])
        placed = np.zeros(len(self.data.pred), dtype=bool)
        placed[hits.pred] = True
        spare = fallback[reaches(fallback.iou, iou) & ~placed[fallback.pred]]
        # A crowd or a difficult object takes any number of predictions, so each such pair gets an id of its own.
        slot = np.where(self.data.gt.ignored[spare.gt], len(self.data.gt) + np.arange(len(spare)), spare.gt)
        return Matches(hits, spare[greedy(spare.pred, slot)])

    def _compete(self, pairs: Pairs) -> Pairs:
        rule = self.protocol.rule
        if rule.by_score:
            return pairs[greedy(pairs.pred, pairs.gt)]
        if rule.optimal:
            return pairs[optimal(pairs.pred, pairs.gt, pairs.iou, most_pairs=rule.priority == "count")]
        turn = np.argsort(pairs.pred if rule.priority == "file" else -pairs.iou, kind="stable")
        return pairs[np.sort(turn[greedy(pairs.pred[turn], pairs.gt[turn])])]
