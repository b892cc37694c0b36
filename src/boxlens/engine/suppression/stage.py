"""Suppression over a data set. The result is a second data set; the loaded one never changes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from boxlens.core.arrays import in_parallel
from boxlens.core.dataset import Boxes, Dataset, Suppressed
from boxlens.core.nms_settings import Suppression
from boxlens.engine.suppression.neighbours import Neighbours
from boxlens.engine.suppression.passes import Outcome, run_pass

# Images are taken in batches whose boxes could form about this many pairs.
_BATCH_PAIRS = 4_000_000


def batches(boxes: Boxes) -> Iterator[slice]:
    per_image = np.bincount(boxes.image)
    cuts = np.flatnonzero(np.diff(np.cumsum(per_image**2) // _BATCH_PAIRS))
    bounds = np.unique([0, *np.cumsum(per_image)[cuts], len(boxes)]).tolist()
    return (slice(start, stop) for start, stop in pairwise(bounds))


def outcomes(
    pred: Boxes, settings: Sequence[Suppression], progress: Callable[[float], None] = lambda share: None
) -> list[Outcome]:
    """For settings that differ only in their threshold."""
    # Hard methods leave the scores alone, so their outcomes share one array.
    found = [
        Outcome(
            np.ones(len(pred), bool), pred.score.copy() if each.method.decay else pred.score, np.full(len(pred), -1)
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

    for done in in_parallel(fill, list(batches(pred))):
        progress(done / len(pred))
    return found


def with_outcome(data: Dataset, setting: Suppression, outcome: Outcome) -> Dataset:
    """Boxes keep their numbers, so that P7 is the same box before and after."""
    pred, kept = replace(data.pred, numbering=data.pred.number), outcome.kept
    by = (np.cumsum(kept) - 1)[outcome.by[~kept]]
    after = replace(pred, score=outcome.score)[kept]
    return Dataset(data.gt, after, data.images, data.classes, data.notices, Suppressed(setting, pred[~kept], by))


def suppress(data: Dataset, setting: Suppression) -> Dataset:
    return data.recent(4, _suppressed, setting)


def _suppressed(data: Dataset, setting: Suppression) -> Dataset:
    return with_outcome(data, setting, outcomes(data.pred, [setting])[0])
