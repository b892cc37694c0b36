"""What passes between boxlens and the process that runs a model.

The worker gets a `Task`, and answers with a `ModelInfo`. It then gets each photo as a `Photo`, and answers in the same
order with `Detections` or `Skipped`. A `Failure` can take the place of any answer, and is the last.
"""

import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from boxlens.core.model_info import USUAL_CONF, ModelInfo
from boxlens.core.nms_settings import Suppression


@dataclass(frozen=True)
class Options:
    conf: float = USUAL_CONF
    nms_iou: float | None = None
    """None for the model's own."""
    is_raw: bool = False
    names: tuple[str, ...] = ()
    pictures: int = 0
    """So many of the first photos get an `input_picture`."""

    def suppression(self, model: ModelInfo) -> Suppression | None:
        return None if self.is_raw else model.nms if self.nms_iou is None else Suppression(threshold=self.nms_iou)


@dataclass(frozen=True)
class Task:
    path: Path
    is_onnx: bool
    options: Options


@dataclass(frozen=True)
class Photo:
    name: str
    content: bytes


@dataclass(frozen=True)
class Skipped:
    reason: str
    """It names the photo."""


@dataclass(frozen=True)
class Failure:
    reason: str


def send(pipe: IO[bytes], message: object) -> None:
    pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def receive(pipe: IO[bytes]) -> Any:
    """None once the other end has closed."""
    try:
        return pickle.load(pipe)
    except (EOFError, pickle.UnpicklingError):
        return None
