import json
import zipfile

import pytest

from tests.support import ROOT, SAMPLES

LABELS = SAMPLES / "labels.json"


@pytest.mark.parametrize(
    ("format_name", "out"), [("coco", "a.json"), ("csv", "a.csv"), ("yolo", "a"), ("voc", "a.zip"), ("coco", "a")]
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
    [("yolo", "a.txt", "several files"), ("csv", "a.json", "ends in .csv"), ("kitti", "a", "expected one of coco")],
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
