"""Masks of every format, loaded as COCO's `segmentation` in the pixels of the image."""

import base64
import io
import pickle

import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as coco_mask

import boxlens
from boxlens.core import masks
from boxlens.core.shapes import of_mask
from tests.io.readers.test_coco import data_set, record, results
from tests.io.readers.test_shapes import SIZE, boxes, cvat, label_studio, labelme, result
from tests.io.support import counts, only_warning, photo

TRIANGLE = [10, 20, 40, 20, 40, 60]
# Two rows of four pixels at (10, 20), and one more under the first.
FLAG = np.zeros((100, 200), np.uint8)
FLAG[20:22, 10:14] = FLAG[22, 10] = 1
# FLAG, as Label Studio's own `mask2rle` packs it.
BRUSH = [
    0,
    1,
    56,
    128,
    57,
    27,
    255,
    62,
    167,
    0,
    191,
    255,
    192,
    195,
    192,
    47,
    255,
    240,
    48,
    240,
    8,
    255,
    255,
    156,
    152,
    0,
]
CVAT_FLAG = '<mask label="cat" rle="0, 9, 3" left="10" top="20" width="4" height="3" group_id="1"/>'


def rle_of(pixels):
    rle = coco_mask.encode(np.asfortranarray(pixels))
    return rle | {"counts": rle["counts"].decode()}


def png(pixels):
    Image.fromarray(pixels).save(stream := io.BytesIO(), "PNG")
    return base64.b64encode(stream.getvalue()).decode()


def labelme_flag(content):
    return labelme({"shape_type": "mask", "points": [[10, 20], [13, 22]], "mask": content})


def brush(kind="brushlabels", rle=BRUSH):
    return {"type": kind, "id": "b", **SIZE, "value": {"format": "rle", "rle": rle, kind: ["cat"]}}


def mask_only(segmentation):
    return {"segmentation": segmentation, "image_id": 1, "category_id": 1}


def first_mask(table):
    # Worker processes get their boxes pickled.
    return masks.segmentation(pickle.loads(pickle.dumps(table.mask[0])))


@pytest.mark.parametrize(
    "files",
    [
        data_set(record(segmentation=[TRIANGLE])),
        {"a.txt": "0 0.05 0.2 0.2 0.2 0.2 0.6", "a.jpg": photo()},
        cvat('<polygon label="cat" points="10,20;40,20;40,60"/>'),
        labelme({"shape_type": "polygon", "points": [[10, 20], [40, 20], [40, 60]]}),
        label_studio(result("polygonlabels", points=[[5, 20], [20, 20], [20, 60]])),
    ],
)
def test_polygons(read, files):
    data = read(files)
    assert (first_mask(data.gt), boxes(data), data.gt.masks_only) == ([TRIANGLE], [(10, 20, 40, 60)], False)


@pytest.mark.parametrize(
    ("files", "box"),
    [
        (cvat('<ellipse label="cat" cx="50" cy="40" rx="20" ry="5" rotation="90"/>'), (45, 20, 55, 60)),
        (label_studio(result("ellipselabels", x=25, y=40, radiusX=10, radiusY=5, rotation=90)), (45, 20, 55, 60)),
        (labelme({"shape_type": "circle", "points": [[50, 40], [56, 48]]}), (40, 30, 60, 50)),
    ],
)
def test_ellipses(read, files, box):
    data = read(files)
    shape = of_mask(first_mask(data.gt))
    assert (boxes(data), shape.bounds) == ([box], pytest.approx(box))
    assert shape.area == pytest.approx(100 * np.pi, rel=0.002)


@pytest.mark.parametrize(
    "files",
    [
        data_set(mask_only(rle_of(FLAG))),
        data_set(mask_only({"size": [100, 200], "counts": masks.run_lengths(rle_of(FLAG)).tolist()})),
        cvat(CVAT_FLAG),
        labelme_flag(png(FLAG[20:23, 10:14])),
        label_studio(brush()),
        label_studio(brush("brush"), brush("labels")),
        {"min.json": [{"image": "a.jpg", "id": 1, "annotation_id": 1, "tag": [brush()["value"] | SIZE]}]},
    ],
)
def test_bitmaps(read, files):
    data = read(files)
    assert (masks.compressed(first_mask(data.gt)), boxes(data), data.warnings) == (rle_of(FLAG), [(10, 20, 14, 23)], [])


def test_a_group_of_a_bitmap_and_a_polygon(read):
    data = read(cvat(CVAT_FLAG, '<polygon label="cat" points="50,50;60,50;60,60;50,60" group_id="1"/>'))
    both = FLAG.copy()
    both[50:60, 50:60] = 1
    assert (first_mask(data.gt), boxes(data)) == (rle_of(both), [(10, 20, 60, 60)])


