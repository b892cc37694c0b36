"""Average precision, and COCO's twelve numbers."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from boxlens.core.arrays import Flags, Floats, Ints, argsort_desc, position_in_group, sorted_by
from boxlens.core.boxes import Boxes
from boxlens.core.dataset import Dataset
from boxlens.core.geometry import ratio
from boxlens.core.protocols import Protocol
from boxlens.core.wording import number_of
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.matcher import Matches

# Built as the official evaluators build them: their rounding decides which recalls and overlaps just miss.
COCO_THRESHOLDS = np.linspace(0.5, 0.95, 10)
RECALL_GRIDS = {101: np.linspace(0, 1, 101), 11: np.arange(0, 1.1, 0.1)}

COCO_CAP = 100
"""COCO's twelve numbers see only so many predictions an image and class. No other figure has a cap."""
IOU_SWEEP = np.arange(5, 100, 5) / 100
SIZES = {"small": (0, 32**2), "medium": (32**2, 96**2), "large": (96**2, 1e10)}
COCO_NAMES = {
    "ap": "AP",
    "ap50": "AP50",
    "ap75": "AP75",
    **{f"ap_{size}": f"AP {size}" for size in SIZES},
    "ar1": "AR1",
    "ar10": "AR10",
    "ar100": "AR100",
    **{f"ar_{size}": f"AR {size}" for size in SIZES},
}


def envelope(precision: Floats) -> Floats:
    """The best precision at any equal or higher recall."""
    return np.maximum.accumulate(precision[::-1])[::-1]


def area_under(precision: Floats, objects: int, recall_points: int | None) -> float:
    """One class's AP, from the precision at its first, second, ... true positive. NaN without objects."""
    if not objects:
        return np.nan
    best = envelope(precision)
    if recall_points is None:
        return float(best.sum() / objects)
    reached = np.searchsorted(np.arange(1, len(best) + 1) / objects, RECALL_GRIDS[recall_points])
    return float(best[reached[reached < len(best)]].sum() / recall_points)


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
        self.place = np.empty_like(self.order)
        self.place[self.order] = np.arange(len(pred))
        self.class_starts = np.searchsorted(pred.class_index[self.order], np.arange(len(data.classes) + 1))
        self._pred, self._recall_points = pred, protocol.recall_points
        self._has_ap = data.has_ap

    @cached_property
    def place_in_image(self) -> Ints:
        """Each prediction's rank among those of its image and class, from 0."""
        rows, places = sorted_by(self.order, self._pred.image), np.zeros_like(self.order)
        places[rows] = position_in_group(self._pred.image[rows], self._pred.class_index[rows])
        return places

    def within(self, cap: int | None) -> Flags:
        """The `cap` most confident predictions of each image and class; or all."""
        return np.ones(len(self._pred), bool) if cap is None else self.place_in_image < cap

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
        places = np.sort(self.place[hits])
        matched = np.sort(np.concatenate([places, self.place[on_ignored]]))
        matched = matched[counted[matched + 1] > counted[matched]]

        def wrong_before(place: Ints) -> Ints:
            return counted[place] - np.searchsorted(matched, place)

        bounds = np.searchsorted(places, self.class_starts)
        hits_by_class = np.diff(bounds)
        tp = np.arange(1, len(places) + 1) - np.repeat(bounds[:-1], hits_by_class)
        fp = wrong_before(places) - np.repeat(wrong_before(self.class_starts[:-1]), hits_by_class)
        precision = tp / (tp + fp)
        return np.array(
            [
                area_under(precision[start:stop], total, self._recall_points)
                for start, stop, total in zip(bounds, bounds[1:], objects, strict=False)
            ]
        )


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


def _in_range(evaluator: Evaluator, protocol: Protocol, size: str | None, cap: int | None) -> tuple[Flags, Ints, Ints]:
    """What no threshold changes: the objects in range, how many count by class, and `count_up` of the predictions."""
    data = evaluator.data
    ranking, (low, high) = ranking_of(evaluator, protocol), SIZES[size] if size else (0, np.inf)
    gt_fits, pred_fits = ((low <= b.size_area) & (b.size_area <= high) for b in (data.gt, data.pred))
    wanted = gt_fits & (size is None or has_sizes(data))
    objects = np.bincount(data.gt.class_index[wanted & ~data.gt.ignored], minlength=len(data.classes))
    return wanted, objects, ranking.count_up(ranking.within(cap) & pred_fits & data.pred.inside)


