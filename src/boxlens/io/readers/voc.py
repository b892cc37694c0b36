"""Pascal VOC XML, one file an image."""

import math
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

from boxlens.core.errors import InputError
from boxlens.io.parsing.attributes import as_number, as_track, rotation_in
from boxlens.io.parsing.document import Document
from boxlens.io.parsing.numbers import parse_numbers
from boxlens.io.parsing.shapes import rectangle
from boxlens.io.raw_annotations import ImageRef, RawAnnotations, clean_name, is_set, stated_size
from boxlens.io.readers.reader import FileReader
from boxlens.io.readers.shape_builder import ShapeBuilder
from boxlens.io.source import AnnotationSource

_TAGS = {"bndbox": ("xmin", "ymin", "xmax", "ymax"), "robndbox": ("cx", "cy", "w", "h")}
_NOT_FIELDS = {"name", "difficult", "type", "score", *_TAGS}


class _Box(NamedTuple):
    owner: Element
    element: Element
    place: str
    cells: list[str]
    """Four coordinates and the score."""
    record: tuple[int, int]
    """The position of the object, and of the box in it."""


def read(document: Document, source: AnnotationSource) -> RawAnnotations:
    root, builder = document.xml, ShapeBuilder("voc", source.as_released, source.keeps_records)
    if root.tag != "annotation":
        raise InputError(f"{document.shown}: expected Pascal VOC's <annotation>, found <{root.tag}>.")
    size = [root.findtext(f"size/{tag}", "") for tag in ("width", "height")]
    width, height = parse_numbers(size, lambda _: f"{document.shown}, <size>")
    # <filename> goes stale when files are renamed, so the file's own name comes first.
    alias = clean_name(root.findtext("filename", "")) or None
    image = builder.add_image(ImageRef(clean_name(document.file.stem_path), stated_size(width, height), alias=alias))

    for (owner, element, place, _, record), (*box, score) in _parsed(
        list(_boxes(root, document.shown, builder)), builder
    ):
        fields = _fields(owner)
        if element.tag == "robndbox":
            x, y, across, down = box
            box = [x - across / 2, y - down / 2, x + across / 2, y + down / 2]
            degrees = math.degrees(as_number(element.findtext("angle", "0")))
        else:
            degrees = rotation_in(fields) if "rotation" in fields and not source.as_released else 0
        if not math.isfinite(degrees):
            builder.unreadable(InputError(f"{place}: expected a number as the rotation."))
            continue
        name, difficult = owner.findtext("name", ""), is_set(owner.findtext("difficult"))
        track = as_track(fields.get("track_id", fields.get("trackid")))
        builder.add_shape(image, name, rectangle(box, degrees), place, score, difficult, fields, track, record=record)
    return builder.finish(document.shown)


def _boxes(root: Element, shown: str, builder: ShapeBuilder) -> Iterator[_Box]:
    for number, owner in enumerate(root.iter("object"), 1):
        place, score = f"{shown}, object {number}", owner.findtext("score") or owner.findtext("confidence") or "nan"
        # Only the object's own boxes: those inside <part> are heads and hands.
        elements = owner.findall("bndbox") or owner.findall("robndbox")
        if not elements:
            builder.unreadable(InputError(f"{place}: expected a <bndbox>."))
        for position, element in enumerate(elements[:1] if builder.as_released else elements):
            tags = _TAGS[element.tag]
            if None in (cells := [element.findtext(tag) for tag in tags]):
                builder.unreadable(InputError(f"{place}: expected <{tags[cells.index(None)]}> in its <{element.tag}>."))
            else:
                yield _Box(owner, element, place, [*map(str, cells), score], (number - 1, position))


def _parsed(boxes: list[_Box], builder: ShapeBuilder) -> list[tuple[_Box, list[float]]]:
    """Together if possible, since only together do the numbers show their decimal mark."""
    try:
        numbers = parse_numbers([cell for box in boxes for cell in box.cells], lambda index: boxes[index // 5].place)
    except InputError as error:
        if len(boxes) > 1:
            return [each for box in boxes for each in _parsed([box], builder)]
        (box,) = boxes
        if box.cells[4] != "nan" and math.isnan(as_number(box.cells[4])):
            return _parsed([box._replace(cells=[*box.cells[:4], "nan"])], builder)
        builder.unreadable(error)
        return []
    return list(zip(boxes, numbers.reshape(-1, 5).tolist(), strict=True))


def _fields(owner: Element) -> dict[str, object]:
    fields: dict[str, object] = {}
    for child in owner:
        if child.tag == "attributes":
            fields |= {clean_name(each.findtext("name", each.tag)): each.findtext("value", each.text) for each in child}
        elif child.tag == "actions":
            fields |= {each.tag: each.text for each in child}
        elif child.tag not in _NOT_FIELDS and child.text and not len(child):
            fields[child.tag] = child.text.strip()
    return fields


READER = FileReader(
    name="voc",
    title="Pascal VOC XML",
    suffixes=(".xml",),
    syntax="xml",
    recognises=lambda document: document.xml.tag == "annotation",
    signature="<annotation>",
    read=read,
    file_per_image=True,
    not_kept="pose, truncated, parts and attributes",
)
