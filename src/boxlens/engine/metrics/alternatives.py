"""The same data under other protocols and rules."""

from dataclasses import dataclass

import numpy as np

from boxlens.core.arrays import Ints
from boxlens.core.protocols import RULES, protocols_for
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.metrics.average_precision import class_aps
from boxlens.engine.metrics.breakdown import mean_ap
from boxlens.engine.metrics.counts import Counts, count


@dataclass(frozen=True, eq=False)
class Alternative:
    evaluation: Evaluation
    counts: Counts
    map: float | None
    changed_pred: Ints
    changed_gt: Ints
    """The boxes whose verdict differs from the present one."""


def alternatives(present: Evaluation, class_index: int | None = None) -> list[Alternative]:
    """Each protocol, then each other rule under the present protocol's averaging."""
    data = present.data
    pred_now, gt_now = _verdicts(present)
    others = [present.at(protocol=each.name, rule=None) for each in protocols_for(data.has_class_lists)]
    others += [present.at(rule=name) for name in RULES]
    found = []
    for other in {other.protocol: other for other in others}.values():
        pred, gt = _verdicts(other)
        changed = (
            np.flatnonzero(differs if class_index is None else differs & (boxes.class_index == class_index))
            for differs, boxes in ((pred != pred_now, data.pred), (gt != gt_now, data.gt))
        )
        ap = mean_ap(class_aps(other), class_index)
        found.append(Alternative(other, count(other, class_index), ap, *changed))
    return found


def _verdicts(evaluation: Evaluation) -> tuple[Ints, Ints]:
    matches = evaluation.matches
    pred, gt = np.zeros(len(evaluation.data.pred), np.intp), np.zeros(len(evaluation.data.gt), np.intp)
    pred[matches.hits.pred], pred[matches.on_ignored.pred], gt[matches.hits.gt] = 1, 2, 1
    return pred, gt
