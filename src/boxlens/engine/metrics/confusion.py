"""The confusion matrix, from the same match as every other number."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from boxlens.core.arrays import Flags, Ints, argsort_desc
from boxlens.engine.assignment import greedy
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.matcher import by_score, reaches
from boxlens.engine.overlaps import Pairs

OTHER_CLASSES, BACKGROUND = "(other classes)", "(background)"
"""The last rows and columns of a matrix that is shown."""


@dataclass(frozen=True, eq=False)
class Confusion:
    """One entry for each pair, each leftover prediction and each leftover object; -1 for no box."""

    pred: Ints
    gt: Ints
    labelled: Ints
    predicted: Ints
    """Classes; `background` stands for no box."""
    background: int

    @cached_property
    def filled_cells(self) -> tuple[Ints, Ints, Ints]:
        """The row, column and count of each. The whole matrix takes gigabytes for ten thousand classes."""
        size = self.background + 1
        cells, counts = np.unique(self.labelled * size + self.predicted, return_counts=True)
        return cells // size, cells % size, counts

    def boxes(self, cells: Flags) -> tuple[Ints, Ints]:
        """The predictions in these entries, and the objects of those that have none."""
        return self.pred[cells & (self.pred >= 0)], self.gt[cells & (self.pred < 0)]


def confusion(evaluation: Evaluation) -> Confusion:
    """After the match, false positives and missed objects of different classes pair up by the same threshold.

    A slice keeps each such pair that has either box in it.
    """
    data, matches = evaluation.data, evaluation.matches
    wrong, missed = evaluation.unsliced.errors()
    mixed = evaluation.overlap_index.other
    mixed = mixed[reaches(mixed.iou, evaluation.iou) & wrong[mixed.pred] & missed[mixed.gt]]
    mixed = by_score(mixed, data.pred.score)
    mixed = mixed[greedy(mixed.pred, mixed.gt)]
    wrong, missed = wrong & data.pred.inside, missed & data.gt.inside
    pairs = Pairs.joined(matches.hits, mixed[wrong[mixed.pred] | missed[mixed.gt]])
    wrong[pairs.pred] = missed[pairs.gt] = False
    pred = np.concatenate([pairs.pred, np.flatnonzero(wrong), np.full(missed.sum(), -1)])
    gt = np.concatenate([pairs.gt, np.full(wrong.sum(), -1), np.flatnonzero(missed)])
    background = len(data.classes)
    labelled, predicted = (
        np.append(data.gt.class_index, background)[gt],
        np.append(data.pred.class_index, background)[pred],
    )
    return Confusion(pred, gt, labelled, predicted, background)


def commonest_mix_ups(entries: Confusion, most: int) -> list[tuple[int, int, int]]:
    """The labelled class, the predicted class and how often, background aside."""
    labelled, predicted, counts = entries.filled_cells
    mixed = np.flatnonzero((labelled != predicted) & (np.maximum(labelled, predicted) < entries.background))
    commonest = mixed[argsort_desc(counts[mixed])[:most]]
    return [(int(labelled[cell]), int(predicted[cell]), int(counts[cell])) for cell in commonest]


def most_confused(entries: Confusion, first: int | None, most: int) -> Ints:
    """Classes that have boxes: those mixed up most (with `first`, if given), then those with most errors."""
    labelled, predicted, counts = entries.filled_cells
    own, other, counts = np.append(labelled, predicted), np.append(predicted, labelled), np.tile(counts, 2)
    wrong, classes = own != other, entries.background
    is_mixed = wrong & (other != classes if first is None else other == first)
    boxes, errors, mixed = (np.bincount(own, counts * cells, classes + 1)[:-1] for cells in (1, wrong, is_mixed))
    order = np.lexsort((-errors, -mixed, np.arange(classes) != first))
    return np.sort(order[boxes[order] > 0][:most])
