"""What a question can be made from: an image of the open data, or the teacher's own photo."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from boxlens.core import geometry
from boxlens.core.arrays import Flags, Floats
from boxlens.core.boxes import Boxes
from boxlens.core.file import File
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.reasons import Reason
from boxlens.features.classroom.question import (
    FARTHEST,
    LONGEST_CLASS_NAME,
    PHOTO_SIDE,
    Item,
)
from boxlens.features.lessons.scene import as_box
from boxlens.io import photos
from boxlens.render.drawing.marks import frame_of
from boxlens.render.drawing.pictures import Pictures

SOURCE_SIDE = 2 * PHOTO_SIDE


@dataclass(frozen=True)
class Source:
    """One image with all its boxes."""

    frame: tuple[float, float]
    photo: Image.Image | None
    objects: Sequence[Item] = ()
    predictions: Sequence[Item] = ()
    iou: float = 0.5
    chosen: Item | None = None
    """The box that the question should be about."""
    subject: str = ""
    """What to label, if there are no objects."""
    rng: np.random.Generator = field(default_factory=np.random.default_rng)


def source_of(evaluation: Evaluation, image: int, box_id: str | None = None, every_score: bool = False) -> Source:
    """An image of the open data. Shapes become the upright boxes round them, and what is ignored is left out.

    Args:
        evaluation: Gives the boxes, the IoU threshold and which predictions are counted.
        image: Its position in the data.
        box_id: The selected box, such as "P3".
        every_score: Whether predictions below the confidence threshold are included.
    """
    single = evaluation.unsliced.on_image(image)
    single = single.at_confidence(-np.inf) if every_score else single
    data = single.data
    frame = frame_of(data, 0)

    def items(letter: str, boxes: Boxes, wanted: Flags) -> dict[str, Item]:
        bounds = np.clip(boxes.judged_bounds, 0, np.tile(frame, 2))
        return {
            f"{letter}{boxes.number[row]}": Item(
                as_box(bounds[row]),
                data.classes[boxes.class_index[row]][:LONGEST_CLASS_NAME],
                float(np.clip(boxes.score[row], -FARTHEST, FARTHEST)) if letter == "P" else 1,
            )
            for row in np.flatnonzero(wanted & (geometry.sides(bounds).min(axis=1) > max(frame) / 1e4))
        }

    on_ignored = np.isin(single.pred.reason, [Reason.IN_CROWD, Reason.ON_DIFFICULT])
    objects, predictions = items("G", data.gt, ~data.gt.ignored), items("P", data.pred, single.counted & ~on_ignored)
    photo = evaluation.evaluator.cached(Pictures).photo(image, SOURCE_SIDE)
    chosen = (objects | predictions).get(box_id or "")
    subject = next((item.class_name for item in (chosen, *predictions.values()) if item), "")
    return Source(frame, photo, [*objects.values()], [*predictions.values()], evaluation.iou, chosen, subject)


def source_of_photo(jpeg: bytes, boxes: Floats, name: str) -> Source:
    """The teacher's own photo, with the `(N, 4)` boxes drawn round objects that are all called `name`."""
    photo, name = photos.decode(File.in_memory("photo.jpg", jpeg), SOURCE_SIDE), name.strip() or "object"
    inside = np.clip(boxes.reshape(-1, 4), 0, np.tile(photo.size, 2))
    objects = [Item(as_box(box), name) for box in inside if geometry.sides(box).min() >= 1]
    return Source(photo.size, photo, objects, subject=name)
