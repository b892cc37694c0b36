"""Models in the background, as the app runs them."""

import json
import shlex
import time
from pathlib import Path

import psutil
import pytest

from boxlens.cli import main
from boxlens.core.settings import Settings
from boxlens.engine.metrics.counts import count
from boxlens.features.models.finding import find_model
from boxlens.features.models.job import ModelJob, raw_options
from boxlens.features.models.process import ModelProcess
from boxlens.features.report.provenance import command
from boxlens.io.loading import open_run, photos_for, source_from
from boxlens.io.source import NO_LABELS
from tests.features.models.graphs import RED, ULTRALYTICS, write_model, write_photo, yolov8

pytestmark = pytest.mark.slow


def started(folder, **model):
    process = ModelProcess(find_model(write_model(folder / "m.onnx", **model)), raw_options())
    return ModelJob([process], photos_for(None, NO_LABELS, folder / "photos"))


def wait_until(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.02)
    pytest.fail("it never came about")


def finished(job):
    wait_until(lambda: job.is_finished)
    return job


@pytest.fixture(autouse=True)
def photo(tmp_path):
    return write_photo(tmp_path / "photos/a.png")


def test_the_objects_on_photos_that_the_model_never_saw_are_no_misses(tmp_path):
    (tmp_path / "photos/b.png").write_bytes(b"broken")
    rows = "".join(f"{name}.png,red thing,{','.join(map(str, RED))}\n" for name in "abc")
    (tmp_path / "labels.csv").write_text(f"image,label,x1,y1,x2,y2\n{rows}")
    job = finished(started(tmp_path))
    run = open_run(source_from("gt", tmp_path / "labels.csv"), job.sources[0], job.photos)
    counts = count(run.evaluator.evaluate(Settings(conf=0.25, nms=run.own_nms)))
    assert (counts.tp, counts.fp, counts.fn) == (1, 0, 0)
    assert "Skipped b.png" in run.data.warnings[0]
    assert "not run on 2 of 3 images (b.png, c.png)" in " ".join(run.data.warnings)
    assert len(run.labels.boxes) == 3


def test_a_reports_commands_give_the_same_counts(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rows = "".join(f"{name}.png,red thing,{','.join(map(str, RED))}\n" for name in "ab")
    Path("labels.csv").write_text(f"image,label,x1,y1,x2,y2\n{rows}")
    job = finished(started(Path()))
    run = open_run(source_from("gt", "labels.csv"), job.sources[0], job.photos)
    stated = command([run], [run.evaluator.evaluate(Settings(conf=0.25, nms=run.own_nms))])
    predict, report = shlex.split(stated.remarks[0].partition(": ")[2]), shlex.split(stated.text)
    for arguments in (predict[1:], ["eval", *report[2:-2], "--json"]):
        with pytest.raises(SystemExit, match="0"):
            main(arguments)
    assert json.loads(capsys.readouterr().out)["counts"] == {"tp": 1, "fp": 0, "fn": 0, "ignored": 0}


def test_a_report_says_that_its_command_needs_the_names_that_the_model_was_given(tmp_path):
    model = find_model(write_model(tmp_path / "m.onnx"))
    process = ModelProcess(model, raw_options(names=("a", "b", "c")))
    job = finished(ModelJob([process], photos_for(None, NO_LABELS, tmp_path / "photos")))
    run = open_run(NO_LABELS, job.sources[0], job.photos)
    assert (run.data.classes, run.data.warnings) == (("a", "c"), [])
    assert "--pred-names" in " ".join(command([run], [run.evaluator.evaluate()]).remarks)


def test_a_crash_keeps_the_photos_that_were_done(tmp_path, photo):
    for number in range(3000):
        photo.with_name(f"{number}.png").hardlink_to(photo)
    others = psutil.Process().children()
    job = started(tmp_path)
    wait_until(lambda: job.done > 1)
    (worker,) = set(psutil.Process().children()) - set(others)
    worker.kill()
    data = open_run(NO_LABELS, finished(job).sources[0], job.photos).data
    assert 1 < len(data.images) == job.done < 3000
    assert "the model crashed" in data.warnings[0]


def test_a_model_that_finds_nothing_says_so(tmp_path):
    job = finished(started(tmp_path, outputs=lambda box: {"output0": yolov8(box)["output0"] * 0}))
    data = open_run(NO_LABELS, job.sources[0], job.photos).data
    assert (len(data.images), len(data.pred)) == (1, 0)
    assert "found nothing that scores 0.05" in data.warnings[0]


def test_rotated_candidates_are_judged_and_suppressed_as_rotated(tmp_path):
    job = finished(started(tmp_path, outputs=lambda box: yolov8(box, [0.5]), metadata=ULTRALYTICS | {"task": "obb"}))
    run = open_run(NO_LABELS, job.sources[0], job.photos)
    kept = run.evaluator.evaluate(Settings(conf=0.25, nms=run.own_nms))
    assert (kept.data.iou_type, kept.counted.sum()) == ("obb", 1)
