"""Every finding that the sliders can reach on one image, so that a browser needs no matcher.

A box's finding at any thresholds is the first of its rows whose IoU range holds the step and whose `up_to`
is at or above the confidence.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from boxlens.arrays import Floats, Ints, best_before, run_starts
from boxlens.diagnosis.reasons import Diagnosis, Findings, Reason
from boxlens.matching import Matcher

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
_Part = tuple[Findings, Floats | float, int, int]


def full_lookup(matcher: Matcher) -> tuple[Lookup, Lookup]:
    """For predictions and for objects, at all thresholds. The rule must be ordered by score."""
    score = matcher.data.pred.score
    nothing_kept = Diagnosis(matcher, IOU_STEPS[0] / 100, np.inf)
    preds: list[_Part] = [(nothing_kept.pred, np.inf, IOU_STEPS[0], IOU_STEPS[-1])]
    objects: list[_Part] = []
    for first, last in _stretches(nothing_kept):
        all_kept = Diagnosis(matcher, first / 100, -np.inf)
        hits, clues = all_kept.matches.hits, all_kept.clues()
        # A clue is seen only if it outlasts every more telling one as the confidence rises.
        clues = clues[score[clues.partner] > best_before(clues.box, score[clues.partner])]
        at_last = all_kept.unexplained_objects()
        at_last.put(Findings.of(hits.gt, Reason.MISS_BELOW_CONF, hits.pred, hits.iou))
        preds.append((all_kept.pred, score, first, last))
        objects += [
            (Findings.of(hits.gt, Reason.FOUND, hits.pred, hits.iou), score[hits.pred], first, last),
            (clues, score[clues.partner], first, last),
            (at_last, np.inf, first, last),
        ]
    return _merged(preds), _merged(objects)


def cross_lookup(matcher: Matcher, step: int, conf: float, levels: Floats) -> tuple[Lookup, Lookup]:
    """For any rule: true at `conf` for every IoU step, and at `step` for each of the confidence `levels`."""
    levels = np.unique(np.append(levels, conf))
    kept = np.searchsorted(np.sort(matcher.data.pred.score), levels)
    highest_of_equals = levels[run_starts(kept[::-1])[::-1]]
    states = [(Diagnosis(matcher, step / 100, level), level, step, step) for level in highest_of_equals]
    for first, last in _stretches(states[0][0]):
        diagnosis = Diagnosis(matcher, first / 100, conf)
        around = ((first, min(last, step - 1)), (max(first, step + 1), last))
        states += [(diagnosis, np.inf, low, high) for low, high in around if low <= high]
    preds = _merged([(diagnosis.pred, up_to, low, high) for diagnosis, up_to, low, high in states])
    return preds, _merged([(diagnosis.gt, up_to, low, high) for diagnosis, up_to, low, high in states])


def _stretches(diagnosis: Diagnosis) -> Iterator[tuple[int, int]]:
    """Runs of IoU steps with no overlap's value between them, over which nothing can change."""
    values = np.sort(np.concatenate([diagnosis.matcher.ranked.iou, diagnosis.near.other.iou]))
    steps = np.array(IOU_STEPS)
    firsts = steps[run_starts(np.searchsorted(values, steps / 100))].tolist()
    return zip(firsts, [first - 1 for first in firsts[1:]] + [IOU_STEPS[-1]], strict=True)


def _merged(parts: list[_Part]) -> Lookup:
    found = Findings.joined(*(part[0] for part in parts))
    up_to = np.concatenate([np.broadcast_to(part[1], len(part[0])) for part in parts])
    sizes = [len(part[0]) for part in parts]
    first, last = np.repeat([part[2] for part in parts], sizes), np.repeat([part[3] for part in parts], sizes)
    keys = (found.box, up_to, found.reason, found.partner, found.rival)
    order = np.lexsort((first, *keys[::-1]))
    first, last = first[order], last[order]
    starts = run_starts(*(key[order] for key in keys)) | (first != np.roll(last, 1) + 1)
    return Lookup(found[order[starts]], first[starts], last[np.roll(starts, -1)], up_to[order[starts]])
