"""The match record: what happened to every box, and why. Every picture, sentence, table and export reads it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from boxlens.core.arrays import Flags
from boxlens.core.conditions import Conditions
from boxlens.core.dataset import Dataset
from boxlens.core.protocols import Protocol
from boxlens.core.settings import BESIDE_MATCHING, Settings
from boxlens.engine.confidence import ConfidenceFilter
from boxlens.engine.federated import unchecked
from boxlens.engine.matcher import Matcher, Matches, reaches
from boxlens.engine.overlap_index import OverlapIndex
from boxlens.engine.overlaps import MANY_PAIRS, Pairs
from boxlens.engine.reasons import NEAR, Findings, Reason

if TYPE_CHECKING:
    from boxlens.engine.evaluator import Evaluator


@dataclass(frozen=True, eq=False)
class Evaluation:
    """One data set under one `Settings`. Get one from `Evaluator.evaluate`. Each part is computed when first read."""

    evaluator: "Evaluator"
    """That of the transformed data: after the class map and suppression, and with the slice marked."""
    settings: Settings

    def at(self, **changes: Any) -> "Evaluation":
        """The same boxes under another threshold, protocol or rule."""
        return Evaluation(self.evaluator, replace(self.settings, **changes))

    def under(self, protocol: Protocol) -> "Evaluation":
        """For its matches and counts under a mix of rules that no setting names."""
        return _UnderProtocol(self.evaluator, self.settings, protocol)

    def at_confidence(self, conf: float) -> "Evaluation":
        """With `conf` as the threshold for every prediction. -inf counts all, and inf none."""
        return Evaluation(self.evaluator, self.settings.at_confidence(conf))

    def on_image(self, image: int) -> "Evaluation":
        """One image alone, as image 0. Matching never crosses an image, so its verdicts are the same."""
        return Evaluation(self.evaluator.on_image(image), self.settings)

    def within(self, where: Conditions) -> "Evaluation":
        """The same match under another slice, in place of its own."""
        if where == self.data.slice.where:
            return self
        return Evaluation(self.evaluator.within(where), replace(self.settings, where=where))

    @property
    def unsliced(self) -> "Evaluation":
        return self.within(())

    @property
    def data(self) -> Dataset:
        return self.evaluator.data

    @property
    def iou(self) -> float:
        return self.settings.iou

    @property
    def conf(self) -> float:
        return self.settings.conf

    def conf_of(self, class_index: int | None) -> float:
        """A class's own confidence, or else `conf`."""
        return self.conf if class_index is None else self.confidence.by_class.item(class_index)

    @property
    def protocol(self) -> Protocol:
        return self.settings.effective_protocol

    @property
    def caption(self) -> str:
        """The settings, as pages and exports state them. Without labels, those of matching play no part."""
        if self.data.has_labels:
            return str(self.settings)
        return " · ".join(["No labels", *self.settings.captions(*BESIDE_MATCHING)])

    @property
    def matcher(self) -> Matcher:
        return self.evaluator.matcher(self.protocol)

    @property
    def is_heavy(self) -> bool:
        """Whether work on it takes so much memory that two parts must not be done side by side."""
        return len(self.data.pred) + len(self.matcher.ranked) > MANY_PAIRS

    @property
    def overlap_index(self) -> OverlapIndex:
        return self.evaluator.overlap_index(self.protocol)

    @cached_property
    def confidence(self) -> ConfidenceFilter:
        return self.evaluator.confidence(self.settings)

    @property
    def counted(self) -> Flags:
        """For each prediction: whether its score passes the confidence threshold. Read this; never compare scores."""
        return self.confidence.counted

    @cached_property
    def matches(self) -> Matches:
        if not self.protocol.rule.by_score:
            return self.evaluator.rematched(self.protocol, self.settings)
        # Less confident predictions choose later and change nothing, so one match serves every confidence.
        everything, counted = self.matcher.match(self.iou), self.confidence.of_ranked
        return Matches(counted(everything.hits), counted(everything.on_ignored), counted(everything.hits_outside))

    def errors(self) -> tuple[Flags, Flags]:
        """Which predictions are false positives, and which objects are missed. The arrays are the caller's."""
        return self.matches.errors(self.data, self.counted)

    def fits(self, pairs: Pairs) -> Flags:
        return reaches(pairs.iou, self.iou)

    @cached_property
    def pred(self) -> Findings:
        """The reason of each prediction, row for row."""
        found, outside = self._pred_before_slice, self.data.pred.outside
        if outside is None:
            return found
        reason = np.where(outside & self.counted, int(Reason.OUTSIDE), found.reason)
        reason[self.matches.hits.pred], reason[self.matches.hits_outside.pred] = Reason.MATCHED, Reason.OUTSIDE
        return replace(found, reason=reason)

    @cached_property
    def _pred_before_slice(self) -> Findings:
        same, other = self.overlap_index.best_same, self.overlap_index.best_other
        hits, on_ignored = self.matches.all_hits, self.matches.on_ignored
        # Each test, its reason, and whether the partner is then of the same class.
        tests: list[tuple[Flags, Reason, Flags | bool]] = [
            (~self.counted, Reason.BELOW_CONF, same.gt >= 0),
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
        if len(unmatched := on_ignored.pred[on_ignored.gt < 0]):
            found.reason[unmatched] = np.where(unchecked(self.data)[unmatched], Reason.UNCHECKED, Reason.NOT_EXHAUSTIVE)
            found.reason[unmatched[self.data.unjudged[unmatched]]] = Reason.UNJUDGED
            on_ignored = on_ignored[on_ignored.gt >= 0]
        ignored_as = np.where(self.data.gt.crowd[on_ignored.gt], Reason.IN_CROWD, Reason.ON_DIFFICULT)
        found.put(Findings.of(on_ignored.pred, ignored_as, on_ignored.gt, on_ignored.iou))
        duplicates = np.flatnonzero((found.reason == Reason.DUPLICATE) & self.data.pred.inside)
        hit_of_object = np.zeros(len(self.data.gt), np.intp)
        hit_of_object[hits.gt] = np.arange(len(hits))
        winners = hits[hit_of_object[found.partner[duplicates]]]
        found.rival[duplicates], found.rival_iou[duplicates] = winners.pred, winners.iou
        return found

    @cached_property
    def gt(self) -> Findings:
        """The reason of each object, row for row."""
        found = self.objects_without_predictions()
        for pairs in (*self.overlap_index.same.blocks(), *self.overlap_index.other.blocks()):
            found.put(_more_specific(self._miss_causes_among(pairs), found))
        uncounted = self.matcher.match(self.iou).hits
        uncounted = uncounted[~self.counted[uncounted.pred] & self.data.gt.inside[uncounted.gt]]
        found.put(Findings.of(uncounted.gt, Reason.MISS_BELOW_CONF, uncounted.pred, uncounted.iou))
        hits = self.matches.hits
        found.put(Findings.of(hits.gt, Reason.FOUND, hits.pred, hits.iou))
        return found

    def objects_without_predictions(self) -> Findings:
        """What holds for each object when there are no predictions."""
        gt = self.data.gt
        tests = {Reason.OBJECT_OUTSIDE: ~gt.inside, Reason.CROWD: gt.crowd, Reason.DIFFICULT: gt.difficult}
        return Findings.of(np.arange(len(gt)), np.select([*tests.values()], [*tests], Reason.MISS_NOTHING_NEAR))

    def miss_causes(self) -> Findings:
        """A row for each missed object and each counted prediction that overlaps it; the most specific cause first."""
        miss_causes = self._miss_causes_among(self.overlap_index.by_object)
        return miss_causes[np.lexsort((miss_causes.reason, miss_causes.box))]

    def _miss_causes_among(self, pairs: Pairs) -> Findings:
        data, missed = self.data, ~self.data.gt.ignored
        missed[self.matches.hits.gt] = False
        pairs = pairs[missed[pairs.gt]]
        pairs = pairs[self.counted[pairs.pred]]
        same_class, fits = data.pred.class_index[pairs.pred] == data.gt.class_index[pairs.gt], self.fits(pairs)
        # A true positive of another object is not a wrong class for this one.
        wrong_class = fits & (self._pred_before_slice.reason[pairs.pred] != Reason.MATCHED)
        reason = np.select(
            [same_class & fits, wrong_class, same_class & (pairs.iou >= NEAR)],
            [Reason.MISS_NEIGHBOUR, Reason.MISS_WRONG_CLASS, Reason.MISS_LOOSE],
            Reason.MISS_NOTHING_NEAR,
        )
        miss_causes = Findings.of(pairs.gt, reason, pairs.pred, pairs.iou)
        lost = np.flatnonzero(fits & (reason != Reason.MISS_WRONG_CLASS))
        miss_causes.rival[lost], miss_causes.rival_iou[lost] = (
            self.pred.partner[pairs.pred[lost]],
            self.pred.iou[pairs.pred[lost]],
        )
        return miss_causes


@dataclass(frozen=True, eq=False)
class _UnderProtocol(Evaluation):
    mixed: Protocol

    @property
    def protocol(self) -> Protocol:
        return self.mixed


def _more_specific(causes: Findings, known: Findings) -> Findings:
    """Each object's first cause by reason and then by IoU, where it comes before the one that is `known`."""
    reason = known.reason.copy()
    np.minimum.at(reason, causes.box, causes.reason)
    iou = np.where(reason < known.reason, 0, known.iou)
    rows = np.flatnonzero((causes.reason == reason[causes.box]) & (causes.iou > iou[causes.box]))
    np.maximum.at(iou, causes.box[rows], causes.iou[rows])
    rows = rows[causes.iou[rows] == iou[causes.box[rows]]]
    return causes[rows[np.unique(causes.box[rows], return_index=True)[1]]]
