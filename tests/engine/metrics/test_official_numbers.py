import numpy as np
import pytest

import boxlens
from tests import oracle
from tests.support import indoor, random_sides, real, scene, tp_fp_fn


@pytest.mark.parametrize("seed", range(16))
def test_the_twelve_numbers_equal_pycocotools(seed, tmp_path):
    # Every other set has far more than 100 predictions of one class on an image; scale 1.37 makes sums inexact.
    crowded = {"images": 3, "objects": 40, "predictions": 400, "classes": 2} if seed % 2 else {"images": 12}
    sides = random_sides(seed, difficult=False, **crowded)
    paths = oracle.write_coco(tmp_path, *sides, seed, scale=1.37 if seed % 4 > 1 else 1)
    result = boxlens.evaluate(boxlens.load(*paths))
    ours = [-1 if value is None else value for value in result.coco.values()]
    assert ours == pytest.approx(oracle.evaluated(*paths).stats.tolist(), abs=1e-9)
    assert result.map == pytest.approx(oracle.uncapped_ap50(*paths), abs=1e-9)


def test_counts_have_no_cap_but_ap_has():
    boxes = [[20 * i, 0, 20 * i + 10, 10] for i in range(200)]
    result = boxlens.evaluate(scene(boxes, [(box, 0.5) for box in boxes]))
    assert (result.counts.tp, result.coco["ar100"]) == (200, 0.5)


def test_no_predictions_score_zero():
    coco = boxlens.evaluate(scene([[0, 0, 10, 10]], [])).coco
    assert (coco["ap"], coco["ar100"], coco["ap_large"]) == (0, 0, None)


def test_indoor():
    data = indoor()
    assert tp_fp_fn(boxlens.evaluate(data)) == (266, 228, 420)
    assert tp_fp_fn(boxlens.evaluate(data, conf=0.5)) == (133, 52, 553)
    assert tp_fp_fn(boxlens.evaluate(data, iou=0.75)) == (124, 370, 562)
    coco = boxlens.evaluate(data).coco
    assert (coco["ap"], coco["ap50"]) == pytest.approx((0.149298, 0.311953), abs=5e-7)
    assert boxlens.evaluate(data, protocol="voc").map == pytest.approx(0.3105, abs=5e-5)


def test_the_published_voc_example():
    folder = real("worked-example")
    data = boxlens.load(folder / "groundtruths", folder / "detections", gt_box="ltwh", pred_box="ltwh")
    voc, voc07 = (boxlens.evaluate(data, iou=0.3, protocol=name) for name in ("voc", "voc07"))
    assert tp_fp_fn(voc) == (7, 17, 8)
    assert (voc.map, voc07.map) == pytest.approx((0.245687, 0.268398), abs=5e-7)
    assert tp_fp_fn(boxlens.evaluate(data, iou=0.3, rule="best_any")) == (6, 18, 9)


def test_a_hundred_coco_images():
    paths = real("coco-100") / "gt.json", real("coco-100") / "pred.json"
    ours = np.array(list(boxlens.evaluate(boxlens.load(*paths)).coco.values()))
    known = [0.503647, 0.696973, 0.571667, 0.593252, 0.557991, 0.489363, 0.386813, 0.593680, 0.595353]
    assert ours[:9] == pytest.approx(known, abs=5e-7)


@pytest.mark.parametrize("max_dets", [20, 300, 0])
def test_another_cap_equals_pycocotools_with_that_cap(max_dets, tmp_path):
    paths = oracle.write_coco(tmp_path, *random_sides(1, images=3, predictions=500, classes=2, difficult=False), 1)
    theirs = oracle.evaluated(*paths, cap=max_dets or 10**6).eval
    precision, recall = theirs["precision"][..., 0, -1], theirs["recall"][..., 0, -1]
    ours = boxlens.evaluate(boxlens.load(*paths), max_dets=max_dets).coco
    assert (ours["ap"], ours["ar100"]) == pytest.approx((precision[precision >= 0].mean(), recall[recall >= 0].mean()))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"max_dets": -1}, "whole number"),
        ({"max_dets": 1.5}, "whole number"),
        ({"max_dets": 5, "protocol": "voc"}, "VOC has no cap"),
    ],
)
def test_a_cap_that_cannot_be(settings, words):
    with pytest.raises(boxlens.InputError, match=words):
        boxlens.evaluate(scene([[0, 0, 10, 10]], []), **settings)
