from dataclasses import replace

import numpy as np

import boxlens
from boxlens.core.settings import Settings
from boxlens.engine.evaluator import Evaluator
from boxlens.features.comparison.runs import ComparedRun, compare_runs
from tests.support import random_sides


def compared(a, b, iou=0.5, confs=(0, 0), nms=None, **protocol):
    settings = Settings(iou=iou, conf=confs[0], **protocol)
    of_b = replace(settings, conf=confs[1], nms=nms)
    return compare_runs(ComparedRun("a", Evaluator(a), settings), ComparedRun("b", Evaluator(b), of_b))


def two_random_runs(seed, **shape):
    """B is A with some boxes moved and some dropped."""
    (gt, pred), rng, other = random_sides(seed, **shape), np.random.default_rng(seed), []
    for entry in pred:
        size = len(entry["scores"])
        moved = entry | {"boxes": entry["boxes"] + rng.choice([0, 0, 4], (size, 1))}
        kept = rng.random(size) < 0.7
        other.append({key: column[kept] for key, column in moved.items()})
    return boxlens.load(gt, pred), boxlens.load(gt, other)
