"""A figure is right or undefined. Only COCO's twelve numbers keep pycocotools' cap."""

import pytest

import boxlens
from boxlens.engine.metrics.breakdown import by_size
from tests.support import evaluated, scene, tp_fp_fn

SHELF = [[20 * n, 0, 20 * n + 10, 10] for n in range(300)]
BOX, FAR = [0, 0, 10, 10], [50, 50, 60, 60]


def test_a_full_shelf_has_a_map_of_one_and_cocos_cap_is_named():
    result = boxlens.evaluate(scene(SHELF, [(box, 0.9) for box in SHELF])).to_dict()
    assert (result["map"], result["coco"]["ap50"]) == (1, pytest.approx(34 / 101))
    assert "leaves out 200 here" in result["coco_notes"][0]
    assert "coco_notes" not in boxlens.evaluate(scene([BOX], [(BOX, 0.9)])).to_dict()


@pytest.mark.parametrize("lowest", [-0.5, -0.07, -1e-9, -3.141])
def test_without_a_confidence_no_score_is_cut(lowest):
    data = scene([BOX], [(BOX, lowest), (FAR, 2)])
    result = boxlens.evaluate(data)
    assert tp_fp_fn(result) == tp_fp_fn(boxlens.evaluate(data, conf=result.conf)) == (1, 1, 0)
    assert tp_fp_fn(boxlens.evaluate(data, conf=0)) == (0, 1, 1)


@pytest.mark.parametrize("boxes", [[BOX, FAR], [FAR, BOX]])
def test_without_scores_nothing_depends_on_the_order_of_rows(boxes):
    result = boxlens.evaluate(boxlens.load([BOX], boxes))
    assert (tp_fp_fn(result), result.map) == ((1, 1, 0), None)
    assert {key: value for key, value in result.coco.items() if value} == {"ar10": 1, "ar100": 1, "ar_small": 1}


def test_without_the_images_sizes_nothing_is_small_or_large(tmp_path):
    (tmp_path / "gt.txt").write_text("0 .5 .5 .2 .2")
    (tmp_path / "pred.txt").write_text("0 .5 .5 .2 .2 .9")
    data = boxlens.load(tmp_path / "gt.txt", tmp_path / "pred.txt")
    known = [key for key, value in boxlens.evaluate(data).coco.items() if value is not None]
    assert (known, by_size(evaluated(data))) == (["ap", "ap50", "ap75", "ar1", "ar10", "ar100"], [])
