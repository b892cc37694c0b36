"""A gate passes only on a whole, defined figure, and fails only on a real shortfall."""

import json
import os
import subprocess
import sys

import pytest

HEADER = "image,label,x1,y1,x2,y2,score\n"


def shelf(path, boxes, score="0.9"):
    path.write_text(HEADER + "".join(f"a,can,{20 * n},0,{20 * n + 10},10,{score}\n" for n in range(boxes)))
    return path


def test_losing_two_thirds_of_a_full_shelf_is_a_drop(run, tmp_path):
    gt, worse = shelf(tmp_path / "gt.csv", 300), shelf(tmp_path / "worse.csv", 100)
    result = run("compare", "--gt", gt, "--pred", gt, "--pred", worse, "--fail-on-drop", "map")
    assert (result.status, "map drops from 1 to 0.336634" in result.err) == (1, True)


def test_rounding_fails_no_gate(run, tmp_path):
    flags = ["--gt", shelf(tmp_path / "gt.csv", 5), "--pred", shelf(tmp_path / "pred.csv", 3)]
    result = run("eval", *flags, "--json", "--fail-under", "ar100=0.6")
    assert (result.status, json.loads(result.out)["coco"]["ar100"]) == (0, pytest.approx(0.6))
    assert run("eval", *flags, "--fail-under", "ar100=0.600001").status == 1


@pytest.mark.parametrize("command", ["eval", "compare"])
def test_no_gate_passes_on_unreadable_records(run, tmp_path, command):
    gt, pred = shelf(tmp_path / "gt.csv", 3), shelf(tmp_path / "pred.csv", 3)
    pred.write_text(pred.read_text() + "a,can,nan,0,5,5,0.9\n")
    flags = [command, "--gt", gt, *["--pred", gt] * (command == "compare"), "--pred", pred]
    assert run(*flags).status == 0
    result = run(*flags, "--fail-under", "recall=0.5")
    assert (result.status, "No gate can pass" in result.err) == (2, True)


def test_no_gate_passes_on_an_undefined_figure(run, tmp_path):
    gt, unscored = shelf(tmp_path / "gt.csv", 3), shelf(tmp_path / "pred.csv", 3, score="")
    for flags in (
        ["eval", "--pred", unscored, "--fail-under", "map=0"],
        ["eval", "--pred", gt, "--fail-under", "ap_large=0"],
        ["compare", "--pred", unscored, "--pred", gt, "--fail-on-drop", "map"],
        ["compare", "--pred", gt, "--pred", unscored, "--fail-on-drop", "map=noise"],
    ):
        result = run(*flags, "--gt", gt)
        assert (result.status, "is undefined" in result.err) == (2, True), flags


@pytest.mark.slow
@pytest.mark.parametrize("output", [[], ["--json"]])
@pytest.mark.parametrize(("gate", "status"), [("recall=0.9", 0), ("precision=0.9", 1)])
def test_a_closed_pipe_leaves_the_verdict_to_the_gate(files, output, gate, status):
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "boxlens", "eval", *map(str, files()), *output, "--fail-under", gate]
    ended = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, text=True, check=False)
    os.close(writing)
    assert (ended.returncode, "Error" in ended.stderr) == (status, False)


@pytest.fixture
def street(tmp_path):
    """Flags for six images, each with three people and a bike. `lost` has no bikes, and boxes one person twice."""
    people = [f"{image},person,{20 * n},0,{20 * n + 10},10" for image in range(6) for n in range(3)]
    bikes = [f'{image},"bike, e:x",0,20,10,30' for image in range(6)]
    (tmp_path / "gt.csv").write_text("image,label,x1,y1,x2,y2\n" + "".join(f"{row}\n" for row in people + bikes))
    (tmp_path / "good.csv").write_text(HEADER + "".join(f"{row},0.9\n" for row in people + bikes))
    (tmp_path / "lost.csv").write_text(HEADER + "".join(f"{row},0.9\n" for row in people) + f"{people[0]}.5,0.8\n")
    (tmp_path / "light.csv").write_text("image,light\n" + "".join(f"{n},{('day', 'night')[n % 2]}\n" for n in range(6)))
    shared = ["--gt", tmp_path / "gt.csv", "--metadata", tmp_path / "light.csv"]
    good, lost = (["--pred", tmp_path / f"{name}.csv"] for name in ("good", "lost"))
    return {"eval": ["eval", *shared, *lost], "compare": ["compare", *shared, *good, *lost]}


def failures(result):
    return [line.removeprefix("failed: ") for line in result.err.splitlines() if line.startswith("failed: ")]


