"""Every finding that the sliders can reach on one image, so that a browser needs no matcher.

A box's finding at any thresholds is the first of its rows whose IoU range holds the step and whose `up_to`
is at or above the confidence.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from boxlens.core.arrays import Flags, Floats, Ints, group_starts, running_max_before
from boxlens.core.dataset import Dataset
from boxlens.core.errors import InputError
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.matcher import Matcher, Matches, reaches
from boxlens.engine.overlap_index import OverlapIndex
from boxlens.engine.overlaps import Pairs
from boxlens.engine.reasons import Findings, Reason

IOU_STEPS = range(5, 96)
"""The IoU slider's positions, in hundredths."""
OWN_STEP = 0
"""Stands for the evaluation's own IoU threshold, where that lies between or beyond the slider's positions."""
MAX_LOOKUP_PAIRS = 1_000_000
MAX_LOOKUP_ROWS = 1_000_000
# Where judging the image at every score would go through more boxes and pairs, the slider's positions must do.
_MAX_REJUDGED = 20_000_000


def step_of(iou: float) -> int:
    step = round(iou * 100)
    return step if step in IOU_STEPS and step / 100 == iou else OWN_STEP


@dataclass(frozen=True, eq=False)
class Lookup:
    """Rows for the predictions or for the objects, sorted by box and ascending `up_to`."""

    findings: Findings
    first_step: Ints
    last_step: Ints
    up_to: Floats


# Findings, the highest confidence at which each holds, and the first and last IoU step.
_Part = tuple[Findings, Floats | float, Ints | int, Ints | int]
# Copies of an image are judged together up to this many boxes and pairs.
_MAX_COPIED = 50_000


@dataclass(frozen=True, eq=False)
class _ImageCopies(Evaluation):
    """Copies of one image, each at its own threshold. On a small image, NumPy's calls cost more than their work."""

    thresholds: Floats
    """By prediction."""
    matcher_of_copies: Matcher
    index_of_copies: OverlapIndex

    @property
    def matcher(self) -> Matcher:
        return self.matcher_of_copies

    @property
    def overlap_index(self) -> OverlapIndex:
        return self.index_of_copies

    def fits(self, pairs: Pairs) -> Flags:
        return reaches(pairs.iou, self.thresholds[pairs.pred])

    @cached_property
    def matches(self) -> Matches:
        return self.matcher.match_each(self.thresholds)


class _LookupBuilder:
    """Most findings hold over many steps, so rows are merged as they come in."""

    def __init__(self) -> None:
        self._parts: list[_Part] = []
        self._unmerged = 0

    def add(self, part: _Part) -> None:
        self._parts.append(part)
        self._unmerged += len(part[0])
        if self._unmerged > MAX_LOOKUP_ROWS:
            so_far = self.finish()
            self._parts, self._unmerged = [(so_far.findings, so_far.up_to, so_far.first_step, so_far.last_step)], 0

    def finish(self) -> Lookup:
        lookup = _merged(self._parts)
        if len(lookup.findings) > MAX_LOOKUP_ROWS:
            raise _too_crowded(f"{MAX_LOOKUP_ROWS:,} different verdicts along the sliders")
        return lookup


def _too_crowded(limit: str) -> InputError:
    return InputError(
        f"This image cannot be inspected: it has more than the limit of {limit}. "
        "It still counts in the metrics, and boxlens draw and boxlens eval --trace show its boxes."
    )


def _checked_size(evaluation: Evaluation) -> int:
    """The number of boxes and pairs, which the work at each threshold grows with."""
    pairs = len(evaluation.matcher.ranked)
    if pairs > MAX_LOOKUP_PAIRS or (pairs := pairs + len(evaluation.overlap_index.other)) > MAX_LOOKUP_PAIRS:
        raise _too_crowded(f"{MAX_LOOKUP_PAIRS:,} overlapping pairs of boxes")
    return len(evaluation.data.gt) + len(evaluation.data.pred) + pairs


def full_lookup(evaluation: Evaluation) -> tuple[Lookup, Lookup]:
    """For predictions and for objects, at all thresholds. The rule must be ordered by score.

    Raises `InputError` beyond `MAX_LOOKUP_PAIRS` or `MAX_LOOKUP_ROWS`.
    """
    data, at_once = evaluation.data, _MAX_COPIED // (_checked_size(evaluation) + 1)
    none_counted = evaluation.at_confidence(np.inf).at(iou=IOU_STEPS[0] / 100)
    own = [(OWN_STEP, OWN_STEP)] if step_of(evaluation.iou) == OWN_STEP else []
    step_ranges = np.array([*own, *_step_ranges(none_counted)])
    preds, objects = _LookupBuilder(), _LookupBuilder()
    preds.add((none_counted.pred, np.inf, step_ranges[0, 0], IOU_STEPS[-1]))
    for steps in np.array_split(step_ranges, math.ceil(len(step_ranges) / max(at_once, 1))):
        all_counted = _copies(evaluation, np.where(steps[:, 0] == OWN_STEP, evaluation.iou, steps[:, 0] / 100))
        score = evaluation.confidence.counted_up_to(all_counted.data.pred)
        hits, miss_causes = all_counted.matches.hits, all_counted.miss_causes()
        # A cause shows only at confidences that have cut the predictions behind all more specific causes.
        miss_causes = miss_causes[
            score[miss_causes.partner] > running_max_before(miss_causes.box, score[miss_causes.partner])
        ]
        fallback = all_counted.objects_without_predictions()
        if data.slice.has_recall:
            fallback.put(Findings.of(hits.gt, Reason.MISS_BELOW_CONF, hits.pred, hits.iou))
        found = Findings.of(hits.gt, Reason.FOUND, hits.pred, hits.iou)
        preds.add(_per_image(all_counted.pred, score, steps, len(data.pred), len(data.gt)))
        for findings, up_to in (
            (found, score[hits.pred]),
            (miss_causes, score[miss_causes.partner]),
            (fallback, np.inf),
        ):
            objects.add(_per_image(findings, up_to, steps, len(data.gt), len(data.pred)))
    return preds.finish(), objects.finish()


