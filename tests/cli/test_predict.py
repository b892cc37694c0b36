import codecs
import csv
import json
import signal
import subprocess
import sys
import time

import psutil
import pytest
from pycocotools.coco import COCO

import boxlens
from tests.features.models.graphs import NAMES, RED, SIDE, ULTRALYTICS, helper, write_model, write_photo, yolov8
from tests.support import SAMPLES, real, tp_fp_fn

pytestmark = pytest.mark.slow
PREDICT = ("predict", "--model", "m.onnx", "--images", "photos", "--out")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_model(tmp_path / "m.onnx")
    for name in ("a.png", "night/a.png"):
        write_photo(tmp_path / "photos" / name)
    return tmp_path


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_a_real_export_gives_the_boxes_of_its_exporter(run, folder):
    tiny = real("tiny-yolo")
    flags = ("predict", "--model", tiny / "tiny-yolo.onnx", "--images", SAMPLES / "photos", "--conf", 0.25)
    assert run(*flags, "--raw", "--out", "raw.csv").status == 0
    assert run(*flags, "--nms-iou", 0.7, "--out", "kept.csv").status == 0
    assert len(rows_of(folder / "raw.csv")) == pytest.approx(497, abs=3)
    for name, nms in (("kept.csv", None), ("raw.csv", "greedy_0.7")):
        data = boxlens.load(tiny / "expected.csv", name)
        assert tp_fp_fn(boxlens.evaluate(data, iou=0.98, nms=nms)) == (55, 0, 0)


def test_csv_and_coco_hold_the_same_boxes_and_a_broken_photo_is_named(run, folder):
    (folder / "photos/broken.jpg").write_bytes(b"\xff\xd8 no more")
    for out in ("out.csv", "out.json"):
        done = run(*PREDICT, out)
        assert (done.status, done.out) == (0, "")
        assert "letterboxed to 320×320" in done.err
        assert "warning: Skipped broken.jpg: is damaged" in done.err
        assert "Wrote 2 boxes on 2 photos" in done.err
        gt = {name: {"boxes": [RED], "labels": ["red thing"]} for name in ("a.png", "night/a.png")}
        data = boxlens.load(gt, out)
        assert (tp_fp_fn(boxlens.evaluate(data, iou=0.99)), data.warnings) == ((2, 0, 0), [])
    assert list(rows_of(folder / "out.csv")[0]) == ["image", "label", "score", "x1", "y1", "x2", "y2"]
    assert len(COCO("out.json").getAnnIds(imgIds=[2], catIds=[2])) == 1


@pytest.mark.parametrize("out", ["out.csv", "out.json"])
def test_rotated_boxes_and_any_name_come_back_from_the_file(run, folder, out):
    metadata = ULTRALYTICS | {"task": "obb", "names": NAMES | {2: "=猫, red"}}
    write_model(folder / "m.onnx", lambda box: yolov8(box, [0.5]), metadata)
    assert run(*PREDICT, out).status == 0
    result = boxlens.evaluate(boxlens.load(boxlens.predict("m.onnx", "photos"), out), iou=0.999)
    assert (result.iou_type, tp_fp_fn(result)) == ("obb", (2, 0, 0))
    assert (folder / out).read_bytes().startswith(codecs.BOM_UTF8) == (out == "out.csv")


def test_names_come_from_a_file_which_is_never_overwritten(run, folder):
    (folder / "names.json").write_text(json.dumps({"0": "a", "1": "b", "2": "c"}))
    assert run(*PREDICT, "out.csv", "--names", "names.json").status == 0
    assert rows_of(folder / "out.csv")[0]["label"] == "c"
    assert "already exists" in run(*PREDICT, "out.csv").err
    assert "one of the input files" in run(*PREDICT, "names.json", "--names", "names.json", "--overwrite").err


def with_custom_operator(model):
    model.graph.node[0].domain = "my.operators"
    model.opset_import.append(helper.make_opsetid("my.operators", 1))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"change": with_custom_operator}, "uses a custom operator"),
        ({"shape": (1, 3, 5000, SIDE)}, "the limit is 4096 a side"),
        ({"shape": (1, 3, "h", "w"), "metadata": ULTRALYTICS | {"imgsz": [90_000, 90_000]}}, "the limit is 4096"),
        ({"metadata": ULTRALYTICS | {"task": "classify"}}, "its task is classify"),
        ({"change": lambda model: model.ClearField("graph")}, "is damaged"),
    ],
)
def test_a_model_that_cannot_be_run_writes_nothing(run, folder, options, words):
    write_model(folder / "m.onnx", **options)
    done = run(*PREDICT, "out.csv")
    assert done.status == 2
    assert done.err.startswith("error: m.onnx: ")
    assert words in done.err
    assert str(folder) not in done.err
    assert not (folder / "out.csv").exists()


@pytest.mark.parametrize("way", ["relative", "absolute", "link"])
def test_weights_are_read_beside_the_model_and_nowhere_else(run, folder, way):
    import onnx

    model = write_model(folder / "own/m.onnx", save_as_external_data=True, location="m.onnx.data")
    flags = ("predict", "--model", model, "--images", "photos", "--out", "out.csv", "--overwrite")
    assert run(*flags).status == 0
    moved = (folder / "own/m.onnx.data").rename(folder / "m.onnx.data")
    graph = onnx.load(model, load_external_data=False)
    for entry in (entry for tensor in graph.graph.initializer for entry in tensor.external_data):
        if entry.key == "location":
            entry.value = {"relative": "../m.onnx.data", "absolute": str(moved), "link": "m.onnx.data"}[way]
    (folder / "own/m.onnx.data").symlink_to(moved)
    model.write_bytes(graph.SerializeToString())
    assert "outside the model's folder" in run(*flags).err


def test_no_module_is_taken_from_the_working_folder(run, folder):
    (folder / "onnxruntime.py").write_text("raise SystemExit")
    assert run(*PREDICT, "out.csv").status == 0


@pytest.mark.parametrize(("ended", "status", "words"), [("worker", 2, "crashed"), ("command", 143, "Interrupted")])
def test_a_crash_or_a_stop_leaves_no_file_and_no_process(folder, ended, status, words):
    for number in range(3000):
        (folder / f"photos/{number}.png").hardlink_to(folder / "photos/a.png")
    with subprocess.Popen([sys.executable, "-m", "boxlens", *PREDICT, "out.csv"], stderr=subprocess.PIPE) as command:
        while not list(folder.glob(".boxlens-*")) and command.poll() is None:
            time.sleep(0.02)
        (worker,) = psutil.Process(command.pid).children()
        worker.kill() if ended == "worker" else command.send_signal(signal.SIGTERM)
        assert words in command.communicate()[1].decode()
    assert (command.returncode, worker.is_running()) == (status, False)
    assert sorted(path.name for path in folder.iterdir()) == ["m.onnx", "photos"]
