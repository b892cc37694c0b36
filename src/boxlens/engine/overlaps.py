"""Measuring overlap, and finding the pairs of boxes that overlap."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from boxlens.core import geometry
from boxlens.core.arrays import Flags, Floats, Ints, expand_ranges
from boxlens.core.boxes import Boxes
from boxlens.core.errors import InputError
from boxlens.core.geometry import Measure

MAX_PAIRS = 60_000_000
_MEASURES = {"iou": geometry.iou, "ioa": geometry.ioa, "containment": geometry.containment, "diou": geometry.diou}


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


def overlap(
    a: Boxes, a_rows: Ints | int, b: Boxes, b_rows: Ints | int, measure: Measure = "iou", plus_one: bool = False
) -> Floats:
    """How much boxes overlap. Matching, suppression, reasons and reviews all measure through this one function.

    Args:
        a, b: Two tables, or the same one twice.
        a_rows, b_rows: `(N,)` rows to pair off one by one. A single row is paired with each of the others.
        measure: `iou`, `diou`, `containment`, or `ioa` for the share of `a` inside `b`. `match` is IoU as pycocotools
            computes it: from the areas that the files state, and as `ioa` where `b` is a crowd region.
        plus_one: Corners are inclusive pixel indices, so each side is one longer.

    Returns:
        `(N,)`, at most 1, and 0 for two empty boxes.
    """
    first, second = a.xyxy.take(a_rows, axis=0), b.xyxy.take(b_rows, axis=0)
    if plus_one:
        first, second = geometry.one_pixel_larger(first), geometry.one_pixel_larger(second)
    if measure != "match":
        return _MEASURES[measure](first, second)
    areas = (geometry.area(first), geometry.area(second)) if plus_one else (a.area[a_rows], b.area[b_rows])
    common = geometry.intersection_area(first, second)
    return geometry.ratio(common, np.where(b.crowd[b_rows], areas[0], areas[0] + areas[1] - common))


def find_pairs(pred: Boxes, gt: Boxes, same_class: bool, plus_one: bool = False) -> Pairs:
    """Every prediction and object of one image that overlap, by the measure `match`.

    Args:
        pred, gt: Any two tables that refer to the same images and classes.
        same_class: Whether to find the pairs of one class, or those of two different classes.
        plus_one: As for `overlap`.

    Returns:
        The pairs in order of their predictions. Raises `InputError` beyond `MAX_PAIRS`.
    """
    if not len(gt) or not len(pred):
        return Pairs.joined()
    gt_box, pred_box = (geometry.one_pixel_larger(boxes.xyxy) if plus_one else boxes.xyxy for boxes in (gt, pred))
    classes = max(gt.class_index.max(), pred.class_index.max()) + 1
    gt_group, pred_group = (
        boxes.image * classes + boxes.class_index if same_class else boxes.image for boxes in (gt, pred)
    )
    parts, total = [], 0
    for p, g in _candidates(pred_box, pred_group, gt_box, gt_group):
        near = (pred_box[p, 1] < gt_box[g, 3]) & (gt_box[g, 1] < pred_box[p, 3])
        near = np.flatnonzero(near & ((pred.class_index[p] == gt.class_index[g]) == same_class))
        p, g = p[near], g[near]
        found = Pairs(p, g, overlap(pred, p, gt, g, "match", plus_one))
        parts.append(found[found.iou > 0])
        total += len(parts[-1])
        if total > MAX_PAIRS:
            raise InputError(f"More than the limit of {MAX_PAIRS:,} pairs of boxes overlap.")
    return Pairs.joined(*parts)


def _candidates(a: Floats, a_group: Ints, b: Floats, b_group: Ints) -> Iterator[tuple[Ints, Ints]]:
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
    return ((rows, order[places]) for rows, places in expand_ranges(first, stop - first))
