import pytest

import boxlens
from tests.io.support import counts, only_warning, photo, refused, rows

PHOTO = {"a.jpg": photo()}
ROW = "0 0.25 0.5 0.2 0.4"
BOX = (30, 30, 70, 70)
TRIANGLE = "0 0.15 0.3 0.35 0.3 0.2 0.7"


@pytest.mark.parametrize(
    "row",
    [
        ROW,
        "0 2.5e-01 5E-1 .2 0.4",
        "0.000000e+00 2.500000e-01 5.000000e-01 2.000000e-01 4.000000e-01",
        "0\t0,25\t0,5\t0,2\t0,4",
        TRIANGLE,
        "0 0.15 0.5 0.25 0.3 0.35 0.5 0.25 0.7",
    ],
)
def test_a_box_or_a_polygon_in_fractions_with_classes_from_zero(read, row):
    assert rows(read({"a.txt": row, "classes.txt": "cat\ndog", **PHOTO})) == [("a.jpg", "cat", *BOX)]


@pytest.mark.parametrize(
    ("row", "score"),
    [
        (f"{ROW} 0.9", 0.9),
        (f"{ROW} 1e-05", 1e-5),
        (f"{ROW} 1", 1),
        (f"{TRIANGLE} 0.9", 0.9),
        (f"{ROW} 0.9 1", 0.9),
        (f"{ROW} 0.9 17", 0.9),
        (f"{TRIANGLE} 0.9 17", 0.9),
    ],
)
def test_the_confidence_comes_last_and_then_a_track_id(read, row, score):
    data = read({"a.txt": row, **PHOTO}, "pred")
    assert (rows(data, "pred"), data.warnings) == ([("a.jpg", "0", *BOX, score)], [])


def test_a_track_id_without_a_confidence_is_no_score(read):
    files = {"a.txt": f"{ROW} 1\n1{ROW[1:]} 7", **PHOTO}
    data = read(files, "pred")
    assert data.pred.score.tolist() == [1, 1]
    assert "taken for a track id" in data.warnings[0]
    assert read(files, "pred", fixes=data.notices[0].fix.value).pred.score.tolist() == [0.01, 0.07]


def test_no_detections_means_no_file(load):
    gt = {f"{name}.txt": ROW for name in "abcd"}
    data = load(gt, {f"{name}.txt": f"{ROW} 0.9" for name in "abc"}, {f"{name}.jpg": photo() for name in "abcd"})
    assert (counts(data), data.warnings) == ((3, 0, 1), [])


def test_no_detections_at_all_means_an_empty_folder(folder_of, tmp_path):
    (tmp_path / "run").mkdir()
    data = boxlens.load(folder_of({"a.txt": ROW, **PHOTO}), tmp_path / "run")
    assert counts(data) == (0, 0, 1)
    only_warning(data, "run is empty")


def test_a_rerun_appends_the_same_rows(load):
    sides = {"a.txt": ROW}, {"a.txt": f"{ROW} 0.9\n" * 2}, PHOTO
    only_warning(load(*sides), "1 box repeated exactly", "a.txt, line 2", "--pred-fix drop-repeats")
    assert counts(load(*sides, pred_fix="drop-repeats")) == (1, 0, 0)


def test_the_confidence_may_come_second(load):
    sides = {"a.txt": ROW}, {"a.txt": "0 0.9 0.25 0.5 0.2 0.4"}, PHOTO
    only_warning(load(*sides), "second column", "--pred-fix score-second")
    assert rows(load(*sides, pred_fix="score-second"), "pred") == [("a.jpg", "0", *BOX, 0.9)]


@pytest.mark.parametrize(("shape", "points"), [("[2, 2]", "0.1 0.1 0.9 0.9"), ("[2, 3]", "0.1 0.1 2 0.9 0.9 1")])
def test_pose_rows_are_not_polygons(load, shape, points):
    gt = {"a.txt": f"{ROW} {points}", "data.yaml": f"names: [person]\nkpt_shape: {shape}"}
    data = load(gt, {"a.txt": f"{ROW} 0.1 0.1 0.8 0.9 0.9 0.7 0.6"}, PHOTO)
    assert (rows(data), rows(data, "pred")) == ([("a.jpg", "person", *BOX)], [("a.jpg", "person", *BOX, 0.6)])


