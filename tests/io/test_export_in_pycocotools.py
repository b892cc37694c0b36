"""What boxlens writes as COCO, judged by pycocotools."""

import json
from dataclasses import replace

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import boxlens
from boxlens.cli import main
from boxlens.core.boxes import Boxes
from boxlens.core.images import ImageInfo
from boxlens.io.writers.labels import ADDED
from boxlens.io.writers.registry import export
from tests.io.examples import voc_file, voc_object
from tests.io.support import labels_at, write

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


@pytest.mark.parametrize("ids", [("7", "1"), (7, "1"), ("7", 1), (7, 1), ("007", "cat"), (2**62, 1)])
@pytest.mark.parametrize("kind", ["table", "results", "folders"])
def test_kept_boxes_spell_their_ids_as_the_labels_do(tmp_path, ids, kind):
    predictions = {
        "table": {"pred/p.csv": "image,label,x1,y1,x2,y2,score\na.jpg,cat,10,10,210,210,0.9\n"},
        "results": {"pred/p.json": result(*ids)},
        "folders": {"pred/a/p.json": result(*ids), "pred/b/p.json": []},
    }
    write(tmp_path, {"gt.json": data_set(*ids)} | predictions[kind])
    command("nms", "--gt", tmp_path / "gt.json", "--pred", tmp_path / "pred", "--out", tmp_path / "kept.json")
    (record,) = json.loads((tmp_path / "kept.json").read_text())
    assert (record["image_id"], record["category_id"]) == ids
    assert figures(tmp_path / "gt.json", tmp_path / "kept.json")[AP] == 1


def test_ids_that_are_added_to_text_ids_are_text(tmp_path):
    labels = labels_at(write(tmp_path, {"gt.json": data_set("7", "1")}))
    added = replace(Boxes.from_xyxy([1, 1, 9, 9], 1, 1), row=np.array([ADDED]))
    images, classes = (*labels.images, ImageInfo("b.jpg", (50, 50))), (*labels.classes, "dog")
    labels = replace(labels, boxes=labels.boxes.followed_by(added), images=images, classes=classes)
    write(tmp_path, {"out.json": export(labels, "coco").files["gt.json"], "pred.json": result("7", "1")})
    truth = COCO(tmp_path / "out.json")
    assert (sorted(truth.getImgIds()), sorted(truth.getCatIds())) == (["7", "8"], ["1", "2"])
    assert figures(tmp_path / "out.json", tmp_path / "pred.json")[AP] == 0.5


def test_a_difficult_object_that_is_not_found_is_no_miss(tmp_path):
    objects = voc_object("cat", 10, 10, 210, 210) + voc_object("cat", 300, 0, 390, 90, more="<difficult>1</difficult>")
    write(tmp_path, {"voc/a.xml": voc_file(objects, "a.jpg", (400, 400)), "pred.json": result()})
    command("convert", "--gt", tmp_path / "voc", "--to", "coco", "--out", tmp_path / "gt.json")
    assert figures(tmp_path / "gt.json", tmp_path / "pred.json")[AP] == 1
    assert boxlens.evaluate(boxlens.load(tmp_path / "gt.json", tmp_path / "pred.json")).counts.fn == 0
