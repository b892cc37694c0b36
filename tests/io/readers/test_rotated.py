"""Rotated boxes: DOTA, YOLO's rotated rows, and corners that make no convex quadrilateral."""

import itertools
import json
import math

import numpy as np
import pytest
import shapely

import boxlens
from boxlens.io.pairing.quadrilaterals import repaired
from tests.io.examples import voc_file, voc_object
from tests.io.readers.test_coco import data_set, record
from tests.io.support import counts, only_warning, open_upload_set, photo, refused, rows, under, upload_set_of
from tests.support import real, tp_fp_fn

SHIP = "20 10 60 30 50 50 10 30"
CORNERS = [[20, 10], [60, 30], [50, 50], [10, 30]]
IN_FRACTIONS = "0.1 0.1 0.3 0.3 0.25 0.5 0.05 0.3"
HEADER = "imagesource:GoogleEarth\ngsd:0.25\n"


def test_the_aerial_set_needs_no_flag():
    folder = real("aerial")
    data = boxlens.load(folder / "labelTxt", folder / "results", folder / "images")
    result = boxlens.evaluate(data, protocol="voc07")
    assert (tp_fp_fn(result), result.counts.ignored, data.warnings) == ((445, 239, 149), 4, [])
    assert result.map == pytest.approx(0.642390, abs=5e-7)
    assert tp_fp_fn(boxlens.evaluate(data, protocol="voc07", iou_type="bbox")) == (495, 189, 99)


@pytest.mark.parametrize("header", [HEADER, ""])
def test_dota_labels(read, header):
    data = read({"a.txt": f"{header}{SHIP} ship 0\n{SHIP} storage tank 1\n{SHIP} plane 2\n{SHIP} car", "b.txt": header})
    assert [row[1:] for row in rows(data)] == [
        (name, 10, 10, 60, 50) for name in ("ship", "storage tank", "plane", "car")
    ]
    assert (data.gt.corners[0].tolist(), data.gt.difficult.tolist()) == (CORNERS, [False, True, True, False])
    assert (len(data.images), data.images[0].fields.get("gsd"), data.warnings) == (2, "0.25" if header else None, [])


def test_dota_rows_with_a_score_in_place_of_the_flag(read):
    data = read({"a.txt": f"{SHIP} ship 0.7\n{SHIP} car 1"}, "pred")
    assert (data.pred.score.tolist(), data.pred.difficult.any()) == ([0.7, 1], False)


@pytest.mark.parametrize("image", ["P0001", "17", "my photo"])
def test_dota_results_take_their_class_from_the_file(load, image):
    pred = {"Task1_small-vehicle.txt": f"{image} 0.9 {SHIP}", "Task1_plane.txt": ""}
    data = load({f"{image}.txt": f"{SHIP} small-vehicle 0"}, pred)
    assert (rows(data, "pred"), counts(data)) == ([(image, "small-vehicle", 10, 10, 60, 50, 0.9)], (1, 0, 0))


def test_dropped_dota_files_sort_themselves():
    labels = {"a.txt": f"{HEADER}{SHIP} ship 0\n", "b.txt": f"{HEADER}{SHIP} car 1\n{SHIP} ship 0", "c.txt": HEADER}
    results = {"Task1_ship.txt": f"a 0.9 {SHIP}\nb 0.8 {SHIP}", "Task1_car.txt": f"b 0.4 {SHIP}", "Task1_plane.txt": ""}
    for files in labels | results, under("labelTxt", labels) | under("results", results):
        (run,) = open_upload_set(upload_set_of(files))
        assert (counts(run.data), run.descriptions["gt"]) == ((2, 0, 0), "DOTA; rotated boxes in pixels")
    assert {part.name for part in upload_set_of(files).parts} == {"labelTxt", "results"}


@pytest.mark.parametrize(
    "odd", ["1 2 3 4 5 6 ship 0", "1 2 3 4 5 6 7 ship 0", "1 2 3 4 5 6 7 8", "1 2 x 4 5 6 7 8 ship 0"]
)
def test_an_odd_dota_row_is_left_out_and_located(read, odd):
    data = read({"a.txt": f"{HEADER}{SHIP} ship 0\n{odd}"})
    assert (len(data.gt), data.classes) == (1, ("ship",))
    assert only_warning(data, "left out 1 shape", "a.txt, line 4").unreadable


def test_dota_results_without_a_usable_row_are_refused(read):
    with refused("Task1_ship.txt, line 1: expected image score x1"):
        read({"Task1_ship.txt": "a 0.9 10 10 60 50"}, "pred", format_name="dota-results")


def test_other_files_beside_dota_results_are_skipped_aloud(read):
    data = read({"Task1_ship.txt": f"a 0.9 {SHIP}", "Task2_ship.txt": "a 0.9 10 10 60 50"}, "pred")
    assert len(data.pred) == 1
    only_warning(data, "skipped 1 file", "Task2_ship.txt")


@pytest.mark.parametrize("row", ["0 0.175 0.3 0.25 0.4 0.9", f"0 {IN_FRACTIONS} 0.9", "0 0.9 10 10 60 50"])
def test_a_photo_may_be_called_like_a_result_file(read, row):
    data = read({"task1_001.txt": row, "task1_001.jpg": photo()}, "pred")
    assert rows(data, "pred") == [("task1_001.jpg", "0", 10, 10, 60, 50, 0.9)]


