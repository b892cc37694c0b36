"""The lvis package as an oracle. It brings OpenCV, so `.ci/run` installs it apart."""

import json

import numpy as np
import pytest
from pycocotools import mask as rle

import boxlens
from tests.oracle import write_lvis
from tests.support import random_sides, real

lvis = pytest.importorskip("lvis")

_KEYS = {
    **{key.lower(): key for key in ("AP", "AP50", "AP75")},
    **{f"ap_{part}": f"AP{part[0]}" for part in ("small", "medium", "large", "rare", "common", "frequent")},
    **{f"ar_{size}": f"AR{size[0]}@{{}}" for size in ("small", "medium", "large")},
    "ar": "AR@{}",
}


@pytest.fixture(autouse=True)
def name_that_numpy_has_dropped(monkeypatch):
    monkeypatch.setattr(np, "float", float, raising=False)


def assert_same_figures(gt_path, pred_path, iou_type="bbox", max_dets=300):
    truth = lvis.LVIS(str(gt_path))
    theirs = lvis.LVISEval(truth, lvis.LVISResults(truth, str(pred_path), max_dets=max_dets), iou_type)
    theirs.params.max_dets = max_dets
    theirs.run()
    ours = boxlens.evaluate(boxlens.load(gt_path, pred_path), iou_type=iou_type, max_dets=max_dets).lvis
    assert {key: -1 if value is None else value for key, value in ours.items()} == pytest.approx(
        {key: theirs.results[name.format(max_dets)] for key, name in _KEYS.items()}, abs=1e-9
    )


@pytest.mark.parametrize("seed", range(24))
def test_seeded_boxes(seed, tmp_path):
    # Every other set has more predictions on an image than the cap keeps.
    shape = {"images": 4, "objects": 6, "predictions": 500} if seed % 2 else {"images": 14}
    sides = random_sides(seed, classes=5, difficult=False, crowds=seed % 3 == 0, **shape)
    assert_same_figures(*write_lvis(tmp_path, *sides, seed), max_dets=7 if seed % 4 > 1 else 300)


@pytest.mark.parametrize("seed", range(4))
def test_seeded_masks(seed, tmp_path):
    paths = write_lvis(tmp_path, *random_sides(seed, images=10, classes=5, difficult=False, crowds=False), seed)
    labels, results = (json.loads(path.read_text()) for path in paths)
    for image in labels["images"]:
        image.update(width=200, height=200)
    for record in (*labels["annotations"], *results):
        left, top, width, height = record["bbox"]
        record["segmentation"] = [[left + 4, top + 4, left + width + 4, top + 4, left + 4, top + height + 4]]
    for record in results:
        mask = rle.frPyObjects(record["segmentation"], 200, 200)[0]
        record["segmentation"] = mask | {"counts": mask["counts"].decode()}
        del record["bbox"]
    for path, content in zip(paths, (labels, results), strict=True):
        path.write_text(json.dumps(content))
    assert_same_figures(*paths, "segm")


@pytest.mark.parametrize(("results", "iou_type"), [("pred-boxes.json", "bbox"), ("pred-masks.json", "segm")])
def test_a_hundred_lvis_images(results, iou_type):
    assert_same_figures(real("lvis-100") / "gt.json", real("lvis-100") / results, iou_type)
