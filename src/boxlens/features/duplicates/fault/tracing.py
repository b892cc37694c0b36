"""Finds each box that a service returned among the model's raw candidates."""

from dataclasses import dataclass, replace

import numpy as np

from boxlens.core.arrays import Flags, Floats
from boxlens.core.dataset import Dataset
from boxlens.engine.assignment import greedy
from boxlens.engine.overlaps import find_pairs

# Services round, and cut boxes at the image's edge. Cutting off the decimals of a corner and a size moves an edge by 2.
_MOST_MOVED = 2.0
_LEAST_IOU = 0.3
_MOST_RESCORED = 0.011
_MOST_DECIMALS = 4


@dataclass(frozen=True, eq=False)
class Traced:
    returned: Flags
    """For each candidate."""
    rescored: int
    """How many came back with another score, beyond rounding."""
    box_decimals: int | None
    """To how many places the service rounds coordinates, if it does."""
    score_decimals: int | None


def trace_returned(raw: Dataset, served: Dataset) -> Traced:
    """The two runs may order their images and classes differently."""
    images, classes = ({name: i for i, name in enumerate(names)} for names in (raw.images.name.tolist(), raw.classes))
    image = np.array([images.get(name, -1) for name in served.images.name], np.intp)[served.pred.image]
    class_index = np.array([classes.get(name, -1) for name in served.classes], np.intp)[served.pred.class_index]
    boxes = replace(served.pred, image=image, class_index=class_index, crowd=np.zeros(len(image), bool))
    boxes = boxes[(image >= 0) & (class_index >= 0)]
    pairs = find_pairs(raw.pred, boxes, same_class=True, least_iou=_LEAST_IOU)
    candidate, box = raw.pred.xyxy[pairs.pred], boxes.xyxy[pairs.gt]
    frame = np.tile(np.nan_to_num(raw.images.size, nan=np.inf), 2)[boxes.image[pairs.gt]]
    moved = np.minimum(np.abs(candidate - box), np.abs(np.clip(candidate, 0, frame) - box)).max(axis=1)
    rescored = np.abs(raw.pred.score[pairs.pred] - boxes.score[pairs.gt]) * served.has_scores
    # One pixel counts as much as 0.01 of a score. Of equally near candidates, NMS would have kept the most confident.
    order = np.lexsort((-raw.pred.score[pairs.pred], np.round(moved + 100 * rescored, 6), pairs.gt))
    order = order[moved[order] <= _MOST_MOVED]
    chosen = order[greedy(pairs.gt[order], pairs.pred[order])]
    returned = np.zeros(len(raw.pred), bool)
    returned[pairs.pred[chosen]] = True
    return Traced(
        returned,
        int((rescored[chosen] > _MOST_RESCORED).sum()),
        _rounding(candidate[chosen], box[chosen]),
        _rounding(raw.pred.score[pairs.pred[chosen]], boxes.score[pairs.gt[chosen]]) if served.has_scores else None,
    )


def _rounding(before: Floats, after: Floats) -> int | None:
    def decimals(values: Floats) -> int:
        exact = (n for n in range(_MOST_DECIMALS + 1) if np.allclose(values, values.round(n), rtol=0, atol=1e-6))
        return next(exact, _MOST_DECIMALS + 1)

    return decimals(after) if decimals(after) < decimals(before) else None
