"""LabelMe JSON, one file an image."""

import math

from msgspec import Struct

from boxlens.core.errors import InputError
from boxlens.io.parsing.document import Document
from boxlens.io.parsing.shapes import around_ellipse, around_points
from boxlens.io.raw_annotations import AnnotationsBuilder, ImageRef, RawAnnotations, clean_name, stated_size
from boxlens.io.readers.reader import FileReader
from boxlens.io.source import AnnotationSource


class _Shape(Struct):
    label: str | int
    points: list[tuple[float, float]]
    shape_type: str | None = None
    score: float | None = None
    difficult: bool | None = None


class _Content(Struct, rename="camel"):
    shapes: list[_Shape]
    image_path: str | None = None
    image_width: float | None = None
    image_height: float | None = None


def read(document: Document, source: AnnotationSource) -> RawAnnotations:
    content, builder = document.json(_Content), AnnotationsBuilder("labelme")
    size, alias = stated_size(content.image_width, content.image_height), clean_name(content.image_path or "")
    image = builder.add_image(ImageRef(clean_name(document.file.stem_path), size, alias=alias or None))
    for number, shape in enumerate(content.shapes, 1):
        place, kind = f"{document.shown}, shape {number}", shape.shape_type or "polygon"
        if kind == "circle":
            if len(shape.points) != 2:
                raise InputError(f"{place}: expected a circle's centre and one point on its rim.")
            radius = math.dist(*shape.points)
            box = around_ellipse(*shape.points[0], radius, radius)
        elif kind in ("point", "points", "line", "linestrip"):
            builder.skipped[kind] += 1
            continue
        else:
            box = around_points([value for point in shape.points for value in point], place)
        score = math.nan if shape.score is None else shape.score
        builder.add(image, str(shape.label), box, place, score, bool(shape.difficult))
    return builder.finish(document.shown)


READER = FileReader(
    name="labelme",
    title="LabelMe JSON",
    suffixes=(".json",),
    syntax="json",
    recognises=lambda document: document.is_json_object and "shapes" in document.keys,
    signature="shapes",
    read=read,
    file_per_image=True,
    not_kept="outlines, groups, flags and embedded photos",
)
