"""The pairs of boxes that overlap. They depend on no threshold, so they are found once."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from boxlens.core.arrays import Flags, Floats, Ints, expanded
from boxlens.core.dataset import Boxes, Dataset
from boxlens.core.errors import InputError
from boxlens.core.geometry import area, one_pixel_larger, ratio

MAX_PAIRS = 60_000_000


@dataclass(frozen=True, eq=False)
class Pairs:
    pred: Ints
    gt: Ints
    iou: Floats
    """Against a crowd region: the share of the prediction that lies inside it."""

    def __len__(self) -> int:
        return len(self.pred)

    def __getitem__(self, rows: slice | Ints | Flags) -> "Pairs":
        if isinstance(rows, np.ndarray) and rows.dtype == bool:
            rows = np.flatnonzero(rows)
        return Pairs(self.pred[rows], self.gt[rows], self.iou[rows])

    @staticmethod
    def joined(*parts: "Pairs") -> "Pairs":
        return Pairs(
            np.concatenate([np.empty(0, np.intp), *(part.pred for part in parts)]),
            np.concatenate([np.empty(0, np.intp), *(part.gt for part in parts)]),
            np.concatenate([np.empty(0), *(part.iou for part in parts)]),
        )


def overlaps(data: Dataset, plus_one: bool, same_class: bool) -> Pairs:
    """Every prediction and object of one image that overlap, either of one class or of different ones."""
    return data.derived(_find_overlaps, plus_one, same_class)


def _find_overlaps(data: Dataset, plus_one: bool, same_class: bool) -> Pairs:
    gt, pred = data.gt, data.pred
    if not len(gt) or not len(pred):
        return Pairs.joined()
    (gt_box, gt_area), (pred_box, pred_area) = _measured(gt, plus_one), _measured(pred, plus_one)
    gt_group, pred_group = (
        boxes.image * len(data.classes) + boxes.class_index if same_class else boxes.image for boxes in (gt, pred)
    )
    parts, total = [], 0
    for p, g in _neighbours(pred_box, pred_group, gt_box, gt_group):
        height = np.minimum(pred_box[p, 3], gt_box[g, 3]) - np.maximum(pred_box[p, 1], gt_box[g, 1])
        near = np.flatnonzero((height > 0) & ((pred.class_index[p] == gt.class_index[g]) == same_class))
        p, g = p[near], g[near]
        width = np.minimum(pred_box[p, 2], gt_box[g, 2]) - np.maximum(pred_box[p, 0], gt_box[g, 0])
        common = np.maximum(width, 0) * height[near]
        union = np.where(gt.crowd[g], pred_area[p], pred_area[p] + gt_area[g] - common)
        found = Pairs(p, g, ratio(common, union))
        parts.append(found[found.iou > 0])
        total += len(parts[-1])
        if total > MAX_PAIRS:
            raise InputError(f"More than the limit of {MAX_PAIRS:,} pairs of boxes overlap.")
    return Pairs.joined(*parts)


def _measured(boxes: Boxes, plus_one: bool) -> tuple[Floats, Floats]:
    if not plus_one:
        return boxes.xyxy, boxes.area
    grown = one_pixel_larger(boxes.xyxy)
    return grown, area(grown)


def _neighbours(a: Floats, a_group: Ints, b: Floats, b_group: Ints) -> Iterator[tuple[Ints, Ints]]:
    """In bounded chunks, the index pairs of one group whose x ranges may meet."""
    low, high = float(b[:, ::2].min()), float(b[:, ::2].max())

    def on_one_axis(x: Floats, group: Ints) -> Floats:
        # Groups lie end to end, so one binary search serves them all. Rounding can only add candidates.
        return 2.0 * group + (np.clip(x, low, high) - low) / (high - low or 1)

    lefts = on_one_axis(b[:, 0], b_group)
    order = np.argsort(lefts)
    reach = np.maximum.accumulate(on_one_axis(b[:, 2], b_group)[order])
    first = np.searchsorted(reach, on_one_axis(a[:, 0], a_group), "left")
    stop = np.searchsorted(lefts[order], on_one_axis(a[:, 2], a_group), "right")
    return ((rows, order[places]) for rows, places in expanded(first, stop - first))
