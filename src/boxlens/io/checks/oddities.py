"""Ordinary oddities of the loaded boxes. Each gets a warning with its evidence and, if one is sure, a fix."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from boxlens.core.arrays import argsort_desc
from boxlens.core.dataset import Dataset
from boxlens.core.notices import Fix, Notice
from boxlens.core.wording import listed, number_of, quoted
from boxlens.io.checks.interpretation import MATCH_IOU, ROLES, Interpretation
from boxlens.io.checks.notation import inverted_and_outside, looks_misread
from boxlens.io.pairing.classes import folded
from boxlens.io.pairing.repeats import repeats
from boxlens.io.parsing.numbers import look_like_fractions
from boxlens.io.raw_annotations import RawAnnotations
from boxlens.io.source import AnnotationSource

# A class on the labels' list was looked for, so predictions of it are mere mistakes unless they are many.
_MANY = 1 / 3


def oddities(reading: Interpretation) -> Iterator[Notice]:
    yield from _class_names(reading.data, reading.raw["gt"], reading.sources["pred"])
    for role in ROLES:
        yield from _shapes(reading, role)
    yield from _scores(reading)
    if (ignore := reading.data.gt.ignore) is not None:
        text = f"{number_of(int(ignore.sum()), 'label is', 'labels are')} marked ignore, and so never missed."
        yield Notice(f"{text} COCO's twelve numbers alone count them as objects, as pycocotools does.")


def nothing_matches(reading: Interpretation) -> Iterator[Notice]:
    if (
        min(len(reading.data.gt), len(reading.data.pred)) >= 10
        and not len(reading.sample.hits)
        and not len(reading.hits)
    ):
        yield Notice(f"No prediction matches any label at IoU {MATCH_IOU}. Check that both are of the same photos.")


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


def _shapes(reading: Interpretation, role: str) -> Iterator[Notice]:
    boxes, raw, source = reading.boxes(role), reading.raw[role], reading.sources[role]
    if look_like_fractions(boxes.xyxy[:1000]) and "pixels" not in source.fixes:
        text = f"The {source.noun} all lie within one pixel of the origin, as fractions of the image would."
        yield Notice(text, Fix("Read them as fractions", (source.role,), "fractions"))
    inverted, outside = inverted_and_outside(reading, role)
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
            # Where many boxes are impossible, mending them one by one would hide the cause.
            is_advisable = fix not in ("clip", "sort-corners") or not looks_misread(reading, role)
            yield Notice(text, Fix(title, (role,), fix) if is_advisable else None)


def _scores(reading: Interpretation) -> Iterator[Notice]:
    of_labels = reading.raw["gt"].score[np.isfinite(reading.raw["gt"].score)]
    if len(np.unique(of_labels)) > 1 and (of_labels % 1).any() and not reading.raw["pred"].has_scores:
        gt, pred = (reading.sources[role].shown for role in ROLES)
        yield Notice(f"{gt} has scores and {pred} has none. Are the two swapped?")