@pytest.mark.parametrize(("side", "more"), [("gt", ""), ("pred", " 0.9"), ("pred", " 0.9 7")])
def test_yolos_rotated_rows(read, side, more):
    boxes = getattr(read({"a.txt": f"0 {IN_FRACTIONS}{more}\n1 0.5 0.5 0.2 0.2{more}", "a.jpg": photo()}, side), side)
    assert (boxes.corners[0].tolist(), boxes.is_rotated.tolist(), boxes.mask) == (CORNERS, [True, False], None)


@pytest.mark.parametrize(
    "text",
    [f"0 {IN_FRACTIONS}\n0 0.5 0.5 0.6 0.5 0.6 0.7", "0 0.1 0.1 0.9 0.1 0.6 0.5 0.4 0.5"],
    ids=["mixed", "tapered"],
)
def test_four_points_among_other_polygons_or_far_from_a_rectangle_are_a_polygon(read, text):
    labels = read({"a.txt": text, "a.jpg": photo()}).gt
    assert (labels.corners, None in labels.mask) == (None, False)


@pytest.mark.parametrize(
    ("written", "fix"),
    [
        ("40 20 120 60 100 100 20 60", "resized=400x200"),
        ("10 20 30 60 50 50 30 10", "swap-xy"),
        (IN_FRACTIONS, "fractions"),
    ],
)
def test_corners_follow_a_fix(read, written, fix):
    assert read({"a.txt": f"{written} ship 0", "a.jpg": photo()}, fixes=fix).gt.corners.tolist() == [CORNERS]


def test_no_notation_parts_a_box_from_its_corners(read):
    assert rows(read({"a.txt": f"{SHIP} ship 0"}, box="ltwh"))[0][2:] == (10, 10, 60, 50)


@pytest.mark.parametrize(
    ("odd", "words", "areas"),
    [
        ("0 0 10 10 10 0 0 10", "whose sides cross", [1000, 100]),
        ("0 0 10 0 2 2 0 10", "with one corner between the other three", [1000, 50]),
        ("0 0 0.1 0.3 0.2 0.6 0.3 0.9", "with no area", [1000]),
        ("5 5 5 5 5 5 5 5", "with no area", [1000]),
    ],
)
def test_unsound_corners_are_repaired_or_left_out_aloud(read, odd, words, areas):
    data = read({"a.txt": f"{SHIP} ship 0\n{odd} ship 0"})
    assert shapely.area(shapely.polygons(data.gt.corners)).tolist() == areas
    only_warning(data, f"1 rotated box {words}", "a.txt, line 2")


def test_any_four_points_become_their_convex_hull():
    grid = np.array([*itertools.product(range(3), repeat=8)], float).reshape(-1, 4, 2)
    points = np.concatenate([grid, np.random.default_rng(0).random((2000, 4, 2))])
    corners, crossed, dented, flat = repaired(points)
    hull = shapely.area(shapely.convex_hull(shapely.multipoints(points)))
    np.testing.assert_allclose(shapely.area(shapely.polygons(corners)), hull, atol=1e-12)
    assert (flat == (hull == 0)).all()
    assert (corners == points)[~(crossed | dented)].all()


def test_boxes_that_cross_in_one_upright_box_are_no_repeats(read):
    crossing = "0 2 2 0 20 18 18 20 pole 0\n18 0 20 2 2 20 0 18 pole 0"
    data = read({"a.txt": crossing, "b.txt": crossing})
    assert (len(data.gt), data.warnings) == (4, [])


def test_rotated_boxes_may_reach_over_the_edge(read):
    at_edge = "\n".join(f"{x} -15 {x + 20} 5 {x} 25 {x - 20} 5 ship 0" for x in (30, 80, 130))
    assert read({"a.txt": at_edge, "a.jpg": photo()}).warnings == []
    files = {"a.txt": f"{at_edge}\n190 90 290 100 280 150 180 140 ship 0", "a.jpg": photo()}
    only_warning(read(files), "1 box reaching far outside the image", "line 4")
    cut = read(files, fixes="clip")
    assert (cut.gt.corners[3].max(axis=0).tolist(), cut.gt.xyxy[3].tolist()) == ([200, 100], [180, 90, 200, 100])


def test_an_unreadable_rotation_is_not_taken_for_0(read):
    in_voc = (voc_object("cat", 10, 20, 40, 60, more=f"<rotation>{each}</rotation>") for each in (0, "left"))
    in_coco = (record(attributes={"rotation": each}) for each in (None, "left"))
    for files in {"a.xml": voc_file("".join(in_voc))}, data_set(*in_coco):
        data = read(files)
        assert (len(data.gt), data.gt.corners) == (1, None)
        only_warning(data, "eft out 1 ", " 2", "rotation")


@pytest.mark.parametrize("beside", [{}, {"bbox": [0, 0, 9, 9]}])
def test_hotcocos_rotated_boxes(read, beside):
    record = {"image_id": 1, "category_id": 1, "obb": [50, 40, 60, 20, math.pi / 2], **beside}
    data = read({"gt.json": json.dumps({"annotations": [record]})})
    assert data.gt.corners.tolist() == [[[60, 10], [60, 70], [40, 70], [40, 10]]]
    assert data.gt.xyxy.tolist() == [[40, 10, 60, 70]]
