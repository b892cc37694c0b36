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
