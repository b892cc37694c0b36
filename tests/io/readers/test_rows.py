import pytest

import boxlens
from tests.io.support import counts, photo, refused, rows, under
from tests.support import real

BOX = (10, 20, 40, 60)
KITTI = "0.25 1 -1.57 10 20 40 60 1.5 1.6 3.9 0.5 1.5 20 -1.56"


@pytest.mark.parametrize(("run", "expected"), [("det.txt", (264, 57, 95)), ("tracker.txt", (209, 13, 150))])
def test_tud_campus(run, expected):
    data = boxlens.load(real("tud-campus") / "gt.txt", real("tud-campus") / run)
    assert (counts(data), len(set(data.gt.track)), data.has_scores) == (expected, 8, run == "det.txt")


def test_kitti_keeps_its_other_columns_and_empty_files(read):
    data = read({"a.txt": f"Person sitting {KITTI}", "b.txt": ""})
    assert (rows(data), len(data.images), data.warnings) == ([("a", "Person sitting", *BOX)], 2, [])
    assert (data.gt.fields["truncated"].tolist(), data.gt.fields["z_3d"].tolist()) == ([0.25], [20])


def test_a_region_is_ignored_for_every_labelled_class(load):
    gt = {"a.txt": "100,0,90,90,0,0,0,0\n10,20,30,40,1,1,0,0,\n10,20,30,40,1,4,0,2", "b.txt": ""}
    data = load(gt, {"a.txt": "110,10,9,9,0.5,1,-1,-1\n110,10,9,9,0.5,4,-1,-1", "b.txt": ""})
    assert (counts(data), data.classes, data.warnings) == ((0, 0, 2), ("car", "pedestrian"), [])


def test_a_prediction_of_class_0_is_no_region(read):
    assert len(read({"a.txt": "1,1,9,9,0.5,0,-1,-1\n1,1,9,9,0.5,1,-1,-1"}, "pred").pred) == 2


@pytest.mark.parametrize(
    "text",
    [
        "3,7,10,20,30,40,1,1,0.5",
        "3, 7, 10, 20, 30, 40, 1, -1, -1, -1\r\n\r\n",
        "3 7 10 20 30 40 1 -1 -1 -1",
        "\ufeff3;7;10,0;20;30;40;1;1;0,5\n;;;;;;;;",
        '"3","7","10","20","30","40","1","1","0.5"',
        "3,7,10,20,30,40,1,4.48,5.5,0",
        "3,7,10,20,30,40,1,1,0,2",
        "sep=,\nStreet survey,,,,,,,,\n3,7,10,20,30,40,1,1,0.5",
        ",".join(f"{number:.18e}" for number in (3, 7, 10, 20, 30, 40, 1, 1, 0.5)),
    ],
)
@pytest.mark.parametrize("name", ["gt.txt", "gt.csv"])
def test_mot_as_programs_and_spreadsheets_write_it(read, name, text):
    data = read({name: text})
    assert (rows(data), data.gt.track.tolist(), data.images[0].frame) == ([("000003", "1", *BOX)], [7], 3)


def test_mot_sequences_pair_by_name_and_find_their_photos(load):
    files = {"gt/gt.txt": "1,1,10,20,30,40,1,1,1", "det/det.txt": "1,-1,0,0,5,5,0.3", "img1/000001.jpg": photo()}
    data = load(under("a", files) | under("b", files), {"b.txt": "1,4,10,20,30,40,0.9,-1,-1,-1"})
    assert (counts(data), rows(data, "pred")[0][0]) == ((1, 0, 1), "b/000001")
    assert [image.photo.name for image in data.images] == ["a/img1/000001.jpg", "b/img1/000001.jpg"]


def test_a_class_list_beside_mot_counts_from_1(read):
    assert read({"gt/gt.txt": "1,1,10,20,30,40,1,1,1", "gt/labels.txt": "cat\ndog"}).classes == ("cat",)


def test_named_columns_win_over_a_known_layout(read):
    data = read({"a.csv": "3,7,10,20,40,60,1,1,0.5"}, columns="image,label,x1,y1,x2,y2,-,-,-")
    assert rows(data) == [("3", "7", *BOX)]


