"""The same data under other protocols and rules."""

from dataclasses import dataclass

import numpy as np

from boxlens.core.arrays import Ints
from boxlens.core.protocols import PROTOCOLS, RULES, Protocol, choose
from boxlens.engine.matcher import Matcher, matcher_for
from boxlens.engine.metrics.average_precision import class_aps
from boxlens.engine.metrics.breakdown import mean_ap
from boxlens.engine.metrics.counts import Counts, count


@dataclass(frozen=True, eq=False)
class Alternative:
    protocol: Protocol
    counts: Counts
    map: float | None
    changed_pred: Ints
    changed_gt: Ints
    """The boxes whose verdict differs from the present one."""


def alternatives(present: Matcher, preset: str, iou: float, conf: float, class_index: int | None) -> list[Alternative]:
    """Each protocol, then each other rule under the present protocol's averaging."""
    data = present.data
    pred_now, gt_now = _verdicts(present, iou, conf)
    found = []
    for protocol in dict.fromkeys([*PROTOCOLS.values(), *(choose(preset, rule) for rule in RULES)]):
        matcher = matcher_for(data, protocol)
        pred, gt = _verdicts(matcher, iou, conf)
        changed = (
            np.flatnonzero(differs if class_index is None else differs & (boxes.class_index == class_index))
            for differs, boxes in ((pred != pred_now, data.pred), (gt != gt_now, data.gt))
        )
        ap = mean_ap(class_aps(matcher, iou), class_index)
        found.append(Alternative(protocol, count(matcher, iou, conf, class_index), ap, *changed))
    return found


def _verdicts(matcher: Matcher, iou: float, conf: float) -> tuple[Ints, Ints]:
    matches = matcher.match(iou, conf)
    pred, gt = np.zeros(len(matcher.data.pred), np.intp), np.zeros(len(matcher.data.gt), np.intp)
    pred[matches.hits.pred], pred[matches.absorbed.pred], gt[matches.hits.gt] = 1, 2, 1
    return pred, gt
