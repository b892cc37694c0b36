"""`--class-map`, `--classes` and id2label.json in every command."""

import csv
import html
import json
from pathlib import Path

import pytest
from PIL import Image

from tests.public_model import detr_flags, write_names
from tests.reports import command_in
from tests.support import real

DATA = ["--gt", "gt.csv", "--pred", "pred.csv"]
BOTH = ["--class-map", "settee=sofa", "--class-map", "sofa bed=sofa", "--classes", "sofa"]
STATED = "class map: settee as sofa, sofa bed as sofa · only sofa"


def table(name, *rows):
    Path(name).write_text("\n".join([f"image,label,x1,y1,x2,y2{',score' * (name != 'gt.csv')}", *rows]))


@pytest.fixture(autouse=True)
def room(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table("gt.csv", "a,cat,40,0,50,10", "a,sofa,0,0,10,10", "a,lamp,20,0,30,10")
    table("pred.csv", "a,cat,40,0,50,10,0.7", "a,settee,0,0,10,10,0.9", "a,sofa bed,0,0,10,11,0.8")
    table("other.csv", "a,cat,40,0,50,10,0.7", "a,sofa,0,0,10,10,0.9")


def counts(result):
    return tuple(result["counts"][key] for key in ("tp", "fp", "fn"))


def test_eval(run):
    assert "never labelled (settee, sofa bed)" in run("eval", *DATA).err
    done = run("eval", *DATA, *BOTH, "--json")
    assert (counts(json.loads(done.out)), done.err) == ((1, 1, 0), "")
    assert STATED in run("eval", *DATA, *BOTH).out


@pytest.mark.parametrize("command", [["eval"], ["nms"], ["app", "--no-browser"], ["compare", "--pred", "other.csv"]])
def test_a_name_that_no_run_has_is_refused(run, command):
    done = run(*command, *DATA, "--class-map", "setee=sofa")
    assert (done.status, done.out) == (2, "")
    assert 'Did you mean "settee"?' in done.err


def test_draw(run):
    assert run("draw", *DATA, *BOTH, "--out", "pictures").status == 0
    with Image.open("pictures/a.png") as picture:
        assert STATED in picture.info["Description"]


@pytest.mark.parametrize(("flags", "kept"), [(BOTH, ["settee"]), (BOTH[:4], ["cat", "settee"])])
def test_nms_goes_by_the_mapped_classes_and_writes_each_box_under_its_own(run, flags, kept):
    done = run("nms", *DATA, *flags, "--out", "kept.csv", "--sweep", "--json")
    assert json.loads(done.out)["suppressed"] == 1
    assert [row["label"] for row in csv.DictReader(Path("kept.csv").read_text().splitlines())] == kept
    assert "under its own class" in done.err
    assert ("Only the judged classes are written" in done.err) == (flags == BOTH)


def test_a_services_output_is_mapped_as_the_candidates_are(run):
    fault = json.loads(run("nms", *DATA, *BOTH, "--served", "pred.csv", "--json").out)["fault"]
    assert fault["culprit"] == "post-processing"


@pytest.mark.parametrize("more", [[], ["--read-b", "pred-box=xyxy"]])
def test_in_a_comparison_it_is_enough_that_one_run_has_a_name(run, more):
    done = run("compare", *DATA, "--pred", "other.csv", *BOTH, *more, "--json")
    report = json.loads(done.out)
    assert (counts(report["a"]), counts(report["b"]), list(report["classes"])) == ((1, 1, 0), (1, 0, 0), ["sofa"])
    assert (report["coverage"], report["shared_classes"], done.err) == ([], None, "")


@pytest.mark.parametrize("more", [[], ["--pred", "other.csv"]])
def test_a_report_states_both_and_its_command_repeats_them(run, more):
    assert run("report", *DATA, *more, *BOTH, "--out", "first.html").status == 0
    page = Path("first.html").read_text("utf-8")
    assert STATED in page
    assert "never labelled" not in page
    assert run(*command_in(page)).status == 0
    assert Path("report.html").read_text("utf-8") == page


def test_a_comparison_warns_only_of_what_it_compares(run):
    table("gt.csv", "a,cat,0,0,10,10", "b,cat,0,0,10,10")
    table("pred.csv", "a,cat,0,0,10,10,0.9", "a,owl,0,0,9,9,0.5", *["b,dog,0,0,9,9,0.5"] * 2, "c,cat,0,0,9,9,0.5")
    table("other.csv", "a,cat,0,0,10,10,0.9")
    alone = run("eval", *DATA).err
    assert all(words in alone for words in ("3 false positives", "1 box repeated", "do not mention 1 of 3"))
    done = run("compare", *DATA, "--pred", "other.csv", "--read-b", "gt-fix=drop-unpaired")
    (warning,) = done.err.splitlines()
    assert "A: 1 class is predicted but never labelled (owl), which makes 1 false positive." in warning


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("{", "valid JSON"),
        ('{"cat": 0}', "names by id"),
        ('{"id2label": {"0": null}}', "names by id"),
        ("[]", "class names"),
    ],
)
def test_a_json_file_that_names_no_classes_is_refused(run, content, words):
    Path("names.json").write_text(content)
    done = run("eval", *DATA, "--pred-names", "names.json")
    assert (done.status, "names.json" in done.err, words in done.err) == (2, True, True)


