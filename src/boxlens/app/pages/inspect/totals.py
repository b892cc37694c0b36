"""The whole data set's counts along each slider, for the viewer to show during a drag."""

from functools import partial
from typing import Any

import numpy as np

from boxlens.app.state.view import score_range
from boxlens.core.arrays import Floats, Ints
from boxlens.core.dataset import Dataset
from boxlens.core.protocols import Protocol
from boxlens.engine.lookup import IOU_STEPS
from boxlens.engine.matcher import Matcher, matcher_for
from boxlens.engine.metrics.counts import count, count_at_levels

_MOST_LEVELS = 400


def _confidence_levels(data: Dataset) -> Floats:
    """The confidence slider's positions; none where there are too many to send an answer for each."""
    first, last = (round(end * 100) for end in data.derived(score_range))
    return np.arange(first, last + 1) / 100 if last - first <= _MOST_LEVELS else np.empty(0)


def _grid(data: Dataset, protocol: Protocol, class_index: int | None, conf: float | None) -> Ints:
    """tp, fp and fn by IoU step: at each position of the confidence slider, or at one `conf` between them."""
    matcher = matcher_for(data, protocol)
    levels = data.derived(_confidence_levels) if conf is None else np.array([conf])
    return np.array([np.column_stack(count_at_levels(matcher, step / 100, levels, class_index)) for step in IOU_STEPS])


def totals_along_sliders(matcher: Matcher, iou: float, conf: float, class_index: int | None) -> list[Any]:
    """Rows of IoU step, confidence, tp, fp and fn. Other rules would need a full match for each row."""
    data, step = matcher.data, round(iou * 100)
    if not matcher.protocol.rule.by_score:
        counts = count(matcher, iou, conf, class_index)
        return [(step, conf, counts.tp, counts.fp, counts.fn)]
    levels, grids = (
        data.derived(_confidence_levels).tolist(),
        partial(data.recent, 64, _grid, matcher.protocol, class_index),
    )
    grid = grids(None)
    by_step = grid[:, levels.index(conf)] if conf in levels else grids(conf)[:, 0]
    return [
        *((each, conf, *counts) for each, counts in zip(IOU_STEPS, by_step.tolist(), strict=True)),
        *((step, level, *counts) for level, counts in zip(levels, grid[IOU_STEPS.index(step)].tolist(), strict=True)),
    ]
