"""Choosing the boxes of a question: those that bear on one verdict, and few enough to be read on a phone."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from boxlens.core import geometry
from boxlens.core.arrays import Floats, argsort_desc
from boxlens.engine.reasons import Reason
from boxlens.features.classroom.inventing import prediction_on, predictions_on
from boxlens.features.classroom.question import MOST_OBJECTS, Item, KindKey, evaluate
from boxlens.features.classroom.sources import Source
from boxlens.features.lessons.board import ASKED

_MOST_ASKED = len(ASKED)
"""So that each prediction has a look of its own."""
_LEAST_ASKED = 3
_MOST_EARLIER = 3
_TOUCHING = 0.1
"""At a lower IoU, two boxes have nothing to do with each other."""


def _ious(item: Item, others: Sequence[Item]) -> Floats:
    return geometry.iou(item.xyxy, np.reshape([other.xyxy for other in others], (-1, 4)))


def _nearest(items: Sequence[Item], to: Item, most: int) -> list[Item]:
    """In the order in which they were given, which decides between equal scores."""
    rows = argsort_desc(geometry.diou(to.xyxy, np.reshape([item.xyxy for item in items], (-1, 4))))
    return [items[row] for row in sorted(rows[:most])]


def _aimed_at(prediction: Item, objects: Sequence[Item]) -> set[int]:
    """The positions of the objects that it fits best: of its own class, and of any."""
    ious = _ious(prediction, objects)
    own = ious * [item.class_name == prediction.class_name for item in objects]
    return {int(each.argmax()) for each in (own, ious) if each.max() >= _TOUCHING}


def _objects_for(source: Source, predictions: Sequence[Item], main: Item) -> list[Item]:
    """Those that the predictions aim at or take, or else the one nearest to `main`."""
    found = evaluate(source.objects, predictions, source.iou).pred
    rows = {*found.partner[found.reason == Reason.MATCHED].tolist()}
    rows = rows.union(*(_aimed_at(item, source.objects) for item in predictions))
    return _nearest([source.objects[row] for row in sorted(rows)] or source.objects, main, MOST_OBJECTS if rows else 1)


def _rivals(source: Source, main: Item) -> list[Item]:
    """`main`, and the predictions that overlap it or aim at the same object."""
    aims, ious = _aimed_at(main, source.objects), _ious(main, source.predictions)
    pairs = zip(source.predictions, ious.tolist(), strict=True)
    return [item for item, iou in pairs if iou >= _TOUCHING or (iou and aims & _aimed_at(item, source.objects))]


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


def _for_trading(source: Source, main: Item) -> list[Item]:
    """Right and wrong boxes near `main`. In a detector's raw output, all the nearest would lie on one object."""
    is_right = evaluate(source.objects, source.predictions, source.iou).pred.reason == Reason.MATCHED
    right, wrong = (list(compress(source.predictions, each)) for each in (is_right, ~is_right))
    right = _nearest(right, main, max(_LEAST_ASKED, _MOST_ASKED - len(wrong)))
    # By score, so that a box's number does not give its verdict away.
    return sorted([*right, *_nearest(wrong, main, _MOST_ASKED - len(right))], key=lambda item: -item.score)


def boxes_for(kind: KindKey, source: Source) -> tuple[Sequence[Item], Sequence[Item]]:
    """The objects and the predictions. The source must have an object."""
    if kind in ("label", "draw"):
        return [_main_object(source)], []
    if not source.predictions:
        target, rng = _main_object(source), source.rng
        if kind == "guess":
            return [target], [prediction_on(target, rng.uniform(0.25, 0.8), 1, source.frame, rng)]
        source = replace(source, predictions=predictions_on(_nearest(source.objects, target, 3), source.frame, rng))
    main = _main_prediction(source)
    if kind == "guess":
        return _nearest(source.objects, main, 1), [main]
    rivals = _rivals(source, main)
    if kind == "step":
        earlier = [item for item in rivals if item is not main and item.score >= main.score]
        predictions = [*_nearest(earlier, main, _MOST_EARLIER), main]
    else:
        wanted = min(max(len(rivals), _LEAST_ASKED), _MOST_ASKED)
        predictions = _for_trading(source, main) if kind == "confidence" else _nearest(source.predictions, main, wanted)
    return _objects_for(source, predictions, main), predictions
