"""Average precision."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from boxlens.core.arrays import Flags, Floats, Ints, argsort_desc, position_in_group, sorted_by
from boxlens.core.boxes import Boxes
from boxlens.core.dataset import Dataset
from boxlens.core.geometry import ratio
from boxlens.core.protocols import Cap, Protocol
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.federated import unchecked
from boxlens.engine.matcher import Matches

# Built as the official evaluators build them: their rounding decides which recalls and overlaps just miss.
COCO_THRESHOLDS = np.linspace(0.5, 0.95, 10)
RECALL_GRIDS = {101: np.linspace(0, 1, 101), 11: np.arange(0, 1.1, 0.1)}
# Under the trapezoid rule: each sample's weight, the weight of those before it, and the slope's area from it on.
_WEIGHTS = np.array([0.005, *[0.01] * 99, 0.005])
_WEIGHT_BEFORE = np.concatenate([[0], np.cumsum(_WEIGHTS)])
_SLOPE_FROM = np.cumsum((_WEIGHTS * (1 - RECALL_GRIDS[101]))[::-1])[::-1]

_CAPS_KEPT = 16
IOU_SWEEP = np.arange(5, 100, 5) / 100
SIZES = {"small": (0, 32**2), "medium": (32**2, 96**2), "large": (96**2, 1e10)}


def envelope(precision: Floats) -> Floats:
    """The best precision at any equal or higher recall."""
    return np.maximum.accumulate(precision[::-1])[::-1]


def area_under(precision: Floats, objects: int, recall_points: int | None) -> float:
    """One class's AP, from the precision at its first, second, ... true positive. NaN without objects."""
    if not objects:
        return np.nan
    if recall_points is None:
        return float(envelope(precision).sum() / objects)
    return _sampled_areas(precision, np.array([len(precision)]), np.array([objects]), recall_points).item()


def _sampled_areas(precision: Floats, hits: Ints, objects: Ints, recall_points: int) -> Floats:
    """`area_under` for `(C,)` classes whose curves lie end to end, `hits` long."""
    grid, total = RECALL_GRIDS[recall_points], np.maximum(objects, 1)[:, None]
    # The true positives that each recall needs. The division decides, as in the official evaluators.
    needed = np.rint(grid * total)
    needed = np.maximum(needed + (needed / total < grid), 1).astype(np.intp)
    places = (np.cumsum(hits) - hits)[:, None] + np.minimum(needed - 1, hits[:, None])
    between = np.maximum.reduceat(np.append(precision, 0), places.ravel()).reshape(places.shape)
    best = np.maximum.accumulate(np.where(needed <= hits[:, None], between, 0)[:, ::-1], axis=1)
    areas: Floats = np.where(objects > 0, best.sum(axis=1) / recall_points, np.nan)
    return areas


def trapezoid_width(recall: Floats) -> Floats:
    """The weight of the samples below each recall. A sample at the recall itself already sees the next step."""
    return _WEIGHT_BEFORE[np.searchsorted(RECALL_GRIDS[101], recall)]


def slope_area(precision: Floats, recall: Floats) -> Floats:
    """Under a line from the curve's last point to precision 0 at recall 1, as the trapezoids sample it."""
    return ratio(precision * _SLOPE_FROM[np.searchsorted(RECALL_GRIDS[101], recall)], 1 - recall)


def _trapezoid_area(precision: Floats, objects: int) -> float:
    if not objects:
        return np.nan
    return float(envelope(precision) @ np.diff(trapezoid_width(np.arange(len(precision) + 1) / objects)))


def mean_of_known(values: Floats) -> float | None:
    known = values[~np.isnan(values)]
    return float(known.mean()) if known.size else None


def by_score(pred: Boxes, protocol: Protocol) -> Ints:
    on_ties = np.argsort(pred.row, kind="stable") if protocol.ties_in_file_order else np.arange(len(pred))
    return on_ties[argsort_desc(pred.score[on_ties])]