@pytest.mark.parametrize("corners", ["0.05,0.2,,,0.2,0.6,,", "0.05,0.2,0.2,0.2,0.2,0.6,0.05,0.6", "0.05,0.2,,,0.2,0.6"])
@pytest.mark.parametrize("split", ["TRAIN,", ",", ""])
def test_automl_has_two_corners_or_four(read, split, corners):
    data = read({"a.csv": f"{split}a.jpg,cat,{corners}", "a.jpg": photo()})
    assert (rows(data), data.warnings) == ([("a.jpg", "cat", *BOX)], [])


def test_an_odd_automl_row_is_left_out_aloud(read):
    table = "a.jpg,cat,0.05,0.2,,,0.2,0.6,,\n" * 3 + "a.jpg,,0.1,0.1,,,0.2,0.2,,\na.jpg,cat,,0.1,,,0.2,0.2,,"
    data = read({"a.csv": table, "a.jpg": photo()})
    assert (len(data.gt), data.classes) == (3, ("cat",))
    assert [notice.text[-7:] for notice in data.notices if notice.unreadable] == ["line 4.", "line 5."]


def test_the_devkit_takes_the_class_from_the_files_name(read):
    files = {"comp4_det_test_traffic_light.txt": "007 0.9 10 20 40 60", "comp4_det_test_dog.txt": ""}
    assert rows(read(files, "pred"), "pred") == [("007", "traffic_light", *BOX, 0.9)]


def test_a_damaged_row_is_named(read):
    with refused("a.txt, line 3: expected class truncated occluded"):
        read({"a.txt": f"Car {KITTI}\nCar {KITTI}\nCar 0 0"})


def test_kitti_tracking_has_a_file_a_sequence(read):
    car = "Car 0 0 -1.8 10 20 40 60 2 1.8 4.4 -4.5 1.8 13.7 -2.1"
    data = read({"0001.txt": f"0 5 {car}\n2 5 {car}\n2 -1 DontCare -1 -1 -10 1 1 9 9 -1000 -1000 -1000 -10 -1 -1 -1"})
    assert [(image.sequence, image.frame) for image in data.images] == [("0001", frame) for frame in range(3)]
    assert (data.gt.track.tolist(), data.gt.crowd.tolist(), data.classes) == ([5, 5, -1], [0, 0, 1], ("Car",))


@pytest.mark.parametrize("name", ["comp4_det_minival_traffic_light", "comp4_0f3a-77_det_test_traffic_light"])
def test_the_devkit_names_its_results_after_any_image_set(read, name):
    assert read({f"{name}.txt": "a 0.9 10 20 40 60"}, "pred").classes == ("traffic_light",)


@pytest.mark.parametrize("unset", ["−1", "(1)", "1-"])
def test_minus_one_may_be_spelled_as_a_spreadsheet_does(read, unset):
    data = read({"det.txt": "1,?,10,20,30,40,0.9,?,?,?".replace("?", unset)}, "pred")
    assert (data.pred.xyxy.tolist(), data.pred.score.tolist(), data.classes) == ([[10, 20, 40, 60]], [0.9], ("1",))


def test_a_spreadsheets_error_at_the_start_of_a_row_is_no_comment(read):
    with refused('line 4: expected a number, found "#DIV/0!"'):
        read({"a.txt": "# left,top\n10,20,30,40,1,4,0,0\n11,20,30,40,1,4,0,0\n#DIV/0!,20,30,40,1,4,0,0"})


def test_automl_lists_images_without_objects(read):
    lines = [
        "TEST,gs://f/b.png,,,,,,,,,",
        "TRAIN,gs://f/c.png,NEGATIVE_IMAGE,,,,,,,,,",
        "TEST,gs://f/a.png,car,0.1,0.1,,,0.3,0.3,,",
    ]
    data = read({"a.csv": "\n".join(lines)})
    assert (len(data.images), len(data.gt), data.classes) == (3, 1, ("car",))
    assert not any(notice.unreadable for notice in data.notices)
