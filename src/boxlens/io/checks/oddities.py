"""Faults that can be seen in the loaded boxes, each with its evidence and a fix."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from boxlens.core.arrays import Flags, argsort_desc
from boxlens.core.boxes import Boxes
from boxlens.core.dataset import Dataset
from boxlens.core.geometry import ioa
from boxlens.core.notices import Fix, Notice
from boxlens.core.wording import listed, number_of, quoted
from boxlens.io.pairing.assembly import repeats
from boxlens.io.pairing.classes import folded
from boxlens.io.pairing.images import PairedImages
from boxlens.io.parsing.numbers import look_like_fractions
from boxlens.io.raw_annotations import RawAnnotations
from boxlens.io.source import AnnotationSource

# Detectors overshoot the edge, so a prediction is "outside" only when most of it is.
_SHARE_INSIDE = {"gt": 0.9, "pred": 0.5}
# A class in the labels' class list was looked for by the annotators. If it has no labels, predictions of it are
# ordinary errors, and get a notice only when unlabelled classes make up this share of all predictions.
_MANY = 1 / 3


def check(
    data: Dataset, paired: PairedImages, gt_source: AnnotationSource, pred_source: AnnotationSource
) -> Iterator[Notice]:
    """Notices about unpaired images, class names, box shapes and scores. `data` was built from `paired`."""
    if not pred_source.as_labels:
        yield from _unpaired_images(paired, gt_source, pred_source)
    yield from _class_names(data, paired.gt, pred_source)
    for boxes, raw, source in ((data.gt, paired.gt, gt_source), (data.pred, paired.pred, pred_source)):
        yield from _shapes(data, boxes, raw, source)
    yield from _scores(data, paired, gt_source, pred_source)


def _unpaired_images(
    paired: PairedImages, gt_source: AnnotationSource, pred_source: AnnotationSource
) -> Iterator[Notice]:
    def some(flags: Flags) -> str:
        names = [paired.images.name[index] for index in np.flatnonzero(flags)]
        return f"{len(names):,} of {number_of(len(flags), 'image')} ({listed(names)})"

    unlabelled, unpredicted = ~paired.labelled, ~paired.predicted
    if unlabelled.any() and paired.labelled.any() and "drop-unpaired" not in pred_source.fixes:
        text = f"The labels do not mention {some(unlabelled)}, so every prediction there is a false positive."
        yield Notice(text, Fix("Leave those images out", ("pred",), "drop-unpaired"))
    # A detector that finds nothing writes nothing, so a few images without predictions are normal.
    if unpredicted.mean() >= 1 / 3 and len(paired.pred) and "drop-unpaired" not in gt_source.fixes:
        text = f"The predictions do not mention {some(unpredicted)}, so every object there is a miss."
        text += " That is right if the detector found nothing there. If it never saw them:"
        yield Notice(text, Fix("Leave those images out", ("gt",), "drop-unpaired"))


def _class_names(data: Dataset, gt: RawAnnotations, pred_source: AnnotationSource) -> Iterator[Notice]:
    spellings = defaultdict(list)
    for name in data.classes:
        spellings[folded(name)].append(name)
    variants = [names for names in spellings.values() if len(names) > 1]
    if variants:
        examples = listed(" and ".join(map(quoted, names)) for names in variants)
        text = f"Class names differ only by case or spaces, and count as different classes: {examples}."
        yield Notice(text, Fix("Treat them as one", ("pred",), "fold-names"))

    predicted = np.bincount(data.pred.class_index, minlength=len(data.classes))
    predicted[data.gt.class_index] = 0
    if predicted.sum() < _MANY * len(data.pred):
        declared = set(gt.names.values())
        predicted[[name in declared for name in data.classes]] = 0
    predicted[[len(spellings[folded(name)]) > 1 for name in data.classes]] = 0
    if predicted.any() and len(data.gt) and not pred_source.as_labels:
        order = argsort_desc(predicted)[: np.count_nonzero(predicted)]
        text = (
            f"{number_of(len(order), 'class is', 'classes are')} predicted but never labelled "
            f"({listed(data.classes[class_index] for class_index in order)}), which makes "
            f"{number_of(int(predicted.sum()), 'false positive')}."
        )
        yield Notice(text, Fix("Leave those predictions out", ("pred",), "drop-unlabelled"))


def inverted_and_outside(data: Dataset, boxes: Boxes, role: str) -> tuple[Flags, Flags]:
    """Two `(N,)` flags: boxes with swapped corners, and boxes too far outside their image for their role."""
    left, top, right, bottom = boxes.xyxy.T
    width, height = np.nan_to_num(data.images.size, nan=np.inf).T[:, boxes.image]
    crossing = np.flatnonzero(((left < 0) | (top < 0) | (right > width) | (bottom > height)) & (boxes.area > 0))
    frames = np.pad(np.column_stack([width[crossing], height[crossing]]), ((0, 0), (2, 0)))
    outside = np.zeros(len(boxes), dtype=bool)
    outside[crossing] = ioa(boxes.xyxy[crossing], frames) < _SHARE_INSIDE[role]
    return (right < left) | (bottom < top), outside


def _shapes(data: Dataset, boxes: Boxes, raw: RawAnnotations, source: AnnotationSource) -> Iterator[Notice]:
    if look_like_fractions(boxes.xyxy[:1000]) and "pixels" not in source.fixes:
        text = f"The {source.noun} all lie within one pixel of the origin, as fractions of the image would."
        yield Notice(text, Fix("Read them as fractions", (source.role,), "fractions"))
    inverted, outside = inverted_and_outside(data, boxes, source.role)
    faults = (
        (
            inverted,
            "inverted (the far corner first), which can match nothing",
            "Put the corners in order",
            "sort-corners",
        ),
        ((boxes.area == 0) & ~inverted, "empty (no area), which can match nothing", "Leave them out", "drop-empty"),
        (outside, "reaching far outside the image", "Cut them at the edge", "clip"),
        (repeats(boxes), "repeated exactly", "Keep one of each", "drop-repeats"),
    )
    for flags, fault, title, fix in faults:
        if flags.any():
            number, first = (number_of(int(flags.sum()), "box", "boxes"), raw.place(int(boxes.row[flags].min())))
            text = f"The {source.noun} have {number} {fault}, the first at {first}."
            yield Notice(text, Fix(title, (source.role,), fix))


def _scores(
    data: Dataset, paired: PairedImages, gt_source: AnnotationSource, pred_source: AnnotationSource
) -> Iterator[Notice]:
    score = data.pred.score
    # Margins and logits also pass 1, but they do not run up to tens.
    if len(score) and score.min() >= 0 and 10 < score.max() <= 100:
        text = f"The scores run from {score.min():g} to {score.max():g}, as percentages would."
        yield Notice(text, Fix("Divide them by 100", ("pred",), "percent"))
    if negative := int((score < 0).sum()):
        text = f"{number_of(negative, 'score is', 'scores are')} negative, down to {score.min():g}."
        yield Notice(f"{text} A confidence threshold of 0 leaves those predictions uncounted.")
    label_scores = paired.gt.score[np.isfinite(paired.gt.score)]
    if len(np.unique(label_scores)) > 1 and (label_scores % 1).any() and not paired.pred.has_scores:
        yield Notice(f"{gt_source.shown} has scores and {pred_source.shown} has none. Are the two swapped?")