class Ranking:
    """The predictions of each class from most to least confident."""

    def __init__(self, data: Dataset, protocol: Protocol, order: Ints | None = None) -> None:
        """`order` is what `by_score` gives, where that is known already."""
        pred = data.pred
        self.order = sorted_by(by_score(pred, protocol) if order is None else order, pred.class_index)
        # Narrow, since they are sorted again for each threshold.
        self.place = np.empty(len(pred), np.int32)
        self.place[self.order] = np.arange(len(pred))
        self.class_starts = np.searchsorted(pred.class_index[self.order], np.arange(len(data.classes) + 1))
        self._pred, self._protocol = pred, protocol
        self._has_ap = data.has_ap

    @cached_property
    def place_in_image(self) -> Ints:
        """Each prediction's rank among those of its image and class, from 0."""
        rows, places = sorted_by(self.order, self._pred.image), np.zeros_like(self.order)
        places[rows] = position_in_group(self._pred.image[rows], self._pred.class_index[rows])
        return places

    @cached_property
    def _place_among_all_classes(self) -> Ints:
        rows, places = sorted_by(argsort_desc(self._pred.score), self._pred.image), np.zeros_like(self.order)
        places[rows] = position_in_group(self._pred.image[rows])
        return places

    def within(self, cap: Cap | None) -> Flags:
        """The predictions that the cap keeps; or all."""
        if cap is None:
            return np.ones(len(self._pred), bool)
        return (self.place_in_image if cap.by_class else self._place_among_all_classes) < cap.most

    def of_class(self, class_index: int) -> Ints:
        return self.order[self.class_starts[class_index] : self.class_starts[class_index + 1]]

    def count_up(self, preds: Flags) -> Ints:
        """How many of `preds` stand before each place."""
        return np.concatenate([[0], np.cumsum(preds[self.order])])

    def class_aps(self, hits: Ints, on_ignored: Ints, counted: Ints, objects: Ints) -> Floats:
        """AP by class. Precision is needed at true positives only, so the work grows with the objects.

        Args:
            hits, on_ignored: The rows of the true positives, and of the predictions that `Matches` has excused.
            counted: `count_up` of the predictions that are false positives unless matched.
            objects: `(classes,)` numbers of objects.

        Returns:
            `(classes,)`, with NaN for a class without objects, and for all where the data has no AP.
        """
        if not self._has_ap:
            return np.full(len(objects), np.nan)
        # One sort brings both kinds into the order of the ranking, with the kind in the last bit.
        matched = np.sort(np.concatenate([self.place.take(hits) * 2 + 1, self.place.take(on_ignored) * 2]))
        places, hit_rows = (matched >> 1).astype(np.intp), np.flatnonzero((matched & 1).astype(bool))
        counted_before = counted.take(places)
        spared = np.concatenate([[0], np.cumsum(counted[1:].take(places) - counted_before)])
        class_rows = np.searchsorted(places, self.class_starts)
        wrong_before_class = counted[self.class_starts] - spared[class_rows]

        bounds = np.searchsorted(hit_rows, class_rows)
        hits_by_class = np.diff(bounds)
        tp = np.arange(1, len(hit_rows) + 1) - np.repeat(bounds[:-1], hits_by_class)
        fp = (counted_before - spared[:-1]).take(hit_rows) - np.repeat(wrong_before_class[:-1], hits_by_class)
        protocol, precision = self._protocol, tp / (tp + fp)
        aps, found = np.where(objects > 0, 0.0, np.nan), np.flatnonzero(hits_by_class)
        if protocol.recall_points and not protocol.trapezoids:
            aps[found] = _sampled_areas(precision, hits_by_class[found], objects[found], protocol.recall_points)
        else:
            area = _trapezoid_area if protocol.trapezoids else partial(area_under, recall_points=None)
            curves = zip(bounds[found].tolist(), bounds[found + 1].tolist(), objects[found].tolist(), strict=True)
            aps[found] = [area(precision[start:stop], total) for start, stop, total in curves]
        if protocol.slopes_to_zero:
            judged = hits_by_class + np.diff(wrong_before_class)
            aps += slope_area(ratio(hits_by_class, judged), ratio(hits_by_class, objects))
        return aps


@dataclass(frozen=True, eq=False)
class Averages:
    """AP and the matches behind it, for objects of one size range or all, at each of some thresholds."""

    ap: Floats
    """`(thresholds, classes)`; NaN for a class without objects."""
    matches: list[Matches]
    objects: Ints


