"""LabelMe JSON, one file an image."""

import math
from typing import Any

import msgspec
from msgspec import Struct

from boxlens.core.errors import InputError
from boxlens.io.parsing.attributes import as_number, image_fields
from boxlens.io.parsing.bitmaps import png_patch
from boxlens.io.parsing.document import Document
from boxlens.io.parsing.shapes import Shape, around_points, bitmap, ellipse, polygon
from boxlens.io.raw_annotations import ImageRef, RawAnnotations, clean_name, is_set, stated_size
from boxlens.io.readers.reader import FileReader
from boxlens.io.readers.shape_builder import ShapeBuilder
from boxlens.io.source import AnnotationSource

_NOT_FIELDS = {"label", "points", "shape_type", "mask", "score", "difficult", "flags", "attributes"}


class _Shape(Struct):
    label: str | int | None = None
    points: list[tuple[float, float]] = []
    shape_type: str | None = None
    group_id: int | float | str | None = None
    mask: Any = None
    score: Any = None
    difficult: Any = None


class _Content(Struct, rename="camel"):
    shapes: list[Any]
    flags: Any = None
    image_path: str | None = None
    image_width: float | None = None
    image_height: float | None = None


def read(document: Document, source: AnnotationSource) -> RawAnnotations:
    content, builder = document.json(_Content), ShapeBuilder("labelme", source.as_released, source.keeps_records)
    size, alias = stated_size(content.image_width, content.image_height), clean_name(content.image_path or "")
    flags = image_fields(content.flags) if isinstance(content.flags, dict) else {}
    image = builder.add_image(ImageRef(clean_name(document.file.stem_path), size, alias=alias or None, fields=flags))
    for number, record in enumerate(content.shapes, 1):
        place = f"{document.shown}, shape {number}"
        try:
            _add(builder, image, record, place, number - 1)
        except msgspec.ValidationError as error:
            builder.unreadable(InputError(f"{place}: {str(error).replace('`', '')}"))
        except InputError as error:
            builder.unreadable(error)
    return builder.finish(document.shown)


def _add(builder: ShapeBuilder, image: int, record: Any, place: str, position: int) -> None:
    written = msgspec.convert(record, _Shape, strict=False)
    if written.shape_type in ("point", "points", "line", "linestrip"):
        builder.leave_out(written.shape_type, place)
    elif written.label == "__ignore__" and not builder.as_released:
        builder.leave_out("__ignore__", place, "marking a void area")
    else:
        fields = {name: value for name, value in record.items() if name not in _NOT_FIELDS and value not in (None, "")}
        for name in ("flags", "attributes"):
            fields |= record[name] if isinstance(record.get(name), dict) else {}
        label = "" if written.label is None else str(written.label)
        shape = _shape(written, builder.images[image].size, place, builder.as_released)
        group = None if written.group_id == "" else written.group_id
        difficult = bool(written.difficult) and is_set(written.difficult)
        score = as_number(written.score)
        builder.add_shape(image, label, shape, place, score, difficult, fields, group=group, record=(position,))


def _shape(written: _Shape, image_size: tuple[float, float] | None, place: str, as_released: bool) -> Shape:
    coordinates = [value for point in written.points for value in point]
    match written.shape_type:
        case "circle":
            if len(written.points) != 2:
                raise InputError(f"{place}: expected a circle's centre and one point on its rim.")
            radius = math.dist(*written.points)
            return ellipse(*written.points[0], radius, radius)
        case "rectangle":
            return Shape(around_points(coordinates, place))
        case "rotation" | "oriented_rectangle" if len(coordinates) == 8:
            return Shape(around_points(coordinates, place), coordinates)
        case "mask" if not as_released:
            left, top, right, bottom = around_points(coordinates, place)
            # The second point is the last pixel, not the edge beyond it.
            box = left, top, right + 1, bottom + 1
            return bitmap(png_patch(box, written.mask), image_size) if isinstance(written.mask, str) else Shape(box)
    return polygon(coordinates, place)


READER = FileReader(
    name="labelme",
    title="LabelMe JSON",
    suffixes=(".json",),
    syntax="json",
    recognises=lambda document: document.is_json_object and "shapes" in document.keys,
    signature="shapes",
    read=read,
    file_per_image=True,
    not_kept="flags, descriptions and embedded photos",
)
