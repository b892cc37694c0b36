import json
import zipfile

import pytest

from tests.io import examples
from tests.io.support import under, write
from tests.support import ROOT, SAMPLES

LABELS = SAMPLES / "labels.json"


@pytest.mark.parametrize(
    ("format_name", "out"),
    [
        ("coco", "a.json"),
        ("csv", "a.csv"),
        ("yolo", "a"),
        ("voc", "a.zip"),
        ("coco", "a"),
        ("cvat", "a.xml"),
        ("label-studio", "a.json"),
        ("label-studio", "a"),
        ("labelme", "a"),
        ("txt", "a.zip"),
    ],
)
def test_converted_labels_give_the_same_result(run, tmp_path, format_name, out):
    done = run("convert", "--gt", LABELS, "--to", format_name, "--out", tmp_path / out)
    assert (done.status, done.out) == (0, "")
    rest = ("--pred", SAMPLES / "detr-final.csv", "--images", SAMPLES / "photos", "--json")
    before, after = (json.loads(run("eval", "--gt", gt, *rest).out)["counts"] for gt in (LABELS, tmp_path / out))
    # YOLO has no crowds, so what fell on them is wrong there.
    if format_name != "coco" and "crowd" in done.err:
        before, after = ((each["tp"], each["fn"], each["fp"] + each["ignored"]) for each in (before, after))
    assert after == before


@pytest.mark.parametrize(
    ("format_name", "out", "words"),
    [
        ("yolo", "a.txt", "several files"),
        ("labelme", "a.json", "several files"),
        ("csv", "a.json", "ends in .csv"),
        ("kitti", "a", "expected one of coco"),
    ],
)
def test_a_name_that_does_not_fit_is_refused(run, tmp_path, format_name, out, words):
    done = run("convert", "--gt", LABELS, "--to", format_name, "--out", tmp_path / out)
    assert (done.status, words in done.err, list(tmp_path.iterdir())) == (2, True, [])


def test_the_source_is_never_overwritten_and_older_output_is_never_mixed_in(run, tmp_path):
    assert run("convert", "--gt", LABELS, "--to", "yolo", "--out", tmp_path).status == 0
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    assert run("convert", "--gt", tmp_path, "--to", "yolo", "--out", tmp_path).status == 2
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before
    (tmp_path / "labels/stale.txt").touch()
    done = run("convert", "--gt", LABELS, "--to", "yolo", "--out", tmp_path, "--overwrite")
    assert (done.status, "1 other label file (labels/stale.txt)" in done.err) == (2, True)


def test_a_zip_holds_the_class_list_and_a_file_an_image(run, tmp_path):
    run("convert", "--gt", LABELS, "--to", "yolo", "--out", tmp_path / "a.zip")
    assert {"data.yaml", "labels/cow.txt"} <= set(zipfile.ZipFile(tmp_path / "a.zip").namelist())


def test_splits_of_an_earlier_run_are_never_mixed_in(run, tmp_path):
    splits = ROOT / "tests/cases/roboflow-yolo-splits-written/ds"
    for _ in range(2):
        assert run("convert", "--gt", splits, "--to", "yolo", "--out", tmp_path, "--overwrite").status == 0
    done = run("convert", "--gt", LABELS, "--to", "yolo", "--out", tmp_path, "--overwrite")
    assert (done.status, "train/labels/a.txt" in done.err) == (2, True)


@pytest.mark.parametrize("format_name", ["cvat", "label-studio", "labelme", "dota", "txt"])
def test_no_format_replaces_its_source_or_mixes_with_earlier_files(run, tmp_path, format_name):
    assert run("convert", "--gt", LABELS, "--to", format_name, "--out", tmp_path).status == 0
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    assert run("convert", "--gt", tmp_path, "--to", format_name, "--out", tmp_path, "--overwrite").status == 2
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before
    assert run("convert", "--gt", LABELS, "--to", format_name, "--out", tmp_path, "--overwrite").status == 0
    earlier = next(path for path in before if path.suffix != ".md")
    earlier.rename(earlier.with_stem("earlier"))
    done = run("convert", "--gt", LABELS, "--to", format_name, "--out", tmp_path, "--overwrite")
    assert (done.status, "1 other label file" in done.err) == (2, True)


@pytest.mark.parametrize(("format_name", "out"), [("cvat", "p.xml"), ("label-studio", "p.json")])
def test_pre_annotations_are_the_predictions_from_a_confidence(run, tmp_path, format_name, out):
    given = ("--pred", SAMPLES / "detr-final.csv", "--images", SAMPLES / "photos", "--conf", 0.7)
    assert run("convert", *given, "--to", format_name, "--out", tmp_path / out).status == 0
    before, after = (
        json.loads(run("eval", "--gt", LABELS, *flags, "--json").out) for flags in (given, ("--pred", tmp_path / out))
    )
    assert after["counts"] == before["counts"]


def test_pre_annotations_fit_the_label_studio_project_and_cover_its_unlabelled_tasks(run, tmp_path):
    region = examples.rectangle("dog", 30, 40, 90, 90) | {"from_name": "animal", "to_name": "img"}
    data = [{"img": f"/data/upload/1/0123abcd-{name}"} for name in examples.PHOTOS]
    tasks = [{"data": data[0], "annotations": [{"result": [region]}]}, {"data": data[1], "annotations": []}]
    write(tmp_path, {"gt.json": tasks} | examples.csv(examples.PREDICTIONS) | under("photos", examples.PHOTOS))
    given = ("--gt", tmp_path / "gt.json", "--pred", tmp_path / "boxes.csv", "--images", tmp_path / "photos")
    assert run("convert", *given, "--to", "label-studio", "--out", tmp_path / "p.json").status == 0
    written = json.loads((tmp_path / "p.json").read_text())
    assert [task["data"] for task in written] == data
    results = [result for task in written for result in task["predictions"][0]["result"]]
    assert [(each["from_name"], each["score"]) for each in results] == [
        ("animal", score) for score in (0.75, 0.9, 0.25)
    ]


@pytest.mark.parametrize(
    ("flags", "words"),
    [(("--pred", SAMPLES / "detr-final.csv"), "for cvat or label-studio"), (("--conf", 0.5), "needs --pred")],
)
def test_flags_for_predictions_are_never_passed_over(run, tmp_path, flags, words):
    done = run("convert", "--gt", LABELS, *flags, "--to", "coco", "--out", tmp_path / "a.json")
    assert (done.status, words in done.err) == (2, True)
