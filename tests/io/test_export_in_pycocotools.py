"""What boxlens writes as COCO, judged by pycocotools."""

import json

import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import boxlens
from boxlens.cli import main
from tests.io.support import write

AP, AP_SMALL, AP_LARGE = 0, 3, 5


def command(*arguments):
    with pytest.raises(SystemExit) as ended:
        main([*map(str, arguments)])
    assert ended.value.code == 0


def figures(labels, results):
    truth = COCO(labels)
    judge = COCOeval(truth, truth.loadRes(json.loads(results.read_text())), "bbox")
    judge.evaluate()
    judge.accumulate()
    judge.summarize()
    return judge.stats.round(6)


def data_set(image_id=1, category_id=1, area=40_000):
    record = {"id": 1, "image_id": image_id, "category_id": category_id, "bbox": [10, 10, 200, 200], "iscrowd": 0}
    return {
        "info": {},
        "images": [{"id": image_id, "file_name": "a.jpg", "width": 400, "height": 400}],
        "categories": [{"id": category_id, "name": "cat"}],
        "annotations": [record | {"area": area}],
    }


def result(image_id=1, category_id=1):
    return [{"image_id": image_id, "category_id": category_id, "bbox": [10, 10, 200, 200], "score": 0.9}]


def test_an_area_of_zero_is_small(tmp_path):
    write(tmp_path, {"gt.json": data_set(area=0), "pred.json": result()})
    paths = tmp_path / "gt.json", tmp_path / "pred.json"
    assert figures(*paths)[[AP_SMALL, AP_LARGE]].tolist() == [1, -1]
    assert boxlens.load(*paths).gt.size_area.tolist() == [0]
