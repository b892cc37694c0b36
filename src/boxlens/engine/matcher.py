"""The matcher: one object confirms one prediction."""

import threading
from copy import copy
from dataclasses import dataclass, field

import numpy as np
from cachetools import LRUCache, cachedmethod

from boxlens.core.arrays import Flags, Floats, Ints, argsort_desc, expand_ranges, group_starts, in_parallel
from boxlens.core.dataset import Dataset
from boxlens.core.protocols import Protocol
from boxlens.engine.assignment import greedy, optimal
from boxlens.engine.federated import never_wrong
from boxlens.engine.overlaps import Pairs

# So that identical boxes match at threshold 1 despite rounding, as in pycocotools.
_HIGHEST_THRESHOLD = 1 - 1e-10
# Matches are kept for every step of the slider, as far as they hold no more pairs than this together.
_KEPT_PAIRS = 10_000_000


def reaches(iou: Floats, threshold: float | Floats) -> Flags:
    return iou >= np.minimum(threshold, _HIGHEST_THRESHOLD)


def by_prediction(pairs: Pairs) -> Pairs:
    """Predictions in input order. Each one's rows must be adjacent, and keep their order."""
    return _in_turn(pairs, None)


def by_score(pairs: Pairs, score: Floats) -> Pairs:
    """Predictions by descending `score`, ties as they stand. Each one's rows must be adjacent, and keep their order."""
    return _in_turn(pairs, score)


def _in_turn(pairs: Pairs, score: Floats | None) -> Pairs:
    starts = np.flatnonzero(group_starts(pairs.pred))
    preds = pairs.pred[starts]
    keys = -preds if score is None else score[preds]
    if (keys[:-1] >= keys[1:]).all():
        return pairs
    order, lengths = argsort_desc(keys), np.diff(starts, append=len(pairs))
    return Pairs.filled(
        len(pairs), in_parallel(pairs.__getitem__, (rows for _, rows in expand_ranges(starts[order], lengths[order])))
    )


def best_first(pairs: Pairs, last_on_ties: bool = False) -> Pairs:
    """Each prediction's objects from best to worst. Its rows must be adjacent, and the predictions keep their order."""

    def ordered(block: Pairs) -> Pairs:
        # One sort by a rounded IoU is several times faster than one by three keys, which only its ties need.
        key = np.cumsum(group_starts(block.pred)) << 36 | ((1 - block.iou.clip(0, 1)) * 2**35).astype(np.int64)
        order = np.argsort(key, kind="stable")
        differs = group_starts(key[order])
        tied = np.flatnonzero(~(differs & np.append(differs[1:], True)))
        rows = order[tied]
        order[tied] = rows[np.lexsort((block.gt[rows] * (-1 if last_on_ties else 1), -block.iou[rows], key[rows]))]
        return block[order]

    return Pairs.filled(len(pairs), in_parallel(ordered, pairs.blocks()))


@dataclass(frozen=True, eq=False)
class Matches:
    """What happened at one pair of thresholds. All lists are in order of descending score."""

    hits: Pairs
    """True positives."""
    on_ignored: Pairs
    """Predictions that are neither right nor wrong: on an ignored object or, if none may judge them, on -1."""
    hits_outside: Pairs = field(default_factory=Pairs.joined)
    """True positives that the slice leaves out. Their predictions are not wrong, even if they are in it."""

    @property
    def all_hits(self) -> Pairs:
        """Those in the slice, then the others."""
        return Pairs.joined(self.hits, self.hits_outside) if len(self.hits_outside) else self.hits

    @property
    def excused(self) -> Ints:
        """The rows of the matched predictions that count as neither right nor wrong."""
        return np.concatenate([self.on_ignored.pred, self.hits_outside.pred])

    def in_slice(self, data: Dataset) -> "Matches":
        """From a match of all boxes. A true positive is where its object is, if the slice can hold objects."""
        if data.gt.outside is None:
            return self
        hits, on_ignored = self.hits, self.on_ignored
        inside = data.gt.inside[hits.gt] if data.slice.has_recall else data.pred.inside[hits.pred]
        return Matches(hits[inside], on_ignored[data.pred.inside[on_ignored.pred]], hits[~inside])

    def errors(self, data: Dataset, counted: Flags | None = None) -> tuple[Flags, Flags]:
        """Which of the `counted` predictions, by default all, are false positives; and which objects are missed."""
        wrong, missed = data.pred.inside & (True if counted is None else counted), ~data.gt.ignored
        wrong[self.hits.pred] = wrong[self.excused] = missed[self.hits.gt] = False
        return wrong, missed

    def right_and_wrong(self, data: Dataset) -> tuple[Flags, Flags]:
        """Which predictions are true positives, and which false ones, for a match over all scores."""
        right = np.zeros(len(data.pred), dtype=bool)
        right[self.hits.pred] = True
        return right, self.errors(data)[0]


