"""A run's counts and AP on resamples of its images.

A resample counts each box as often as its image was drawn. Matching stays within an image, so no verdict changes, and
all resamples come from one product: a sparse (boxes, images) matrix times the (images, resamples) draw counts.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from boxlens.core.arrays import Floats, Ints, group_starts
from boxlens.core.dataset import Dataset
from boxlens.core.protocols import Cap, Protocol
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.matcher import Matches
from boxlens.engine.metrics.average_precision import (
    RECALL_GRIDS,
    Ranking,
    ranking_of,
    slope_area,
    trapezoid_width,
    wanted_objects,
)
from boxlens.engine.metrics.methods import Method, evaluator_for

RESAMPLES = 1000
SEED = 0
# Few enough that the rows in use stay in the processor's cache.
_BATCH_SIZE = 125
# Fewer resamples are taken at a time where their tallies would have more cells.
_MOST_CELLS = 8_000_000
_CACHED_RESULTS = 8
# Whole numbers, which single precision holds exactly up to 16 million and multiplies fastest.
Tallies = NDArray[np.float32]


@lru_cache(maxsize=1)
def times_drawn(images: int) -> NDArray[np.uint8]:
    """`(resamples, images)`: how often each image is drawn. It is seeded, so both runs get the same resamples."""
    rng = np.random.default_rng(SEED)
    drawn = np.empty((RESAMPLES, images), np.uint8)
    for row in drawn:
        row[:] = np.bincount(rng.integers(0, images, images), minlength=images)
    return drawn


def _batch_size(rows: int) -> int:
    return max(1, min(_BATCH_SIZE, _MOST_CELLS // max(rows, 1)))


def _weights(images: int, batch_size: int) -> Iterator[Tallies]:
    for start in range(0, RESAMPLES, batch_size):
        yield np.ascontiguousarray(times_drawn(images)[start : start + batch_size].T, np.float32)


def _by_image(group: Ints, image: Ints, groups: int, images: int) -> csr_array:
    return csr_array((np.ones(len(group), np.float32), (group, image)), shape=(groups, images))


def resampled_counts(evaluation: Evaluation) -> Floats:
    """`(3, classes, resamples)`: true positives, false positives and misses."""
    data, classes = evaluation.data, len(evaluation.data.classes)
    wrong, missed = evaluation.errors()
    members = (
        (data.gt, evaluation.matches.hits.gt),
        (data.pred, np.flatnonzero(wrong)),
        (data.gt, np.flatnonzero(missed)),
    )
    group = np.concatenate([boxes.class_index[rows] + classes * index for index, (boxes, rows) in enumerate(members)])
    image = np.concatenate([boxes.image[rows] for boxes, rows in members])
    table = _by_image(group, image, 3 * classes, len(data.images))
    drawn = _weights(len(data.images), _batch_size(len(data.images)))
    counts = np.hstack([table @ weights for weights in drawn], dtype=float)
    return counts.reshape(3, classes, RESAMPLES)


def resampled_aps(evaluation: Evaluation, method: Method, progress: Callable[[float], None]) -> Floats:
    """`(classes, resamples)`: AP by a method for all sizes and classes. NaN where no object of the class was drawn."""
    if not evaluation.data.has_ap:
        return np.full((len(evaluation.data.classes), RESAMPLES), np.nan)
    # AP does not depend on the confidence threshold, so the last few results are cached.
    return evaluator_for(evaluation, method).recent(
        _CACHED_RESULTS, _resample_aps, method.protocol, method.thresholds, method.cap, progress=progress
    )


def _resample_aps(
    evaluator: Evaluator,
    protocol: Protocol,
    thresholds: tuple[float, ...],
    cap: Cap | None,
    progress: Callable[[float], None],
) -> Floats:
    data, matcher = evaluator.data, evaluator.matcher(protocol)
    classes, images = len(data.classes), len(data.images)
    ranking, wanted = ranking_of(evaluator, protocol), wanted_objects(data) & ~data.gt.ignored
    object_table = _by_image(data.gt.class_index[wanted], data.gt.image[wanted], classes, images)
    matches = matcher.match_within(np.array(thresholds), ranking.within(cap), wanted_objects(data))
    streaks = [_streaks(data, ranking, found, cap) for found in matches]
    parts: list[Floats] = []
    batch_size = _batch_size(max(images, *(right.shape[0] for right, _, _ in streaks)))
    for weights in _weights(images, batch_size):
        objects = (object_table @ weights).astype(float)
        total = np.where(objects > 0, 0.0, np.nan)
        for right, wrong, bounds in streaks:
            tp, fp = right @ weights, wrong @ weights
            for class_index in np.flatnonzero(np.diff(bounds)):
                rows = slice(bounds[class_index], bounds[class_index + 1])
                total[class_index] += _areas(tp[rows], fp[rows], objects[class_index], protocol)
        parts.append(total / len(thresholds))
        progress(min(1, len(parts) * batch_size / RESAMPLES))
    return np.hstack(parts)


def _streaks(data: Dataset, ranking: Ranking, matches: Matches, cap: Cap | None) -> tuple[csr_array, csr_array, Ints]:
    """Cuts each class's ranking into pieces that end after a streak of true positives, where precision can peak.

    The false positives after the last of them are a piece too.

    Returns:
        Sparse `(pieces, images)` counts of true positives and of false positives, and the `(classes + 1,)` bounds
        of each class's pieces.
    """
    right, wrong = matches.right_and_wrong(data)
    rows = ranking.order[((right | wrong) & ranking.within(cap))[ranking.order]]
    hit, class_index, image = right[rows], data.pred.class_index[rows], data.pred.image[rows]
    ends = np.flatnonzero(np.roll(group_starts(class_index), -1) | (hit & np.roll(group_starts(hit), -1)))
    piece = np.searchsorted(ends, np.arange(len(rows)))
    tp, fp = (_by_image(piece[flags], image[flags], len(ends), len(data.images)) for flags in (hit, ~hit))
    return tp, fp, np.searchsorted(class_index[ends], np.arange(len(data.classes) + 1))


def _areas(tp: Tallies, fp: Tallies, objects: Floats, protocol: Protocol) -> Floats:
    """One class's AP in each resample, from `(pieces, resamples)` of counts."""
    objects = np.maximum(objects, 1)
    found, seen = np.cumsum(tp, axis=0, dtype=float), np.cumsum(tp + fp, axis=0, dtype=float)
    envelope = np.maximum.accumulate((found / np.maximum(seen, 1))[::-1], axis=0)[::-1]
    if protocol.trapezoids:
        joined: Floats = np.einsum("ij,ij->j", envelope, np.diff(trapezoid_width(found / objects), axis=0, prepend=0))
        return joined + slope_area(envelope[-1], found[-1] / objects) * protocol.slopes_to_zero
    if (recall_points := protocol.recall_points) is None:
        exact: Floats = np.einsum("ij,ij->j", envelope, tp) / objects
        return exact
    # How many of the sampled recalls each piece has reached. The grid's rounding decides a tie, as in `area_under`.
    reached = (found * (recall_points - 1) / objects).astype(np.intp)
    reached += found / objects >= RECALL_GRIDS[recall_points][reached]
    sampled: Floats = np.einsum("ij,ij->j", envelope, np.diff(reached, axis=0, prepend=0)) / recall_points
    return sampled
