import json

import numpy as np
import pytest
from pycocotools import mask as coco_mask

import boxlens
from boxlens.core import masks
from tests import oracle
from tests.support import real, tp_fp_fn

WIDTH, HEIGHT = 200, 150
TRIANGLE = [[20, 20, 120, 20, 20, 120]]
OTHER_HALF = [[120, 120, 120, 20, 20, 120]]


def twelve(result):
    return [-1 if value is None else value for value in result.coco.values()]


def write(folder, labels, results, images=1):
    content = {
        "info": {},
        "images": [{"id": n, "file_name": f"{n}.jpg", "width": WIDTH, "height": HEIGHT} for n in range(1, images + 1)],
        "categories": [{"id": 1, "name": "cat"}, {"id": 2, "name": "dog"}],
        "annotations": [{"id": number, **label} for number, label in enumerate(labels, 1)],
    }
    (folder / "gt.json").write_text(json.dumps(content))
    (folder / "pred.json").write_text(json.dumps(results))
    return folder / "gt.json", folder / "pred.json"


def one_pair(folder, label, *predicted):
    record = {"image_id": 1, "category_id": 1, "bbox": [20, 20, 100, 100]}
    results = [record | {"segmentation": mask, "score": 0.9 - n / 10} for n, mask in enumerate(predicted)]
    return boxlens.load(*write(folder, [record | {"segmentation": label, "area": 5000}], results))


def random_scenes(seed, with_boxes):
    """Polygons of one or two parts, which may cross themselves or the edge; crowds as uncompressed runs."""
    rng, labels, results = np.random.default_rng(seed), [], []
    for image in np.repeat([1, 2, 3], 6).tolist():
        centre, radius = rng.uniform(0, (WIDTH, HEIGHT)), rng.choice([12, 35, 90])
        angles = np.sort(rng.uniform(0, 2 * np.pi, (rng.integers(1, 3), 9)))
        parts = centre + radius * np.stack([np.cos(angles), np.sin(angles)], axis=-1)
        record = {"image_id": image, "category_id": int(rng.integers(1, 3))}
        for error in (0, *rng.uniform(0.02, 0.3, rng.integers(0, 4))):
            polygons = (parts + rng.normal(0, error * radius, parts.shape)).reshape(len(parts), -1).round(2).tolist()
            rle = masks.rasterised(polygons, WIDTH, HEIGHT)
            # A model's box is its own output, and need not hold its mask.
            box = (coco_mask.toBbox(rle) * [1, 1, 0.8, 0.9]).tolist()
            if error:
                results.append(record | {"segmentation": rle, "score": round(rng.random(), 1)})
                results[-1] |= {"bbox": box} if with_boxes else {}
            else:
                crowd = int(rng.random() < 0.15)
                mask = rle | {"counts": masks.run_lengths(rle).tolist()} if crowd else polygons
                labels.append(record | {"segmentation": mask, "iscrowd": crowd, "bbox": box})
                labels[-1]["area"] = int(coco_mask.area(rle))
    return labels, results


@pytest.mark.parametrize("with_boxes", [True, False])
@pytest.mark.parametrize("seed", range(8))
def test_the_twelve_mask_numbers_are_those_of_pycocotools(tmp_path, seed, with_boxes):
    paths = write(tmp_path, *random_scenes(seed, with_boxes), images=3)
    result = boxlens.evaluate(boxlens.load(*paths), iou_type="segm" if with_boxes else None)
    assert twelve(result) == pytest.approx(oracle.evaluated(*paths, "segm").stats, abs=1e-9)


def test_cocos_own_example_results_need_no_flag():
    paths = real("coco-masks") / "gt.json", real("coco-masks") / "pred.json"
    result = boxlens.evaluate(boxlens.load(*paths))
    assert (result.iou_type, round(result.coco["ap"], 6)) == ("segm", 0.319545)
    assert twelve(result) == pytest.approx(oracle.evaluated(*paths, "segm").stats, abs=1e-9)


def test_masks_beside_boxes_are_judged_only_on_request(tmp_path):
    data = one_pair(tmp_path, TRIANGLE, OTHER_HALF)
    assert tp_fp_fn(boxlens.evaluate(data)) == (1, 0, 0)
    assert boxlens.evaluate(data).to_dict()["reduced_to_boxes"] == {"gt": 1, "pred": 1}
    assert tp_fp_fn(boxlens.evaluate(data, iou_type="segm")) == (0, 1, 1)


def test_suppression_overlaps_masks_too(tmp_path):
    data = one_pair(tmp_path, TRIANGLE, OTHER_HALF, TRIANGLE, TRIANGLE)
    for method in ("greedy_0.5", "diou_0.5", "containment_0.5"):
        assert tp_fp_fn(boxlens.evaluate(data, iou_type="segm", nms=method)) == (1, 1, 0), method


def test_masks_are_refused_where_a_side_has_none(tmp_path):
    with pytest.raises(boxlens.InputError, match="The predictions have no masks"):
        boxlens.evaluate(one_pair(tmp_path, TRIANGLE, None), iou_type="segm")


@pytest.mark.parametrize(
    ("mask", "iou", "warning"),
    [
        ([], 0.5, "1 prediction has no mask, the first being P2 on 1.jpg"),
        ([[20, 20, 120, 120]], 0.5, "cannot be read"),
        ([[20, 20, 120, 20, 20]], 0.5, "cannot be read"),
        ("none", 0.5, "cannot be read"),
        ({"size": [HEIGHT, WIDTH], "counts": "44"}, 0.5, "cannot be read"),
        ({"size": [WIDTH, HEIGHT], "counts": [0, WIDTH * HEIGHT]}, 0.5, "other proportions"),
        (masks.rasterised([[2 * value for value in TRIANGLE[0]]], 2 * WIDTH, 2 * HEIGHT), 1, "scaled to its image"),
        ([[20, 20, 60, 60, 120, 120]], 0, "covers no pixel"),
        ([[-9e8, 20, -8e8, 20, -9e8, 120]], 0, "covers no pixel"),
        ([[20, 20, 9e8, 20, 20, 120]], 5000 / 18000, None),
        ([[20, 20, 120, 20, 20, 120, 120, 120]], 1 / 3, None),
    ],
)
def test_an_odd_mask_is_mended_and_reported(tmp_path, mask, iou, warning):
    result = boxlens.evaluate(one_pair(tmp_path, TRIANGLE, TRIANGLE, mask), iou_type="segm")
    assert result._evaluation.overlap_index.best_same.iou[1] == pytest.approx(iou, abs=0.02)
    about_masks = [text for text in result.to_dict()["warnings"] if "mask" in text]
    assert [warning in text for text in about_masks] == ([True] if warning else [])