def _copies(evaluation: Evaluation, thresholds: Floats) -> Evaluation:
    data, copies = evaluation.data, len(thresholds)
    single = evaluation.at_confidence(-np.inf).at(iou=thresholds[0])
    if copies == 1:
        return single
    gt, pred = (
        replace(boxes[np.tile(np.arange(len(boxes)), copies)], image=np.repeat(np.arange(copies), len(boxes)))
        for boxes in (data.gt, data.pred)
    )
    images = data.images.select(np.zeros(copies, np.intp))
    copied = Dataset(gt, pred, images, data.classes, labels_given=data.labels_given, slice=data.slice)

    def tiled(pairs: Pairs) -> Pairs:
        copy = np.arange(copies)[:, None]
        objects = np.where(pairs.gt < 0, -1, pairs.gt + copy * len(data.gt))
        return Pairs((pairs.pred + copy * len(data.pred)).ravel(), objects.ravel(), np.tile(pairs.iou, copies))

    # The copies overlap as the image does, so nothing is searched for or sorted again.
    index = single.overlap_index.mapped(copied, tiled)
    matcher = Matcher(copied, single.protocol, tiled(single.matcher.ranked))
    return _ImageCopies(Evaluator(copied), single.settings, thresholds[pred.image], matcher, index)


def _per_image(found: Findings, up_to: Floats | float, steps: Ints, own: int, other: int) -> _Part:
    """Back to the rows of one image, which has `own` boxes of the findings' kind and `other` of the opposite."""
    copy, box = np.divmod(found.box, max(own, 1))
    partner, rival = (
        np.where(rows < 0, -1, rows % max(size, 1)) for rows, size in ((found.partner, other), (found.rival, own))
    )
    return replace(found, box=box, partner=partner, rival=rival), up_to, steps[copy, 0], steps[copy, 1]


def cross_lookup(present: Evaluation, levels: Floats) -> tuple[Lookup, Lookup]:
    """For any rule: true at the present confidence for every IoU step, and at the present step for each of `levels`.

    On a crowded image the levels are rounded down to hundredths. Raises `InputError` as `full_lookup` does.
    """
    step, levels = step_of(present.iou), np.unique(levels)
    if len(levels) * _checked_size(present) > _MAX_REJUDGED:
        levels = np.unique(np.floor(np.round(levels * 100, 6)) / 100)
        levels = np.append(levels[:-1][:: len(levels) // 200 + 1], levels[-1])
    levels = np.unique(np.append(levels, present.conf))
    kept = np.searchsorted(np.sort(present.data.pred.score), levels)
    builders = _LookupBuilder(), _LookupBuilder()
    above: tuple[Findings | None, ...] = (None, None)
    for level in levels[group_starts(kept[::-1])[::-1]][::-1].tolist():
        evaluation = present.at(conf=level)
        for builder, found, before in zip(builders, (evaluation.pred, evaluation.gt), above, strict=True):
            # A row holds for all lower confidences too, down to the next row.
            builder.add((found if before is None else found[_differ(found, before)], level, step, step))
        above = evaluation.pred, evaluation.gt
    for first, last in _step_ranges(present):
        evaluation = present.at(iou=first / 100)
        for low, high in ((first, min(last, step - 1)), (max(first, step + 1), last)):
            if low <= high:
                builders[0].add((evaluation.pred, np.inf, low, high))
                builders[1].add((evaluation.gt, np.inf, low, high))
    return builders[0].finish(), builders[1].finish()


def _differ(a: Findings, b: Findings) -> Flags:
    differ: Flags = (a.reason != b.reason) | (a.partner != b.partner) | (a.rival != b.rival)
    differ |= a.rival_iou != b.rival_iou
    return differ


def _step_ranges(evaluation: Evaluation) -> Iterator[tuple[int, int]]:
    """The first and last step of each range that no pair's IoU falls within, so that no verdict changes in it."""
    values = np.sort(np.concatenate([evaluation.matcher.ranked.iou, evaluation.overlap_index.other.iou]))
    steps = np.array(IOU_STEPS)
    firsts = steps[group_starts(np.searchsorted(values, steps / 100))].tolist()
    return zip(firsts, [first - 1 for first in firsts[1:]] + [IOU_STEPS[-1]], strict=True)


def _merged(parts: list[_Part]) -> Lookup:
    found = Findings.joined(*(part[0] for part in parts))
    columns = zip(*([np.broadcast_to(each, len(findings)) for each in rest] for findings, *rest in parts), strict=True)
    up_to, first, last = (np.concatenate(column) for column in columns)
    keys = (found.box, up_to, found.reason, found.partner, found.rival)
    order = np.lexsort((first, *keys[::-1]))
    first, last = first[order], last[order]
    starts = group_starts(*(key[order] for key in keys)) | (first != np.roll(last, 1) + 1)
    return Lookup(found[order[starts]], first[starts], last[np.roll(starts, -1)], up_to[order[starts]])
