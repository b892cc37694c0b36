"""A run's counts and AP on resamples of its images.

A resample counts each box as often as its image was drawn. Matching stays within an image, so no verdict changes, and
all resamples come from one product: a sparse (boxes, images) matrix times the (images, resamples) draw counts.
Figures by class come in blocks of classes, since those of ten thousand classes would take a gigabyte.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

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
from boxlens.engine.metrics.methods import Method

RESAMPLES = 1000
SEED = 0
# Few enough that the rows in use stay in the processor's cache.
_BATCH_SIZE = 125
# Fewer resamples are taken at a time where their tallies would have more cells.
_MOST_CELLS = 8_000_000
_CLASSES_A_BLOCK = 500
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


def _blocks(classes: int) -> list[slice]:
    return [slice(start, min(start + _CLASSES_A_BLOCK, classes)) for start in range(0, classes or 1, _CLASSES_A_BLOCK)]


def resampled_counts(evaluation: Evaluation, classes: Ints | None = None) -> Iterator[Floats]:
    """`(3, block, resamples)`: true positives, false positives and misses. Of these classes, or of all as one."""
    data, (wrong, missed) = evaluation.data, evaluation.errors()
    groups, images = 1 if classes is None else len(data.classes), len(data.images)
    members = (
        (data.gt, evaluation.matches.hits.gt),
        (data.pred, np.flatnonzero(wrong)),
        (data.gt, np.flatnonzero(missed)),
    )
    tables = [_by_image(boxes.class_index[rows] % groups, boxes.image[rows], groups, images) for boxes, rows in members]
    chosen = np.zeros(1, np.intp) if classes is None else classes
    for block in _blocks(len(chosen)):
        table = vstack([each[chosen[block]] for each in tables], format="csr")
        counts = np.hstack([table @ weights for weights in _weights(images, _batch_size(images))], dtype=float)
        yield counts.reshape(3, -1, RESAMPLES)


def resampled_aps(
    evaluator: Evaluator, method: Method, progress: Callable[[float], None] = lambda share: None
) -> Iterator[Floats]:
    """`(block, resamples)`: AP by a method for all sizes and classes. NaN where no object of the class was drawn.

    `evaluator` is the method's own, from `evaluator_for`.
    """
    data, protocol, cap = evaluator.data, method.protocol, method.cap
    classes, images = len(data.classes), len(data.images)
    ranking, wanted = ranking_of(evaluator, protocol), wanted_objects(data) & ~data.gt.ignored & data.has_ap
    object_table = _by_image(data.gt.class_index[wanted], data.gt.image[wanted], classes, images)
    thresholds = np.array(method.thresholds)
    matches = evaluator.matcher(protocol).match_within(thresholds, ranking.within(cap), wanted_objects(data))
    streaks = [_streaks(data, ranking, found, cap) for found in matches if data.has_ap]
    for number, block in enumerate(blocks := _blocks(classes)):
        own, parts = [_of_block(*each, block) for each in streaks], list[Floats]()
        batch_size = _batch_size(max([images, *(right.shape[0] for right, _, _ in own)]))
        for weights in _weights(images, batch_size):
            objects = (object_table[block] @ weights).astype(float)
            total = np.where(objects > 0, 0.0, np.nan)
            for right, wrong, groups in own:
                tp, fp = right @ weights, wrong @ weights
                for members, pieces in groups:
                    total[members] += _areas(tp[pieces], fp[pieces], objects[members], protocol)
            parts.append(total / len(thresholds))
            progress((number + min(1, len(parts) * batch_size / RESAMPLES)) / len(blocks))
        yield np.hstack(parts)


def _of_block(
    right: csr_array, wrong: csr_array, bounds: Ints, block: slice
) -> tuple[csr_array, csr_array, list[tuple[Ints, Ints]]]:
    """The block's rows of `_streaks`; and its classes, grouped by their number of pieces so as to be computed together.

    Each group is its `(classes,)` places in the block and its `(pieces, classes)` rows. A class with no true positive
    has AP 0, and is in none.
    """
    rows, own = slice(bounds[block.start], bounds[block.stop]), bounds[block.start : block.stop + 1]
    starts, lengths = own[:-1] - own[0], np.diff(own) * (np.diff(right.indptr[own]) > 0)
    groups = (np.flatnonzero(lengths == length) for length in np.unique(lengths[lengths > 0]))
    return right[rows], wrong[rows], [(each, starts[each] + np.arange(lengths[each[0]])[:, None]) for each in groups]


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
    """`(classes, resamples)` of AP, from `(pieces, classes, resamples)` of counts."""
    objects = np.maximum(objects, 1)
    found, seen = np.cumsum(tp, axis=0, dtype=float), np.cumsum(tp + fp, axis=0, dtype=float)
    envelope = np.maximum.accumulate((found / np.maximum(seen, 1))[::-1], axis=0)[::-1]
    if protocol.trapezoids:
        widths = np.diff(trapezoid_width(found / objects), axis=0, prepend=0)
        joined: Floats = np.einsum("i...,i...->...", envelope, widths)
        return joined + slope_area(envelope[-1], found[-1] / objects) * protocol.slopes_to_zero
    if (recall_points := protocol.recall_points) is None:
        exact: Floats = np.einsum("i...,i...->...", envelope, tp) / objects
        return exact
    # How many of the sampled recalls each piece has reached. The grid's rounding decides a tie, as in `area_under`.
    reached = (found * (recall_points - 1) / objects).astype(np.intp)
    reached += found / objects >= RECALL_GRIDS[recall_points][reached]
    sampled: Floats = np.einsum("i...,i...->...", envelope, np.diff(reached, axis=0, prepend=0)) / recall_points
    return sampled