def averages(
    evaluator: Evaluator, protocol: Protocol, thresholds: Floats, size: str | None = None, cap: int | None = None
) -> Averages:
    """AP over all scores at each of the `(T,)` IoU thresholds, for the objects of one of `SIZES` or for all."""
    ranking = ranking_of(evaluator, protocol)
    wanted, objects, counted = evaluator.cached(_in_range, protocol, size, cap)
    matches = evaluator.matcher(protocol).match_within(thresholds, ranking.within(cap), wanted)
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


def coco_summary(evaluation: Evaluation) -> dict[str, float | None]:
    """pycocotools' twelve numbers by the keys of `COCO_NAMES`, with None for its -1. Empty under another protocol."""
    protocol = evaluation.protocol
    return dict(as_pycocotools(evaluation.evaluator).cached(_coco_summary, protocol)) if protocol.coco_summary else {}


def coco_notes(evaluation: Evaluation) -> list[str]:
    """Where the twelve numbers see this data differently from every other figure."""
    data, notes = evaluation.data, list[str]()
    if not evaluation.protocol.coco_summary:
        return notes
    if cut := int((ranking_of(evaluation.evaluator, evaluation.protocol).place_in_image >= COCO_CAP).sum()):
        notes.append(
            f"As in pycocotools, COCO's twelve numbers see only {COCO_CAP} predictions an image and class, which "
            f"leaves out {cut:,} here. The counts, mAP and each class's AP use all."
        )
    if data.gt.ignore is not None and (ignored := int((data.gt.ignore & data.gt.inside).sum())):
        marked = number_of(ignored, "label that is", "labels that are")
        notes.append(f"As in pycocotools, COCO's twelve numbers count as objects the {marked} marked ignore.")
    return notes


def as_pycocotools(evaluator: Evaluator) -> Evaluator:
    """pycocotools does not heed `ignore`, so for it those labels are ordinary objects."""
    ignore = evaluator.data.gt.ignore
    return evaluator.cached(_without_ignore) if ignore is not None and ignore.any() else evaluator


def _without_ignore(evaluator: Evaluator) -> Evaluator:
    gt = evaluator.data.gt
    data = replace(evaluator.data, gt=replace(gt, crowd=gt.crowd & ~np.asarray(gt.ignore), ignore=None))
    return Evaluator(data, None if evaluator.whole is evaluator else as_pycocotools(evaluator.whole))


def _coco_summary(evaluator: Evaluator, protocol: Protocol) -> dict[str, float | None]:
    data, place_in_image = evaluator.data, ranking_of(evaluator, protocol).place_in_image

    def recall(found: Averages, cap: int = COCO_CAP) -> float | None:
        if not data.has_scores and place_in_image.max(initial=0) >= cap:
            return None
        found_classes = [data.gt.class_index[m.hits.gt[place_in_image[m.hits.pred] < cap]] for m in found.matches]
        hits = [np.bincount(class_index, minlength=len(data.classes)) for class_index in found_classes]
        return mean_of_known(ratio(hits, found.objects, np.nan))

    def overall(found: Averages) -> dict[str, float | None]:
        return {
            "ap": mean_of_known(found.ap),
            "ap50": mean_of_known(found.ap[0]),
            "ap75": mean_of_known(found.ap[5]),
            **{f"ar{cap}": recall(found, cap) for cap in (1, 10, 100)},
        }

    def of_size(size: str) -> dict[str, float | None]:
        found = averages(evaluator, protocol, COCO_THRESHOLDS, size, COCO_CAP)
        return {f"ap_{size}": mean_of_known(found.ap), f"ar_{size}": recall(found)}

    # One size range at a time: with millions of objects, the ten matches of each are large.
    numbers = overall(averages(evaluator, protocol, COCO_THRESHOLDS, cap=COCO_CAP))
    for size in SIZES:
        numbers |= of_size(size)
    return {name: numbers[name] for name in COCO_NAMES}
