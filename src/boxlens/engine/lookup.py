"""Every finding that the sliders can reach on one image, so that a browser needs no matcher.

A box's finding at any thresholds is the first of its rows whose IoU range holds the step and whose `up_to`
is at or above the confidence.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from boxlens.core.arrays import Flags, Floats, Ints, best_before, run_starts
from boxlens.core.dataset import Dataset
from boxlens.engine.matcher import Matcher, Matches, reaches
from boxlens.engine.overlaps import Pairs
from boxlens.engine.reasons import Evaluation, Findings, OverlapIndex, Reason

IOU_STEPS = range(5, 96)
"""The IoU slider's positions, in hundredths."""


@dataclass(frozen=True, eq=False)
class Lookup:
    """Rows for one side, sorted by box and rising `up_to`."""

    findings: Findings
    first_step: Ints
    last_step: Ints
    up_to: Floats


# Findings, the highest confidence at which each holds, and the first and last IoU step.
_Part = tuple[Findings, Floats | float, Ints | int, Ints | int]
# Copies of an image are judged together up to this many boxes and pairs.
_MOST_STACKED = 50_000


@dataclass(frozen=True, eq=False)
class _Stack(Evaluation):
    """Copies of one image, each at its own threshold. On a small image, NumPy's calls cost more than their work."""

    thresholds: Floats
    """By prediction."""
    overlap_index: OverlapIndex

    @property
    def near(self) -> OverlapIndex:
        return self.overlap_index

    def fits(self, pairs: Pairs) -> Flags:
        return reaches(pairs.iou, self.thresholds[pairs.pred])

    @cached_property
    def matches(self) -> Matches:
        return self.matcher.match_each(self.thresholds)


def full_lookup(matcher: Matcher) -> tuple[Lookup, Lookup]:
    """For predictions and for objects, at all thresholds. The rule must be ordered by score."""
    data, nothing_kept = matcher.data, Evaluation(matcher, IOU_STEPS[0] / 100, np.inf)
    stretches = np.array(list(_stretches(nothing_kept)))
    at_once = _MOST_STACKED // (len(data.gt) + len(data.pred) + len(matcher.ranked) + len(nothing_kept.near.other) + 1)
    preds: list[_Part] = [(nothing_kept.pred, np.inf, IOU_STEPS[0], IOU_STEPS[-1])]
    objects: list[_Part] = []
    for steps in np.array_split(stretches, math.ceil(len(stretches) / max(at_once, 1))):
        all_kept = _stacked(matcher, steps[:, 0] / 100)
        score, hits, clues = all_kept.data.pred.score, all_kept.matches.hits, all_kept.clues()
        # A clue is seen only if it outlasts every more telling one as the confidence rises.
        clues = clues[score[clues.partner] > best_before(clues.box, score[clues.partner])]
        at_last = all_kept.unexplained_objects()
        at_last.put(Findings.of(hits.gt, Reason.MISS_BELOW_CONF, hits.pred, hits.iou))
        found = Findings.of(hits.gt, Reason.FOUND, hits.pred, hits.iou)
        preds.append(_unstacked(all_kept.pred, score, steps, len(data.pred), len(data.gt)))
        for findings, up_to in ((found, score[hits.pred]), (clues, score[clues.partner]), (at_last, np.inf)):
            objects.append(_unstacked(findings, up_to, steps, len(data.gt), len(data.pred)))
    return _merged(preds), _merged(objects)


def _stacked(matcher: Matcher, thresholds: Floats) -> Evaluation:
    data, copies, single = matcher.data, len(thresholds), Evaluation(matcher, thresholds[0], -np.inf)
    if copies == 1:
        return single
    gt, pred = (
        replace(boxes[np.tile(np.arange(len(boxes)), copies)], image=np.repeat(np.arange(copies), len(boxes)))
        for boxes in (data.gt, data.pred)
    )
    stack = Dataset(gt, pred, data.images * copies, data.classes)

    def tiled(pairs: Pairs) -> Pairs:
        copy = np.arange(copies)[:, None]
        objects = np.where(pairs.gt < 0, -1, pairs.gt + copy * len(data.gt))
        return Pairs((pairs.pred + copy * len(data.pred)).ravel(), objects.ravel(), np.tile(pairs.iou, copies))

    # The copies overlap as the image does, so nothing is searched for or sorted again.
    near = single.near.mapped(stack, tiled)
    return _Stack(
        Matcher(stack, matcher.protocol, tiled(matcher.ranked)), np.nan, -np.inf, thresholds[pred.image], near
    )


def _unstacked(found: Findings, up_to: Floats | float, steps: Ints, own: int, other: int) -> _Part:
    """`own` and `other` are the numbers of boxes on the findings' side of one copy, and on the other."""
    copy, box = np.divmod(found.box, max(own, 1))
    partner, rival = (
        np.where(rows < 0, -1, rows % max(size, 1)) for rows, size in ((found.partner, other), (found.rival, own))
    )
    return replace(found, box=box, partner=partner, rival=rival), up_to, steps[copy, 0], steps[copy, 1]


def cross_lookup(matcher: Matcher, step: int, conf: float, levels: Floats) -> tuple[Lookup, Lookup]:
    """For any rule: true at `conf` for every IoU step, and at `step` for each of the confidence `levels`."""
    levels = np.unique(np.append(levels, conf))
    kept = np.searchsorted(np.sort(matcher.data.pred.score), levels)
    highest_of_equals = levels[run_starts(kept[::-1])[::-1]]
    states = [(Evaluation(matcher, step / 100, level), level, step, step) for level in highest_of_equals]
    for first, last in _stretches(states[0][0]):
        evaluation = Evaluation(matcher, first / 100, conf)
        around = ((first, min(last, step - 1)), (max(first, step + 1), last))
        states += [(evaluation, np.inf, low, high) for low, high in around if low <= high]
    preds = _merged([(evaluation.pred, up_to, low, high) for evaluation, up_to, low, high in states])
    return preds, _merged([(evaluation.gt, up_to, low, high) for evaluation, up_to, low, high in states])


def _stretches(evaluation: Evaluation) -> Iterator[tuple[int, int]]:
    """Runs of IoU steps with no overlap's value between them, over which nothing can change."""
    values = np.sort(np.concatenate([evaluation.matcher.ranked.iou, evaluation.near.other.iou]))
    steps = np.array(IOU_STEPS)
    firsts = steps[run_starts(np.searchsorted(values, steps / 100))].tolist()
    return zip(firsts, [first - 1 for first in firsts[1:]] + [IOU_STEPS[-1]], strict=True)


def _merged(parts: list[_Part]) -> Lookup:
    found = Findings.joined(*(part[0] for part in parts))
    columns = zip(*([np.broadcast_to(each, len(findings)) for each in rest] for findings, *rest in parts), strict=True)
    up_to, first, last = (np.concatenate(column) for column in columns)
    keys = (found.box, up_to, found.reason, found.partner, found.rival)
    order = np.lexsort((first, *keys[::-1]))
    first, last = first[order], last[order]
    starts = run_starts(*(key[order] for key in keys)) | (first != np.roll(last, 1) + 1)
    return Lookup(found[order[starts]], first[starts], last[np.roll(starts, -1)], up_to[order[starts]])
