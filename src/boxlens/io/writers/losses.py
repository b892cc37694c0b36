"""What new files will not hold, said beforehand."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from boxlens.core.wording import number_of
from boxlens.io.readers.registry import format_of
from boxlens.io.writers.coco_in_place import fields_beyond_boxes
from boxlens.io.writers.label import is_rectangle
from boxlens.io.writers.labels import ADDED, Labels, note_on
from boxlens.io.writers.masks import fits

REGION = "ignored region"
"""The class of a region that is ignored for every class."""


def never_read(labels: Labels, keeps_masks: bool) -> Iterator[str]:
    raw, only = labels.raw, f"Only images, classes and boxes are written{', with their masks' * keeps_masks}."
    if labels.model is not None:
        return
    if raw.format == "coco":
        if fields := fields_beyond_boxes(labels, keeps_masks):
            yield f"{only} These fields are left out: {', '.join(fields)}."
    elif raw.has_keypoints:
        yield f"{only} The keypoints are left out."
    elif not_kept := format_of(raw).not_kept:
        yield f"{only} Any {not_kept} in the source are left out."
    if (np.isfinite(raw.score) & (raw.score != 1)).any():
        yield "The labels carry scores, which are left out."
    unreadable = ~np.isfinite(raw.numbers).all(axis=1)
    yield from note_on(unreadable, "box has", "boxes have", "a missing or infinite coordinate, and will be left out.")


def rotations(labels: Labels, title: str) -> Iterator[str]:
    rest = f"rotation, which {title} cannot hold. The upright box round it is written."
    return note_on(labels.rotated, "box loses its", "boxes lose their", rest)


def masks(labels: Labels, title: str) -> Iterator[str]:
    return note_on(labels.masked, "label loses its", "labels lose their", f"mask, which {title} cannot hold.")


def crowds_as_difficult(labels: Labels) -> Iterator[str]:
    rest = "marked “difficult”, the nearest that this format has."
    return note_on(labels.boxes.crowd, "crowd region is", "crowd regions are", rest)


def in_a_tool(labels: Labels) -> Iterator[str]:
    """Annotation tools turn only rectangles, and keep an outline without a box."""
    skewed = loose = 0
    for label in map(labels.label, np.flatnonzero(labels.rotated | labels.masked).tolist()):
        skewed += bool(label.corners and not is_rectangle(label.corners))
        loose += bool(label.mask and not label.corners and not fits(label.mask, label.box))
    if skewed:
        amount = number_of(skewed, "rotated box is not a rectangle", "rotated boxes are not rectangles")
        yield f"{amount}, and this format turns only those. The corners are written as a polygon."
    if loose:
        amount = number_of(loose, "box does not fit its mask", "boxes do not fit their masks")
        yield f"{amount} to within a pixel, and this format holds only the mask. To keep the boxes, write only boxes."


def with_regions(labels: Labels, once: bool) -> tuple[Labels, list[str]]:
    """A region to ignore, as in KITTI or VisDrone, is loaded as a crowd of each class.

    Tools that evaluate need it so. Anyone who annotates or trains would find a pile of boxes, so they get it `once`.
    """
    boxes, copies = labels.boxes, defaultdict(list)
    for index in np.flatnonzero(boxes.crowd & (boxes.row != ADDED)).tolist() if labels.model is None else ():
        copies[labels.raw.place(boxes.row.item(index)), boxes.image[index], *boxes.xyxy[index]].append(index)
    if not (regions := [each for each in copies.values() if len(set(boxes.class_index[each])) > 1]):
        return labels, []
    amount = number_of(len(regions), "region to ignore is", "regions to ignore are")
    if not once:
        return labels, [f"{amount} written as a crowd of every class, which is how evaluators come to ignore them."]
    classes, class_index = tuple(dict.fromkeys([*labels.classes, REGION])), boxes.class_index.copy()
    class_index[[first for first, *_ in regions]] = classes.index(REGION)
    kept = np.delete(np.arange(len(boxes)), [index for _, *others in regions for index in others])
    note = f"{amount} written once, under the class “{REGION}”. To evaluate with them, write COCO or CSV."
    return replace(labels, boxes=replace(boxes, class_index=class_index)[kept], classes=classes), [note]
