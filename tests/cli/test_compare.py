import json

import pytest

from tests.support import SAMPLES, indoor_flags

LABELS = ["--gt", SAMPLES / "labels.json"]
WEAK, STRONG = (["--pred", SAMPLES / f"detr-{name}.csv"] for name in ("first-layer", "final"))


def test_a_and_b_are_what_eval_prints(run):
    done = run("compare", *LABELS, *WEAK, *STRONG, "--conf", 0.7, "--conf-b", 0.9, "--json")
    report = json.loads(done.out)
    for key, flags in (("a", [*WEAK, "--conf", 0.7]), ("b", [*STRONG, "--conf", 0.9])):
        assert report[key] == json.loads(run("eval", *LABELS, *flags, "--json").out)
    gained = report["b"]["counts"]["tp"] - report["a"]["counts"]["tp"]
    assert report["objects"]["fixed"] - report["objects"]["broken"] == gained
    assert sum(row["fixed"] for row in report["classes"].values()) == report["objects"]["fixed"]
    low, high = report["differences"]["map"]["interval"]
    assert 0 < low < report["b"]["map"] - report["a"]["map"] < high
    assert "The runs cover different classes" in done.err


def test_the_tables_come_after_what_differs_in_coverage(run):
    out = run("compare", *LABELS, *WEAK, *STRONG).out
    parts = (
        "A: detr-first-layer.csv",
        "cover different classes",
        "95% interval",
        "Objects fixed",
        "horse",
        "B is better",
    )
    assert sorted(parts, key=out.index) == list(parts)


def test_best_f1_gives_each_run_its_own_confidence(run):
    report = json.loads(run("compare", *LABELS, *WEAK, *STRONG, "--best-f1", "--json").out)
    assert report["a"]["conf"] != report["b"]["conf"]
    for key, flags in (("a", WEAK), ("b", STRONG)):
        assert f"with --conf {report[key]['conf']} " in run("eval", *LABELS, *flags).out


def test_the_indoor_detections_against_what_nms_keeps(run, tmp_path):
    flags, kept = indoor_flags(), tmp_path / "kept.csv"
    run("nms", *flags, "--nms-iou", 0.3, "--out", kept)
    for b in (["--pred", kept], ["--nms-b", "greedy_0.3"]):
        assert json.loads(run("compare", *flags, *b, "--json").out)["objects"] == {"fixed": 0, "broken": 6}


@pytest.mark.parametrize(
    ("runs", "gate", "status"),
    [
        ((WEAK, STRONG), ["--fail-on-drop", "map,f1,ap"], 0),
        ((STRONG, STRONG), ["--fail-on-drop", "map"], 0),
        ((STRONG, WEAK), ["--fail-on-drop", "map"], 1),
        ((STRONG, WEAK), ["--fail-on-drop", "map=0.2"], 0),
        ((STRONG, WEAK), ["--fail-on-drop", "map=0.1"], 1),
        ((STRONG, WEAK), ["--fail-on-drop", "ap=noise"], 1),
        ((STRONG, WEAK), ["--fail-on-drop", "recall=noise", "--conf", 0.7], 0),
        ((STRONG, WEAK), ["--fail-under", "map=0.6"], 1),
        ((WEAK, STRONG), ["--fail-under", "map=0.6"], 0),
    ],
)
def test_gates(run, runs, gate, status):
    done = run("compare", *LABELS, *runs[0], *runs[1], *gate, "--json")
    assert (done.status, "failed:" in done.err) == (status, bool(status))
    assert "objects" in json.loads(done.out)


def test_a_gate_on_an_undefined_figure_cannot_be_judged(run):
    done = run("compare", *LABELS, *STRONG, *WEAK, "--fail-on-drop", "recall", "--where", "score>0.5")
    assert done.status == 2
    assert "recall is undefined" in done.err


def test_a_run_that_predicts_nothing_has_lost_its_precision(run):
    done = run("compare", *LABELS, *STRONG, *WEAK, "--fail-on-drop", "precision", "--conf-b", 2)
    assert done.status == 1
    assert "B: nothing predicted" in done.err


def test_a_drop_on_too_few_images_is_not_excused_as_noise(run, files):
    flags = files()
    done = run("compare", *flags, *flags[2:], "--conf-b", 0.85, "--fail-on-drop", "recall=noise")
    assert done.status == 1
    assert "too few images" in done.err


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ([], "Name two runs"),
        ([*STRONG, *STRONG], "Name two runs"),
        ([*STRONG, "--best-f1", "--conf", 0.5], "leave out --conf"),
        ([*STRONG, "--conf-b", "nan"], "finite"),
        ([*STRONG, "--fail-on-drop", "ar1=noise"], "NAME=noise"),
        ([*STRONG, "--fail-on-drop", "ap", "--protocol", "voc"], "--fail-on-drop ap"),
        (["--nms-b", "0.5"], "greedy_0.5"),
        (["--nms-b", "greedy_7"], "from 0 to 1"),
        ([*STRONG, "--read-b", "iou=0.3"], "pred-box"),
    ],
)
def test_bad_input(run, flags, words):
    done = run("compare", *LABELS, *WEAK, *flags)
    assert (done.status, done.out) == (2, "")
    assert words in done.err
