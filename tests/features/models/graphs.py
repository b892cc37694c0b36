"""Small ONNX graphs that really look at their input: each finds the red rectangle, and reports it in some layout.

A graph finds nothing unless red reaches it with the values that its exporter would give, so a wrong channel order,
scale or normalisation fails a test, as does a box that is mapped back wrongly.
"""

from importlib.util import find_spec

import numpy as np
import pytest
from PIL import Image, ImageDraw

_WHY = "running ONNX models needs onnx and onnxruntime: pip install -e '.[dev]'"
if not find_spec("onnxruntime"):
    pytest.skip(_WHY, allow_module_level=True)
onnx = pytest.importorskip("onnx", reason=_WHY)
helper, TensorProto = onnx.helper, onnx.TensorProto

SIDE = 320
CELLS = sum((SIDE // stride) ** 2 for stride in (8, 16, 32))
NAMES = {0: "cat", 1: "dog", 2: "red thing"}
RED = (100, 60, 340, 220)
IMAGENET = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
ULTRALYTICS = {"task": "detect", "names": NAMES, "imgsz": [SIDE, SIDE], "stride": 32, "end2end": False}


def write_photo(path, size=(640, 360), box=RED, **options):
    photo = Image.new("RGB", size, (20, 60, 200))
    ImageDraw.Draw(photo).rectangle((*box[:2], box[2] - 1, box[3] - 1), (255, 0, 0))
    path.parent.mkdir(parents=True, exist_ok=True)
    photo.save(path, **options)
    return path


def centred(box):
    return np.r_[(box[:2] + box[2:]) / 2, box[2:] - box[:2]]


def table(rows, length):
    """`(1, length, columns)`, filled up with zeros."""
    return np.pad(np.array(rows, float), ((0, length - len(rows)), (0, 0)))[None]


def shifted(box):
    """By a ninth of its width, which gives IoU 0.8."""
    return box + (box[2] - box[0]) / 9 * np.array([1, 0, 1, 0])


def yolov8(box, extras=()):
    rows = [
        [*centred(shifted(box)), 0.1, 0, 0.6, *extras],
        [*centred(box), 0.1, 0, 0.9, *extras],
        [30, 160, 20, 20, 0.1, 0, 0, *extras],
    ]
    return {"output0": table(rows, CELLS).transpose(0, 2, 1)}


def write_model(
    path,
    outputs=yolov8,
    metadata=ULTRALYTICS,
    *,
    shape=(1, 3, SIDE, SIDE),
    input_name="images",
    other_inputs=(),
    normalised=False,
    fractions=False,
    dtype=np.float32,
    change=lambda model: None,
    **saving,
):
    """`outputs` takes the rectangle as xyxy and gives arrays by name. It must be affine, since it becomes a matrix."""
    nodes, constants = [], []

    def node(operator, *inputs, output=None, **attributes):
        names = []
        for each in inputs:
            if not isinstance(each, str):
                array = np.asarray(each)
                array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
                constants.append(onnx.numpy_helper.from_array(array, each := f"constant{len(constants)}"))
            names.append(each)
        nodes.append(helper.make_node(operator, names, [output or f"value{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    mean, deviation = IMAGENET if normalised else (np.zeros(3), np.ones(3))
    picture = node("Gather", node("Cast", input_name, to=TensorProto.FLOAT), 0)
    colours = node("Add", node("Mul", picture, deviation[:, None, None]), mean[:, None, None])
    distance = node("Abs", node("Sub", colours, np.array([1.0, 0, 0])[:, None, None]))
    is_red = node("Cast", node("Less", node("ReduceMax", distance, axes=[0], keepdims=0), 0.3), to=TensorProto.FLOAT)
    lines = [node("ReduceMax", is_red, axes=[axis], keepdims=0) for axis in (0, 1)]
    ends = [node("ArgMax", line, select_last_index=last) for last in (0, 1) for line in lines]
    box = node("Add", node("Cast", node("Concat", *ends, axis=0), to=TensorProto.FLOAT), [0.0, 0, 1, 1])
    if fractions:
        box = node("Div", box, node("Cast", node("Gather", node("Shape", is_red), [1, 0, 1, 0]), to=TensorProto.FLOAT))
    declared = []
    for name, constant in outputs(np.zeros(4)).items():
        matrix = np.array([(outputs(unit)[name] - constant).ravel() for unit in np.eye(4)], float)
        node("Add", node("Reshape", node("MatMul", box, matrix), constant.shape), constant.astype(float), output=name)
        declared.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, constant.shape))
    inputs = [helper.make_tensor_value_info(input_name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)]
    inputs += [helper.make_tensor_value_info(name, TensorProto.INT64, sides) for name, sides in other_inputs]
    graph = helper.make_graph(nodes, "test", inputs, declared, constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    helper.set_model_props(model, {key: str(value) for key, value in metadata.items()})
    change(model)
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(model, path, **saving)
    return path