def test_id2label_is_found_beside_the_predictions(run):
    Path("run").mkdir()
    table("run/boxes.csv", "a,7,0,0,10,10,0.9")
    Path("run/id2label.json").write_text('{"3": "cat", "7": "sofa"}')
    assert counts(json.loads(run("eval", "--gt", "gt.csv", "--pred", "run", "--json").out)) == (1, 0, 2)


def test_detr_with_its_id2label(run):
    result = json.loads(run("eval", *detr_flags(), "--json").out)
    assert (counts(result), result["images"]["judged"]) == ((95, 819, 138), 30)


def test_detr_under_other_names_gives_the_same_once_they_are_mapped(run, tmp_path):
    flags = detr_flags(write_names(tmp_path))
    assert counts(json.loads(run("eval", *flags, "--json").out)) == (63, 851, 170)
    entries = ("lounge seat=sofa", "display=tvmonitor", "plant=pottedplant", "Dining-Tables=diningtable")
    flags += [word for entry in entries for word in ("--class-map", entry)]
    assert counts(json.loads(run("eval", *flags, "--json").out)) == (95, 819, 138)


def test_detr_is_level_with_the_sets_own_detector_on_the_classes_that_both_predict(run):
    flags = ["--pred", real("indoor") / "detection-results", *detr_flags()]
    done = run("compare", *flags, "--json")
    report = json.loads(done.out)
    assert report["verdict"].startswith(
        "On the 18 classes that both predict, with each run at its own best confidence, the difference is within "
        "noise; over all classes and at one confidence for both, B is worse in mAP and F1. "
    )
    assert "2 classes are predicted but never labelled (refrigerator, oven), which makes 14" in done.err
    # Each second look is what the flags for it give.
    chosen = [word for name in report["shared_classes"]["names"] for word in ("--classes", name)]
    for key, more in (("at_best_f1", []), ("shared_classes", chosen)):
        asked = json.loads(run("compare", *flags, *more, "--best-f1", "--json").out)
        assert (report[key]["conf_a"], report[key]["conf_b"]) == (asked["a"]["conf"], asked["b"]["conf"])
        assert report[key]["differences"].items() <= asked["differences"].items()
        assert asked["at_best_f1"] is None
    assert asked["verdict"].count("both predict") == 0


@pytest.mark.slow
def test_the_tables_and_the_report_give_that_verdict(run):
    flags = ["--pred", real("indoor") / "detection-results", *detr_flags()]
    out = run("compare", *flags).out
    run("report", *flags, "--out", "report.html")
    for text in (out, html.unescape(Path("report.html").read_text("utf-8"))):
        assert all(words in text for words in ("On the 18 classes that both", "Shared classes", "At best F1"))
        assert "44 false positives" not in text
