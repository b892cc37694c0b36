"""From what a person typed to a model's files, and whether what runs it is installed."""

import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from boxlens.core.errors import InputError
from boxlens.core.wording import legible
from boxlens.io.model_files import PYTORCH_ADVICE, PYTORCH_SUFFIXES, TRANSFORMERS_FILES, ModelFiles

EXTRAS = {
    "model": ("onnxruntime>=1.25",),
    "transformers": ("timm>=1.0.20", "torch>=2.9", "torchvision>=0.24", "transformers>=5.4"),
}
"""As in pyproject.toml."""
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_EXPECTED = "expected an .onnx file, the folder of a Transformers model, or a hub name such as facebook/detr-resnet-50."


def require_extra(is_onnx: bool) -> None:
    extra, what = ("model", "an ONNX model") if is_onnx else ("transformers", "a Transformers model")
    if all(find_spec(requirement.partition(">")[0]) for requirement in EXTRAS[extra]):
        return
    # The packages are named, and not the extra: an index may well have a stranger's package called boxlens.
    python = sys.executable
    installer = [python, "-m", "pip", "install"] if find_spec("pip") else ["uv", "pip", "install", "--python", python]
    if os.name == "nt":
        command = " ".join([subprocess.list2cmdline(installer), *(f'"{each}"' for each in EXTRAS[extra])])
    else:
        command = shlex.join([*installer, *EXTRAS[extra]])
    raise InputError(f"Running {what} needs the packages of the extra boxlens[{extra}]. Install them with: {command}")


def find_model(given: str | os.PathLike[str], say: Callable[[str], None] = lambda message: None) -> ModelFiles:
    """Reaches the network only for a hub name: text of the form OWNER/NAME, where no folder is called OWNER."""
    path = Path(given)
    if path.suffix.lower() in PYTORCH_SUFFIXES and not path.is_dir():
        raise InputError(f"{given}: {PYTORCH_ADVICE}")
    if os.path.exists(path):  # noqa: PTH110 (`Path.exists` raises on a name that is too long)
        return _on_disk(path)
    is_hub_name = isinstance(given, str) and _HUB_NAME.fullmatch(given) and not os.path.isdir(path.parent)  # noqa: PTH112
    if not is_hub_name or path.suffix.lower() in (".onnx", ".safetensors"):
        raise InputError(f"{given}: no such file or folder; {_EXPECTED}")
    require_extra(is_onnx=False)
    say(f"Getting {given} from the Hugging Face Hub. It is downloaded only once.")
    return ModelFiles(str(given), False, _download(str(given)))


def _on_disk(path: Path) -> ModelFiles:
    name, is_onnx = path.resolve().name if path.name in ("", "..") else path.name, path.suffix.lower() == ".onnx"
    if not path.is_dir() and not is_onnx:
        raise InputError(f"{path}: {_EXPECTED}")
    if path.is_dir():
        _require_transformers_files(path, str(path))
    require_extra(path.is_file())
    return ModelFiles(legible(name), path.is_file(), path)


def _require_transformers_files(folder: Path, shown: str) -> None:
    if any(folder.glob("model*.safetensors")):
        return
    if graph := min(folder.glob("*.onnx"), default=None):
        raise InputError(f"{shown}: is a folder. Name the model's own file, such as {graph}.")
    raise InputError(
        f"{shown}: has no model.safetensors. boxlens loads no other weights, since those can run code when opened. "
        "Transformers' save_pretrained writes that file."
    )


def _download(name: str) -> Path:
    """The library shows its progress on standard error, and answers from its cache when the hub cannot be reached."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download, snapshot_download

    try:
        # Before gigabytes of weights.
        architectures = json.loads(Path(hf_hub_download(name, "config.json")).read_bytes()).get("architectures") or []
        is_detector = not architectures or any("Detection" in each for each in architectures)
        folder = is_detector and snapshot_download(name, allow_patterns=list(TRANSFORMERS_FILES))
    except Exception as error:  # The hub's errors, and those of the HTTP library under it.
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"{name}: is no folder here, and cannot be downloaded from the hub ({cause}).") from None
    if not folder:
        raise InputError(f"{name}: is a {architectures[0]}; expected an object detector.")
    _require_transformers_files(Path(folder), name)
    return Path(folder)
