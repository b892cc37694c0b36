"""COCO data sets, COCO result lists and Ultralytics' predictions.json."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from typing import TypeVar

import numpy as np
from msgspec import Struct

from boxlens.data import Notice
from boxlens.errors import InputError
from boxlens.formats.document import Document
from boxlens.formats.sheet import ImageRef, Sheet, clean_name, indexed, is_set, new_sheet, stated_size
from boxlens.formats.side import Side
from boxlens.wording import counted, listed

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


def read(document: Document, side: Side) -> Sheet:
    is_list = document.text.lstrip().startswith("[")
    content = _DataSet(document.json(list[_Annotation])) if is_list else document.json(_DataSet)
    records, shown = content.annotations, document.shown
    listing = _by_id(shown, "image", ((image.id, _image_ref(image)) for image in content.images))
    names = _by_id(shown, "category", ((c.id, clean_name(c.name)) for c in content.categories if c.name is not None))

    # Ultralytics' ids are file stems, which two files can share, so a record's own file name tells them apart.
    mentioned, mention = indexed(r.image_id if listing or not r.file_name else (r.file_name,) for r in records)
    refs = [ImageRef(clean_name(key[0])) if isinstance(key, tuple) else _listed(key, listing) for key in mentioned]
    images, position = indexed([*listing.values(), *refs])

    sheet = new_sheet(
        "coco",
        "ltwh",
        images,
        position[len(listing) :][mention],
        labels=(record.category_id for record in records),
        numbers=np.fromiter(chain.from_iterable(record.bbox for record in records), float, 4 * len(records)),
        place=lambda row: f"{shown}, record {row + 1}",
        score=np.array([record.score for record in records], float),
        crowd=(record.iscrowd is not None and is_set(record.iscrowd) for record in records),
        size_area=np.array([record.area for record in records], float) if side.name == "gt" else None,
    )
    unlisted = [ref.name for ref in images[len(listing) :]] if listing else []
    text = f"{shown}: its boxes name {counted(len(unlisted), 'image id')} that it does not list ({listed(unlisted)})."
    return replace(sheet, class_kind="ids", names=names, notices=(Notice(text),) if unlisted else ())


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
