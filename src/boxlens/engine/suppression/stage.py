"""Suppression over a data set. The result is a second data set; the loaded one never changes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from boxlens.core.arrays import in_parallel
from boxlens.core.boxes import Boxes
from boxlens.core.dataset import Dataset, Suppressed
from boxlens.core.nms_settings import OFF, Suppression
from boxlens.engine.suppression.neighbours import Neighbours
from boxlens.engine.suppression.passes import SuppressionOutcome, run_pass

# Images are taken in batches whose boxes could form about this many pairs.
_BATCH_PAIRS = 4_000_000
# A sweep holds twenty outcomes at once.
_NARROW_ROWS: type = np.int32


def batches(boxes: Boxes) -> Iterator[slice]:
    per_image = np.bincount(boxes.image)
    cuts = np.flatnonzero(np.diff(np.cumsum(per_image**2) // _BATCH_PAIRS))
    bounds = np.unique([0, *np.cumsum(per_image)[cuts], len(boxes)]).tolist()
    return (slice(start, stop) for start, stop in pairwise(bounds))


def outcomes(
    pred: Boxes, settings: Sequence[Suppression], progress: Callable[[float], None] = lambda share: None
) -> list[SuppressionOutcome]:
    """Runs suppression once for each setting, and finds the neighbours only once.

    Args:
        pred: The predictions of any number of images.
        settings: They may differ only in their threshold.
        progress: Called with the share that is done.

    Returns:
        For each setting, what became of each prediction.
    """
    # Hard methods leave the scores alone, so their outcomes share one array.
    found = [
        SuppressionOutcome(
            np.ones(len(pred), bool),
            pred.score.copy() if each.method.decay else pred.score,
            np.full(len(pred), -1, _NARROW_ROWS),
        )
        for each in settings
    ]

    def fill(rows: slice) -> int:
        neighbours = Neighbours(pred[rows], min(settings, key=lambda each: each.reach))
        for setting, whole in zip(settings, found, strict=True):
            part = run_pass(neighbours, setting)
            whole.kept[rows], whole.by[rows] = part.kept, np.where(part.by < 0, -1, part.by + rows.start)
            if setting.method.decay:
                whole.score[rows] = part.score
        return int(rows.stop)

    # One image is never split, so a crowded one makes a batch of any size.
    crowded = np.bincount(pred.image).max(initial=0) ** 2 > 2 * _BATCH_PAIRS
    for done in in_parallel(fill, list(batches(pred)), heavy=crowded):
        progress(done / len(pred))
    return found


def with_outcome(data: Dataset, setting: Suppression, outcome: SuppressionOutcome) -> Dataset:
    """Boxes keep their numbers, so that P7 is the same box before and after."""
    pred, kept = replace(data.pred, numbering=data.pred.number), outcome.kept
    by = (np.cumsum(kept) - 1)[outcome.by[~kept]]
    after = replace(pred, score=outcome.score)[kept]
    return replace(data, pred=after, suppressed=Suppressed(setting, pred[~kept], by))


def suppress(data: Dataset, setting: Suppression) -> Dataset:
    """The data set without the predictions that `setting` removes. They are kept in its `suppressed`."""
    outcome = _outcome_by_class(data, setting) if setting.by_class else outcomes(data.pred, [setting])[0]
    return with_outcome(data, setting, outcome)


def _outcome_by_class(data: Dataset, setting: Suppression) -> SuppressionOutcome:
    """Classes never meet, so those that share a threshold are suppressed together."""
    pred, own = data.pred, dict(setting.by_class)
    thresholds = np.array([own.get(name, setting.threshold) for name in data.classes])[pred.class_index]
    whole = SuppressionOutcome(np.ones(len(pred), bool), pred.score.copy(), np.full(len(pred), -1))
    for threshold in np.unique(thresholds[thresholds != OFF]).tolist():
        rows = np.flatnonzero(thresholds == threshold)
        (part,) = outcomes(pred[rows], [Suppression(setting.method, threshold)])
        whole.kept[rows], whole.score[rows], whole.by[rows] = part.kept, part.score, np.append(rows, -1)[part.by]
    return whole
