"""An ONNX file, run by ONNX Runtime on the CPU.

No library of custom operators is ever registered. ONNX Runtime itself refuses weights outside the model's folder.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from PIL import Image

from boxlens.core.errors import InputError
from boxlens.features.models.detections import Candidates
from boxlens.features.models.detector import Prepared
from boxlens.features.models.layouts import detr, yolo
from boxlens.features.models.layouts.layout import Graph, Outputs, UnexpectedValuesError
from boxlens.features.models.preprocessing import Placement, Preprocessing

_LARGEST_BATCH = 64
_TYPES = {"float": np.float32, "float16": np.float16, "int64": np.int64, "int32": np.int32, "bool": np.bool_}
_KNOWN = "boxlens knows the exports of YOLOv5, YOLOv7, YOLOv8 and its successors, DETR, RT-DETR, D-FINE and RF-DETR."


class OnnxDetector:
    def __init__(self, path: Path, names: tuple[str, ...]) -> None:
        self._session = _session(path)
        self._inputs, self._outputs = self._session.get_inputs(), [each.name for each in self._session.get_outputs()]
        self._extra_inputs = [each for each in self._inputs if each.name in (detr.SIZE_INPUT, detr.MASK_INPUT)]
        pictures = [each for each in self._inputs if each not in self._extra_inputs]
        if len(pictures) != 1 or len(pictures[0].shape) != 4 or not _type_of(pictures[0]).startswith("float"):
            raise self._refusal()
        (self._picture,) = pictures
        batch, channels, height, width = (side if isinstance(side, int) else 0 for side in self._picture.shape)
        if channels not in (0, 1, 3) or batch > _LARGEST_BATCH:
            raise self._refusal()
        self._batch = max(batch, 1)
        graph = Graph(
            [each.name for each in self._inputs],
            self._outputs,
            (width, height) if width and height else None,
            channels or 3,
            self._session.get_modelmeta().custom_metadata_map,
            path.parent,
            names,
            self._probe,
        )
        if not (layout := detr.recognise(graph) or yolo.recognise(graph)):
            raise self._refusal()
        self._layout, self.info = layout, layout.info

    def _refusal(self, what: str = "its layout is not one that boxlens can decode") -> InputError:
        inputs, outputs = (
            "; ".join(f"{each.name}, {_type_of(each)} [{', '.join(map(str, each.shape))}]" for each in tensors[:12])
            for tensors in (self._inputs, self._session.get_outputs())
        )
        return InputError(f"{what}. Inputs: {inputs or 'none'}. Outputs: {outputs}. {_KNOWN}")

    def _probe(self, preprocessing: Preprocessing) -> Outputs:
        try:
            return self.run(self._prepared(Image.new("RGB", (64, 64), "grey"), preprocessing).inputs)
        except Exception as error:  # ONNX Runtime's errors have no common base.
            raise self._refusal(f"it does not run on a photo that is {preprocessing} ({_cause(error)})") from None

    def prepare(self, photo: Image.Image) -> Prepared:
        return self._prepared(photo, self._layout.preprocessing)

    def _prepared(self, photo: Image.Image, preprocessing: Preprocessing) -> Prepared:
        picture, placement = preprocessing.apply(photo)
        values: dict[str, Any] = {self._picture.name: preprocessing.tensor(picture)}
        for each in self._extra_inputs:
            if each.name == detr.SIZE_INPUT:
                values[each.name] = np.array([placement.canvas])
            else:
                sides = zip(each.shape[1:], placement.canvas[::-1], strict=True)
                values[each.name] = np.ones([1, *(side if isinstance(side, int) else own for side, own in sides)])
        # A graph that fixes a larger batch gets the photo in every place.
        inputs: dict[str, Any] = {
            each.name: np.repeat(values[each.name], self._batch, axis=0).astype(_TYPES[_type_of(each)], copy=False)
            for each in self._inputs
        }
        return Prepared(inputs, placement, picture)

    def run(self, inputs: Mapping[str, Any]) -> Outputs:
        arrays = self._session.run(None, inputs)
        return {name: np.asarray(array, np.float32) for name, array in zip(self._outputs, arrays, strict=True)}

    def decode(self, outputs: Outputs, placement: Placement, conf: float) -> Candidates:
        try:
            return self._layout.decode(outputs, placement.canvas, conf)
        except UnexpectedValuesError as error:
            raise self._refusal(f"its outputs have the shapes of {self.info.kind}, but hold {error}") from None


def _type_of(tensor: Any) -> str:
    return str(tensor.type).removeprefix("tensor(").removesuffix(")")


def _cause(error: Exception) -> str:
    """Without ONNX Runtime's codes."""
    return " ".join(str(error).split(" : ", 3)[-1].rpartition(" failed:")[2].split())[:300].rstrip(".")


def _session(path: Path) -> Any:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.load_model_format", "ONNX")
    # Idle threads would spin, and take the cores from those that decode the next photos.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    try:
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors have no common base.
        text = str(error).lower()
        if "not a registered function/op" in text:
            raise InputError(f"it uses a custom operator, and boxlens loads none ({_cause(error)}).") from None
        if "external data" in text or "external initializer" in text:
            raise InputError(
                "its weights are in another file, which is missing, damaged or outside the model's folder. "
                "Put that file beside the model."
            ) from None
        raise InputError(f"is damaged, or not a model that ONNX Runtime can load ({_cause(error)}).") from None