def has_sizes(data: Dataset) -> bool:
    """Whether boxes have areas in true pixels, and so can be small, medium or large."""
    return not data.images.size_is_assumed.any()


def ranking_of(evaluator: Evaluator, protocol: Protocol) -> Ranking:
    shared = evaluator.whole.data.has_ap == evaluator.data.has_ap
    return (evaluator.whole if shared else evaluator).cached(_ranking, protocol)


def _ranking(evaluator: Evaluator, protocol: Protocol) -> Ranking:
    return Ranking(evaluator.data, protocol)


def wanted_objects(data: Dataset, size: str | None = None) -> Flags:
    """Those of one of `SIZES`, or all. Where `ignore` has made no crowd of a label, it is like one of another size."""
    wanted = of_size(data.gt, size) & (size is None or has_sizes(data))
    return wanted if data.gt.ignore is None else wanted & ~(data.gt.ignore & ~data.gt.crowd)


def of_size(boxes: Boxes, size: str | None) -> Flags:
    low, high = SIZES[size] if size else (0, np.inf)
    return (low <= boxes.size_area) & (boxes.size_area <= high)


def _taking_part(evaluator: Evaluator, protocol: Protocol, cap: Cap | None) -> Flags:
    """Most of a run on LVIS is unchecked. That can be neither right nor wrong, so it is left out from the start."""
    kept = ranking_of(evaluator, protocol).within(cap)
    return kept & ~unchecked(evaluator.data) if protocol.federated else kept


def _in_range(evaluator: Evaluator, protocol: Protocol, size: str | None, cap: Cap | None) -> tuple[Ints, Ints]:
    """What no threshold changes: how many objects count by class, and `count_up` of the predictions."""
    data = evaluator.data
    objects = np.bincount(
        data.gt.class_index[wanted_objects(data, size) & ~data.gt.ignored], minlength=len(data.classes)
    )
    preds = evaluator.recent(_CAPS_KEPT, _taking_part, protocol, cap) & of_size(data.pred, size) & data.pred.inside
    return objects, ranking_of(evaluator, protocol).count_up(preds)


def averages(
    evaluator: Evaluator, protocol: Protocol, thresholds: Floats, size: str | None = None, cap: Cap | None = None
) -> Averages:
    """AP over all scores at each of the `(T,)` IoU thresholds, for the objects of one of `SIZES` or for all."""
    ranking, preds = ranking_of(evaluator, protocol), evaluator.recent(_CAPS_KEPT, _taking_part, protocol, cap)
    objects, counted = evaluator.recent(_CAPS_KEPT, _in_range, protocol, size, cap)
    # Without objects there is no AP, and so nothing to match.
    preds = preds & objects.any()
    matches = evaluator.matcher(protocol).match_within(thresholds, preds, wanted_objects(evaluator.data, size))
    ap = [ranking.class_aps(found.hits.pred, found.excused, counted, objects) for found in matches]
    return Averages(np.array(ap), matches, objects)


def class_aps(evaluation: Evaluation, size: str | None = None) -> Floats:
    """`(classes,)`: AP at the evaluation's IoU threshold and over all scores. NaN for a class without objects."""
    # Room for every step of the slider at every size.
    return evaluation.evaluator.recent(512, _class_aps, evaluation.protocol, evaluation.iou, size)


def _class_aps(evaluator: Evaluator, protocol: Protocol, iou: float, size: str | None) -> Floats:
    ap: Floats = averages(evaluator, protocol, np.array([iou]), size).ap[0]
    ap.flags.writeable = False
    return ap


def aps_by_threshold(evaluation: Evaluation) -> Floats:
    """`(IOU_SWEEP, classes)`: AP at each threshold."""
    return evaluation.evaluator.cached(_aps_by_threshold, evaluation.protocol)


def _aps_by_threshold(evaluator: Evaluator, protocol: Protocol) -> Floats:
    # In two parts, to hold no more matches at once than COCO's ten.
    return np.vstack([averages(evaluator, protocol, part).ap for part in np.array_split(IOU_SWEEP, 2)])
