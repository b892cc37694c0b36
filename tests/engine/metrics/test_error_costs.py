import os

import numpy as np
import pytest

import boxlens
from boxlens.core.geometry import from_xyxy, to_xyxy
from boxlens.engine.metrics import average_precision
from boxlens.engine.metrics.error_costs import error_costs
from tests.support import evaluated

if os.environ.get("CI"):
    import tidecv
else:
    tidecv = pytest.importorskip("tidecv", reason="tidecv comes with the dev extra")

NAMES = {"Cls": "wrong_class", "Loc": "loose", "Both": "loose_wrong_class", "Dupe": "duplicate", "Bkg": "background"}


def apart(seed):
    """Objects that do not touch, so that no box has two reasons for the two tools to rank differently."""
    rng = np.random.default_rng(seed)
    for _ in range(10):
        boxes = to_xyxy([[300 * i + 100, 100, *rng.uniform(40, 80, 2)] for i in range(6)], "ltwh")
        labels, source = rng.integers(1, 4, 6), rng.integers(0, 6, 10)
        guesses = boxes[source] + np.tile(rng.normal(0, 1, (10, 2)) * rng.choice([3, 15, 35], (10, 1)), 2)
        named = np.where(rng.random(10) < 0.7, labels[source], rng.integers(1, 4, 10))
        yield {"boxes": boxes, "labels": labels}, {"boxes": guesses, "labels": named, "scores": rng.random(10)}


@pytest.mark.parametrize("seed", range(8))
def test_costs_agree_with_tidecv(seed, monkeypatch):
    # TIDE samples recall at exact hundredths, where COCO's grid has 0.7000000000000001.
    monkeypatch.setitem(average_precision.RECALL_GRIDS, 101, np.arange(101) / 100)
    gt, pred = zip(*apart(seed), strict=True)
    truth, guesses = tidecv.Data("gt"), tidecv.Data("pred")
    for image, (objects, found) in enumerate(zip(gt, pred, strict=True)):
        for box, label in zip(from_xyxy(objects["boxes"], "ltwh").tolist(), objects["labels"], strict=True):
            truth.add_ground_truth(image, label, box)
        for box, label, score in zip(
            from_xyxy(found["boxes"], "ltwh").tolist(), found["labels"], found["scores"], strict=True
        ):
            guesses.add_detection(image, label, score, box)
    tide = tidecv.TIDE()
    tide.evaluate(truth, guesses, name="run")
    theirs = {NAMES.get(name, "missed"): gain / 100 for name, gain in tide.get_main_errors()["run"].items()}
    assert min(theirs.values()) > 0
    assert error_costs(evaluated(boxlens.load(gt, pred))) == pytest.approx(theirs, abs=1e-9)
