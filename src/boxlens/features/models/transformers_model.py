"""A Transformers object detector in a folder, with its own processor before and after it.

Only safetensors are loaded, no code of the folder's is run, and the worker's environment keeps the hub out of reach.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from transformers import AutoImageProcessor, AutoModelForObjectDetection

from boxlens.core.errors import InputError
from boxlens.core.model_info import ModelInfo
from boxlens.core.wording import listed
from boxlens.features.models.detections import Candidates
from boxlens.features.models.detector import Prepared, names_in_order
from boxlens.features.models.preprocessing import Placement, check_input_size


class TransformersDetector:
    def __init__(self, folder: Path, names: tuple[str, ...]) -> None:
        _require_own_weights(folder)
        self._processor, self._model = _load(folder)
        sizes = (getattr(self._processor, name, None) for name in ("size", "pad_size", "crop_size"))
        for sides in ([side for side in dict(size).values() if side] for size in sizes if size):
            check_input_size(*sides)
        config = self._model.config
        width, height = self.prepare(Image.new("RGB", (640, 480))).picture.size
        preprocessing = f"prepared by its own {type(self._processor).__name__}, which makes {width}×{height} of 640×480"
        kind = f"Transformers' {config.model_type}"
        self.info = ModelInfo(kind, preprocessing, names or names_in_order(config.id2label))

    def prepare(self, photo: Image.Image) -> Prepared:
        inputs = self._processor(images=photo, return_tensors="pt")
        values = inputs["pixel_values"][0].permute(1, 2, 0).numpy()
        check_input_size(*values.shape[1::-1])
        if getattr(self._processor, "do_normalize", False):
            values = values * np.float32(self._processor.image_std) + np.float32(self._processor.image_mean)
        if getattr(self._processor, "do_rescale", False):
            values = values / self._processor.rescale_factor
        picture = Image.fromarray(values.round().clip(0, 255).astype(np.uint8))
        if "pixel_mask" in inputs:
            # Padding is added below and to the right, and boxes are fractions of the rest.
            mask = inputs["pixel_mask"][0]
            picture = picture.crop((0, 0, int(mask.any(0).sum()), int(mask.any(1).sum())))
        return Prepared(inputs, Placement(photo.size, picture.size, picture.size), picture)

    def run(self, inputs: Mapping[str, Any]) -> Any:
        with torch.no_grad():
            return self._model(**inputs)

    def decode(self, outputs: Any, placement: Placement, conf: float) -> Candidates:
        sizes = torch.tensor([placement.canvas[::-1]])
        (found,) = self._processor.post_process_object_detection(outputs, threshold=conf, target_sizes=sizes)
        xyxy, score = (np.asarray(found[key], float) for key in ("boxes", "scores"))
        if xyxy.size != 4 * len(score):
            raise InputError(f"it gives shapes of {xyxy.shape[1:]} numbers; expected boxes.")
        return Candidates(xyxy.reshape(-1, 4), score, np.asarray(found["labels"], np.intp))


def _require_own_weights(folder: Path) -> None:
    """The folder's JSON files can name the files of the weights."""
    index, config = folder / "model.safetensors.index.json", folder / "config.json"
    if not config.is_file():
        raise InputError("it has no config.json.")
    named = [*json.loads(index.read_bytes())["weight_map"].values()] if index.is_file() else []
    named += filter(None, [json.loads(config.read_bytes()).get("transformers_weights")])
    if others := {name for name in named if Path(name).name != name or not name.endswith(".safetensors")}:
        raise InputError(f"it names weights that are not safetensors in its own folder ({listed(sorted(others))}).")


def _load(folder: Path) -> tuple[Any, Any]:
    safely = {"trust_remote_code": False, "local_files_only": True}
    try:
        # A config can name an attention kernel on the hub, which is code too.
        model, report = AutoModelForObjectDetection.from_pretrained(
            folder,
            use_safetensors=True,
            attn_implementation="eager",
            dtype=torch.float32,
            output_loading_info=True,
            **safely,
        )
        processor = AutoImageProcessor.from_pretrained(folder, **safely)
    except (OSError, ValueError) as error:
        if "trust_remote_code" in str(error):
            raise InputError("it needs code of its own, and boxlens runs none.") from None
        if "Unrecognized configuration class" in str(error):
            raise InputError("it is not an object detector that works without a text prompt.") from None
        raise
    # Transformers would fill them with random numbers.
    if missing := sorted(key for key in report["missing_keys"] if not key.endswith("num_batches_tracked")):
        raise InputError(f"its weights lack parts of a detector ({listed(missing)}).")
    return processor, model.eval()