@pytest.mark.parametrize("name", ["precision", "recall", "f1", "ap", "map", "ap50"])
def test_a_lost_class_misses_a_gate_on_every_class(run, street, name):
    result = run(*street["eval"], "--fail-under", f"*:{name}=0.5")
    expected = f"bike, e:x:{name} is 0, and must reach 0.5 (nothing predicted; TP 0, FP 0, FN 6)."
    assert (result.status, failures(result)) == (1, [expected])
    for value in ["0.1", *["noise"] * (name != "ap50")]:
        (missed,) = failures(run(*street["compare"], "--fail-on-drop", f"bike, e:x:{name}={value}"))
        assert missed.startswith(f"bike, e:x:{name} drops from 1 to 0, ")
        assert missed.endswith("(A: TP 6, FP 0, FN 0 · B: nothing predicted; TP 0, FP 0, FN 6).")


@pytest.mark.parametrize(
    ("command", "flags", "missed"),
    [
        ("eval", ["--fail-under", "recall=0.7,person:RECALL=1,tp=18"], []),
        ("eval", ["--fail-over", "duplicates=1", "--fail-over", "missed_nothing_near=6"], []),
        ("eval", ["--fail-over", "*:duplicates=0,fn=5"], ["person:duplicates is 1, and may be 0", "fn is 6, and may"]),
        ("eval", ["--fail-under", "light=night:precision=1,light=day:precision=1"], ["light=day:precision is 0.9,"]),
        ("eval", ["--fail-under", "light=night,class=person:recall=1"], []),
        ("eval", ["--where", "light=day", "--where", "light=night", "--fail-over", "light=night:fp=0"], []),
        ("eval", ["--where", "light=night", "--fail-over", "person:fp=0"], []),
        ("compare", ["--fail-on-drop", "person:recall", "--fail-over", "fp=0"], ["fp is 1, and may be 0 at most (B: "]),
        ("compare", ["--fail-on-drop", "light=night:recall=0.2"], ["light=night:recall drops from 1 to 0.75, and may"]),
        ("compare", ["--fail-on-drop", "light=night:recall=0.25,person:precision=noise"], []),
        ("compare", ["--fail-on-drop", "light=night:ap=noise"], ["light=night:ap drops from 1 to 0.5, and there are"]),
    ],
)
def test_gates_by_class_and_by_slice(run, street, command, flags, missed):
    result = run(*street[command], *flags)
    assert result.status == bool(missed), result.err
    assert [line[: len(start)] for line, start in zip(failures(result), missed, strict=True)] == missed


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--fail-under", "persn:recall=0.5"], 'no class of this data. Did you mean "person"?'),
        (["--classes", "bike, e:x", "--fail-under", "person:recall=0.5"], 'Cannot judge "person"'),
        (["--fail-under", "light=dusk:recall=0.5"], 'no value "dusk"'),
        (["--where", "light=day", "--fail-under", "light=night:recall=0.5"], "outside the slice"),
        *((["--fail-over", bad], "expected NAME=VALUE") for bad in ("fp", "fp=-1", "fp=0.5", "fp=inf", "twins=1", "")),
    ],
)
def test_a_gate_that_cannot_be_meant_is_an_error(run, street, flags, message):
    result = run(*street["eval"], *flags)
    assert (result.status, result.out, message in result.err) == (2, "", True), result.err


def test_a_count_that_a_slice_cannot_have_passes_no_gate(run, street):
    result = run(*street["eval"], "--fail-over", "score>0.5:fn=0,fp=0")
    assert (result.status, "score>0.5:fn is undefined" in result.err, len(failures(result))) == (2, True, 1)


def test_the_json_has_classes_and_reasons(run, street):
    found = json.loads(run(*street["eval"], "--json").out)
    lost = {"counts": {"tp": 0, "fp": 0, "fn": 6, "ignored": 0}, "precision": None, "recall": 0, "f1": 0, "ap": 0}
    assert found["classes"]["bike, e:x"] == lost | {"duplicates": 0}
    assert found["classes"]["person"]["duplicates"] == 1
    assert {key: number for key, number in found["reasons"].items() if number} == {
        "duplicate": 1,
        "missed_nothing_near": 6,
    }


@pytest.mark.parametrize("command", ["eval", "slices", "nms", "compare", "report", "draw", "convert"])
def test_strict_stops_at_a_warning_before_any_result(run, tmp_path, command):
    gt, pred, out = shelf(tmp_path / "gt.csv", 3), shelf(tmp_path / "pred.csv", 3), tmp_path / "out"
    more = {"compare": ["--pred", gt], "report": ["--out", out], "draw": ["--out", out]}
    more["convert"] = ["--to", "label-studio", "--out", out]
    flags = [command, "--gt", gt, "--pred", pred, "--strict", *more.get(command, [])]
    if command in ("eval", "compare"):
        assert run(*flags).status == 0
    pred.write_text(pred.read_text() + "a,can,nan,0,5,5,0.9\n")
    result = run(*flags)
    assert (result.status, result.out, "--strict" in result.err, out.exists()) == (2, "", True, False)