class Matcher:
    """Holds a data set's candidate pairs in the order of a rule, and matches at any thresholds.

    All boxes are matched, and only then is the result cut to the data's slice, so no slice changes a verdict.
    """

    def __init__(self, data: Dataset, protocol: Protocol, pairs: Pairs) -> None:
        """`pairs` are those of one class, in the order of `best_first`. Equal scores choose in the order given."""
        self.data = data
        self.protocol = protocol
        if not protocol.has_regions:
            pairs = pairs[~data.gt.marked_in_file[pairs.gt]]
        self.ranked = by_score(pairs, data.pred.score)
        """Same-class pairs: predictions by descending score, each one's objects from best to worst."""
        self._contested, self._fallback = self._split(self.ranked, data.gt.crowd_or_difficult)
        rows = np.flatnonzero(data.unjudged | (protocol.federated and never_wrong(data)))
        self._never_wrong = rows[argsort_desc(data.pred.score[rows])]
        kept = min(128, _KEPT_PAIRS // (len(data.gt) + len(rows) + 1) + 1)
        self._recent: LRUCache[object, Matches] = LRUCache(kept)
        self._lock = threading.Lock()

    def for_slice(self, data: Dataset) -> "Matcher":
        """For the same boxes under another slice. The two share their pairs and their recent matches."""
        other = copy(self)
        other.data = data
        return other

    @cachedmethod(lambda self: self._recent, lock=lambda self: self._lock)
    def _over_all_scores(self, iou: float) -> Matches:
        return self._assign_all(iou)

    def _assign_all(self, iou: float) -> Matches:
        return self._excusing(self._assign_rows(slice(None), iou, None))

    def _assign_rows(self, rows: slice | Ints, iou: float, counted: Flags | None) -> Matches:
        """Among these rows of `ranked`."""
        pairs = self.ranked[rows]
        fits = reaches(pairs.iou, iou) if counted is None else reaches(pairs.iou, iou) & counted[pairs.pred]
        return self._assign(pairs, self._contested[rows] & fits, self._fallback[rows] & fits)

    def match(self, iou: float, counted: Flags | None = None) -> Matches:
        """Matches the `counted` predictions, by default all, to objects that they overlap by `iou` or more."""
        if counted is None:
            return self._over_all_scores(iou).in_slice(self.data)
        return self._excusing(self._assign_rows(slice(None), iou, counted), counted).in_slice(self.data)

    def match_each(self, thresholds: Floats) -> Matches:
        """Over all scores, with a threshold for each prediction."""
        fits = reaches(self.ranked.iou, thresholds[self.ranked.pred])
        return self._excusing(self._assign(self.ranked, self._contested & fits, self._fallback & fits)).in_slice(
            self.data
        )

    def match_within(self, thresholds: Floats, preds: Flags, objects: Flags | bool = True) -> list[Matches]:
        """Matches as COCO does for one size range.

        Args:
            thresholds: `(T,)` IoU thresholds.
            preds: The predictions that take part.
            objects: The objects of that size. Any other may take one prediction, which is then ignored.

        Returns:
            One `Matches` for each threshold.
        """
        pairs = self.ranked[preds[self.ranked.pred] & reaches(self.ranked.iou, thresholds.min())]
        contested, fallback = self._split(pairs, ~(objects & ~self.data.gt.crowd_or_difficult))
        fitting = (reaches(pairs.iou, threshold) for threshold in thresholds)
        found = (self._assign(pairs, contested & fits, fallback & fits) for fits in fitting)
        return [self._excusing(matches, preds).in_slice(self.data) for matches in found]

    def _excusing(self, matches: Matches, preds: Flags | None = None) -> Matches:
        """With those of `preds`, by default all, that are left over, and unjudged or excused by LVIS's lists."""
        if not len(rows := self._never_wrong):
            return matches
        left = np.ones(len(self.data.pred), bool) if preds is None else preds.copy()
        left[matches.hits.pred] = left[matches.on_ignored.pred] = False
        rows = rows[left[rows]]
        excused = Pairs(rows, np.broadcast_to(-1, len(rows)), np.broadcast_to(0.0, len(rows)))
        if len(matches.on_ignored):
            excused = Pairs.joined(matches.on_ignored, excused)
            excused = excused[argsort_desc(self.data.pred.score[excused.pred])]
        return Matches(matches.hits, excused)

    def _split(self, pairs: Pairs, ignored: Flags) -> tuple[Flags, Flags]:
        """Which pairs predictions compete for, and which are with ignored objects, and so are tried after."""
        on_ignored = ignored[pairs.gt]
        if self.protocol.rule.second_choice:
            return ~on_ignored, on_ignored
        # A difficult object can be a prediction's one choice. A crowd region is always a last resort.
        keep = self.data.gt.crowd[pairs.gt]
        single = np.flatnonzero(~keep)
        keep[single[group_starts(pairs.pred[single])]] = True
        return keep & ~on_ignored, keep & on_ignored

    def _assign(self, pairs: Pairs, contested: Flags, fallback: Flags) -> Matches:
        hits = self._compete(pairs[contested])
        placed = np.zeros(len(self.data.pred), dtype=bool)
        placed[hits.pred] = True
        spare = pairs[fallback]
        spare = spare[~placed[spare.pred]]
        # A crowd or a difficult object takes any number of predictions, so it has another id for each of them.
        slot = np.where(self.data.gt.crowd_or_difficult[spare.gt], len(self.data.gt) + spare.pred, spare.gt)
        return Matches(hits, spare[greedy(spare.pred, slot)])

    def _compete(self, pairs: Pairs) -> Pairs:
        rule = self.protocol.rule
        if rule.by_score:
            return pairs[greedy(pairs.pred, pairs.gt)]
        if rule.optimal:
            return pairs[optimal(pairs.pred, pairs.gt, pairs.iou, most_pairs=rule.priority == "count")]
        turn = np.argsort(pairs.pred if rule.priority == "file" else -pairs.iou, kind="stable")
        return pairs[np.sort(turn[greedy(pairs.pred[turn], pairs.gt[turn])])]
