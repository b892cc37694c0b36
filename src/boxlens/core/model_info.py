"""What is known of a model that boxlens has run."""

from dataclasses import dataclass

from boxlens.core.nms_settings import Suppression

USUAL_CONF = 0.25
"""The confidence that detectors' own tools use unless told otherwise."""


@dataclass(frozen=True)
class ModelInfo:
    kind: str
    """As in "YOLOv5 with masks"."""
    preprocessing: str
    """How a photo becomes its input, as in "stretched to 640×640, RGB from 0 to 1"."""
    classes: tuple[str, ...] = ()
    """Names by class id. Empty if the model names none."""
    nms_iou: float | None = None
    """The threshold that its own tools suppress at. None if it needs no NMS, or has it built in."""
    has_nms: bool = False
    is_rotated: bool = False
    has_masks: bool = False
    warnings: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.kind}. Photos are {self.preprocessing}"

    @property
    def nms(self) -> Suppression | None:
        return None if self.nms_iou is None else Suppression(threshold=self.nms_iou)

    def class_name(self, class_id: int) -> str:
        return self.classes[class_id] if class_id < len(self.classes) else str(class_id)


@dataclass(frozen=True, eq=False)
class ModelOrigin:
    """How predictions came about, where boxlens ran the model."""

    model: ModelInfo
    lowest_score: float
    inputs: tuple[tuple[str, bytes], ...]
    """The name of each of the first photos, and a JPEG of the model's input with the boxes on it."""
    warnings: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.model}. Every candidate that scores {self.lowest_score:g} or more is kept"
