"""The counts at many pairs of thresholds."""

from collections.abc import Sequence

import numpy as np

from boxlens.core.arrays import Ints
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.metrics.counts import count, count_at_levels


def count_grid(evaluation: Evaluation, ious: Sequence[float], confs: Sequence[float], class_index: int | None) -> Ints:
    """What `count` gives at each pair of thresholds, with all other settings as in `evaluation`.

    It costs a match for each IoU under a rule that is ordered by score, and otherwise one for each pair.

    Returns:
        `(len(ious), len(confs), 3)`: tp, fp and fn.
    """
    grid = np.empty((len(ious), len(confs), 3), np.intp)
    for row, iou in zip(grid, ious, strict=True):
        if evaluation.protocol.rule.by_score:
            levels = np.array(confs, float)
            row[:] = np.column_stack(count_at_levels(evaluation.at(iou=iou), levels, class_index, keep_class_conf=True))
        else:
            counts = (count(evaluation.at(iou=iou, conf=conf), class_index) for conf in confs)
            row[:] = [(each.tp, each.fp, each.fn) for each in counts]
    return grid
