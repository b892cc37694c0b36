"""A verdict and a reason for every prediction and every object."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, fields
from enum import IntEnum
from functools import cached_property

import numpy as np

from boxlens.core.arrays import Flags, Floats, Ints, best_before, run_starts
from boxlens.core.dataset import Dataset
from boxlens.core.protocols import Protocol
from boxlens.core.wording import threshold_text
from boxlens.engine.matcher import Matcher, Matches, matcher_for, reaches
from boxlens.engine.overlaps import Pairs, overlaps

NEAR = 0.1
"""Below this IoU, two boxes have nothing to do with each other."""


class Reason(IntEnum):
    """Within each verdict, in the order in which they are tried."""

    verdict: str
    key: str

    def __new__(cls, value: int, verdict: str = "", key: str = "") -> "Reason":
        member = int.__new__(cls, value)
        member._value_, member.verdict, member.key = value, verdict, key
        return member

    MATCHED = 0, "tp", "matched"
    DUPLICATE = 1, "fp", "duplicate"
    WRONG_CLASS = 2, "fp", "wrong_class"
    LOOSE = 3, "fp", "loose"
    LOOSE_WRONG_CLASS = 4, "fp", "loose_wrong_class"
    BACKGROUND = 5, "fp", "background"
    IN_CROWD = 6, "ignored", "crowd"
    ON_DIFFICULT = 7, "ignored", "difficult"
    BELOW_CONF = 8, "below_conf", "below_conf"
    SUPPRESSED = 9, "suppressed", "suppressed"

    FOUND = 10, "tp", "matched"
    MISS_BELOW_CONF = 11, "fn", "below_conf"
    MISS_NEIGHBOUR = 12, "fn", "neighbour"
    MISS_WRONG_CLASS = 13, "fn", "wrong_class"
    MISS_LOOSE = 14, "fn", "loose"
    MISS_NOTHING_NEAR = 15, "fn", "nothing_near"
    CROWD = 16, "ignored", "crowd"
    DIFFICULT = 17, "ignored", "difficult"

    @property
    def of_object(self) -> bool:
        return self >= Reason.FOUND


REASONS = tuple(Reason)
"""By code; faster than `Reason(code)`."""
ERRORS = tuple(reason for reason in Reason if reason.verdict in ("fp", "fn"))


@dataclass(frozen=True, eq=False)
class Findings:
    """One row a finding about a box of one side. Indices are rows of the data set, and -1 is none."""

    box: Ints
    reason: Ints
    partner: Ints
    """On the other side: the box that it matched or came nearest to."""
    iou: Floats
    rival: Ints
    """On its own side: the prediction that took its object, or the object that its prediction went to."""
    rival_iou: Floats

    def __len__(self) -> int:
        return len(self.box)

    def __getitem__(self, rows: slice | Ints | Flags) -> "Findings":
        return Findings(*(getattr(self, column.name)[rows] for column in fields(self)))

    @staticmethod
    def of(box: Ints, reason: Reason | Ints, partner: Ints | int = -1, iou: Floats | float = 0.0) -> "Findings":
        size = len(box)
        return Findings(
            box, np.full(size, reason), np.full(size, partner), np.full(size, iou), np.full(size, -1), np.zeros(size)
        )

    @staticmethod
    def joined(*parts: "Findings") -> "Findings":
        return Findings(*(np.concatenate([getattr(p, column.name) for p in parts]) for column in fields(Findings)))

    def put(self, update: "Findings") -> None:
        """Overwrite rows of a table that has one row for each box."""
        for column in fields(self):
            getattr(self, column.name)[update.box] = getattr(update, column.name)


class OverlapIndex:
    """What lies near each box, whatever the thresholds."""

    def __init__(self, data: Dataset, protocol: Protocol) -> None:
        self._data, self._protocol = data, protocol
        ranked = matcher_for(data, protocol).ranked
        other = overlaps(data, protocol.plus_one, same_class=False)
        other = other[~data.gt.crowd[other.gt]]
        self.same = ranked[~data.gt.crowd[ranked.gt]]
        self.other = other[np.lexsort((other.gt, -other.iou, other.pred))]
        self.best_same, self.best_other = (self._best(pairs) for pairs in (self.same, self.other))

    def mapped(self, data: Dataset, convert: Callable[[Pairs], Pairs]) -> "OverlapIndex":
        """The same for `data`, whose pairs `convert` makes from these."""
        result = copy(self)
        result._data = data
        vars(result).pop("earlier_iou", None)
        for name in ("same", "other", "best_same", "best_other", "by_object"):
            setattr(result, name, convert(getattr(self, name)))
        return result

    def _best(self, pairs: Pairs) -> Pairs:
        """One row for each prediction: its best object, or -1."""
        size = len(self._data.pred)
        best, first = Pairs(np.arange(size), np.full(size, -1), np.zeros(size)), pairs[run_starts(pairs.pred)]
        best.gt[first.pred], best.iou[first.pred] = first.gt, first.iou
        return best

    @cached_property
    def by_object(self) -> Pairs:
        """All pairs with objects that can be missed: by object, and from the tightest box down."""
        pairs = Pairs.joined(self.same, self.other)
        pairs = pairs[~self._data.gt.ignored[pairs.gt]]
        return pairs[np.lexsort((-pairs.iou, pairs.gt))]

    @cached_property
    def earlier_iou(self) -> Floats:
        """For each prediction: the best IoU on its best object among those that choose before it."""
        turn = self.same.pred if self._protocol.rule.priority == "file" else np.arange(len(self.same))
        pairs = self.same[np.lexsort((turn, self.same.gt))]
        own = self.best_same.gt[pairs.pred] == pairs.gt
        earlier = np.zeros(len(self._data.pred))
        earlier[pairs.pred[own]] = best_before(pairs.gt, pairs.iou)[own]
        return earlier


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The record that every picture, sentence and table reads."""

    matcher: Matcher
    iou: float
    conf: float

    @property
    def data(self) -> Dataset:
        return self.matcher.data

    @property
    def settings(self) -> str:
        """What every page and export states."""
        thresholds = f"IoU ≥ {threshold_text(self.iou)} · confidence ≥ {threshold_text(self.conf)}"
        stage = f" · after {self.data.suppression}" if self.data.suppression else ""
        return f"Protocol: {self.matcher.protocol.title} · {thresholds}{stage}"

    @property
    def near(self) -> OverlapIndex:
        return self.data.derived(OverlapIndex, self.matcher.protocol)

    def fits(self, pairs: Pairs) -> Flags:
        return reaches(pairs.iou, self.iou)

    @cached_property
    def matches(self) -> Matches:
        return self.matcher.match(self.iou, self.conf)

    @cached_property
    def pred(self) -> Findings:
        """One row for each prediction."""
        same, other = self.near.best_same, self.near.best_other
        hits, absorbed = self.matches.hits, self.matches.absorbed
        # Each test, its reason, and whether the partner is then of the same class.
        tests: list[tuple[Flags, Reason, Flags | bool]] = [
            (self.data.pred.score < self.conf, Reason.BELOW_CONF, same.gt >= 0),
            (self.fits(same), Reason.DUPLICATE, True),
            (self.fits(other), Reason.WRONG_CLASS, False),
            (same.iou >= NEAR, Reason.LOOSE, True),
            (other.iou >= NEAR, Reason.LOOSE_WRONG_CLASS, False),
        ]
        holds = [test[0] for test in tests]
        reason = np.select(holds, [int(test[1]) for test in tests], int(Reason.BACKGROUND))
        own_class = np.select(holds, [test[2] for test in tests], same.iou >= other.iou)
        found = Findings.of(
            same.pred, reason, np.where(own_class, same.gt, other.gt), np.where(own_class, same.iou, other.iou)
        )
        found.put(Findings.of(hits.pred, Reason.MATCHED, hits.gt, hits.iou))
        ignored_as = np.where(self.data.gt.crowd[absorbed.gt], Reason.IN_CROWD, Reason.ON_DIFFICULT)
        found.put(Findings.of(absorbed.pred, ignored_as, absorbed.gt, absorbed.iou))
        duplicates = np.flatnonzero(found.reason == Reason.DUPLICATE)
        hit_of_object = np.zeros(len(self.data.gt), np.intp)
        hit_of_object[hits.gt] = np.arange(len(hits))
        winners = hits[hit_of_object[found.partner[duplicates]]]
        found.rival[duplicates], found.rival_iou[duplicates] = winners.pred, winners.iou
        return found

    @cached_property
    def gt(self) -> Findings:
        """One row for each object."""
        found = self.unexplained_objects()
        clues = self.clues()
        found.put(clues[run_starts(clues.box)])
        unkept = self.matcher.match(self.iou).hits
        unkept = unkept[self.data.pred.score[unkept.pred] < self.conf]
        found.put(Findings.of(unkept.gt, Reason.MISS_BELOW_CONF, unkept.pred, unkept.iou))
        hits = self.matches.hits
        found.put(Findings.of(hits.gt, Reason.FOUND, hits.pred, hits.iou))
        return found

    def unexplained_objects(self) -> Findings:
        """What holds for each object when there are no predictions."""
        gt = self.data.gt
        reason = np.select([gt.crowd, gt.difficult], [Reason.CROWD, Reason.DIFFICULT], Reason.MISS_NOTHING_NEAR)
        return Findings.of(np.arange(len(gt)), reason)

    def clues(self) -> Findings:
        """For each missed object, what every kept prediction on it says; the most telling first."""
        data, pairs = self.data, self.near.by_object
        taken = np.zeros(len(data.gt), dtype=bool)
        taken[self.matches.hits.gt] = True
        pairs = pairs[~taken[pairs.gt] & (data.pred.score[pairs.pred] >= self.conf)]
        same_class, fits = data.pred.class_index[pairs.pred] == data.gt.class_index[pairs.gt], self.fits(pairs)
        # A box that is right about an object of its own class did not misname this one.
        misnames = fits & (self.pred.reason[pairs.pred] != Reason.MATCHED)
        reason = np.select(
            [same_class & fits, misnames, same_class & (pairs.iou >= NEAR)],
            [Reason.MISS_NEIGHBOUR, Reason.MISS_WRONG_CLASS, Reason.MISS_LOOSE],
            Reason.MISS_NOTHING_NEAR,
        )
        clues = Findings.of(pairs.gt, reason, pairs.pred, pairs.iou)
        lost = np.flatnonzero(fits & (reason != Reason.MISS_WRONG_CLASS))
        clues.rival[lost], clues.rival_iou[lost] = (
            self.pred.partner[pairs.pred[lost]],
            self.pred.iou[pairs.pred[lost]],
        )
        return clues[np.lexsort((reason, pairs.gt))]
