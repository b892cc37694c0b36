import numpy as np

import boxlens
from boxlens.core.protocols import choose
from boxlens.features.comparison.runs import ComparedRun, compare_runs
from tests.support import random_sides


def compared(a, b, iou=0.5, confs=(0, 0), nms=None, **protocol):
    return compare_runs(ComparedRun("a", a, confs[0]), ComparedRun("b", b, confs[1], nms), choose(**protocol), iou)


def two_random_runs(seed, **shape):
    """B is A with some boxes moved and some dropped."""
    (gt, pred), rng, other = random_sides(seed, **shape), np.random.default_rng(seed), []
    for entry in pred:
        size = len(entry["scores"])
        moved = entry | {"boxes": entry["boxes"] + rng.choice([0, 0, 4], (size, 1))}
        kept = rng.random(size) < 0.7
        other.append({key: column[kept] for key, column in moved.items()})
    return boxlens.load(gt, pred), boxlens.load(gt, other)
