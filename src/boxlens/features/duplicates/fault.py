"""Whether a model or its post-processing causes the duplicates, from its raw candidates and a service's output."""

from dataclasses import dataclass, replace

import numpy as np

from boxlens.core.arrays import Flags, Floats, argsort_desc
from boxlens.core.boxes import Boxes
from boxlens.core.dataset import Dataset
from boxlens.core.nms_settings import Suppression
from boxlens.core.wording import number_of
from boxlens.engine.assignment import greedy
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.overlaps import find_pairs
from boxlens.engine.suppression.neighbours import find_neighbour_pairs
from boxlens.features.duplicates.advice import effect, recommended
from boxlens.features.duplicates.clusters import find_clusters
from boxlens.features.duplicates.sweep import Sweep, SweepPoint

# Services round their coordinates, so from this IoU a returned box is taken to be that candidate.
_SAME_BOX = 0.85
_ENOUGH_TRACED = 0.8
# A fitted NMS may leave this share of the boxes unexplained: rounded scores can swap two neighbours.
_TOLERATED = 0.02
_USUAL = Suppression()
# NMS below this threshold is harsher than anyone ships, so a service is not blamed for what only that would remove.
_HARSHEST = 0.3


@dataclass(frozen=True)
class NmsFit:
    """Greedy NMS with any threshold from `low` up to, but not including, `high` explains all but `misfits` boxes."""

    agnostic: bool
    low: float
    high: float
    misfits: int


@dataclass(frozen=True)
class Fault:
    culprit: str
    """One of "post-processing", "model", "neither" and "unknown"."""
    verdict: str
    evidence: list[str]
    readings: list[NmsFit]
    """The NMS settings that explain the service's output."""


def find_fault(raw: Evaluation, served: Dataset) -> Fault:
    """Decides whether the model or the post-processing is responsible for the extra boxes.

    Args:
        raw: The model's candidates before post-processing. Its settings are used to count extra boxes in both.
        served: What the service returned for the same images.
    """
    if len(served.pred) > len(raw.data.pred):
        sizes = f"{len(served.pred):,} boxes were returned for {number_of(len(raw.data.pred), 'candidate')}."
        return Fault("unknown", "Post-processing only takes boxes away. Are the two files swapped?", [sizes], [])
    returned = _returned_candidates(raw.data, served)
    traced = f"{int(returned.sum()):,} of the {number_of(len(served.pred), 'returned box', 'returned boxes')}"
    if not len(served.pred) or returned.sum() < _ENOUGH_TRACED * len(served.pred):
        verdict = "These two files are not stages of one detector, or the service merges boxes."
        return Fault("unknown", verdict, [f"Only {traced} are among the raw candidates."], [])
    output = Evaluation(Evaluator(served).within(raw.settings.where), raw.settings)
    before, after = len(find_clusters(raw)), len(find_clusters(output))
    both = [_fit_nms(raw.data.pred, returned, agnostic) for agnostic in (False, True)]
    fewest = min(fit.misfits for fit in both)
    fits = [fit for fit in both if fit.misfits == fewest <= _TOLERATED * returned.sum()]
    evidence = [
        f"The model gives {number_of(len(raw.data.pred), 'candidate')}, and {traced} are among them.",
        f"Objects have {number_of(before, 'extra box', 'extra boxes')} before the post-processing and {after:,} after.",
        _post_processing(fits),
    ]
    if not after:
        return Fault("neither", "Neither is at fault: the service returns no extra box.", evidence, fits)
    remedy, removed, cost = _remedy(output, after)
    if 2 * removed >= after:
        verdict = (
            f"The post-processing lets them through: {remedy}, takes away {removed:,} of the {after:,} extra boxes."
        )
        return Fault("post-processing", verdict, [*evidence, *cost], fits)
    verdict = (
        f"The model gives too many candidates: {after - removed:,} of the {after:,} extra boxes overlap their winner "
        "too little for NMS to remove them without also removing neighbours."
    )
    return Fault("model", verdict, evidence, fits)


