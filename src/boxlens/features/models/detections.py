"""A model's candidates in the pixels of its input, and what they become on the photo."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from boxlens.core import geometry
from boxlens.core.arrays import Floats, Ints
from boxlens.core.boxes import Boxes
from boxlens.core.masks import RLE, compressed
from boxlens.core.nms_settings import Suppression
from boxlens.engine.iou_types import with_quads
from boxlens.engine.suppression.stage import outcomes
from boxlens.features.models.preprocessing import Placement, Size, Tensor

MAX_CANDIDATES = 30_000
"""Of one photo, as in Ultralytics. The most confident stay."""


@dataclass(frozen=True, eq=False)
class Candidates:
    xyxy: Floats
    score: Floats
    class_index: Ints
    radians: Floats | None = None
    """How far each box is turned about its centre, clockwise on screen."""
    mask_logits: Callable[[int], Tensor] | None = None
    """For a row: a map over the whole input, at any resolution, that is above 0 on the object."""
    crops_masks: bool = True
    """YOLO's maps mean nothing outside their boxes. A DETR's mask may reach beyond its box."""


@dataclass(frozen=True, eq=False)
class Detections:
    """Those of one photo, in its upright pixels, the most confident first."""

    size: Size
    xyxy: Floats
    score: Floats
    class_index: Ints
    corners: Floats | None = None
    masks: list[RLE] | None = None
    input_picture: bytes | None = None
    """A JPEG of what the model was given, with the confident boxes, where that was asked for."""

    def __len__(self) -> int:
        return len(self.score)


def on_photo(found: Candidates, placement: Placement, nms: Suppression | None) -> Detections:
    """NMS comes after the cut at the photo's edge and the rounding, so the same NMS on a raw file keeps the same."""
    if found.radians is None:
        corners = None
        xyxy = np.clip(placement.to_photo(found.xyxy.reshape(-1, 2, 2)), 0, placement.photo).reshape(-1, 4).round(2)
    else:
        corners = placement.to_photo(geometry.rotated_corners(found.xyxy, found.radians)).round(2)
        xyxy = geometry.bounds_of(corners)
    # One that lies wholly in the padding has no area left.
    rows = np.flatnonzero(np.isfinite(xyxy).all(axis=1) & (geometry.area(xyxy) > 0))
    rows = rows[np.argsort(-found.score[rows], kind="stable")][:MAX_CANDIDATES]
    score = found.score.round(6)
    if nms:
        rows = rows[kept_by(nms, xyxy[rows], score[rows], found.class_index[rows], _rows_of(corners, rows))]
    masks = None
    if logits := found.mask_logits:
        masks = [_mask(logits(row), xyxy[row] if found.crops_masks else None, placement) for row in rows.tolist()]
    return Detections(placement.photo, xyxy[rows], score[rows], found.class_index[rows], _rows_of(corners, rows), masks)


def _rows_of(corners: Floats | None, rows: Ints) -> Floats | None:
    return None if corners is None else corners[rows]


def as_boxes(xyxy: Floats, score: Floats, class_index: Ints, corners: Floats | None) -> Boxes:
    boxes = Boxes.from_xyxy(xyxy, 0, class_index, score)
    return boxes if corners is None else with_quads(replace(boxes, corners=corners))


def kept_by(nms: Suppression, xyxy: Floats, score: Floats, class_index: Ints, corners: Floats | None) -> Ints:
    return np.flatnonzero(outcomes(as_boxes(xyxy, score, class_index, corners), [nms])[0].kept)


def _extent(logits: Tensor, placement: Placement) -> Floats:
    """A box on the photo round all that is above 0, with a cell to spare for the interpolation."""
    y, x = np.nonzero(logits > 0)
    if not len(x):
        return np.zeros(4)
    cells = np.array([[x.min() - 1, y.min() - 1], [x.max() + 2, y.max() + 2]])
    return np.clip(placement.to_photo(cells / logits.shape[::-1] * placement.canvas), 0, placement.photo).ravel()


def _mask(logits: Tensor, box: Floats | None, placement: Placement) -> RLE:
    """Only the pixels inside the box are computed, since a raw run has hundreds of masks on a photo of any size."""
    box = _extent(logits, placement) if box is None else box
    (left, top, right, bottom), (width, height) = map(math.ceil, box.tolist()), placement.photo
    edges = np.zeros(0, np.intp)
    if right > left and bottom > top:
        window = placement.to_input(np.array([[left, top], [right, bottom]], float)) / placement.canvas
        (x1, y1), (x2, y2) = (np.clip(window, 0, 1) * logits.shape[::-1]).tolist()
        size = right - left, bottom - top
        enlarged = Image.fromarray(logits).resize(size, Image.Resampling.BILINEAR, (x1, y1, x2, y2))
        x, y = np.nonzero(np.diff(np.asarray(enlarged).T > 0, axis=1, prepend=False, append=False))
        # A run that reaches the bottom goes on into the next column, if that starts at the top.
        edges, times = np.unique((x + left) * height + y + top, return_counts=True)
        edges = edges[(times == 1) & (edges < width * height)]
    return compressed({"size": [height, width], "counts": np.diff(edges, prepend=0, append=width * height).tolist()})
