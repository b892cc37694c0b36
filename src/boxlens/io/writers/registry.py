"""Labels in a chosen format, with a note on all that it loses."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from boxlens.core.errors import InputError
from boxlens.io.readers.registry import format_of
from boxlens.io.writers import coco, coco_in_place, open_images, table, voc, yolo
from boxlens.io.writers.labels import Export, Labels, note_on

WRITERS: dict[str, Callable[[Labels], Export]] = {
    "coco": coco.write,
    "yolo": yolo.write,
    "voc": voc.write,
    "csv": table.write,
    "open-images": open_images.write,
}
TITLES = {"coco": "COCO", "yolo": "YOLO", "voc": "VOC", "csv": "CSV", "open-images": "Open Images"}


def export(labels: Labels, format_name: str) -> Export:
    if format_name not in WRITERS:
        raise InputError(f"Cannot write {format_name!r}; expected one of {', '.join(WRITERS)}.")
    if format_name == labels.raw.format == "coco" and (kept := coco_in_place.write(labels)):
        return kept
    written = WRITERS[format_name](labels)
    return replace(written, notes=[*_never_read(labels), *written.notes])


def _never_read(labels: Labels) -> Iterator[str]:
    raw = labels.raw
    if raw.format == "coco":
        if fields := coco_in_place.fields_beyond_boxes(labels):
            yield f"Only images, classes and boxes are written. These fields are left out: {', '.join(fields)}."
    elif raw.outlines:
        yield "Polygons and poses are written as their boxes; their points are left out."
    elif not_kept := format_of(raw).not_kept:
        yield f"Only images, classes and boxes are written. Any {not_kept} in the source are left out."
    if (np.isfinite(raw.score) & (raw.score != 1)).any():
        yield "The labels carry scores, which are left out."
    unreadable = ~np.isfinite(raw.numbers).all(axis=1)
    yield from note_on(unreadable, "box has", "boxes have", "a missing or infinite coordinate, and will be left out.")
