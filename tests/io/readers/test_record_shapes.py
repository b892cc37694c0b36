"""The outlines, masks and keypoints that records hold beside their boxes, and layouts as their tools vary them."""

import pickle
from types import SimpleNamespace

import numpy as np
import pytest

import boxlens
from boxlens.core.masks import rasterised, segmentation
from boxlens.io.loading import open_run, source_from
from boxlens.io.parsing.bitmaps import unpacked
from boxlens.io.source import NO_LABELS
from tests.io.readers.test_records import CAT, GEMINI_CAT, GT, lines
from tests.io.support import counts, only_warning, photo, rows
from tests.support import tp_fp_fn

TRIANGLE = [10, 10, 50, 10, 10, 50]
POINTS = [[10, 10], [50, 10], [10, 50]]
RLE = rasterised([TRIANGLE], 200, 100)
BOX, SIDES = [10, 10, 50, 50], {"x1": 10, "y1": 10, "x2": 50, "y2": 50}
CENTRED = {"x": 30, "y": 30, "width": 40, "height": 40, "class": "cat", "confidence": 0.9}
FRACTIONS = [0.05, 0.1, 0.25, 0.1, 0.05, 0.5]
LABELS = {
    "images": [{"id": 1, "file_name": "a.jpg", "width": 200, "height": 100}],
    "categories": [{"id": 0, "name": "cat"}],
    "annotations": [{"image_id": 1, "category_id": 0, "bbox": [10, 10, 40, 40], "segmentation": [TRIANGLE]}],
}


def ndjson(*annotations, splits=("val",)):
    images = (
        {"type": "image", "file": "a.jpg", "width": 200, "height": 100, "split": split, "annotations": each}
        for each, split in zip(annotations, splits, strict=True)
    )
    return lines({"type": "dataset", "class_names": {"0": "cat"}}, *images)


OUTLINED = {
    "ultralytics": [{"name": "cat", "box": SIDES, "segments": {"x": TRIANGLE[::2], "y": TRIANGLE[1::2]}}],
    "roboflow": {"predictions": [CENTRED | {"points": [{"x": x, "y": y} for x, y in POINTS]}]},
    "mmdetection": {"labels": [0], "scores": [0.9], "bboxes": [BOX], "masks": [RLE]},
    "detectron2": {"annotations": [{"bbox": BOX, "bbox_mode": 0, "category_id": 0, "segmentation": RLE}]},
    "bdd100k": {"labels": [{"category": "cat", "poly2d": [{"vertices": POINTS, "types": "LLL", "closed": True}]}]},
    "bdd100k rle": {"labels": [{"category": "cat", "box2d": SIDES, "rle": RLE}]},
    "hugging-face": {"objects": {"bbox": [[10, 10, 40, 40]], "category": [0], "segmentation": [[TRIANGLE]]}},
    "ndjson": ndjson({"segments": [[0, *FRACTIONS]]}),
    "ndjson with boxes": ndjson({"boxes": [[0, 0.15, 0.3, 0.2, 0.4]], "segments": [[0, *FRACTIONS]]}),
}


@pytest.mark.parametrize("name", OUTLINED)
def test_outlines_are_kept_and_can_be_judged(load, name):
    content = OUTLINED[name]
    if name == "detectron2":
        content = [content | {"file_name": "a.jpg"}]
    data = pickle.loads(pickle.dumps(load({"gt.json": LABELS}, {"a.json": content})))
    assert data.pred.xyxy.tolist() == [BOX]
    assert segmentation(data.pred.mask[0]) in ([TRIANGLE], RLE)
    assert tp_fp_fn(boxlens.evaluate(data, iou=0.99, iou_type="segm")) == (1, 0, 0)


class Instances:
    def get_fields(self):
        return {"pred_boxes": np.array([BOX]), "pred_classes": np.array([0]), "pred_masks": unpacked(RLE)[None]}


@pytest.mark.parametrize(
    "reply",
    [
        {"boxes": [BOX], "labels": [0], "masks": unpacked(RLE)[None, None] * 0.8 + 0.1},
        SimpleNamespace(xyxy=np.array([BOX]), class_id=np.array([0]), mask=unpacked(RLE)[None]),
        {"instances": Instances()},
    ],
    ids=["torchvision", "supervision", "detectron2"],
)
def test_bitmaps_in_memory_are_masks(folder_of, reply):
    data = boxlens.load(folder_of({"gt.json": LABELS}), {"a.jpg": reply})
    assert segmentation(data.pred.mask[0]) == RLE


