"""The AP that fixing each kind of error alone would gain, by the method of TIDE."""

from dataclasses import replace

import numpy as np

from boxlens.core.arrays import Flags, Floats, Ints, group_starts
from boxlens.core.protocols import Protocol
from boxlens.core.settings import Settings
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.metrics.average_precision import Ranking, by_score, class_aps, ranking_of
from boxlens.engine.metrics.breakdown import mean_ap
from boxlens.engine.reasons import Reason

MISSED = "missed"
FIXES = {
    "duplicate": "Duplicates deleted",
    "wrong_class": "Wrong classes corrected",
    "loose": "Loose boxes tightened",
    "loose_wrong_class": "Loose boxes of a wrong class deleted",
    "background": "Boxes on background deleted",
    MISSED: "Unnoticed objects left out",
}
_PROMOTED = (Reason.WRONG_CLASS, Reason.LOOSE)
_DELETED = (Reason.DUPLICATE, Reason.LOOSE_WRONG_CLASS, Reason.BACKGROUND)


def error_costs(evaluation: Evaluation, class_index: int | None = None) -> dict[str, float]:
    """For each key of `FIXES`, the gain in mean AP, or in one class's AP. Like AP, it is over all scores.

    Empty where the data has no AP.
    """
    if not evaluation.data.has_ap:
        return {}
    fixed = evaluation.evaluator.recent(128, _fixed_aps, evaluation.settings.at_confidence(-np.inf))
    before = mean_ap(class_aps(evaluation), class_index) or 0.0
    return {key: max(0.0, (mean_ap(fixed[key], class_index) or 0.0) - before) for key in FIXES}


def _by_score(evaluator: Evaluator, protocol: Protocol) -> Ints:
    return by_score(evaluator.data.pred, protocol)


def _fixed_aps(evaluator: Evaluator, settings: Settings) -> dict[str, Floats]:
    data, protocol = evaluator.data, settings.effective_protocol
    base = evaluator.matcher(protocol).match(settings.iou)
    hits, taken, on_ignored = base.hits.pred, base.hits.gt, base.excused
    ranking, found = ranking_of(evaluator, protocol), Evaluation(evaluator, settings).unsliced.pred
    free = ~data.gt.ignored
    objects = np.bincount(data.gt.class_index[free], minlength=len(data.classes))
    free[taken] = False

    # Of the errors on one unmatched object, the most confident becomes a true positive and the others are deleted.
    claims = np.flatnonzero(np.isin(found.reason, _PROMOTED))
    claims = claims[free[found.partner[claims]]]
    claims = claims[np.lexsort((-data.pred.score[claims], found.partner[claims]))]
    winners = claims[group_starts(found.partner[claims])]

    def kept_without(reason: Reason) -> Flags:
        kept: Flags = (found.reason != reason) & data.pred.inside
        return kept

    def aps(order: Ranking, kept: Flags, promoted: Ints, counts: Ints = objects) -> Floats:
        return order.class_aps(np.concatenate([hits, promoted]), on_ignored, order.count_up(kept), counts)

    nobody = np.empty(0, np.intp)
    fixed = {reason.key: aps(ranking, kept_without(reason), nobody) for reason in _DELETED}
    loose, misnamed = (winners[found.reason[winners] == reason] for reason in (Reason.LOOSE, Reason.WRONG_CLASS))
    fixed["loose"] = aps(ranking, kept_without(Reason.LOOSE), loose)
    corrected = data.pred.class_index.copy()
    corrected[misnamed] = data.gt.class_index[found.partner[misnamed]]
    renamed = replace(data, pred=replace(data.pred, class_index=corrected))
    reranked = Ranking(renamed, protocol, evaluator.cached(_by_score, protocol))
    fixed["wrong_class"] = aps(reranked, kept_without(Reason.WRONG_CLASS), misnamed)

    free[found.partner[winners]] = False
    left = objects - np.bincount(data.gt.class_index[free], minlength=len(objects))
    fixed[MISSED] = aps(ranking, data.pred.inside, nobody, left)
    # A class that loses all its objects but keeps false positives has gained nothing.
    is_predicted = np.bincount(data.pred.class_index[data.pred.inside], minlength=len(objects)) > 0
    fixed[MISSED][(left == 0) & (objects > 0) & is_predicted] = 0
    return fixed
