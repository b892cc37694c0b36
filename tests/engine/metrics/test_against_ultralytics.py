"""The installed ultralytics, of whichever version, as an oracle. It is heavy, so `.ci/run` installs it apart."""

from types import SimpleNamespace

import numpy as np
import pytest

import boxlens
from tests.support import random_sides


@pytest.fixture
def ultralytics(monkeypatch, tmp_path):
    # On import it would look for the internet, and write its settings into the home folder.
    monkeypatch.setenv("YOLO_OFFLINE", "true")
    monkeypatch.setenv("YOLO_CONFIG_DIR", str(tmp_path))
    # Its older versions need a name that NumPy has dropped.
    monkeypatch.setattr(np, "trapz", np.trapezoid, raising=False)
    return pytest.importorskip("ultralytics")


def without_ties(seed):
    """Ultralytics sorts equal scores and equal overlaps unstably, so it has no one answer for them."""
    rng, shape = np.random.default_rng(seed), {"objects": 25, "predictions": 60} if seed % 2 else {"predictions": 5}
    gt, pred = random_sides(seed, images=12, classes=4, difficult=False, crowds=False, **shape)
    for entry in (*gt, *pred):
        entry["boxes"] = entry["boxes"] + rng.uniform(-1, 1, entry["boxes"].shape)
    return gt, [entry | {"scores": np.sort(rng.random(len(entry["scores"])))[::-1].copy()} for entry in pred]


def its_figures(gt, pred):
    """By class: precision, recall, mAP50 and mAP50-95."""
    import torch
    from ultralytics.engine.validator import BaseValidator
    from ultralytics.utils.metrics import ap_per_class, box_iou

    validator, correct = SimpleNamespace(iouv=torch.linspace(0.5, 0.95, 10)), []
    for labels, found in zip(gt, pred, strict=True):
        classes = (torch.tensor(side["labels"]) for side in (found, labels))
        overlaps = box_iou(*(torch.tensor(side["boxes"], dtype=torch.float32) for side in (labels, found)))
        has_both = all(overlaps.shape)
        matched = BaseValidator.match_predictions(validator, *classes, overlaps) if has_both else None
        correct.append(matched.numpy() if has_both else np.zeros((len(found["labels"]), 10), bool))
    columns = ((pred, "scores"), (pred, "labels"), (gt, "labels"))
    joined = (np.concatenate([entry[key] for entry in side]) for side, key in columns)
    _, _, precision, recall, _, ap, classes, *_ = ap_per_class(np.concatenate(correct), *joined)
    return dict(zip(map(str, classes), np.column_stack([precision, recall, ap[:, 0], ap.mean(axis=1)]), strict=True))


@pytest.mark.parametrize("seed", range(20))
def test_the_four_figures_overall_and_by_class(ultralytics, seed):
    gt, pred = without_ties(seed)
    result = boxlens.evaluate(boxlens.load(gt, pred), protocol=f"ultralytics@{ultralytics.__version__}")
    theirs = its_figures(gt, pred)
    assert result.ultralytics_classes.keys() == theirs.keys()
    for name, figures in result.ultralytics_classes.items():
        assert list(figures.values()) == pytest.approx(theirs[name], abs=1e-9)
    assert list(result.ultralytics.values()) == pytest.approx(np.mean(list(theirs.values()), axis=0), abs=1e-9)
