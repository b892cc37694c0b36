"""Where the confidence slider starts. Most of a model's raw output is boxes that it hardly believes."""

from dataclasses import replace

import numpy as np

from boxlens.core.errors import InputError
from boxlens.core.settings import ALL_SCORES, Settings
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.metrics.counts import count
from boxlens.engine.reasons import Reason
from boxlens.io.workspace import Workspace

_FAINT = 0.25
"""Detectors' own tools leave out about this much by default."""
_LEAST_FAINT_SHARE = 1 / 3
_LEAST_PER_IMAGE = 8
_STEPS = np.arange(5, 96, 5) / 100
_LEAST_SHARE_OF_F1 = 0.9


def opening_conf(workspace: Workspace, run: str) -> float | None:
    """None if one was given. It counts every score, unless faint predictions would bury the rest.

    Runs are best compared at one confidence, so the others take that of the first wherever it suits them.
    """
    if workspace.settings.conf != ALL_SCORES:
        return None
    first, own = next(iter(workspace.runs.values())).evaluator, workspace.runs[run].evaluator
    try:
        shared = first.cached(_useful_conf, workspace.settings)
        if shared and (own is first or own.cached(_suits, workspace.settings, shared)):
            return shared
        return own.cached(_own_conf, workspace.settings)
    except InputError:
        # The page says why, once it shows this run.
        return None


def _own_conf(evaluator: Evaluator, settings: Settings) -> float:
    return evaluator.cached(_useful_conf, settings) or evaluator.evaluate(settings).conf


def _suits(evaluator: Evaluator, settings: Settings, conf: float) -> bool:
    """Whether the run does nearly as well at `conf` as at its own."""
    own = evaluator.cached(_own_conf, settings)
    there, at_own = (count(evaluator.evaluate(replace(settings, conf=each))).f1 for each in (conf, own))
    return (there or 0) >= _LEAST_SHARE_OF_F1 * at_own if at_own else conf == own


def _useful_conf(evaluator: Evaluator, settings: Settings) -> float | None:
    """A round confidence near the best F1, for raw output."""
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
