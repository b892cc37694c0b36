"""COCO data sets, COCO result lists and Ultralytics' predictions.json."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from operator import attrgetter
from typing import Any, TypeVar

import numpy as np
from msgspec import Raw, Struct

from boxlens.core.arrays import Flags, Floats
from boxlens.core.errors import InputError
from boxlens.core.notices import Notice
from boxlens.core.wording import listed, number_of
from boxlens.io.limits import MAX_IMAGES, check_box_count, check_count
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
    ignore: bool | Id | None = None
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
    annotations: list[Raw]
    images: list[_Image] = []
    categories: list[_Category] = []


class _Columns:
    """The records' values, gathered a batch at a time: as objects, millions of records would not fit in memory."""

    def __init__(self, batches: Iterable[Sequence[_Annotation]], size: int) -> None:
        self.bbox: Floats = np.empty((size, 4))
        self.numbers = {name: np.empty(size) for name in ("score", "area")}
        self.ids: dict[str, list[Any]] = {
            name: [] for name in ("image_id", "category_id", "iscrowd", "ignore", "file_name")
        }
        start = 0
        for batch in batches:
            rows = slice(start, start := start + len(batch))
            corners = chain.from_iterable(map(attrgetter("bbox"), batch))
            self.bbox[rows] = np.fromiter(corners, float, 4 * len(batch)).reshape(-1, 4)
            for name, column in self.numbers.items():
                column[rows] = np.fromiter(map(attrgetter(name), batch), float, len(batch))
            for name, values in self.ids.items():
                values += map(attrgetter(name), batch)

    def flags(self, name: str) -> Flags:
        written, index = indexed(self.ids[name])
        return np.array([*map(is_set, written)], bool)[index]


def read(document: Document, source: AnnotationSource) -> RawAnnotations:
    is_list, shown = document.is_json_list, document.shown
    content = _DataSet(document.json(list[Raw])) if is_list else document.json(_DataSet)
    check_box_count(shown, size := len(content.annotations), source.role)
    check_count(shown, len(content.images), MAX_IMAGES, "images")
    columns = _Columns(document.batches(content.annotations, _Annotation, "" if is_list else ".annotations"), size)
    listing = _by_id(shown, "image", ((image.id, _image_ref(image)) for image in content.images))
    class_names = _by_id(
        shown, "category", ((c.id, clean_name(c.name)) for c in content.categories if c.name is not None)
    )

    # Ultralytics' ids are file stems, which two files can share, so a record's own file name tells them apart.
    image_ids, file_names = columns.ids.pop("image_id"), columns.ids.pop("file_name")
    by_name = not listing and any(file_names)
    named = ((name,) if name else image_id for name, image_id in zip(file_names, image_ids, strict=True))
    image_keys, key_index = indexed(named if by_name else image_ids)
    check_count(shown, len(image_keys), MAX_IMAGES, "images")
    refs = [ImageRef(clean_name(key[0])) if isinstance(key, tuple) else _listed(key, listing) for key in image_keys]
    images, position = indexed([*listing.values(), *refs])

    raw = new_annotations(
        "coco",
        "ltwh",
        images,
        position[len(listing) :][key_index],
        written_classes=columns.ids["category_id"],
        numbers=columns.bbox,
        place=lambda row: f"{shown}, record {row + 1}",
        score=columns.numbers["score"],
        crowd=columns.flags("iscrowd"),
        size_area=columns.numbers["area"] if source.role == "gt" else None,
    )
    unlisted = [ref.name for ref in images[len(listing) :]] if listing else []
    text = f"{shown}: its boxes name {number_of(len(unlisted), 'image id')} that it does not list ({listed(unlisted)})."
    ignore = columns.flags("ignore") if source.role == "gt" and any(columns.ids["ignore"]) else None
    return replace(raw, ignore=ignore, class_kind="ids", names=class_names, notices=(Notice(text),) if unlisted else ())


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
    if document.starts_with(rb'\[\s*(\]|\{[^{}]*"(bbox|image_id|category_id)"\s*:)'):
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
    lists_images=True,
)
