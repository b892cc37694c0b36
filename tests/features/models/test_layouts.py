import json

import numpy as np
import pytest
from PIL import ExifTags, Image

import boxlens
from boxlens.io.parsing.bitmaps import unpacked
from tests.features.models.graphs import (
    CELLS,
    NAMES,
    RED,
    SIDE,
    ULTRALYTICS,
    centred,
    helper,
    shifted,
    table,
    write_model,
    write_photo,
    yolov8,
)

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("error::UserWarning")]
YOLOV5 = {"stride": 32, "names": NAMES}
DETR = {"input_name": "pixel_values", "shape": ("batch", "channels", "height", "width"), "fractions": True}


def yolov5(box, extras=()):
    rows = [[*centred(each), sure, 0.1, 0, 0.9, *extras] for each, sure in ((box, 1), (shifted(box), 0.6))]
    return {"output0": table(rows, 3 * CELLS)}


def listed(box, extras=()):
    return {"output0": table([[*box, 0.9, 2, *extras]], 300)}


def queries(logits, empty, names=("logits", "pred_boxes")):
    return lambda box: {names[0]: np.array([[logits, *[empty] * 9]]), names[1]: table([centred(box)], 10)}


def exported(**changes):
    return {"metadata": ULTRALYTICS | changes}


SOFTMAX, SIGMOID = queries(np.log([0.02, 0.02, 0.9, 0.06]), [0, 0, 0, 9]), queries([-9, -9, np.log(9)], [-9] * 3)
LAYOUTS = {
    "YOLOv8": {},
    "YOLOv8, half precision": {"dtype": np.float16},
    "YOLOv8, a batch of four": {"shape": (4, 3, SIDE, SIDE)},
    "YOLOv8, not square": {"shape": (1, 3, 256, 416), **exported(imgsz=[256, 416])},
    "YOLOv8, dynamic": {"shape": ("batch", 3, "height", "width")},
    "YOLOv8, pose": {"outputs": lambda box: yolov8(box, [50] * 6), **exported(task="pose", kpt_shape=[2, 3])},
    "YOLOv5": {"outputs": yolov5, "metadata": YOLOV5},
    "YOLOv5, with its grids": {
        "outputs": lambda box: yolov5(box) | {"345": np.zeros((1, 3, 10, 10, 8))},
        "metadata": {"names": list(NAMES.values())},
    },
    "NMS built in": {"outputs": listed, **exported(args={"nms": True})},
    "NMS-free": {"outputs": listed, **exported(end2end=True)},
    "YOLOv10, before the key end2end": {"outputs": listed, "metadata": {"task": "detect", "names": NAMES}},
    "YOLOv7 with NMS": {"outputs": lambda box: {"output": np.array([[0, *box, 2, 0.9]])}, "metadata": {"names": NAMES}},
    "Ultralytics' RT-DETR": {
        "outputs": lambda box: listed(centred(box)),
        "fractions": True,
        **exported(head="RTDETRDecoder"),
    },
    "Ultralytics' earlier RT-DETR": {
        "outputs": lambda box: {"output0": table([[*centred(box), 0.1, 0, 0.9]], 300)},
        "fractions": True,
    },
    "RT-DETR's own": {
        "outputs": lambda box: {"labels": np.array([[2]]), "boxes": box[None, None], "scores": np.array([[0.9]])},
        "other_inputs": [("orig_target_sizes", ("N", 2))],
        "metadata": {"names": NAMES},
    },
    "RF-DETR": {
        "outputs": queries([-9, -9, np.log(9), 9], [-9] * 4, ("labels", "dets")),
        "metadata": {"rfdetr_inference": json.dumps({"class_id_to_name": NAMES})},
        "normalised": True,
        "fractions": True,
    },
}


def found_by(model, photo=None, **options):
    (found,) = boxlens.predict(model, photo or write_photo(model.with_name("photo.png")), **options).values()
    return found


def assert_red(found, box=RED, label="red thing"):
    assert (found["labels"], found["scores"].tolist()) == ([label], [pytest.approx(0.9, abs=1e-4)])
    # One pixel of the input is two of the photo.
    np.testing.assert_allclose(found["boxes"], [box], atol=2.01)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_the_red_rectangle(tmp_path, layout):
    assert_red(found_by(write_model(tmp_path / "m.onnx", **LAYOUTS[layout])))


@pytest.mark.parametrize(
    ("outputs", "settings", "options"),
    [
        (SOFTMAX, {"size": {"shortest_edge": 400, "longest_edge": 600}}, {"normalised": True}),
        (SOFTMAX, {"size": 400}, {"normalised": True, "other_inputs": [("pixel_mask", ("batch", 64, 64))]}),
        (SIGMOID, {"image_processor_type": "RTDetrImageProcessor"}, {}),
    ],
)
def test_an_export_of_transformers_follows_the_files_beside_it(tmp_path, outputs, settings, options):
    (tmp_path / "config.json").write_text(json.dumps({"id2label": NAMES}))
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(settings))
    assert_red(found_by(write_model(tmp_path / "model.onnx", outputs, {}, **DETR, **options)))


@pytest.mark.parametrize(
    ("options", "kind"),
    [
        ({}, "YOLOv8"),
        ({"outputs": yolov5}, "YOLOv5"),
        ({"outputs": listed}, "NMS-free YOLO"),
        ({"outputs": SOFTMAX, "normalised": True, **DETR}, "DETR"),
    ],
)
def test_a_model_without_metadata_says_what_it_was_taken_for(tmp_path, options, kind):
    with pytest.warns(UserWarning, match="m.onnx") as warnings:
        assert_red(found_by(write_model(tmp_path / "m.onnx", metadata={}, **options)), label="2")
    assert f"taken for {kind}" in str(warnings[0].message)
    assert "no class names" in str(warnings[1].message)


