"""What the worker needs of a model, however it is run."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from PIL import Image

from boxlens.core.errors import InputError
from boxlens.core.model_info import ModelInfo
from boxlens.features.models.detections import Candidates
from boxlens.features.models.preprocessing import Placement
from boxlens.io.limits import MAX_CLASSES
from boxlens.io.raw_annotations import clean_name


@dataclass(frozen=True, eq=False)
class Prepared:
    inputs: Mapping[str, Any]
    placement: Placement
    picture: Image.Image
    """The input, as a person can look at it."""


class Detector(Protocol):
    """`prepare` and `decode` are called on other threads, beside `run`."""

    info: ModelInfo

    def prepare(self, photo: Image.Image) -> Prepared: ...

    def run(self, inputs: Mapping[str, Any]) -> Any: ...

    def decode(self, outputs: Any, placement: Placement, conf: float) -> Candidates: ...


def names_in_order(names: Any) -> tuple[str, ...]:
    """From a list of class names or a mapping by id. An id that has no name goes by its number."""
    try:
        entries = names.items() if isinstance(names, Mapping) else enumerate(names if names is not None else ())
        by_id = {int(key): clean_name(name) for key, name in entries}
    except (TypeError, ValueError):
        raise InputError("expected its class names as a list, or by whole numbers.") from None
    if by_id and not 0 <= min(by_id) <= max(by_id) < MAX_CLASSES:
        raise InputError(f"expected class ids from 0 to {MAX_CLASSES - 1:,}.")
    return tuple(by_id.get(number) or str(number) for number in range(max(by_id, default=-1) + 1))
