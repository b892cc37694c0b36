"""The whole data set's counts along each slider, for the viewer to show during a drag."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from boxlens.core.arrays import Floats, Ints
from boxlens.core.settings import Settings, Stage
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.lookup import IOU_STEPS
from boxlens.engine.metrics.counts import count, count_at_levels

_MOST_LEVELS = 400


def _confidence_levels(evaluator: Evaluator) -> Floats:
    """The confidence slider's positions; none where there are too many to send an answer for each."""
    first, last = (round(end * 100) for end in evaluator.score_range())
    return np.arange(first, last + 1) / 100 if last - first <= _MOST_LEVELS else np.empty(0)


def _grid(evaluator: Evaluator, settings: Settings, class_index: int | None, conf: float | None) -> Ints:
    """tp, fp and fn by IoU step: at each position of the confidence slider, or at one `conf` between them."""
    levels = evaluator.cached(_confidence_levels) if conf is None else np.array([conf])
    steps = (Evaluation(evaluator, replace(settings, iou=step / 100)) for step in IOU_STEPS)
    return np.array([np.column_stack(count_at_levels(each, levels, class_index)) for each in steps])


def totals_along_sliders(evaluation: Evaluation, class_index: int | None) -> list[Any]:
    """Rows of IoU step, confidence, tp, fp and fn. Other rules would need a full match for each row."""
    evaluator, step, conf = evaluation.evaluator, round(evaluation.iou * 100), evaluation.conf
    if not evaluation.protocol.rule.by_score:
        counts = count(evaluation, class_index)
        return [(step, conf, counts.tp, counts.fp, counts.fn)]
    levels = evaluator.cached(_confidence_levels).tolist()
    grids = partial(evaluator.recent, 64, _grid, evaluation.settings.of_stages(Stage.OVERLAP), class_index)
    grid = grids(None)
    by_step = grid[:, levels.index(conf)] if conf in levels else grids(conf)[:, 0]
    return [
        *((each, conf, *counts) for each, counts in zip(IOU_STEPS, by_step.tolist(), strict=True)),
        *((step, level, *counts) for level, counts in zip(levels, grid[IOU_STEPS.index(step)].tolist(), strict=True)),
    ]