def test_supervision_keeps_rotated_corners(read):
    diamond = np.array([[30.0, 10], [50, 30], [30, 50], [10, 30]])
    sunk = dict(zip(["x_min", "y_min", "x_max", "y_max"], BOX, strict=True)) | {"class_id": 0}
    detections = SimpleNamespace(xyxy=np.array([BOX]), class_id=np.array([0]), data={"xyxyxyxy": diamond[None]})
    saved = (read({"a.json": [sunk | {"xyxyxyxy": each}]}) for each in (str(diamond), diamond.tolist()))
    for data in (*saved, boxlens.load(detections, detections)):
        assert data.gt.corners.tolist() == [diamond.tolist()]


def test_a_curve_is_followed_and_not_its_control_points(read):
    arch = {"vertices": [[0, 40], [0, 0], [40, 0], [40, 40]], "types": "LCCC", "closed": True}
    assert rows(read({"a.json": {"labels": [{"category": "cat", "poly2d": [arch]}]}})) == [("a", "cat", 0, 10, 40, 40)]


def test_masks_that_are_not_read_get_one_warning(load):
    reply = [GEMINI_CAT | {"mask": "data:image/png;base64,AAAA", "confidence": 0.9}]
    data = load(GT, {"a.json": reply, "b.json": reply})
    only_warning(data, "Some masks", "only their boxes are used")
    assert data.pred.mask is None


@pytest.mark.parametrize(
    "outline", [[{"x": 1}], [[1, 2, 3], "a"], {"counts": None}, {"x": [1], "y": []}, [{"vertices": "none"}]]
)
def test_a_damaged_outline_leaves_its_box(read, outline):
    data = read({"a.json": [CAT | {"segmentation": outline}]})
    assert (data.gt.xyxy.tolist(), segmentation(data.gt.mask[0])) == ([BOX], None)


@pytest.mark.parametrize(
    "content", [[CAT | {"keypoints": {"x": [1], "y": [2]}}], ndjson({"pose": [[0, 0.5, 0.5, 0.2, 0.2, 0.5, 0.5, 2]]})]
)
def test_keypoints_are_said_to_be_unused(folder_of, content):
    run = open_run(NO_LABELS, source_from("pred", folder_of({"a.json": content})), [])
    assert run.descriptions["pred"].endswith("its keypoints are not judged")


def test_the_first_release_of_bdd100k_has_a_file_an_image(read):
    lane = {"category": "lane/road curb", "poly2d": [[1, 1, "L"], [9, 9, "L"]]}
    frames = [{"timestamp": 10000, "objects": [{"category": "car", "id": 0, "box2d": SIDES}, lane]}]
    data = read({f"{name}.json": {"name": name, "frames": frames, "attributes": {"weather": "clear"}} for name in "ab"})
    assert (rows(data), data.images[0].fields) == ([("a", "car", *BOX), ("b", "car", *BOX)], {"weather": "clear"})
    only_warning(data, "left out 2 shapes without a box")


def test_ndjson_may_repeat_a_name_in_another_split_and_use_any_key(read):
    boxes = {"boxes": [[0, 0.15, 0.3, 0.2, 0.4]]}
    data = read({"d.ndjson": ndjson(boxes, {"bboxes": boxes["boxes"]}, splits=("train", "val"))})
    assert rows(data) == [("train/a.jpg", "cat", *BOX), ("val/a.jpg", "cat", *BOX)]


@pytest.mark.parametrize("wrap", [lambda reply: reply, lambda reply: [reply], lambda reply: {"outputs": [reply]}])
def test_a_roboflow_workflow_wraps_the_reply(read, wrap):
    reply = {"count": 1, "predictions": {"image": {"width": 200, "height": 100}, "predictions": [CENTRED]}}
    data = read({"a.json": wrap(reply)})
    assert (rows(data), data.images[0].size) == ([("a", "cat", *BOX)], (200, 100))


@pytest.mark.parametrize(
    "reply",
    [
        {"<REGION_PROPOSAL>": {"bboxes": [BOX], "labels": [""]}},
        {"objects": {"bbox": [[10, 10, 40, 40]], "area": [1600]}},
        [{"box_2d": GEMINI_CAT["box_2d"]}],
    ],
)
def test_records_may_have_no_class_at_all(load, reply):
    assert counts(load(GT, {"a.json": reply})) == (1, 0, 0)


def test_a_class_under_an_unknown_key_is_not_passed_over(read):
    data = read({"a.json": [{"box_2d": GEMINI_CAT["box_2d"], "animal": "dog"}], "a.jpg": photo()})
    only_warning(data, "no class: 1")
