"""The commands on predictions alone: nothing is correct or wrong."""

import csv
import json
import re

import numpy as np
import pytest
from PIL import Image, ImageColor

from boxlens.render.drawing.marks import STYLES, class_style

HEADER = "image,label,score,x1,y1,x2,y2\n"
A = "a.png,cat,0.9,20,60,120,160\na.png,cat,0.8,22,60,122,160\na.png,dog,0.7,200,60,300,160\nb.png,cat,0.2,9,9,50,50\n"
B = "a.png,cat,0.6,20,60,120,160\na.png,cat,0.5,200,60,300,160\nb.png,dog,0.9,200,100,250,150\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "photos").mkdir()
    for name, rows in (("a", A), ("b", B)):
        (tmp_path / f"{name}.csv").write_text(HEADER + rows)
        Image.new("RGB", (320, 200)).save(tmp_path / f"photos/{name}.png")


def test_draw_colours_boxes_by_class(run):
    done = run("draw", "--pred", "a.csv", "--images", "photos", "--out", "drawn")
    assert done.status == 0
    assert "No labels" in done.err
    with Image.open("drawn/a.png") as picture:
        colours = set(map(tuple, np.asarray(picture.convert("RGB")).reshape(-1, 3).tolist()))
    assert {ImageColor.getrgb(class_style(index).colour) for index in (0, 1)} <= colours
    assert not {ImageColor.getrgb(STYLES[key].colour) for key in ("tp", "fp", "duplicate")} & colours


def test_no_prediction_is_a_false_positive(run, tmp_path):
    done = run("nms", "--pred", "a.csv", "--conf", 0.5, "--nms-iou", 0.5, "--json", "--trace", "trace.csv")
    before = json.loads(done.out)["before"]
    assert before["counts"] == {"tp": 0, "fp": 0, "fn": 0, "ignored": 3}
    assert (before["precision"], before["f1"], before["extra_boxes"]) == (None, None, 1)
    verdicts = [row["verdict"] for row in csv.DictReader((tmp_path / "trace.csv").read_text("utf-8-sig").splitlines())]
    assert sorted(verdicts) == ["below_conf", "suppressed", "unjudged", "unjudged"]


def test_compare_counts_where_the_runs_disagree(run):
    found = json.loads(run("compare", "--pred", "a.csv", "--pred", "b.csv", "--json").out)
    assert found["boxes"] == {"a": 4, "b": 3, "both": 1, "only_a": 2, "only_b": 1, "other_class": 1}
    assert found["classes"]["dog"] == {"a": 1, "b": 1, "both": 0, "only_a": 0, "only_b": 1, "other_class": 0}
    assert "The runs agree on 1 box, of A's 4 and B's 3." in run("compare", "--pred", "a.csv", "--pred", "b.csv").out


@pytest.mark.parametrize("flags", [["--best-f1"], ["--fail-on-drop", "recall"], ["--fail-under", "f1=0.1"]])
def test_what_needs_labels_is_refused(run, flags):
    done = run("compare", "--pred", "a.csv", "--pred", "b.csv", *flags)
    assert (done.status, done.out) == (2, "")
    assert "needs the labels" in done.err


@pytest.mark.parametrize(
    ("more", "says"), [([], "Precision, recall and AP need them"), (["--pred", "b.csv"], "Only labels")]
)
def test_a_report_gives_no_verdict_and_says_once_why(run, tmp_path, more, says):
    assert run("report", "--pred", "a.csv", *more, "--images", "photos", "--out", "report.html").status == 0
    page = (tmp_path / "report.html").read_text("utf-8")
    text = re.sub(r"<[^>]*>", " ", re.sub(r"(?s)<(script|style).*?</\1>", "", page))
    assert text.count(says) == 1
    assert "Predictions by class" in text
    assert not re.search(r"\b(TP|FP|FN|[Ff]alse positives?|[Mm]issed)\b", text)
