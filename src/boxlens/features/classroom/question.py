"""A question with all that it needs, so that it can be asked without the data that it came from."""

from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec import Meta, Struct

from boxlens.core.boxes import Boxes
from boxlens.core.dataset import Dataset
from boxlens.core.images import ImageInfo, Images
from boxlens.core.settings import Settings
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.evaluator import Evaluator

MOST_OBJECTS, MOST_PREDICTIONS = 8, 12
LONGEST_CLASS_NAME = 60
PHOTO_SIDE = 1280
FARTHEST = 1e6
_IMAGES = Images.from_rows([ImageInfo("question")])

KindKey = Literal["label", "guess", "draw", "step", "mark", "confidence"]
Number = Annotated[float, Meta(ge=-FARTHEST, le=FARTHEST)]
Side = Annotated[float, Meta(ge=1, le=10_000)]
Cost = Annotated[int, Meta(ge=1, le=100)]
ClassName = Annotated[str, Meta(max_length=LONGEST_CLASS_NAME)]


# The fields of these two types are those of the question file. See question_file.py before you change one.
class Item(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A labelled object or a prediction."""

    xyxy: tuple[Number, Number, Number, Number]
    class_name: ClassName
    score: Number = 1


class Question(Struct, frozen=True, tag="question", forbid_unknown_fields=True):
    kind: KindKey
    frame: tuple[Side, Side]
    """The picture's width and height, in the units of the boxes."""
    objects: Annotated[tuple[Item, ...], Meta(max_length=MOST_OBJECTS)] = ()
    predictions: Annotated[tuple[Item, ...], Meta(max_length=MOST_PREDICTIONS)] = ()
    iou: Annotated[float, Meta(gt=0, le=1)] = 0.5
    subject: ClassName = ""
    """What everybody is to label."""
    miss_cost: Cost = 1
    false_positive_cost: Cost = 1
    photo: Annotated[bytes, Meta(max_length=4 * 1024**2)] | None = None
    """A JPEG."""


def evaluate(objects: Sequence[Item], predictions: Sequence[Item], iou: float) -> Evaluation:
    """By COCO's rule, with every prediction counted whatever its score."""
    classes = tuple(dict.fromkeys(item.class_name for item in (*objects, *predictions)))
    gt, pred = (
        Boxes.from_xyxy(
            [item.xyxy for item in items],
            0,
            [classes.index(item.class_name) for item in items],
            [item.score for item in items],
        )
        for items in (objects, predictions)
    )
    return Evaluator(Dataset(gt, pred, _IMAGES, classes)).evaluate(Settings(iou=iou, conf=-FARTHEST))