def test_a_bitmap_is_cut_at_the_edge(read):
    data = read(cvat('<mask label="cat" rle="0, 400" left="-1" top="81" width="20" height="20"/>'))
    assert of_mask(first_mask(data.gt)).bounds == (0, 81, 19, 100)


@pytest.mark.parametrize(
    "files",
    [
        *(cvat(CVAT_FLAG.replace("0, 9, 3", rle)) for rle in ("0, 9", "", "many", "0, 15, -3", "9" * 30)),
        *(labelme_flag(content) for content in ("no picture", png(FLAG)[:80])),
    ],
)
def test_a_damaged_bitmap_keeps_its_box_and_is_reported_when_masks_are_judged(load, files):
    data = load(files, {"a.json": [{"image_id": "a", "category_id": "cat", "score": 1, "segmentation": rle_of(FLAG)}]})
    assert (boxes(data), first_mask(data.gt)) == ([(10, 20, 14, 23)], None)
    assert "1 label has a mask that cannot be read" in " ".join(boxlens.evaluate(data).to_dict()["warnings"])


@pytest.mark.parametrize("rle", [BRUSH[:-6], [0, 0, 1, *BRUSH[3:]], [300], []])
def test_a_damaged_brush_is_left_out_and_located(read, rle):
    data = read(label_studio(result(), brush(rle=rle)))
    assert len(data.gt) == 1
    only_warning(data, "left out 1 shape", "task 1, result 2")


def test_results_without_a_bbox_are_measured_as_pycocotools_does(load):
    gt = data_set(record(bbox=[10, 20, 4, 3], area=5, segmentation=rle_of(FLAG)))
    data = load(gt, results(mask_only(rle_of(FLAG)) | {"area": 77}, mask_only([TRIANGLE]) | {"bbox": []}))
    assert (data.pred.xyxy.tolist(), data.pred.size_area.tolist()) == ([[10, 20, 14, 23], [10, 20, 40, 60]], [9, 600])
    assert (data.pred.masks_only, data.gt.masks_only, data.gt.size_area.tolist()) == (True, False, [5])
    assert (data.pred.sizes_stated, data.gt.sizes_stated, counts(data)) == (True, True, (1, 1, 0))


@pytest.mark.parametrize("counts_written", ["", "PPPP", "0\x01", "oooooooo0", [5], [-1, 20001], None])
def test_a_result_with_only_a_damaged_mask_is_left_out_and_located(read, counts_written):
    data = read(results(mask_only(rle_of(FLAG)), mask_only({"size": [100, 200], "counts": counts_written})), "pred")
    assert (len(data.pred), data.pred.masks_only) == (1, True)
    assert only_warning(data, "record 2 (segmentation").unreadable


@pytest.mark.parametrize(
    ("fix", "pixels", "polygon"),
    [
        ("resized=400x200", FLAG.repeat(2, 0).repeat(2, 1), [20, 40, 80, 40, 80, 120]),
        ("scale=0.5", FLAG.repeat(2, 0).repeat(2, 1), [20, 40, 80, 40, 80, 120]),
        ("letterbox=200x200", np.pad(FLAG, ((50, 50), (0, 0))), [10, 70, 40, 70, 40, 110]),
        ("scale=0.5", FLAG.repeat(2, 0).repeat(2, 1)[:100, :200], [20, 40, 80, 40, 80, 120]),
        ("swap-xy", FLAG.T, [20, 10, 20, 40, 60, 40]),
    ],
)
def test_masks_follow_a_fix(load, fix, pixels, polygon):
    pred = load(data_set(record()), results(mask_only(rle_of(pixels)), mask_only([polygon])), pred_fix=fix).pred
    assert [*map(masks.segmentation, pred.mask)] == [rle_of(FLAG), [TRIANGLE]]
    assert (pred.xyxy.tolist(), pred.size_area.tolist()) == ([[10, 20, 14, 23], [10, 20, 40, 60]], [9, 600])


def test_a_mask_of_the_images_size_stays_where_only_the_boxes_were_resized(load):
    pred = results(record(bbox=[20, 40, 8, 6], segmentation=rle_of(FLAG)))
    assert first_mask(load(data_set(record()), pred, pred_fix="resized=400x200").pred) == rle_of(FLAG)


def test_no_notation_parts_a_measured_box_from_its_mask(read):
    assert read(results(mask_only(rle_of(FLAG))), "pred", box="cxcywh").pred.xyxy.tolist() == [[10, 20, 14, 23]]


def test_two_masks_in_one_box_are_no_repeats(read):
    other = record(segmentation=[[10, 20, 10, 60, 40, 60]])
    assert len(read(data_set(record(segmentation=[TRIANGLE]), other, other), fixes="drop-repeats").gt) == 2
