"""What holds without any of the packages that run models."""

import shlex
import sys
import tomllib

import numpy as np
import pytest
from PIL import Image

import boxlens
from boxlens.core.file import File
from boxlens.features.models import finding
from boxlens.features.models.detections import Candidates, on_photo
from boxlens.features.models.preprocessing import Placement, Preprocessing
from boxlens.io.model_files import models_among
from boxlens.io.parsing.bitmaps import unpacked
from tests.support import ROOT, SAMPLES


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(finding, "_download", lambda name: pytest.fail(f"{name} was taken for a hub name"))
    return tmp_path


@pytest.mark.parametrize(("model", "extra"), [("m.onnx", "model"), ("owner/detector", "transformers")])
def test_the_install_command_names_the_extras_packages_and_never_boxlens(folder, monkeypatch, model, extra):
    (folder / "m.onnx").touch()
    monkeypatch.setattr(finding, "find_spec", lambda name: name == "pip")
    with pytest.raises(boxlens.InputError) as refusal:
        boxlens.predict(model, SAMPLES / "photos")
    packages = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["optional-dependencies"][extra]
    assert shlex.split(str(refusal.value).partition("with: ")[2]) == [sys.executable, "-m", "pip", "install", *packages]


@pytest.mark.parametrize(
    ("model", "words"),
    [
        ("runs/best", "no such file"),
        ("other/best.onnx", "no such file"),
        ("best", "no such file"),
        ("other/best.pt", "Export a model to ONNX"),
        ("runs", "has no model.safetensors"),
        ("runs/pytorch_model.bin", "expected an .onnx file"),
    ],
)
def test_a_wrong_path_never_goes_to_the_hub(folder, model, words):
    (folder / "runs").mkdir()
    (folder / "runs/pytorch_model.bin").touch()
    with pytest.raises(boxlens.InputError, match=words):
        boxlens.predict(model, SAMPLES / "photos")


@pytest.mark.parametrize("options", [{"conf": 25}, {"nms_iou": float("nan")}, {"raw": True, "nms_iou": 0.5}])
def test_thresholds_are_checked_first(options):
    with pytest.raises(boxlens.InputError, match="threshold"):
        boxlens.predict("m.onnx", SAMPLES / "photos", **options)


def test_a_model_takes_its_own_files_along():
    names = ("a/m.onnx", "a/m.onnx.data", "a/config.json", "a/labels.json", "b/model.safetensors", "b/config.json")
    models = models_among([File.in_memory(name, b"") for name in names])
    assert {model.name: {file.name for file in model.files} for model in models} == {
        "a/m.onnx": {"a/m.onnx", "a/m.onnx.data", "a/config.json"},
        "b": {"b/model.safetensors", "b/config.json"},
    }


def test_a_dynamic_letterbox_is_padded_only_to_its_stride():
    placement = Preprocessing((640, 640), "letterbox", multiple=32).placement((1350, 901))
    assert (placement.resized, placement.canvas, placement.offset) == ((640, 427), (640, 448), (0, 10))


def test_masks_that_touch_the_edges_keep_their_pixels():
    logits = np.random.default_rng(0).normal(size=(6, 8)).astype(np.float32)
    boxes = np.array([[0, 0, 8, 6], [2, 0, 5, 6], [3, 2, 8, 6], [1.1, 1.1, 1.4, 1.4]], float)
    candidates = Candidates(boxes, np.ones(4), np.zeros(4, int), mask_logits=lambda row: logits)
    for box, mask in zip(boxes, on_photo(candidates, Placement(*[(8, 6)] * 3), None).masks, strict=True):
        left, top, right, bottom = np.ceil(box).astype(int)
        expected = np.zeros((6, 8), bool)
        expected[top:bottom, left:right] = logits[top:bottom, left:right] > 0
        assert (unpacked(mask) == expected).all()


def test_a_detrs_mask_may_reach_beyond_its_box():
    logits = np.pad(np.ones((2, 3), np.float32), ((1, 3), (4, 1)), constant_values=-1)
    box = np.array([[9.0, 3, 12, 5]])
    candidates = Candidates(box, np.ones(1), np.zeros(1, int), mask_logits=lambda row: logits, crops_masks=False)
    (mask,) = on_photo(candidates, Placement((80, 60), (16, 12), (16, 12)), None).masks
    whole = Image.fromarray(logits).resize((80, 60), Image.Resampling.BILINEAR)
    assert (unpacked(mask) == (np.asarray(whole) > 0)).all()
