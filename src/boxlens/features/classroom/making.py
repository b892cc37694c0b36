"""Making a question from a photo and its boxes: few enough boxes for a phone, and the photo cut down to them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from PIL import Image

from boxlens.core import geometry
from boxlens.core.arrays import Flags, Floats, argsort_desc
from boxlens.core.boxes import Boxes
from boxlens.core.errors import InputError
from boxlens.core.file import File
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.reasons import Reason
from boxlens.features.classroom.inventing import prediction_on, predictions_on
from boxlens.features.classroom.kinds.registry import KINDS
from boxlens.features.classroom.question import (
    FARTHEST,
    LONGEST_CLASS_NAME,
    MOST_OBJECTS,
    PHOTO_SIDE,
    Item,
    KindKey,
    Question,
    evaluate,
)
from boxlens.features.lessons.board import ASKED
from boxlens.features.lessons.scene import as_box
from boxlens.io import photos
from boxlens.render.drawing.marks import Box, frame_of
from boxlens.render.drawing.pictures import Pictures, as_jpeg

SOURCE_SIDE = 2 * PHOTO_SIDE
_MOST_MARKED = len(ASKED)
"""So that each has a look of its own."""
_MOST_EARLIER = 3
_MOST_SHIPPED = 8
_FRAME_SIDE = 1000
_MISS_COST = 3
_MARGINS = {"draw": 0.6, "guess": 0.3, "label": 0.3}
"""Round the boxes, as a share of their size. A box with twice the label's area must fit."""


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


def _nearest(items: Sequence[Item], to: Item, most: int) -> list[Item]:
    """In the order in which they were given, which decides between equal scores."""
    rows = argsort_desc(geometry.diou(to.xyxy, np.reshape([item.xyxy for item in items], (-1, 4))))
    return [items[row] for row in sorted(rows[:most])]


def _touched(objects: Sequence[Item], predictions: Sequence[Item]) -> list[Item]:
    """The objects that the predictions overlap most, or the nearest one if they overlap none."""
    boxes = np.array([item.xyxy for item in objects])[:, None]
    best = geometry.iou(boxes, [item.xyxy for item in predictions]).max(axis=1)
    rows = sorted(row for row in argsort_desc(best)[:MOST_OBJECTS] if best[row] > 0)
    return [objects[row] for row in rows] or _nearest(objects, predictions[0], 1)


def _main_object(source: Source) -> Item:
    """The largest, unless it fills the picture, as a table does."""
    if source.chosen:
        return _nearest(source.objects, source.chosen, 1)[0]
    areas = geometry.area([item.xyxy for item in source.objects]) / np.prod(source.frame)
    return source.objects[int(np.where(areas < 0.5, areas, -areas).argmax())]


def _main_prediction(source: Source) -> Item:
    """The chosen one, or else that which teaches most: a duplicate, another error, or the last to choose."""
    if source.chosen:
        return _nearest(source.predictions, source.chosen, 1)[0]
    reasons = evaluate(source.objects, source.predictions, source.iou).pred.reason
    scores = np.array([item.score for item in source.predictions])
    is_right = reasons == Reason.MATCHED
    return source.predictions[int(np.lexsort((np.where(is_right, scores, -scores), reasons, is_right))[0])]


def _boxes_for(kind: KindKey, source: Source) -> tuple[Sequence[Item], Sequence[Item]]:
    if kind in ("label", "draw"):
        return [_main_object(source)], []
    if not source.predictions:
        target, rng = _main_object(source), source.rng
        if kind == "guess":
            return [target], [prediction_on(target, rng.uniform(0.25, 0.8), 1, source.frame, rng)]
        source = replace(source, predictions=predictions_on(_nearest(source.objects, target, 3), source.frame, rng))
    if kind == "confidence":
        centre = _nearest(source.objects, _main_prediction(source), 1)[0]
        objects = _nearest(source.objects, centre, _MOST_SHIPPED // 2)
        own = [item for item in source.predictions if _nearest(source.objects, item, 1)[0] in objects]
        rows = argsort_desc(np.array([item.score for item in own]))[:_MOST_SHIPPED]
        return objects, [own[row] for row in sorted(rows)]
    main = _main_prediction(source)
    if kind == "guess":
        return _nearest(source.objects, main, 1), [main]
    if kind == "step":
        earlier = [item for item in source.predictions if item is not main and item.score >= main.score]
        predictions = [*_nearest(earlier, main, _MOST_EARLIER), main]
    else:
        predictions = _nearest(source.predictions, main, _MOST_MARKED)
    return _touched(source.objects, predictions), predictions


def _region(items: Sequence[Item], frame: tuple[float, float], room: float) -> Box:
    """The part of the frame that holds the boxes with `room` times their size on each side, and is not narrow."""
    if not items:
        return 0, 0, *frame
    corners = np.reshape([item.xyxy for item in items], (-1, 2))
    low, high = corners.min(axis=0), corners.max(axis=0)
    width, height = (high - low) * (1 + 2 * room)
    size = np.minimum([max(width, height * 4 / 3), max(height, width * 2 / 3)], frame)
    start = np.clip((low + high - size) / 2, 0, frame - size)
    return as_box([*start, *(start + size)])


def cut_question(kind: KindKey, source: Source, objects: Sequence[Item], predictions: Sequence[Item]) -> Question:
    """The question about exactly these boxes, on the part of the source's photo that they need."""
    region = _region([*objects, *predictions], source.frame, _MARGINS.get(kind, 0.15))
    size = geometry.sides(region)
    scale, photo = _FRAME_SIDE / size.max(), None

    def moved(items: Sequence[Item]) -> tuple[Item, ...]:
        boxes = (geometry.shifted(item.xyxy, -region[0], -region[1]) * scale for item in items)
        return tuple(Item(as_box(box), item.class_name, item.score) for box, item in zip(boxes, items, strict=True))

    if source.photo:
        limits = np.tile(source.photo.size, 2)
        part = np.clip(np.multiply(region, limits) / np.tile(source.frame, 2), 0, limits)
        pixels = geometry.sides(part)
        width, height = np.maximum(pixels * min(1, PHOTO_SIDE / pixels.max()), 1).round().astype(int).tolist()
        photo = as_jpeg(source.photo.resize((width, height), Image.Resampling.LANCZOS, as_box(part)))
    across, down = np.maximum(size * scale, 1).round(6).tolist()
    subject = (objects[0].class_name if objects else source.subject) if kind == "label" else ""
    miss_cost = _MISS_COST if kind == "confidence" else 1
    return Question(kind, (across, down), moved(objects), moved(predictions), source.iou, subject, miss_cost, 1, photo)


def make_question(kind: KindKey, source: Source) -> Question:
    """Predictions are made up if the source has none.

    Raises:
        InputError: The source lacks what this kind of question needs.
    """
    if kind == "label" and not source.photo:
        raise InputError(f"“{KINDS[kind].title}” needs a photo.")
    if not source.objects and kind != "label":
        raise InputError(f"“{KINDS[kind].title}” needs a labelled object.")
    return cut_question(kind, source, *(_boxes_for(kind, source) if source.objects else ((), ())))
