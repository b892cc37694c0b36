"""Which files make up a model."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from boxlens.core.file import File

PYTORCH_SUFFIXES = (".pt", ".pth", ".ckpt")
PYTORCH_ADVICE = (
    "is a PyTorch file, which can run any code when it is opened. Export a model to ONNX first; "
    "for YOLO, with: yolo export model=best.pt format=onnx"
)
CONFIGS = ("config.json", "preprocessor_config.json", "processor_config.json")
_WEIGHTS = re.compile(r"model(-\d+-of-\d+)?\.safetensors(\.index\.json)?")
TRANSFORMERS_FILES = (*CONFIGS, "model*.safetensors", "model.safetensors.index.json")
"""All that is ever downloaded, as patterns."""


@dataclass(frozen=True, eq=False)
class ModelFiles:
    name: str
    """How pages and messages name it."""
    is_onnx: bool
    path: Path | None = None
    """The .onnx file, or the folder of a Transformers model, if it is on disk."""
    files: tuple[File, ...] = ()
    """Where it was found among others. An .onnx file comes first."""


def models_among(files: Sequence[File]) -> list[ModelFiles]:
    found = []
    for file in files:
        is_onnx = file.suffix == ".onnx"
        if not is_onnx and file.basename not in ("model.safetensors", "model.safetensors.index.json"):
            continue
        folder = posixpath.dirname(file.name)
        beside = [each for each in files if each is not file and posixpath.dirname(each.name) == folder]
        own = [each for each in beside if each.basename in CONFIGS or _is_weights(each, file)]
        path = file.path and (file.path if is_onnx else file.path.parent)
        found.append(ModelFiles(file.name if is_onnx else folder or file.name, is_onnx, path, (file, *own)))
    return found


def _is_weights(file: File, model: File) -> bool:
    if model.suffix == ".onnx":
        # As exporters name the weights that they keep outside the graph.
        return file.name.startswith((f"{model.name}.data", f"{model.name}_data", f"{model.stem_path}.data"))
    return _WEIGHTS.fullmatch(file.basename) is not None
