"""Scenes, seeded random data and the public data sets."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest

import boxlens
from boxlens.core.settings import Settings
from boxlens.engine.evaluator import Evaluator

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "sample_images"
needs_any_bytes_in_names = pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
SCENES = json.loads((ROOT / "tests/scenes.json").read_text())
REAL = ROOT.parent / "shared/real"


def real(name):
    if not (REAL / name).is_dir():
        pytest.skip(f"the public data set {name} is not in ../shared/real")
    return REAL / name


def indoor_flags():
    folder = real("indoor")
    return ["--gt", folder / "ground-truth", "--pred", folder / "detection-results", "--images", folder / "images"]


def indoor():
    return boxlens.load(*indoor_flags()[1::2])


def scene(objects, predictions, **flags):
    """Objects are `box` or `(box, class)`; predictions `(box, score)` or `(box, score, class)`."""
    objects = [entry if len(entry) == 2 else (entry, "cat") for entry in objects]
    predictions = [(*entry, "cat")[:3] for entry in predictions]
    gt = {"boxes": [entry[0] for entry in objects], "labels": [entry[1] for entry in objects], **flags}
    pred = {key: [entry[i] for entry in predictions] for i, key in enumerate(("boxes", "scores", "labels"))}
    return boxlens.load(gt, pred)


def evaluated(data, **settings):
    return Evaluator(data).evaluate(Settings(**settings))


def tp_fp_fn(result):
    return result.counts.tp, result.counts.fp, result.counts.fn


def rows_by_id(data, **settings):
    return {row.id: row for row in boxlens.evaluate(data, **settings).trace().astype(object).fillna("").itertuples()}


def random_sides(seed, images=4, objects=8, predictions=20, classes=3, difficult=True, crowds=True, grid=4):
    """Boxes on a coarse grid and scores in tenths, so that ties and exact thresholds are common."""
    rng = np.random.default_rng(seed)
    gt, pred = [], []
    for _ in range(images):
        count = rng.integers(0, objects + 1)
        corners = rng.integers(0, 8, (count, 2)) * grid
        boxes = np.hstack(
            [corners, corners + rng.integers(3, 9, (count, 2)) * grid * rng.choice([1, 1, 4], (count, 1))]
        )
        labels, crowd = rng.integers(1, classes + 1, count), (rng.random(count) < 0.12) & crowds
        hard = (rng.random(count) < 0.12) & ~crowd & difficult
        gt.append({"boxes": boxes, "labels": labels, "iscrowd": crowd, "difficult": hard})
        size = rng.integers(0, predictions + 1)
        source = rng.integers(0, count + 1, size)
        guesses = np.vstack([boxes, np.array([2, 2, 9, 9]) * grid])[source] + rng.integers(-1, 2, (size, 4)) * grid
        named = np.where(rng.random(size) < 0.8, np.append(labels, 1)[source], rng.integers(1, classes + 1, size))
        pred.append({"boxes": guesses, "labels": named, "scores": rng.integers(1, 11, size) / 10})
    return gt, pred


def random_data(seed, **shape):
    return boxlens.load(*random_sides(seed, **shape))
