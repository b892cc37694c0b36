"""What a better setting of NMS would do for a service's output, and what no setting can."""

from dataclasses import dataclass, replace

import numpy as np

from boxlens.core.arrays import Flags
from boxlens.core.nms_settings import Suppression
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.metrics.average_precision import class_aps, mean_of_known
from boxlens.engine.metrics.counts import count
from boxlens.features.duplicates.clusters import find_clusters
from boxlens.features.duplicates.fault.service import Service
from boxlens.features.duplicates.sweep import Sweep

HARSHEST = Suppression(threshold=0.3, agnostic=True)
"""Harsher NMS removes neighbours as readily as duplicates, so it is no remedy."""


@dataclass(frozen=True)
class Remedy:
    """One setting on the raw candidates, in place of the service's own NMS."""

    setting: Suppression
    extra_boxes: int
    """That it leaves."""
    objects_lost: int | None
    """Found by the service and not with this setting. None without labels."""
    objects_gained: int | None


def extra_boxes(evaluation: Evaluation, nms: Suppression | None = None) -> int:
    return len(find_clusters(evaluation.evaluator.evaluate(replace(evaluation.settings, nms=nms))))


def find_remedy(raw: Evaluation, returned: Flags, service: Service) -> Remedy | None:
    """With labels, the setting with the best F1, if that beats the service's and lowers no mAP. Else the usual one.

    Only NMS changes: the candidates are those of the service's images that its other filters would let through.
    """
    pred = raw.data.pred
    lowest = np.full(len(raw.data.images), np.inf)
    np.minimum.at(lowest, pred.image[returned], pred.score[returned])
    if not service.cap:
        lowest[lowest < np.inf] = lowest.min() if service.conf or service.cause == "unknown" else -np.inf
    eligible = pred.score >= lowest[pred.image]
    candidates, output = (
        Evaluation(Evaluator(replace(raw.data, pred=pred[rows])), raw.settings) for rows in (eligible, returned)
    )
    if not len(raw.data.gt):
        usual = (Suppression(agnostic=agnostic) for agnostic in (False, True))
        remedies = (Remedy(setting, extra_boxes(candidates, setting), None, None) for setting in usual)
        return min(remedies, key=lambda remedy: remedy.extra_boxes)
    f1, ap = count(output).f1 or 0, mean_of_known(class_aps(output)) or 0
    better = [
        (point.counts.f1 or 0, point.setting)
        for agnostic in (False, True)
        for point in Sweep(candidates, Suppression(agnostic=agnostic)).costs()
        if point.setting and point.setting.threshold >= HARSHEST.threshold
        if (point.counts.f1 or 0) > f1 and round(point.ap or 0, 3) >= round(ap, 3)
    ]
    if not better:
        return None
    # The sweep starts with the gentlest, which so wins a tie.
    setting = max(better, key=lambda each: each[0])[1]
    after = candidates.evaluator.evaluate(replace(candidates.settings, nms=setting))
    found_before, found_after = output.matches.hits.gt, after.matches.hits.gt
    lost, gained = len(np.setdiff1d(found_before, found_after)), len(np.setdiff1d(found_after, found_before))
    return Remedy(setting, len(find_clusters(after)), lost, gained)