def _returned_candidates(raw: Dataset, served: Dataset) -> Flags:
    """Flags the candidates that the service returned. The runs may order their images and classes differently."""
    images, classes = ({name: i for i, name in enumerate(names)} for names in (raw.images.name.tolist(), raw.classes))
    image = np.array([images.get(name, -1) for name in served.images.name], np.intp)[served.pred.image]
    class_index = np.array([classes.get(name, -1) for name in served.classes], np.intp)[served.pred.class_index]
    boxes = replace(served.pred, image=image, class_index=class_index, crowd=np.zeros(len(image), bool))[
        (image >= 0) & (class_index >= 0)
    ]
    pairs = find_pairs(raw.pred, boxes, same_class=True, least_iou=_SAME_BOX)
    unlike = 1 - pairs.iou + np.abs(raw.pred.score[pairs.pred] - boxes.score[pairs.gt])
    pairs = pairs[np.lexsort((pairs.pred, unlike, pairs.gt))]
    returned = np.zeros(len(raw.pred), bool)
    returned[pairs.pred[greedy(pairs.gt, pairs.pred)]] = True
    return returned


def _fit_nms(pred: Boxes, returned: Flags, agnostic: bool) -> NmsFit:
    """Under greedy NMS, a box is dropped exactly when it overlaps a better returned box by more than the threshold."""
    # Below an image's lowest returned score, a confidence threshold or a cap may have done the dropping.
    floor = np.full(pred.image.max() + 1, np.inf)
    np.minimum.at(floor, pred.image[returned], pred.score[returned])
    rows = np.flatnonzero(returned | (pred.score > floor[pred.image]))
    rows = rows[argsort_desc(pred.score[rows])]
    came_back, closest = returned[rows], np.zeros(len(rows))
    for close_pairs in find_neighbour_pairs(pred[rows], Suppression(threshold=0, agnostic=agnostic)):
        acting = close_pairs[came_back[close_pairs.first]]
        np.maximum.at(closest, acting.second, acting.overlap)
    return NmsFit(agnostic, *_best_threshold(np.sort(closest[came_back]), np.sort(closest[~came_back])))


def _best_threshold(kept: Floats, dropped: Floats) -> tuple[float, float, int]:
    """The range of thresholds that best separates two sorted arrays of overlaps, and how many it gets wrong."""
    misfits = len(kept) - np.searchsorted(kept, kept, "right") + np.searchsorted(dropped, kept, "right")
    low = kept[misfits.argmin()]
    return float(low), float(dropped[dropped > low].min(initial=np.inf)), int(misfits.min())


def _post_processing(fits: list[NmsFit]) -> str:
    if not fits:
        return "No threshold of greedy NMS gives this output; the service may use another method or filter."
    if all(fit.high == np.inf and not fit.misfits for fit in fits):
        return "The service dropped no candidate for its overlap: it has no NMS, or a threshold too high to act."
    # Rounded outwards, so that the true threshold stays inside.
    bounds = [(np.floor(each.low * 1000) / 1000, min(1, np.ceil(each.high * 1000) / 1000)) for each in fits]
    ranges = [f"with a threshold between {low:.3f} and {high:.3f}" for low, high in bounds]
    modes = [
        f"{'across classes' if each.agnostic else 'by class'} {text}" for each, text in zip(fits, ranges, strict=True)
    ]
    if len(set(ranges)) < len(ranges):
        modes = [f"{ranges[0]}, either by class or across classes"]
    apart = f", apart from {number_of(fits[0].misfits, 'box', 'boxes')}" if fits[0].misfits else ""
    return f"The output is consistent with greedy NMS {', or '.join(modes)}{apart}."


def _remedy(output: Evaluation, extras: int) -> tuple[Suppression, int, list[str]]:
    """Further NMS for the service's output.

    Args:
        setting that improves the results against the labels is preferred, if it removes at least half of the
        extra boxes. Otherwise it is the usual threshold.

    Returns:
        The setting, the number of extra boxes that it removes, and sentences on its effect.
    """
    improving, usual = [], []
    for setting in (_USUAL, replace(_USUAL, agnostic=True)):
        points = Sweep(output, setting).costs() if len(output.data.gt) else []
        points = [point for point in points if not point.setting or point.setting.threshold >= _HARSHEST]

        def option(chosen: Suppression, points: list[SweepPoint] = points) -> tuple[Suppression, int, list[str]]:
            after = output.evaluator.evaluate(replace(output.settings, nms=chosen))
            removed = extras - len(find_clusters(after))
            return (
                chosen,
                removed,
                [f"On that output, {chosen}, {effect(point)}." for point in points if point.setting == chosen],
            )

        usual.append(option(setting))
        if points and (best := recommended(points).setting):
            improving.append(option(best))
    return max([each for each in improving if 2 * each[1] >= extras] or usual, key=lambda each: each[1])
