"""What each threshold of one method removes, and what it costs."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from boxlens.core.arrays import Floats, Ints, argsort_desc, in_parallel
from boxlens.core.dataset import Dataset
from boxlens.core.nms_settings import Suppression
from boxlens.core.wording import ap_name
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.matcher import Matcher, by_prediction, reaches
from boxlens.engine.metrics.average_precision import Ranking, ranking_of
from boxlens.engine.metrics.breakdown import mean_ap
from boxlens.engine.metrics.counts import Counts, counts_in
from boxlens.engine.suppression.neighbours import NeighbourPairs, all_neighbour_pairs
from boxlens.engine.suppression.passes import SuppressionOutcome
from boxlens.engine.suppression.stage import outcomes

THRESHOLDS = tuple(step / 100 for step in range(5, 100, 5))


@dataclass(frozen=True, eq=False)
class _Tally:
    """The results of one setting. All but `lost` have the shape `(classes,)`."""

    boxes: Ints
    tp: Ints
    fp: Ints
    duplicates: Ints
    ap: Floats
    lost: Ints
    """The rows of the labels that are found without suppression and missed with it."""


@dataclass(frozen=True, eq=False)
class SweepPoint:
    """The results of one setting, and how they differ from no suppression, whose `setting` is None."""

    setting: Suppression | None
    counts: Counts
    ap: float | None
    ap_name: str
    boxes_removed: int
    fp_removed: int
    duplicates_removed: int
    lost: Ints


class Sweep:
    """Evaluates one suppression method at each of `THRESHOLDS` (Soft-NMS at every second one).

    Args:
        evaluation: The run without suppression.
        setting: Gives the method and the class mode. Its own threshold is tried too.
        progress: Called with the share of the work that is done, from 0 to 1.
    """

    def __init__(
        self, evaluation: Evaluation, setting: Suppression, progress: Callable[[float], None] = lambda share: None
    ) -> None:
        self._evaluation, pred, matcher = evaluation, evaluation.data.pred, evaluation.matcher
        self.data = evaluation.data
        # Soft-NMS changes smoothly with its threshold, and each one costs a new ranking.
        values = THRESHOLDS[1::2] if setting.method.decay else THRESHOLDS
        self.settings = [replace(setting, threshold=value) for value in sorted({*values, setting.threshold})]
        fitting = by_prediction(matcher.ranked[reaches(matcher.ranked.iou, evaluation.iou)])
        self._fitting, self._fits = fitting, np.bincount(fitting.pred, minlength=len(pred)) > 0
        self._objects = np.bincount(self.data.gt.class_index[~self.data.gt.ignored], minlength=len(self.data.classes))
        self._before = self._tally(SuppressionOutcome(np.ones(len(pred), bool), pred.score, np.full(len(pred), -1)))
        self._after = []
        found = outcomes(pred, self.settings, lambda share: progress(share / 2))
        for tally in in_parallel(self._tally, found, evaluation.is_heavy):
            self._after.append(tally)
            progress((1 + len(self._after) / len(self.settings)) / 2)

    def _tally(self, outcome: SuppressionOutcome) -> _Tally:
        """The results that evaluating the kept boxes would give, without computing their overlaps again."""
        evaluation, data, matcher = self._evaluation, self._evaluation.data, self._evaluation.matcher
        if outcome.score is data.pred.score:
            ranking, counted = ranking_of(evaluation.evaluator, matcher.protocol), evaluation.counted
        else:
            rescored = replace(data, pred=replace(data.pred, score=outcome.score))
            matcher, ranking = Matcher(rescored, matcher.protocol, self._fitting), Ranking(rescored, matcher.protocol)
            counted = Evaluation(Evaluator(rescored), evaluation.settings).counted
        counted, ranked = outcome.kept & counted, outcome.kept
        matches, for_ap = (matcher.match_within(np.array([evaluation.iou]), preds)[0] for preds in (counted, ranked))
        wrong, found = matches.errors(data, counted)[0], np.zeros(len(data.gt), bool)
        counted &= data.pred.inside
        counted[matches.hits.pred], counted[matches.hits_outside.pred] = True, False
        found[matches.hits.gt] = True
        boxes, tp, fp, duplicates = (
            np.bincount(data.pred.class_index[rows], minlength=len(data.classes))
            for rows in (counted, matches.hits.pred, wrong, wrong & self._fits)
        )
        judged = ranking.count_up(ranked & data.pred.inside)
        ap = ranking.class_aps(for_ap.hits.pred, for_ap.excused, judged, self._objects)
        were_found = evaluation.matches.hits.gt
        return _Tally(boxes, tp, fp, duplicates, ap, were_found[~found[were_found]])

    def costs(self, class_index: int | None = None) -> list[SweepPoint]:
        """No suppression first, then each setting from the gentlest to the harshest."""
        data, before = self.data, self._before

        def total(by_class: Ints) -> int:
            return int(by_class.sum() if class_index is None else by_class[class_index])

        def point(setting: Suppression | None, after: _Tally) -> SweepPoint:
            boxes, tp, fp = map(total, (after.boxes, after.tp, after.fp))
            return SweepPoint(
                setting,
                counts_in(data.slice, tp, fp, total(self._objects) - tp, boxes - tp - fp),
                mean_ap(after.ap, class_index),
                ap_name(class_index),
                boxes_removed=total(before.boxes) - boxes,
                fp_removed=total(before.fp) - fp,
                duplicates_removed=total(before.duplicates) - total(after.duplicates),
                lost=after.lost if class_index is None else after.lost[data.gt.class_index[after.lost] == class_index],
            )

        return [point(None, before), *map(point, self.settings[::-1], self._after[::-1])]


def true_neighbours(data: Dataset, setting: Suppression, class_index: int | None = None) -> NeighbourPairs:
    """Pairs of labels so close that `setting` would suppress even perfect predictions of them. Closest first.

    Args:
        data: The data set, whose `gt` the pairs index. Ignored labels are left out.
        setting: The suppression.
        class_index: If given, only pairs with a label of this class are kept.
    """
    rows = np.flatnonzero(~data.gt.ignored)
    close_pairs = all_neighbour_pairs(data.gt[rows], setting)
    close_pairs = NeighbourPairs(rows[close_pairs.first], rows[close_pairs.second], close_pairs.overlap)[
        argsort_desc(close_pairs.overlap)
    ]
    if class_index is None:
        return close_pairs
    return close_pairs[
        (data.gt.class_index[close_pairs.first] == class_index)
        | (data.gt.class_index[close_pairs.second] == class_index)
    ]
