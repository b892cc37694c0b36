"""`boxlens predict` beside bare ONNX Runtime, as whole processes on the same photos, and its memory.

`python -m benchmarks.predict [PHOTOS [MODEL.onnx]]` takes another number of photos, and a YOLO export of your own.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import cycle
from pathlib import Path
from statistics import median

import numpy as np
import onnx
import psutil
from onnx import helper, numpy_helper

from tests.support import SAMPLES

SIDE, CLASSES, ROUNDS = 640, 80, 3
# The least that gets outputs from photos: no boxes are decoded, suppressed or written.
BARE = """
import sys
from pathlib import Path
import numpy as np, onnxruntime
from PIL import Image, ImageOps

options = onnxruntime.SessionOptions()
options.add_session_config_entry("session.intra_op.allow_spinning", sys.argv[4])
session = onnxruntime.InferenceSession(sys.argv[1], options, providers=["CPUExecutionProvider"])
(feed,), tensor = session.get_inputs(), None
for path in sorted(Path(sys.argv[2]).iterdir()):
    if tensor is None or sys.argv[3] == "decode":
        picture = ImageOps.pad(Image.open(path).convert("RGB"), feed.shape[:1:-1], Image.Resampling.BILINEAR)
        tensor = np.ascontiguousarray(np.asarray(picture).transpose(2, 0, 1)[None], np.float32) / 255
    session.run(None, {feed.name: tensor})
"""


def write_model(path):
    """Random convolutions with YOLOv8n's input, output and 4.4 billion multiplications. Some hundred boxes pass."""
    rng, nodes, constants = np.random.default_rng(0), [], []

    def node(operator, *inputs, **attributes):
        for each in inputs:
            if not isinstance(each, str):
                constants.append(numpy_helper.from_array(each, f"constant{len(constants)}"))
        names = iter(constants[len(constants) - sum(not isinstance(each, str) for each in inputs) :])
        named = [each if isinstance(each, str) else next(names).name for each in inputs]
        nodes.append(helper.make_node(operator, named, [f"value{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def convolution(value, before, after, kernel=3, stride=1):
        weights = rng.normal(0, (2 / before) ** 0.5 / kernel, (after, before, kernel, kernel)).astype(np.float32)
        return node("Conv", value, weights, strides=[stride] * 2, pads=[kernel // 2] * 4)

    value, channels, heads = "images", 3, []
    for width, repeats in ((16, 0), (32, 3), (64, 5), (128, 4), (256, 3)):
        for layer in range(1 + repeats):
            value, channels = convolution(value, channels, width, stride=1 if layer else 2), width
            value = node("Mul", value, node("Sigmoid", value))
        if width >= 64:
            heads.append(node("Reshape", convolution(value, width, 4 + CLASSES, 1), np.array([1, 4 + CLASSES, -1])))
    output = np.zeros((1, 4 + CLASSES, 8400), np.float32)
    objects = np.c_[rng.uniform(150, 490, (15, 2)), rng.uniform(40, 150, (15, 2))]
    output[0, :4, :150] = (objects.repeat(10, axis=0) + rng.normal(0, 2, (150, 4))).T
    output[0, 4, :150] = rng.uniform(0.3, 0.9, 150)
    value = node("Add", node("Mul", node("Sigmoid", node("Concat", *heads, axis=2)), np.float32([0.01])), output)
    ends = [
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)]
        for name, shape in (("images", (1, 3, SIDE, SIDE)), (value, output.shape))
    ]
    graph = helper.make_graph(nodes, "benchmark", *ends, constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    helper.set_model_props(model, {"task": "detect", "names": str([f"class {n}" for n in range(CLASSES)])})
    onnx.save(model, path)
    return path


def link_photos(folder, count):
    folder.mkdir()
    for number, photo in zip(range(count), cycle(sorted(SAMPLES.glob("photos/*")))):
        (folder / f"{number:05}.jpg").symlink_to(photo)
    return folder


def measure(*arguments):
    """Seconds, and the peak megabytes of the process with its worker."""
    start, peak, environment = time.perf_counter(), 0, os.environ | {"ORT_DISABLE_TELEMETRY": "1"}
    process = psutil.Popen([sys.executable, *map(str, arguments)], stderr=subprocess.DEVNULL, env=environment)
    while process.poll() is None:
        with suppress(psutil.Error, subprocess.TimeoutExpired):
            peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children())))
            process.wait(0.2)
    assert process.returncode == 0, arguments
    return time.perf_counter() - start, peak / 2**20


def main(count=240, model=None):
    with tempfile.TemporaryDirectory() as name:
        folder, count = Path(name), int(count)
        model, photos = model or write_model(folder / "model.onnx"), link_photos(folder / "photos", count)
        predict = ("-m", "boxlens", "predict", "--model", model, "--out", folder / "out.csv", "--overwrite", "--images")
        commands = {
            "boxlens predict": [(*predict, photos)],
            # Spinning threads are faster on an idle machine, and much slower on a busy one. The better way counts.
            "ONNX Runtime, decoding each photo": [("-c", BARE, model, photos, "decode", spins) for spins in "01"],
            "ONNX Runtime, on one ready tensor": [("-c", BARE, model, photos, "reuse", spins) for spins in "01"],
        }
        rounds = [[min(measure(*way) for way in ways) for ways in commands.values()] for _ in range(ROUNDS)]
        times = [median(seconds for seconds, _ in runs) for runs in zip(*rounds, strict=True)]
        print(f"{count} photos, median of {ROUNDS} rounds")
        for title, seconds in zip(commands, times, strict=True):
            print(f"{title}: {seconds:.1f} s; predict takes {times[0] / seconds:.2f} times as long")
        _, few = measure(*predict, link_photos(folder / "few", count // 6))
        print(f"Peak memory of predict: {few:.0f} MB on {count // 6} photos, {rounds[0][0][1]:.0f} MB on {count}")


if __name__ == "__main__":
    main(*sys.argv[1:])
