"""COCO data sets, COCO result lists and Ultralytics' predictions.json."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from operator import attrgetter
from typing import Any, TypeVar

import numpy as np
from msgspec import Struct

from boxlens.core.errors import InputError
from boxlens.core.notices import Notice
from boxlens.core.wording import listed, number_of
from boxlens.io.parsing.document import Document
from boxlens.io.raw_annotations import (
    ImageRef,
    RawAnnotations,
    clean_name,
    indexed,
    is_set,
    new_annotations,
    stated_size,
)
from boxlens.io.readers.reader import FileReader
from boxlens.io.source import AnnotationSource

T = TypeVar("T")
Id = int | float | str


class _Annotation(Struct, gc=False):
    image_id: Id
    category_id: Id
    bbox: tuple[float | None, float | None, float | None, float | None]
    score: float | None = None
    area: float | None = None
    iscrowd: bool | Id | None = None
    file_name: str | None = None


class _Image(Struct):
    id: Id
    file_name: str | None = None
    width: float | None = None
    height: float | None = None


class _Category(Struct):
    id: Id
    name: Id | None = None


class _DataSet(Struct):
    annotations: list[_Annotation]
    images: list[_Image] = []
    categories: list[_Category] = []


def read(document: Document, source: AnnotationSource) -> RawAnnotations:
    is_list = document.text.lstrip().startswith("[")
    content = _DataSet(document.json(list[_Annotation])) if is_list else document.json(_DataSet)
    records, shown = content.annotations, document.shown
    listing = _by_id(shown, "image", ((image.id, _image_ref(image)) for image in content.images))
    class_names = _by_id(
        shown, "category", ((c.id, clean_name(c.name)) for c in content.categories if c.name is not None)
    )

    def column(name: str) -> Iterator[Any]:
        return map(attrgetter(name), records)

    # Ultralytics' ids are file stems, which two files can share, so a record's own file name tells them apart.
    by_name = not listing and any(column("file_name"))
    keys = ((r.file_name,) if r.file_name else r.image_id for r in records) if by_name else column("image_id")
    image_keys, key_index = indexed(keys)
    refs = [ImageRef(clean_name(key[0])) if isinstance(key, tuple) else _listed(key, listing) for key in image_keys]
    images, position = indexed([*listing.values(), *refs])
    crowd_values, crowd_index = indexed(column("iscrowd"))

    raw = new_annotations(
        "coco",
        "ltwh",
        images,
        position[len(listing) :][key_index],
        written_classes=column("category_id"),
        numbers=np.fromiter(chain.from_iterable(column("bbox")), float, 4 * len(records)),
        place=lambda row: f"{shown}, record {row + 1}",
        score=np.fromiter(column("score"), float, len(records)),
        crowd=np.array([*map(is_set, crowd_values)], bool)[crowd_index],
        size_area=np.fromiter(column("area"), float, len(records)) if source.role == "gt" else None,
    )
    unlisted = [ref.name for ref in images[len(listing) :]] if listing else []
    text = f"{shown}: its boxes name {number_of(len(unlisted), 'image id')} that it does not list ({listed(unlisted)})."
    return replace(raw, class_kind="ids", names=class_names, notices=(Notice(text),) if unlisted else ())


def _image_ref(image: _Image) -> ImageRef:
    key = clean_name(image.id)
    return ImageRef(clean_name(image.file_name or key), stated_size(image.width, image.height), key)


def _listed(image_id: Id, listing: dict[str, ImageRef]) -> ImageRef:
    key = clean_name(image_id)
    return listing.get(key) or ImageRef(key, id=key)


def _by_id(shown: str, noun: str, entries: Iterable[tuple[Id, T]]) -> dict[str, T]:
    found: dict[str, T] = {}
    for entry_id, value in entries:
        if found.setdefault(clean_name(entry_id), value) != value:
            raise InputError(f"{shown}: the {noun} id {entry_id} is used twice; expected one {noun} for each id.")
    return found


def _recognises(document: Document) -> bool:
    # A result list can be huge, and its start says enough.
    if re.match(r'\s*\[\s*(\]|\{[^{}]*"(bbox|image_id|category_id)"\s*:)', document.text):
        return True
    keys = document.keys
    # A Label Studio task has "annotations" too, beside its "data".
    is_task = "data" in keys and "images" not in keys
    return ("annotations" if document.is_json_object else "bbox") in keys and not is_task and "shapes" not in keys


READER = FileReader(
    name="coco",
    title="COCO JSON",
    suffixes=(".json",),
    syntax="json",
    recognises=_recognises,
    signature="annotations, or a list with bbox",
    read=read,
)