def test_pose_rows_without_their_yaml_are_not_misread_in_silence(read):
    with refused("a.txt, line 1", "kpt_shape"):
        read({"a.txt": f"{ROW} 0.1 0.1 2 0.9 0.9 2\n{ROW} 0.1 0.1 2", **PHOTO})
    rows_alike = "".join(f"{number}{ROW[1:]} 0.1 0.1 0.9 0.9 0.5 0.5\n" for number in range(4))
    only_warning(read({"a.txt": rows_alike, **PHOTO}), "read as a polygon", "kpt_shape")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("data.yaml", "names: [no, traffic light, 007]"),
        ("data.yaml", "nc: 3\nnames:\n- no\n- traffic light\n- '007'"),
        ("pets.yml", "names:\n  2: 007\n  0: no\n  1: traffic light"),
        ("data.yaml", "names: {'0': no, \"1\": traffic light, '2': 007}"),
        ("classes.txt", "no\r\ntraffic light \r\n007\r\n\r\n"),
        ("classes.txt", "no\ntraffic\xa0light\n007"),
        ("classes.txt", "0 no\n1 traffic light\n2 007"),
        ("classes.txt", "0: no\n1: traffic light\n2: 007"),
        ("obj.names", "no\ntraffic light\n007"),
        ("_darknet.labels", "no\ntraffic light\n007"),
    ],
)
def test_class_lists_among_the_labels(read, name, content):
    data = read({"a.txt": "".join(f"{number}{ROW[1:]}\n" for number in range(3)), name: content, **PHOTO})
    assert [row[:2] for row in rows(data)] == [("a.jpg", "no"), ("a.jpg", "traffic light"), ("a.jpg", "007")]
    assert (len(data.images), data.warnings) == (1, [])


def test_names_that_start_with_a_number_keep_it(read):
    assert read({"a.txt": ROW, "classes.txt": "1 euro\n2 euro", **PHOTO}).classes == ("1 euro",)


@pytest.mark.parametrize("path", ["", "data.yaml", "labels", "labels/val"])
def test_images_mirror_labels(folder_of, path):
    files = {"data.yaml": "names: [cat]", "labels/val/a.txt": ROW, "images/val/a.jpg": photo()}
    data = boxlens.load(folder_of(files) / path, [])
    assert (rows(data)[0][1:], data.images[0].photo.basename) == (("cat", *BOX), "a.jpg")


def test_an_empty_or_missing_label_file_is_background(load):
    photos = {f"{name}.jpg": photo() for name in "abc"}
    data = load({"a.txt": ROW, "b.txt": ""}, {f"{name}.txt": f"{ROW} 0.9" for name in "abc"}, photos)
    assert (counts(data), data.warnings) == ((1, 2, 0), [])


def test_fractions_on_both_sides_match_without_photos_but_against_pixels_need_them(load):
    data = load({"a.txt": ROW}, {"a.txt": f"{ROW} 0.9"})
    assert counts(data) == (1, 0, 0)
    only_warning(data, "No size is known for 1 image")
    with refused("no file gives the size of a", "--images"):
        load({"a.txt": ROW}, {"a.txt": "0 0.9 30 30 70 70"})


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"b.txt": f"{ROW}\n\n0 0.5 0.5 0.1"}, ("b.txt, line 3", "expected a class and four numbers")),
        ({"b.txt": "0 0.5 0.5 0.1 wide"}, ("b.txt, line 1", 'expected a number, found "wide"')),
        ({"b.txt": "0.5 0.5 0.1 0.1 0"}, ("b.txt, line 1", "expected a class number first")),
        ({"data.yaml": "names:\n\t- cat"}, ("data.yaml, line 2", "expected valid YAML")),
        ({"data.yaml": "names: [cat]", "classes.txt": "dog"}, ("list different classes", "--gt-names")),
    ],
)
def test_errors(read, files, words):
    with refused(*words):
        read({"a.txt": ROW, **files})


@pytest.mark.parametrize("path", ["valid", "valid/labels"])
def test_a_roboflow_split_finds_the_yaml_above_it(folder_of, path):
    files = {"data.yaml": "names: [cat]", "valid/labels/a.txt": ROW, "valid/images/a.jpg": photo()}
    assert rows(boxlens.load(folder_of(files) / path, []))[0][1:] == ("cat", *BOX)


@pytest.mark.parametrize(
    ("side", "points"),
    [("gt", "{x} 0.7 2 0 0 0"), ("gt", "{x} 0.7 {x} 0.75"), ("pred", "{x} 0.7 0.9 {x} 0.75 0.4 0.5")],
)
def test_evident_poses_are_read_without_their_yaml(read, side, points):
    text = "".join(f"0 {x} 0.7 0.1 0.2 {points.format(x=x)}\n" for x in (0.5, 0.6, 0.7))
    data = read({"a.txt": text, **PHOTO}, side)
    assert rows(data, side)[0][2:] == (90, 60, 110, 80, *[0.5] * (side == "pred"))
    only_warning(data, "read as poses", "2 keypoints")


def test_track_ids_are_kept(read):
    assert read({"a.txt": f"{ROW} 0.9 7\n{ROW} 0.8 3", **PHOTO}, "pred").pred.track.tolist() == [7, 3]


def test_a_score_and_a_track_id_inside_the_box_are_no_keypoint(read):
    data = read({"a.txt": "".join(f"0 0.7{n} 0.6 0.4 0.8 0.9 1\n" for n in range(3)), **PHOTO}, "pred")
    assert (data.pred.score.tolist(), data.warnings) == ([0.9] * 3, [])
