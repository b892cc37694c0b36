"""Measuring overlap, and finding the pairs of boxes that overlap."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from boxlens.core import geometry, masks, shapes
from boxlens.core.arrays import Flags, Floats, Ints, expand_ranges, in_parallel
from boxlens.core.boxes import Boxes
from boxlens.core.errors import InputError
from boxlens.core.geometry import Measure

MAX_PAIRS = 20_000_000
"""In one list. Those of one class and those of different classes are two lists."""
MANY_PAIRS = 4_000_000
"""A longer list is counted before it is held, and is held in 32-bit rows, which are smaller but slower to index by."""
_BLOCK = 200_000
_SEARCHED_TOGETHER = 30_000
_MEASURES = {"iou": geometry.iou, "ioa": geometry.ioa, "containment": geometry.containment, "diou": geometry.diou}


@dataclass(frozen=True, eq=False)
class Pairs:
    """Never write to the arrays: a selection of all rows shares them."""

    pred: Ints
    gt: Ints
    iou: Floats
    """Against a crowd region: the share of the prediction that lies inside it."""

    def __len__(self) -> int:
        return len(self.pred)

    def __getitem__(self, rows: slice | Ints | Flags) -> "Pairs":
        if isinstance(rows, np.ndarray) and rows.dtype == bool:
            if (chosen := np.count_nonzero(rows)) == len(rows):
                return self
            # A mask is copied run by run, which is faster only where the runs are long.
            rows = rows if chosen > 0.95 * len(rows) else np.flatnonzero(rows)
        return Pairs(self.pred[rows], self.gt[rows], self.iou[rows])

    def blocks(self) -> Iterator["Pairs"]:
        """Views of adjacent rows, so that work on a long list needs little memory. No prediction's rows are split."""
        start = 0
        while start < len(self):
            stop = min(start + _BLOCK, len(self))
            while stop < len(self) and self.pred[stop] == self.pred[stop - 1]:
                rest = self.pred[stop : stop + _BLOCK] != self.pred[stop]
                stop += int(rest.argmax()) if rest.any() else len(rest)
            yield self[start:stop]
            start = stop

    @staticmethod
    def filled(size: int, parts: Iterable["Pairs"]) -> "Pairs":
        """As `joined`, for parts that add up to `size` rows, with only one of them in memory at a time."""
        row_type: type = np.int32 if size > MANY_PAIRS else np.intp
        whole, start = Pairs(np.empty(size, row_type), np.empty(size, row_type), np.empty(size)), 0
        for part in parts:
            rows = slice(start, start := start + len(part))
            whole.pred[rows], whole.gt[rows], whole.iou[rows] = part.pred, part.gt, part.iou
        return whole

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
        a, b: Two tables, or the same one twice. Their `iou_type` says which shapes are measured.
        a_rows, b_rows: `(N,)` rows to pair off one by one. A single row is paired with each of the others.
        measure: `iou`, `diou`, `containment`, or `ioa` for the share of `a` inside `b`. `match` is IoU as pycocotools
            computes it: from the areas that the files state, and as `ioa` where `b` is a crowd region.
        plus_one: Corners are inclusive pixel indices, so each side is one longer. Only for upright boxes.

    Returns:
        `(N,)`, at most 1, and 0 for two empty boxes.
    """
    if a.iou_type == b.iou_type != "bbox":
        return _shape_overlap(a, a_rows, b, b_rows, measure)
    first, second = a.xyxy.take(a_rows, axis=0), b.xyxy.take(b_rows, axis=0)
    if plus_one:
        first, second = geometry.one_pixel_larger(first), geometry.one_pixel_larger(second)
    if measure != "match":
        return _MEASURES[measure](first, second)
    areas = (geometry.area(first), geometry.area(second)) if plus_one else (a.area[a_rows], b.area[b_rows])
    common = geometry.intersection_area(first, second)
    return geometry.ratio(common, np.where(b.crowd[b_rows], areas[0], areas[0] + areas[1] - common))


def _shape_overlap(a: Boxes, a_rows: Ints | int, b: Boxes, b_rows: Ints | int, measure: Measure) -> Floats:
    first, second = a.judged_area[a_rows], b.judged_area[b_rows]
    common = shared_area(a, a_rows, b, b_rows)
    if measure == "containment":
        return geometry.ratio(common, np.minimum(first, second))
    is_share = measure == "ioa" or (measure == "match" and b.crowd[b_rows])
    ratio = geometry.ratio(common, np.where(is_share, first, first + second - common))
    if measure == "diou":
        return ratio - geometry.ratio(*geometry.squared_distances(a.judged_bounds[a_rows], b.judged_bounds[b_rows]))
    return ratio


def shared_area(a: Boxes, a_rows: Ints | int, b: Boxes, b_rows: Ints | int) -> Floats:
    """The area of the intersection of the judged shapes. The arguments are those of `overlap`."""
    of_bounds = geometry.intersection_area(a.judged_bounds[a_rows], b.judged_bounds[b_rows])
    near, common = np.flatnonzero(of_bounds), np.zeros(np.size(of_bounds))
    own, other = (np.broadcast_to(rows, common.shape)[near] for rows in (a_rows, b_rows))
    if a.rle is not None and b.rle is not None:
        common[near] = np.round(masks.share_inside(a.rle, own, b.rle, other) * a.judged_area[own])
    elif a.quad is not None and b.quad is not None:
        smaller = np.minimum(a.judged_area[own], b.judged_area[other])
        common[near] = np.minimum(shapes.quad_intersection_area(a.quad[own], b.quad[other]), smaller)
    else:
        return of_bounds
    return common.reshape(np.shape(of_bounds))


def find_pairs(pred: Boxes, gt: Boxes, same_class: bool, plus_one: bool = False, least_iou: float = 0.0) -> Pairs:
    """Every prediction and object of one image that overlap, by the measure `match`.

    Args:
        pred, gt: Any two tables that refer to the same images and classes.
        same_class: Whether to find the pairs of one class, or those of two different classes.
        plus_one: As for `overlap`.
        least_iou: Pairs that overlap by less are left out, and do not count towards the limit.

    Returns:
        The pairs in order of their predictions. Raises `InputError` beyond `MAX_PAIRS`.
    """
    return _collected(partial(_search, pred, gt, same_class, plus_one, least_iou))


def check_pair_count(count: int) -> None:
    if count > MAX_PAIRS:
        raise InputError(
            f"More than the limit of {MAX_PAIRS:,} pairs of boxes overlap. "
            "Leave out the predictions with the lowest scores, or open fewer images at a time."
        )


def _collected(search: Callable[[], Iterator[Pairs]]) -> Pairs:
    """A short list is kept as it is found. A long one is counted first, and then searched for again."""
    parts, total = [], 0
    for part in search():
        check_pair_count(total := total + len(part))
        parts.append(part)
        if total > MANY_PAIRS:
            parts.clear()
    return Pairs.filled(total, search() if total > MANY_PAIRS else parts)


def _search(pred: Boxes, gt: Boxes, same_class: bool, plus_one: bool, least_iou: float) -> Iterator[Pairs]:
    if not len(gt) or not len(pred):
        return iter(())
    gt_box, pred_box = gt.judged_bounds, pred.judged_bounds
    if plus_one:
        gt_box, pred_box = geometry.one_pixel_larger(gt_box), geometry.one_pixel_larger(pred_box)
    if same_class:
        classes = max(gt.class_index.max(), pred.class_index.max()) + 1
        gt_group, pred_group = (boxes.image * classes + boxes.class_index for boxes in (gt, pred))
        rows = _perhaps_among(pred_group, gt_group)
    else:
        gt_group, pred_group, rows = gt.image, pred.image, _beside_other_classes(pred, gt)
    order, first, count = _candidates(pred_box, pred_group, rows, gt_box, gt_group)
    pred_top, pred_bottom, gt_top, gt_bottom = (
        box[:, edge][own] for box, own in ((pred_box, rows), (gt_box, order)) for edge in (1, 3)
    )

    def measured(places: tuple[Ints, Ints]) -> Pairs:
        p, g = places
        near = np.flatnonzero((pred_top.take(p) < gt_bottom.take(g)) & (gt_top.take(g) < pred_bottom.take(p)))
        p, g = rows.take(p.take(near)), order.take(g.take(near))
        if not same_class:
            differ = np.flatnonzero(pred.class_index.take(p) != gt.class_index.take(g))
            p, g = p.take(differ), g.take(differ)
        found = Pairs(p, g, overlap(pred, p, gt, g, "match", plus_one))
        return found[found.iou >= least_iou if least_iou > 0 else found.iou > 0]

    return in_parallel(measured, expand_ranges(first, count))


def _perhaps_among(keys: Ints, others: Ints) -> Ints:
    """The rows whose key is among the others, and a few more. A table of their last bits is faster than a search."""
    last_bits = (8 << len(others).bit_length()) - 1
    is_there = np.zeros(last_bits + 1, bool)
    is_there[others & last_bits] = True
    return np.flatnonzero(is_there.take(keys & last_bits))


def _beside_other_classes(pred: Boxes, gt: Boxes) -> Ints:
    """The rows of the predictions whose image has an object of another class than theirs."""
    images = max(gt.image.max(), pred.image.max()) + 1
    lowest, highest = np.full(images, np.iinfo(np.intp).max), np.full(images, -1)
    np.minimum.at(lowest, gt.image, gt.class_index)
    np.maximum.at(highest, gt.image, gt.class_index)
    return np.flatnonzero((lowest.take(pred.image) < pred.class_index) | (highest.take(pred.image) > pred.class_index))


def _candidates(a: Floats, a_group: Ints, rows: Ints, b: Floats, b_group: Ints) -> tuple[Ints, Ints, Ints]:
    """An order of `b`; and for these `rows` of `a`, the start and length of the part of it that may meet them in x."""
    low, high = float(b[:, ::2].min()), float(b[:, ::2].max())

    def on_one_axis(x: Floats, group: Ints) -> Floats:
        # Groups lie end to end, so one binary search serves them all. Rounding can only add candidates.
        return 2.0 * group + (np.clip(x, low, high) - low) / (high - low or 1)

    lefts = on_one_axis(b[:, 0], b_group)
    order = np.argsort(lefts)
    lefts, reach = lefts[order], np.maximum.accumulate(on_one_axis(b[:, 2], b_group)[order])

    def stretches(own: Ints) -> tuple[Ints, Ints]:
        box, group = a.take(own, axis=0), a_group.take(own)
        first = np.searchsorted(reach, on_one_axis(box[:, 0], group), "left")
        return first, np.searchsorted(lefts, on_one_axis(box[:, 2], group), "right") - first

    found = in_parallel(stretches, np.array_split(rows, len(rows) // _SEARCHED_TOGETHER + 1))
    first, count = map(np.concatenate, zip(*found, strict=True))
    return order, first, count
