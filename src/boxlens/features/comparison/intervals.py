"""The bootstrap intervals of B - A, overall and by class."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from boxlens.core.arrays import Floats, Ints
from boxlens.core.geometry import ratio
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.metrics.counts import rates
from boxlens.engine.metrics.methods import Method, evaluator_for
from boxlens.features.comparison.bootstrap import RESAMPLES, resampled_aps, resampled_counts
from boxlens.features.comparison.difference import LEVEL

_CACHED_RESULTS = 8


def middle_of(changes: Floats) -> Floats:
    """From `(..., resamples)` to the `(..., 2)` ends of the middle `LEVEL`. NaNs are left out, unless all are NaN."""
    ordered, last = np.sort(changes), np.maximum((~np.isnan(changes)).sum(axis=-1, keepdims=True) - 1, 0)
    places = last * np.array([1 - LEVEL, 1 + LEVEL]) / 2
    low, high = (np.take_along_axis(ordered, side(places).astype(np.intp), -1) for side in (np.floor, np.ceil))
    # Rounded, so that the last bit of a sum cannot decide on which side of zero an end lies.
    ends: Floats = (low + (high - low) * (places % 1)).round(12) + 0.0
    return ends


def rate_intervals(a: Evaluation, b: Evaluation, classes: Ints | None) -> Floats:
    """`(3, classes, 2)` for precision, recall and F1. Without `classes`, all count as one."""
    blocks = zip(resampled_counts(a, classes), resampled_counts(b, classes), strict=True)
    return np.hstack([middle_of(np.subtract(rates(*of_b), rates(*of_a))) for of_a, of_b in blocks])


@dataclass(frozen=True, eq=False)
class ApIntervals:
    mean: Floats
    """`(2,)`, for the mean over the classes that have objects in each resample."""
    by_class: Floats
    """`(classes, 2)`."""


def ap_intervals(a: Evaluation, b: Evaluation, method: Method, progress: Callable[[float], None]) -> ApIntervals:
    """AP does not depend on the confidence threshold, so the last few results are cached."""
    first, second = (evaluator_for(each, method) for each in (a, b))
    return first.recent(_CACHED_RESULTS, _ap_intervals, second, method, progress=progress)


def _ap_intervals(a: Evaluator, b: Evaluator, method: Method, progress: Callable[[float], None]) -> ApIntervals:
    done, by_class = [0.0, 0.0], []
    sums, known = np.zeros((2, 2, RESAMPLES))

    def report(run: int, share: float) -> None:
        done[run] = share
        progress(sum(done) / 2)

    runs = (resampled_aps(each, method, partial(report, run)) for run, each in enumerate((a, b)))
    for aps in map(np.array, zip(*runs, strict=True)):
        by_class.append(middle_of(aps[1] - aps[0]))
        sums += np.nansum(aps, axis=1)
        known += (~np.isnan(aps)).sum(axis=1)
    mean_a, mean_b = ratio(sums, known, np.nan)
    return ApIntervals(middle_of(mean_b - mean_a), np.vstack(by_class))
