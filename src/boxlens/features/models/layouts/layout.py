"""What tells one export from another, and how the one that was recognised is fed and read."""

import ast
import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from boxlens.core.arrays import Floats, Ints
from boxlens.core.errors import InputError
from boxlens.core.model_info import ModelInfo
from boxlens.features.models.detections import Candidates
from boxlens.features.models.detector import names_in_order
from boxlens.features.models.preprocessing import Preprocessing, Size, Tensor

Outputs = Mapping[str, Tensor]
"""By name, in the graph's order, for a batch whose first entry is the photo."""
Decoder = Callable[[Outputs, Size, float], Candidates]
"""Takes the outputs, the size of the input and the lowest score that is wanted."""


class UnexpectedValuesError(Exception):
    """The outputs have the shapes of a known layout, but hold something else. Says what they hold."""


@dataclass(frozen=True, eq=False)
class Graph:
    inputs: Sequence[str]
    outputs: Sequence[str]
    size: Size | None
    """Of the input, if the graph fixes it."""
    channels: int
    metadata: Mapping[str, str]
    folder: Path
    given_names: tuple[str, ...]
    """Class names from the user, which win over the model's own."""
    probe: Callable[[Preprocessing], Outputs]
    """The outputs for a plain grey square. Their shapes are real, where the graph's may be symbols."""

    def stated(self, key: str) -> Any:
        """A value of the metadata, which YOLO's exporters write as Python. None if it has none."""
        if key not in self.metadata:
            return None
        with suppress(ValueError, SyntaxError):
            return ast.literal_eval(self.metadata[key])
        return self.metadata[key]

    def config(self, name: str) -> dict[str, Any]:
        """A JSON file in the model's folder. Empty if there is none."""
        try:
            return dict(json.loads((self.folder / name).read_bytes()))
        except FileNotFoundError:
            return {}
        except (OSError, ValueError, TypeError):
            raise InputError(f"the {name} beside it cannot be read as a JSON object.") from None

    def own_names(self) -> tuple[str, ...]:
        names = self.stated("names")
        return names_in_order(names if isinstance(names, list | dict) else None)


@dataclass(frozen=True, eq=False)
class Layout:
    info: ModelInfo
    preprocessing: Preprocessing
    decode: Decoder


def best_classes(scores: Tensor, conf: float) -> tuple[Ints, Floats, Ints]:
    """For `(N, classes)`: the rows whose best score reaches `conf`, those scores and their classes."""
    best = checked_scores(scores.max(axis=1))
    rows = np.flatnonzero((best >= conf) & (best > 0))
    return rows, best[rows], scores[rows].argmax(axis=1)


def checked_scores(scores: Tensor) -> Floats:
    # Quantised models overshoot a little.
    if (wrong := scores[~((scores >= -0.01) & (scores <= 1.01))]).size:
        raise UnexpectedValuesError(f"{wrong[0]:.4g} where a score from 0 to 1 belongs")
    return np.clip(scores, 0, 1).astype(float)


def listed_boxes(xyxy: Floats, scores: Tensor, classes: Tensor, conf: float) -> tuple[Ints, Floats, Ints]:
    """As `best_classes`, for outputs that give each box one score and one class. Rows of zeros fill those up."""
    score = checked_scores(scores)
    if (wrong := classes[(classes % 1 != 0) | ((classes < 0) & (score > 0))]).size:
        raise UnexpectedValuesError(f"{wrong[0]:.4g} where a class id belongs")
    rows = np.flatnonzero((score >= conf) & (score > 0))
    if (xyxy[rows, 2:] < xyxy[rows, :2]).any(axis=1).sum() > len(rows) / 4:
        raise UnexpectedValuesError("boxes whose far corner comes first")
    return rows, score[rows], classes[rows].astype(np.intp)
