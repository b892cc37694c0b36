"""Against the exporters themselves. They need PyTorch, so `.ci/run` gives them an environment of their own."""

import csv
import json
import os
import shutil
from importlib.util import find_spec

import numpy as np
import pytest

import boxlens
from boxlens.core import geometry
from boxlens.core.file import File
from boxlens.features.models.preprocessing import Preprocessing
from boxlens.io.parsing.bitmaps import unpacked
from boxlens.io.photos import decode
from tests.support import SAMPLES

pytestmark = pytest.mark.slow
DETR = "facebook/detr-resnet-50"
PHOTOS = ("cow.jpg", "horse.jpg")
WHY = "needs PyTorch: pip install -e '.[exporters]'"


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    for name in PHOTOS:
        shutil.copy(SAMPLES / "photos" / name, folder)
    return folder


@pytest.fixture(scope="module")
def transformers():
    return pytest.importorskip("transformers", reason=WHY)


def assert_the_samples_confident_boxes(found):
    with (SAMPLES / "detr-final.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["image"] in PHOTOS and float(row["score"]) >= 0.9]
    assert sum((entry["scores"] >= 0.9).sum() for entry in found.values()) == len(rows) >= 6
    for row in rows:
        entry = found[row["image"]]
        overlaps = geometry.iou(entry["boxes"], [float(row[key]) for key in ("x1", "y1", "x2", "y2")])
        best = overlaps.argmax()
        assert overlaps[best] >= 0.98
        assert entry["labels"][best] == row["label"]
        assert entry["scores"][best] == pytest.approx(float(row["score"]), abs=0.01)


def test_detr_from_the_hub(transformers, photos):
    assert_the_samples_confident_boxes(boxlens.predict(DETR, photos))


def export(model, path, side, is_dynamic):
    import torch

    class Outputs(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.model = model

        def forward(self, pixel_values):
            outputs = self.model(pixel_values=pixel_values)
            return outputs.logits, outputs.pred_boxes

    torch.onnx.export(
        Outputs().eval(),
        (torch.rand(1, 3, side, side),),
        path,
        input_names=["pixel_values"],
        output_names=["logits", "pred_boxes"],
        dynamic_axes={"pixel_values": {2: "height", 3: "width"}} if is_dynamic else None,
        opset_version=17,
        dynamo=False,
    )


@pytest.mark.filterwarnings("ignore")
def test_detr_exported_to_onnx(transformers, photos, tmp_path):
    model = transformers.AutoModelForObjectDetection.from_pretrained(DETR, attn_implementation="eager")
    export(model, tmp_path / "detr.onnx", 320, is_dynamic=True)
    with pytest.warns(UserWarning, match="taken for DETR"):
        alone = boxlens.predict(tmp_path / "detr.onnx", photos, names=model.config.id2label)
    assert_the_samples_confident_boxes(alone)
    model.config.save_pretrained(tmp_path)
    transformers.AutoImageProcessor.from_pretrained(DETR).save_pretrained(tmp_path)
    assert_the_samples_confident_boxes(boxlens.predict(tmp_path / "detr.onnx", photos))


@pytest.fixture
def tiny_rt_detr(transformers, tmp_path):
    """Untrained, and saved as a fine-tuned model is."""
    import torch

    torch.manual_seed(0)
    backbone = transformers.RTDetrResNetConfig(depths=[1] * 4, hidden_sizes=[16, 32, 64, 128], out_indices=[2, 3, 4])
    config = transformers.RTDetrConfig(
        backbone_config=backbone,
        encoder_in_channels=[32, 64, 128],
        decoder_layers=1,
        num_queries=20,
        freeze_backbone_batch_norms=False,
        id2label={0: "cat", 1: "dog"},
    )
    model = transformers.RTDetrForObjectDetection(config)
    adapt_to_photos(model, 160)
    model.save_pretrained(tmp_path / "model")
    transformers.RTDetrImageProcessor(size={"height": 160, "width": 160}).save_pretrained(tmp_path / "model")
    return model, tmp_path / "model"


def adapt_to_photos(model, side):
    """Without real statistics in its normalisation layers, an untrained network gives one output for all input."""
    import torch
    from PIL import Image

    pictures = [np.asarray(Image.open(path).convert("RGB").resize((side, side))) for path in SAMPLES.glob("photos/*")]
    model.eval()
    for layer in model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.train().momentum = 1.0
            # Small weights keep the layers nearly linear, so that rounding in one pixel is not blown up.
            layer.weight.data.fill_(0.2)
    with torch.no_grad():
        model(torch.tensor(np.array(pictures)).permute(0, 3, 1, 2) / 255)
    model.eval()


@pytest.mark.filterwarnings("ignore")
def test_a_model_with_sigmoids_gives_the_same_from_its_folder_and_from_its_export(tiny_rt_detr, photos):
    model, folder = tiny_rt_detr
    export(model, folder / "model.onnx", 160, is_dynamic=False)
    own, exported = (boxlens.predict(path, photos / "cow.jpg", conf=0) for path in (folder, folder / "model.onnx"))
    assert len(own["cow.jpg"]["scores"]) == 20
    assert boxlens.evaluate(boxlens.load(own, exported), iou=0.98).recall >= 0.9
    np.testing.assert_allclose(own["cow.jpg"]["scores"], exported["cow.jpg"]["scores"], atol=0.01)


def test_a_folder_runs_no_code_and_no_random_weights(tiny_rt_detr, photos, tmp_path):
    from safetensors.torch import load_file, save_file

    _, folder = tiny_rt_detr
    weights = load_file(folder / "model.safetensors")
    save_file({key: each for key, each in weights.items() if "backbone" in key}, folder / "model.safetensors")
    with pytest.raises(boxlens.InputError, match="lack parts of a detector"):
        boxlens.predict(folder, photos)
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    code = {"AutoConfig": "own.Config", "AutoModelForObjectDetection": "own.Model"}
    (folder / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": code}))
    with pytest.raises(boxlens.InputError, match="needs code of its own"):
        boxlens.predict(folder, photos)
    assert not (tmp_path / "ran").exists()


@pytest.fixture(scope="module")
def ultralytics(tmp_path_factory):
    if not find_spec("ultralytics"):
        pytest.skip(WHY)
    folder = str(tmp_path_factory.mktemp("settings"))
    os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_CONFIG_DIR=folder, ORT_DISABLE_TELEMETRY="1")
    import ultralytics

    ultralytics.settings.update({"sync": False})
    return ultralytics


@pytest.mark.parametrize("side", [160, 640, 1600])
def test_a_letterbox_has_the_very_pixels_of_ultralytics(ultralytics, side):
    import cv2
    from ultralytics.data.augment import LetterBox

    for path in SAMPLES.glob("photos/*"):
        ours, _ = Preprocessing((side, side), "letterbox").apply(
            decode(File.in_memory(path.name, path.read_bytes()), 9999)
        )
        np.testing.assert_array_equal(ours, LetterBox(side)(image=cv2.imread(path))[..., ::-1])


HEADS = {
    "detect": ("yolov8n", {}),
    "dynamic": ("yolo11n", {"dynamic": True}),
    "masks": ("yolo11n-seg", {}),
    "rotated": ("yolo11n-obb", {}),
    "pose": ("yolo11n-pose", {}),
    "NMS built in": ("yolo11n", {"nms": True}),
    "NMS-free": ("yolov10n", {"nms": False}),
    "NMS-free masks": ("yolo26n-seg", {"nms": False}),
    "NMS-free rotated": ("yolo26n-obb", {"nms": False}),
    "RT-DETR": ("rtdetr-l", {}),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("head", HEADS)
def test_each_head_of_ultralytics_gives_its_own_boxes(ultralytics, head, tmp_path, monkeypatch):
    import torch

    monkeypatch.chdir(tmp_path)
    torch.manual_seed(0)
    # Where rounding scales x and y differently, Ultralytics scales a rotated box's sides as if it were upright.
    (name, flags), photo = HEADS[head], SAMPLES / "photos" / ("brandenburg.jpg" if "rotated" in head else "horse.jpg")
    kind = ultralytics.RTDETR if name.startswith("rtdetr") else ultralytics.YOLO
    model = kind(f"{name}.yaml")
    adapt_to_photos(model.model, 160)
    path = model.export(format="onnx", imgsz=160, simplify=False, conf=1e-6, **flags)
    exported = kind(path)
    # An IoU of 1 leaves its NMS out.
    (result,) = exported.predict(photo, imgsz=160, conf=1e-6, iou=1.0, max_det=10, retina_masks=True, verbose=False)
    theirs = result.obb if result.boxes is None else result.boxes
    ours = boxlens.predict(path, photo, conf=float(theirs.conf.min()) * 0.95, raw=True)[photo.name]
    visible = np.flatnonzero(geometry.area(theirs.xyxy.numpy()) > 0)
    assert len(visible) >= 3
    for row in visible:
        of_class = np.array(ours["labels"]) == result.names[int(theirs.cls[row])]
        overlaps = geometry.iou(ours["boxes"], theirs.xyxy[row].numpy()) * of_class
        # Cut at the photo's edges, many of an untrained model's boxes are the same.
        best = np.where(overlaps >= 0.98, np.abs(ours["scores"] - float(theirs.conf[row])), np.inf).argmin()
        assert overlaps[best] >= 0.98
        assert ours["scores"][best] == pytest.approx(float(theirs.conf[row]), rel=0.001, abs=1e-6)
        if result.obb is not None:
            distances = np.linalg.norm(ours["xyxyxyxy"][best][:, None] - theirs.xyxyxyxy[row].numpy(), axis=2)
            assert distances.min(axis=0).max() < 2
        if result.masks is not None:
            own, other = unpacked(ours["masks"][best]), result.masks.data[row].numpy() > 0
            assert (own & other).sum() >= 0.95 * (own | other).sum() > 0
