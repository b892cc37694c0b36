"""The matcher: one object confirms one prediction."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from boxlens.core.arrays import Flags, Floats, argsort_desc, run_starts
from boxlens.core.dataset import Dataset
from boxlens.core.protocols import Protocol
from boxlens.engine.assignment import greedy, optimal
from boxlens.engine.overlaps import Pairs, overlaps

# So that identical boxes match at threshold 1 despite rounding, as in pycocotools.
_HIGHEST_THRESHOLD = 1 - 1e-10


def reaches(iou: Floats, threshold: float | Floats) -> Flags:
    return iou >= np.minimum(threshold, _HIGHEST_THRESHOLD)


def by_prediction(pairs: Pairs, protocol: Protocol) -> Pairs:
    """Predictions in input order, each one's objects from best to worst."""
    return pairs[np.lexsort((-pairs.gt if protocol.rule.last_on_ties else pairs.gt, -pairs.iou, pairs.pred))]


@dataclass(frozen=True, eq=False)
class Matches:
    """What happened at one pair of thresholds. Both lists are in order of falling score."""

    hits: Pairs
    """True positives."""
    absorbed: Pairs
    """Predictions that fell on an ignored object, and are neither right nor wrong."""

    def errors(self, data: Dataset, conf: float) -> tuple[Flags, Flags]:
        """Which predictions are false positives, and which objects are missed."""
        wrong, missed = data.pred.score >= conf, ~data.gt.ignored
        wrong[self.hits.pred] = wrong[self.absorbed.pred] = missed[self.hits.gt] = False
        return wrong, missed

    def right_and_wrong(self, data: Dataset) -> tuple[Flags, Flags]:
        """Which predictions are true positives, and which false ones, for a match over all scores."""
        right = np.zeros(len(data.pred), dtype=bool)
        right[self.hits.pred] = True
        return right, self.errors(data, -np.inf)[0]


class Matcher:
    """Holds a data set's candidate pairs in the order of a rule, and matches at any thresholds."""

    def __init__(self, data: Dataset, protocol: Protocol, pairs: Pairs | None = None) -> None:
        """`pairs`, where the overlaps are known already, are in the order of `by_prediction`."""
        self.data = data
        self.protocol = protocol
        if pairs is None:
            pairs = by_prediction(overlaps(data, protocol.plus_one, same_class=True), protocol)
        self.ranked = pairs[argsort_desc(data.pred.score[pairs.pred])]
        """Same-class pairs: predictions by falling score, each one's objects from best to worst."""
        self._contested, self._fallback = self._split(self.ranked, data.gt.ignored)
        self._cached = lru_cache(maxsize=128)(self._match)

    def match(self, iou: float, conf: float = -np.inf) -> Matches:
        if not self.protocol.rule.by_score:
            return self._cached(iou, conf)
        everything = self._cached(iou, -np.inf)
        return Matches(self._above(everything.hits, conf), self._above(everything.absorbed, conf))

    def match_each(self, thresholds: Floats) -> Matches:
        """Over all scores, with a threshold for each prediction."""
        contested, fallback = (p[reaches(p.iou, thresholds[p.pred])] for p in (self._contested, self._fallback))
        return self._assign(contested, fallback, 0.0)

    def match_within(self, thresholds: Floats, preds: Flags, objects: Flags) -> list[Matches]:
        """Matches for some predictions only. Other objects than `objects` absorb one prediction each."""
        pairs = self.ranked[preds[self.ranked.pred] & reaches(self.ranked.iou, thresholds.min())]
        contested, fallback = self._split(pairs, ~objects)
        return [self._assign(contested, fallback, threshold) for threshold in thresholds]

    def _above(self, pairs: Pairs, conf: float) -> Pairs:
        score = self.data.pred.score
        return pairs[: bisect_right(pairs.pred, -conf, key=lambda pred: -score[pred])]

    def _split(self, pairs: Pairs, ignored: Flags) -> tuple[Pairs, Pairs]:
        """The pairs that predictions compete for, and those with ignored objects, which are tried after."""
        if not self.protocol.rule.second_choice:
            # A difficult object can be a prediction's one choice. A crowd region is always a last resort.
            keep = self.data.gt.crowd[pairs.gt]
            single = np.flatnonzero(~keep)
            keep[single[run_starts(pairs.pred[single])]] = True
            pairs = pairs[keep]
        return pairs[~ignored[pairs.gt]], pairs[ignored[pairs.gt]]

    def _match(self, iou: float, conf: float) -> Matches:
        return self._assign(self._above(self._contested, conf), self._above(self._fallback, conf), iou)

    def _assign(self, contested: Pairs, fallback: Pairs, iou: float) -> Matches:
        hits = self._compete(contested[reaches(contested.iou, iou)])
        placed = np.zeros(len(self.data.pred), dtype=bool)
        placed[hits.pred] = True
        spare = fallback[reaches(fallback.iou, iou) & ~placed[fallback.pred]]
        # Crowds and difficult objects absorb any number, so each of their pairs gets a seat of its own.
        seat = np.where(self.data.gt.ignored[spare.gt], len(self.data.gt) + np.arange(len(spare)), spare.gt)
        return Matches(hits, spare[greedy(spare.pred, seat)])

    def _compete(self, pairs: Pairs) -> Pairs:
        rule = self.protocol.rule
        if rule.by_score:
            return pairs[greedy(pairs.pred, pairs.gt)]
        if rule.optimal:
            return pairs[optimal(pairs.pred, pairs.gt, pairs.iou, most_pairs=rule.priority == "count")]
        turn = np.argsort(pairs.pred if rule.priority == "file" else -pairs.iou, kind="stable")
        return pairs[np.sort(turn[greedy(pairs.pred[turn], pairs.gt[turn])])]


def matcher_for(data: Dataset, protocol: Protocol) -> Matcher:
    return data.derived(Matcher, protocol)
