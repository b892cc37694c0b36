"""Ordinary oddities of the loaded boxes. Each gets a warning with its evidence and, if one is sure, a fix."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from boxlens.core.arrays import Ints
from boxlens.core.dataset import Dataset
from boxlens.core.notices import Fix, Notice
from boxlens.core.wording import number_of
from boxlens.engine.recount import class_notices
from boxlens.io.checks.interpretation import MATCH_IOU, ROLES, Interpretation
from boxlens.io.checks.notation import inverted_and_outside, looks_misread
from boxlens.io.pairing.repeats import repeats
from boxlens.io.parsing.numbers import look_like_fractions


def oddities(reading: Interpretation) -> Iterator[Notice]:
    yield from class_notices(reading.data)
    for role in ROLES:
        yield from _shapes(reading, role)
    yield from _scores(reading)
    yield from filter(None, [_ignored_labels(reading.data)])


def _ignored_labels(data: Dataset) -> Notice | None:
    if (ignore := data.gt.ignore) is None or not ignore.any():
        return None
    text = f"{number_of(int(ignore.sum()), 'label is', 'labels are')} marked ignore, and so never missed."
    return Notice(
        f"{text} COCO's twelve numbers alone count them as objects, as pycocotools does.", recount=_ignored_labels
    )


def nothing_matches(reading: Interpretation) -> Iterator[Notice]:
    if (
        min(len(reading.data.gt), len(reading.data.pred)) >= 10
        and not len(reading.sample.hits)
        and not len(reading.hits)
    ):
        yield Notice(f"No prediction matches any label at IoU {MATCH_IOU}. Check that both are of the same photos.")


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
            # Where many boxes are impossible, mending them one by one would hide the cause.
            is_advisable = fix not in ("clip", "sort-corners") or not looks_misread(reading, role)
            advice = Fix(title, (role,), fix) if is_advisable else None
            rows = np.sort(boxes.row[flags])
            text = _faulty_text(source.noun, len(rows), fault, f"at {raw.place(int(rows[0]))}")
            yield _FaultyBoxes(text, advice, role=role, noun=source.noun, fault=fault, rows=rows)


def _faulty_text(noun: str, count: int, fault: str, first: str) -> str:
    return f"The {noun} have {number_of(count, 'box', 'boxes')} {fault}, the first {first}."


@dataclass(frozen=True, kw_only=True)
class _FaultyBoxes(Notice):
    """Only its text names a file, so hiding the paths there hides them all."""

    role: str
    noun: str
    fault: str
    rows: Ints = field(compare=False, repr=False)

    def for_part(self, data: Dataset) -> Notice | None:
        boxes = data.gt if self.role == "gt" else data.pred
        held = boxes[np.isin(boxes.row, self.rows)]
        if len(held) in (0, len(self.rows)):
            return self if len(held) else None
        first = f"on {data.images.name[held.image[0]]}"
        return replace(self, text=_faulty_text(self.noun, len(held), self.fault, first), rows=held.row)


def _scores(reading: Interpretation) -> Iterator[Notice]:
    of_labels = reading.raw["gt"].score[np.isfinite(reading.raw["gt"].score)]
    if (of_labels != of_labels[:1]).any() and (of_labels % 1).any() and not reading.raw["pred"].has_scores:
        gt, pred = (reading.sources[role].shown for role in ROLES)
        yield Notice(f"{gt} has scores and {pred} has none. Are the two swapped?")
