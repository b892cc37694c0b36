import csv
import json

import pytest
from pycocotools.coco import COCO

from tests.support import SAMPLES

RAW = ["--gt", SAMPLES / "labels.json", "--pred", SAMPLES / "raw-candidates.csv"]


def test_before_and_after(run, files, tmp_path):
    report = json.loads(run("nms", *files(), "--nms-iou", 0.5, "--json", "--trace", tmp_path / "trace.csv").out)
    assert report["before"]["counts"] == {"tp": 2, "fp": 1, "fn": 0, "ignored": 0}
    assert report["after"]["counts"] == {"tp": 2, "fp": 0, "fn": 0, "ignored": 0}
    assert report["after"]["suppression"] == "Greedy NMS at 0.50, by class"
    rows = list(csv.DictReader((tmp_path / "trace.csv").read_text("utf-8").splitlines()))
    assert [(row["verdict"], row["suppressed_by"]) for row in rows[:3]] == [
        ("tp", ""),
        ("suppressed", "P1"),
        ("tp", ""),
    ]


@pytest.mark.parametrize("method", ["greedy", "soft-linear"])
@pytest.mark.parametrize("name", ["kept.json", "kept.csv"])
def test_the_kept_boxes_evaluate_to_the_same(run, tmp_path, name, method):
    after = json.loads(run("nms", *RAW, "--method", method, "--out", tmp_path / name, "--json").out)["after"]
    again = json.loads(run("eval", *RAW[:3], tmp_path / name, "--json").out)
    assert (again["counts"], again["coco"]) == (after["counts"], pytest.approx(after["coco"]))
    assert after["suppression"] in (tmp_path / name).read_text("utf-8")


def test_coco_results_use_the_labels_ids(run, tmp_path):
    run("nms", *RAW, "--out", tmp_path / "kept.json")
    truth = COCO(RAW[1])
    results = truth.loadRes(str(tmp_path / "kept.json")).anns.values()
    assert {truth.cats[each["category_id"]]["name"] for each in results} == {"coin", "person"}


def test_names_stay_text_in_the_csv(run, files, tmp_path):
    run("nms", *files(label="=1+1"), "--out", tmp_path / "kept.csv")
    assert (tmp_path / "kept.csv").read_text("utf-8").count(",'=1+1,") == 2


def test_without_labels(run, files):
    result = run("nms", *files()[2:], "--nms-iou", 0.5)
    assert (result.status, result.err) == (0, "")
    assert "1 box suppressed and 2 kept." in result.out
    assert "FP" not in result.out


def test_the_sweep_and_the_fault(run, tmp_path):
    run("nms", *RAW, "--nms-iou", 0.8, "--out", tmp_path / "served.csv")
    flags = ("nms", *RAW, "--sweep", "--served", tmp_path / "served.csv")
    report = json.loads(run(*flags, "--json").out)
    assert len(report["sweep"]) == 20
    assert report["recommended_by_class"]["coin"]["objects_lost"] == 0
    assert report["fault"]["readings"][0]["low"] <= 0.8 < report["fault"]["readings"][0]["high"]
    assert all(text in run(*flags).out for text in (report["advice"], "The post-processing is at fault"))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--nms-iou", "50"], "must be from 0 to 1"),
        (["--nms-iou", "nan"], "must be from 0 to 1"),
        (["--method", "wbf"], "expected one of greedy"),
        (["--method", "soft-gaussian", "--sigma", "0"], "Sigma must be"),
        (["--out", "kept.txt"], "ends in .json"),
    ],
)
def test_bad_settings(run, files, flags, message):
    result = run("nms", *files(), *flags)
    assert (result.status, message in result.err) == (2, True)


def test_an_input_is_not_overwritten(run, files):
    flags = files()
    assert "will not be overwritten" in run("nms", *flags, "--out", flags[3]).err


def test_fractions_of_unknown_sizes_are_never_written_as_pixels(run, tmp_path):
    (tmp_path / "a.txt").write_text("0 0.5 0.25 0.2 0.1 0.9")
    refusal = run("nms", "--pred", tmp_path / "a.txt", "--out", tmp_path / "kept.json")
    assert (refusal.status, "Add the photos" in refusal.err, (tmp_path / "kept.json").exists()) == (2, True, False)
    run("nms", "--pred", tmp_path / "a.txt", "--out", tmp_path / "kept.csv")
    assert ",0.9,0.4,0.2,0.6,0.3," in (tmp_path / "kept.csv").read_text("utf-8")


def test_the_served_file_may_have_a_convention_of_its_own(run, tmp_path):
    run("nms", *RAW, "--out", tmp_path / "kept.json")
    flags = ["--pred-box", "xyxy", "--served", tmp_path / "kept.json", "--served-box", "ltwh", "--json"]
    (reading, *_) = json.loads(run("nms", *RAW, *flags).out)["fault"]["readings"]
    assert reading["low"] <= 0.5 < reading["high"]
