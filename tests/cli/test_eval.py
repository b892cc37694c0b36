import csv
import json
import os
import subprocess
import sys

import pytest

from tests.support import indoor_flags


def test_json(run, files):
    report = json.loads(run("eval", *files(), "--json").out)
    assert list(report.pop("coco")) == [
        *["ap", "ap50", "ap75", "ap_small", "ap_medium", "ap_large"],
        *["ar1", "ar10", "ar100", "ar_small", "ar_medium", "ar_large"],
    ]
    overall = {key: report[key] for key in ("counts", "precision", "recall", "f1")}
    assert report.pop("classes") == {"cat": {**overall, "ap": report["map"], "duplicates": 1}}
    assert {reason: count for reason, count in report.pop("reasons").items() if count} == {"duplicate": 1}
    assert report == {
        "protocol": "coco",
        "rule": "best_free",
        "iou_type": "bbox",
        "iou": 0.5,
        "conf": 0.0,
        "counts": {"tp": 2, "fp": 1, "fn": 0, "ignored": 0},
        "precision": 2 / 3,
        "recall": 1.0,
        "f1": 0.8,
        "map": pytest.approx(0.834983, abs=1e-6),
        "images": {"judged": 1, "labelled": 1, "predicted": 1},
        "warnings": [],
    }


def test_map_ignores_the_confidence_and_an_empty_ratio_is_null(run, files):
    report = json.loads(run("eval", *files(), "--json", "--conf", 0.99, "--protocol", "voc").out)
    assert (report["precision"], report["map"]) == (None, pytest.approx(5 / 6))
    assert "coco" not in report


@pytest.mark.parametrize(
    ("flags", "counts"), [([], (266, 228, 420)), (["--conf", 0.5], (133, 52, 553)), (["--iou", 0.75], (124, 370, 562))]
)
def test_indoor(run, flags, counts):
    done = run("eval", *indoor_flags(), *flags, "--json")
    assert tuple(json.loads(done.out)["counts"].values())[:3] == counts
    assert "warning: 8 classes are predicted but never labelled" in done.err


def test_the_tables_keep_names_as_text(run, files):
    out = run("eval", *files("[bold]cat:smile:")).out
    assert "Protocol: COCO · IoU ≥ 0.50 · confidence ≥ 0.00" in out
    lines = [line.split() for line in out.splitlines()]
    assert ["[bold]cat:smile:", "2", "1", "0", "0", "0.667", "1.000", "0.800", "0.835"] in lines
    assert ["Duplicate", "1"] in lines
    assert "Best F1 is 0.800, with --conf 0.80" in out


def test_the_trace(run, files, tmp_path):
    run("eval", *files("=1+1", "@дом.jpg"), "--trace", tmp_path / "new/trace.csv", "--conf", 0.85)
    rows = list(csv.DictReader((tmp_path / "new/trace.csv").read_text("utf-8").splitlines()))
    assert [(row["id"], row["verdict"]) for row in rows] == [
        ("P1", "tp"),
        ("P2", "fp"),
        ("P3", "below_conf"),
        ("G1", "tp"),
        ("G2", "fn"),
    ]
    assert rows[1].pop("sentence").startswith("Duplicate: P1 (0.95) took this =1+1 first.")
    assert rows[1] == {
        "image": "'@дом.jpg",
        "id": "P2",
        "label": "'=1+1",
        "score": "0.9",
        "x1": "1.0",
        "y1": "0.0",
        "x2": "11.0",
        "y2": "10.0",
        "verdict": "fp",
        "reason": "duplicate",
        "partner": "G1",
        "iou": repr(9 / 11),
        "taken_by": "P1",
        "iou_threshold": "0.5",
        "conf_threshold": "0.85",
        "protocol": "coco",
        "suppression": "",
        "suppressed_by": "",
    }


@pytest.mark.parametrize(
    ("gates", "status"),
    [
        (["recall=1"], 0),
        (["precision=0.7"], 1),
        (["recall=0.9", "ap50=0.9"], 1),
        (["ap_large=0"], 2),
        (["f1=0.8,map=0.8"], 0),
    ],
)
def test_gates(run, files, gates, status):
    done = run("eval", *files(), "--json", *(part for gate in gates for part in ("--fail-under", gate)))
    assert (done.status, "failed:" in done.err) == (status, status == 1)
    assert json.loads(done.out)["counts"]["tp"] == 2


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--gt", "nowhere.json"], "nowhere.json: no such file"),
        (["--iou", "0"], "IoU threshold"),
        (["--iou", "nan"], "IoU threshold"),
        (["--conf", "inf"], "confidence threshold"),
        (["--protocol", "kitti"], "coco, voc, voc07"),
        (["--rule", "nms"], "best_free"),
        (["--gt-box", "xywh"], "xyxy, ltwh, cxcywh"),
        (["--fail-under", "recall=90"], "0 to 1"),
        (["--fail-under", "ap50=0.5", "--protocol", "voc"], "precision, recall, f1, map;"),
        (["--pred", "second.csv"], "one --pred"),
        (["--trace", "."], "cannot be written"),
    ],
)
def test_bad_input(run, files, flags, words):
    done = run("eval", *files(), *flags)
    assert (done.status, done.out) == (2, "")
    assert words in done.err


def test_the_trace_never_overwrites_an_input(run, files):
    flags = files()
    before = flags[-1].read_bytes()
    assert run("eval", *flags, "--trace", flags[-1]).status == 2
    assert flags[-1].read_bytes() == before


def test_eval_loads_no_user_interface(files):
    command = [sys.executable, "-X", "importtime", "-m", "boxlens", "eval", *files()]
    done = subprocess.run(command, capture_output=True, check=True, encoding="utf-8")
    modules = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numpy" in modules
    assert not modules & {"streamlit", "plotly", "pandas", "scipy"}


def test_tables_survive_a_console_without_unicode(files):
    command = [sys.executable, "-m", "boxlens", "eval", *files("кот")]
    done = subprocess.run(command, capture_output=True, env={**os.environ, "PYTHONIOENCODING": "cp1252"}, check=True)
    assert b"0.667" in done.stdout
