"""The formats that boxlens writes. To add one, write a module with a `write`, and list it here."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from boxlens.core.errors import InputError
from boxlens.io.writers import (
    coco,
    coco_in_place,
    cvat,
    dota,
    in_place,
    label_studio,
    labelme,
    losses,
    open_images,
    table,
    text,
    voc,
    yolo,
)
from boxlens.io.writers.labels import Export, Labels


@dataclass(frozen=True)
class Writer:
    title: str
    write: Callable[[Labels], Export]
    editor: type[in_place.FileEditor] | None = None
    """Writes labels back into the files of this format that they came from."""
    file_per_image: bool = False
    rotated: bool = False
    masks: bool = False
    """These two say which shapes it holds."""
    crowds: Literal["by class", "marked", "difficult", "none"] = "by class"
    """Whether it is a format for evaluating, with crowd regions; a tool's, with attributes; or has only `difficult`."""
    takes_predictions: bool = False


WRITERS = {
    "coco": Writer("COCO", coco.write, coco_in_place.Editor, rotated=True, masks=True),
    "yolo": Writer("YOLO", yolo.write, yolo.Editor, file_per_image=True, rotated=True, masks=True, crowds="none"),
    "voc": Writer("VOC", voc.write, voc.Editor, file_per_image=True, crowds="difficult"),
    "cvat": Writer("CVAT", cvat.write, cvat.Editor, rotated=True, masks=True, crowds="marked", takes_predictions=True),
    "label-studio": Writer(
        "Label Studio",
        label_studio.write,
        label_studio.Editor,
        rotated=True,
        masks=True,
        crowds="marked",
        takes_predictions=True,
    ),
    "labelme": Writer(
        "LabelMe", labelme.write, labelme.Editor, file_per_image=True, rotated=True, masks=True, crowds="marked"
    ),
    "dota": Writer("DOTA", dota.write, dota.Editor, file_per_image=True, rotated=True, crowds="difficult"),
    "txt": Writer("Plain text", text.write, text.Editor, file_per_image=True, crowds="difficult"),
    "csv": Writer("CSV", table.write, rotated=True),
    "open-images": Writer("Open Images", open_images.write),
}


def writer_named(format_name: str) -> Writer:
    if format_name not in WRITERS:
        raise InputError(f"Cannot write {format_name!r}; expected one of {', '.join(WRITERS)}.")
    return WRITERS[format_name]


def formats_for(labels: Labels) -> list[str]:
    """Those that can take these boxes, first the one that the labels came in."""
    names = [name for name, writer in WRITERS.items() if labels.model is None or writer.takes_predictions]
    return sorted(names, key=lambda name: name != labels.raw.format)


def export(labels: Labels, format_name: str, boxes_only: bool = False) -> Export:
    """In the format that they came in, the files change only where the labels did. Raises `SourceChangedError`."""
    editor = writer_named(format_name).editor
    is_own = format_name == labels.raw.format and labels.model is None and not boxes_only
    return (in_place.write(labels, editor) if editor and is_own else None) or as_new_files(
        labels, format_name, boxes_only
    )


def as_new_files(labels: Labels, format_name: str, boxes_only: bool = False) -> Export:
    """With a note on all that the format loses."""
    writer = writer_named(format_name)
    if format_name not in (choices := formats_for(labels)):
        raise InputError(f"Predictions are written as pre-annotations for {' or '.join(choices)}, not {format_name}.")
    labels = labels.without_shapes() if boxes_only else labels
    notes = list(losses.never_read(labels, keeps_masks=writer.masks and bool(labels.masked.any())))
    if writer.crowds != "none":
        labels, region_notes = losses.with_regions(labels, once=writer.crowds != "by class")
        notes += region_notes
    notes += _shape_notes(labels, writer)
    if writer.crowds == "difficult":
        notes += losses.crowds_as_difficult(labels)
    written = writer.write(labels)
    count = len(labels.boxes) - int(labels.boxes.crowd.sum()) * (writer.crowds == "none")
    return replace(written, notes=[*notes, *written.notes], boxes=count)


def _shape_notes(labels: Labels, writer: Writer) -> Iterator[str]:
    if not writer.rotated:
        yield from losses.rotations(labels, writer.title)
    # A COCO source has its masks named among the fields that are left out.
    if not writer.masks and labels.raw.format != "coco":
        yield from losses.masks(labels, writer.title)
    if writer.crowds == "marked":
        yield from losses.in_a_tool(labels)
