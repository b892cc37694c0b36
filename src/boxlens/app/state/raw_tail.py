"""Where to put the confidence slider for a model's raw output, most of which is boxes that it hardly believes."""

import numpy as np

from boxlens.core.settings import ALL_SCORES, Settings
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.reasons import Reason
from boxlens.io.workspace import Workspace

_FAINT = 0.25
"""Detectors' own tools leave out about this much by default."""
_LEAST_FAINT_SHARE = 1 / 3
_LEAST_PER_IMAGE = 8
_STEPS = np.arange(5, 96, 5) / 100


def opening_conf(workspace: Workspace) -> float | None:
    """A round confidence near the best F1, if none was given and faint predictions would bury the rest."""
    if workspace.settings.conf != ALL_SCORES:
        return None
    return next(iter(workspace.runs.values())).evaluator.cached(_useful_conf, workspace.settings)


def _useful_conf(evaluator: Evaluator, settings: Settings) -> float | None:
    evaluation = evaluator.evaluate(settings)
    pred, labels = evaluation.data.pred, np.count_nonzero(~evaluation.data.gt.ignored)
    if not len(pred) or pred.score.min() < 0 or not _FAINT < pred.score.max() <= 1:
        return None
    is_crowded = len(pred) >= max(1.5 * labels, _LEAST_PER_IMAGE * np.count_nonzero(np.bincount(pred.image)))
    if not is_crowded or np.mean(pred.score < _FAINT) < _LEAST_FAINT_SHARE:
        return None
    if not len(hits := evaluation.matches.hits):
        return _FAINT
    # Duplicates are for NMS to remove. A confidence that did so would hide them from those who look for them.
    others = pred.score[evaluation.pred.reason != Reason.DUPLICATE]
    found, kept = (len(each) - np.searchsorted(np.sort(each), _STEPS) for each in (pred.score[hits.pred], others))
    best = _STEPS.item(int(np.argmax(found / (kept + labels))))
    return best if best > pred.score.min() else None
