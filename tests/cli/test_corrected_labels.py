"""`--labels corrected`, and the same keyword in Python."""

import json
from dataclasses import replace

import boxlens
from boxlens.features.review.corrections import corrected_labels
from boxlens.io.writers.registry import export
from tests.features.review.support import GT, PRED, fix_all
from tests.io.support import refused, write
from tests.support import tp_fp_fn


def test_the_commands_and_python_give_the_figures_of_the_download(tmp_path, run):
    log, folder = fix_all(tmp_path / "data"), tmp_path / "data"
    download = write(tmp_path / "out", export(corrected_labels(log), "coco").files)
    expected = boxlens.evaluate(boxlens.load(download, PRED), iou=0.9)
    data = boxlens.load(GT, PRED, data_dir=folder)
    ours = boxlens.evaluate(data, iou=0.9, labels="corrected")
    assert (ours.counts, ours.map) == (expected.counts, expected.map)
    assert tp_fp_fn(boxlens.evaluate(data, iou=0.9)) == (15, 5, 4) != tp_fp_fn(ours)
    flags = "--gt", GT, "--pred", PRED, "--iou", 0.9, "--labels", "corrected", "--data-dir", folder
    assert json.loads(run("eval", *flags, "--json").out) == ours.to_dict()
    assert ours.to_dict()["labels"] == "corrected"
    assert "corrected labels" in run("compare", *flags, "--nms-b", "greedy_0.5").out
    run("report", *flags, "--out", tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text()
    for words in ("Corrected, with 5 fixes", "favour that model", "--labels corrected", "reviews.sqlite"):
        assert words in report


def test_without_corrections_they_say_what_they_need(tmp_path):
    with refused("holds no correction of these labels", "--data-dir"):
        boxlens.evaluate(boxlens.load(GT, PRED, data_dir=tmp_path), labels="corrected")
    with refused("loaded from files"):
        boxlens.evaluate(replace(boxlens.load(GT, PRED)), labels="corrected")
    assert list(tmp_path.iterdir()) == []