def test_one_class_of_yolov5_is_not_taken_for_a_list_of_boxes(tmp_path):
    def outputs(box):
        return {"output0": table([[*centred(box), 0.9, 1]], 3 * CELLS)}

    assert_red(found_by(write_model(tmp_path / "m.onnx", outputs, YOLOV5 | {"names": ["red thing"]})))


def test_one_class_of_yolov7_is_scored_by_objectness_alone(tmp_path):
    model = write_model(tmp_path / "m.onnx", lambda box: {"output": table([[*centred(box), 0.9, 0.5]], 3 * CELLS)}, {})
    with pytest.warns(UserWarning, match="taken for YOLOv5 or YOLOv7"):
        assert_red(found_by(model, names=["red thing"]))


def test_confidence_and_nms(tmp_path):
    model = write_model(tmp_path / "m.onnx")
    options = ({"raw": True}, {"raw": True, "conf": 0.05}, {"nms_iou": 0.85}, {"conf": 0.95})
    scores = [found_by(model, **each)["scores"].tolist() for each in options]
    assert scores == [[0.9, 0.6], [0.9, 0.6, 0.1], [0.9, 0.6], []]


def test_a_photo_is_turned_upright_first(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    photo = write_photo(tmp_path / "turned.jpg", exif=exif, quality=98, subsampling=0)
    assert_red(found_by(write_model(tmp_path / "m.onnx"), photo), box=(140, 100, 300, 340))


@pytest.mark.parametrize("is_listed", [False, True])
def test_a_rotated_head(tmp_path, is_listed):
    angle = np.arctan2(3, 4)
    outputs = (lambda box: listed(centred(box), [angle])) if is_listed else (lambda box: yolov8(box, [angle]))
    found = found_by(write_model(tmp_path / "m.onnx", outputs, **exported(task="obb", end2end=is_listed)), conf=0.7)
    # 240 by 160 about (220, 140), turned clockwise on screen.
    np.testing.assert_allclose(found["xyxyxyxy"], [[[172, 4], [364, 148], [268, 276], [76, 132]]], atol=0.1)


@pytest.mark.parametrize(
    ("head", "metadata"),
    [
        (yolov8, ULTRALYTICS | {"task": "segment"}),
        (listed, ULTRALYTICS | {"task": "segment", "end2end": True}),
        (yolov5, YOLOV5),
    ],
)
def test_a_mask_head(tmp_path, head, metadata):
    prototypes = np.ones((1, 2, SIDE // 4, SIDE // 4))
    prototypes[0, 1, 36:] = -1
    model = write_model(tmp_path / "m.onnx", lambda box: head(box, [0, 1]) | {"output1": prototypes}, metadata)
    found = found_by(model)
    # Row 36 of the prototypes is 144 of the input, which has 70 rows of padding above a photo at half size.
    expected = np.zeros((360, 640), bool)
    expected[60:148, 100:340] = True
    assert (unpacked(found["masks"][0]) == expected).all()
    gt = {"photo.png": {"boxes": [RED], "labels": ["red thing"], "masks": expected[None]}}
    assert boxlens.evaluate(boxlens.load(gt, {"photo.png": found}), iou_type="segm", iou=0.99).counts.tp == 1


def transposed(model):
    model.graph.node[0].input[0] = "planes"
    model.graph.node.insert(0, helper.make_node("Transpose", ["images"], ["planes"], perm=[0, 3, 1, 2]))


UNKNOWN = {
    "a classifier": ({"outputs": lambda box: {"probs": np.zeros((1, 1000))}, "metadata": {}}, "probs, float [1, 1000]"),
    "seven classes": ({"outputs": lambda box: {"probs": np.full((1, 7), 1 / 7)}, "metadata": {}}, "float [1, 7]"),
    "YOLOX": (
        {"outputs": lambda box: {"output": np.zeros((1, CELLS, 8))}, "metadata": {"names": NAMES}},
        f"output, float [1, {CELLS}, 8]",
    ),
    "other names": ({**exported(names=["cat"])}, f"output0, float [1, 7, {CELLS}]"),
    "logits": ({"outputs": lambda box: {"output0": yolov8(box)["output0"] * 9}}, "where a score from 0 to 1 belongs"),
    "fractions": (
        {"outputs": lambda box: {"output0": yolov5(box)["output0"]}, "metadata": YOLOV5, "fractions": True},
        "fractions where pixels belong",
    ),
    "channels last": ({"shape": (1, SIDE, SIDE, 3), "change": transposed}, f"images, float [1, {SIDE}, {SIDE}, 3]"),
}


@pytest.mark.parametrize("case", UNKNOWN)
def test_an_unknown_layout_is_refused_with_its_inputs_and_outputs(tmp_path, case):
    options, words = UNKNOWN[case]
    with pytest.raises(boxlens.InputError, match=r"^m.onnx: .*Inputs: images, float .* Outputs: ") as refusal:
        found_by(write_model(tmp_path / "m.onnx", **options))
    assert words in str(refusal.value)


def test_scores_by_sigmoid_need_the_files_that_say_how_to_prepare_a_photo(tmp_path):
    with pytest.raises(boxlens.InputError, match=r"preprocessor_config\.json"):
        found_by(write_model(tmp_path / "m.onnx", SIGMOID, {}, **DETR))
