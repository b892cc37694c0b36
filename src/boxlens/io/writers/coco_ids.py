"""Ids as COCO files write them. boxlens takes "7" and 7 for one id, but pycocotools does not."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from msgspec import Struct

from boxlens.core.errors import InputError
from boxlens.io.parsing.document import Document
from boxlens.io.raw_annotations import clean_name
from boxlens.io.readers import coco
from boxlens.io.readers.companions import box_files
from boxlens.io.readers.registry import recognise
from boxlens.io.source import AnnotationSource

Id = int | float | str


class _Entry(Struct):
    id: Id


class _Record(Struct, gc=False):
    image_id: object = None
    category_id: object = None


class _DataSet(Struct):
    annotations: list[_Record]
    images: list[_Entry] = []
    categories: list[_Entry] = []


@dataclass(frozen=True)
class WrittenIds:
    """By the text that boxlens knows each id by."""

    images: Mapping[str, Id]
    categories: Mapping[str, Id]

    def image(self, key: str) -> Id:
        return self.images.get(key, _json_id(key))

    def category(self, key: str) -> Id:
        return self.categories.get(key, _json_id(key))

    def __or__(self, other: "WrittenIds") -> "WrittenIds":
        return WrittenIds({**self.images, **other.images}, {**self.categories, **other.categories})


NO_IDS = WrittenIds({}, {})


def written_ids(source: AnnotationSource) -> WrittenIds:
    """Those of the source's COCO files. A listed id counts before a record's mention of it."""
    found = NO_IDS
    for content in _contents(source):
        records = content.annotations
        found |= WrittenIds(_by_key(r.image_id for r in records), _by_key(r.category_id for r in records))
        found |= WrittenIds(_by_key(e.id for e in content.images), _by_key(e.id for e in content.categories))
    return found


def _contents(source: AnnotationSource) -> Iterator[_DataSet]:
    files = box_files(source.files)
    for document in map(Document, files):
        # Files that are not COCO's may lie among them.
        with suppress(InputError):
            if len(files) == 1 or recognise(document) is coco.READER:
                yield _DataSet(document.json(list[_Record])) if document.is_json_list else document.json(_DataSet)


def _by_key(ids: Iterable[object]) -> dict[str, Id]:
    return {clean_name(each): each for each in dict.fromkeys(each for each in ids if isinstance(each, Id))}


def _json_id(key: str) -> int | str:
    """For an id that no COCO file has."""
    return int(key) if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", key) else key
