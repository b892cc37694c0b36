"""COCO files written again with only the changed annotations touched, so that ids, masks and all else survive."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

import numpy as np

from boxlens.core.errors import InputError
from boxlens.core.geometry import from_xyxy
from boxlens.core.wording import number_of
from boxlens.io.pairing.classes import ids_of
from boxlens.io.pairing.image_names import file_names
from boxlens.io.parsing.document import Document
from boxlens.io.raw_annotations import RawAnnotations, clean_name, joined
from boxlens.io.readers.coco import restate_box
from boxlens.io.readers.reading import coco_parts
from boxlens.io.writers.coco import Record, annotation, extent, image_record
from boxlens.io.writers.labels import ADDED, Export, Labels

_WRITTEN_ANYWHERE = {
    "annotations": {"id", "image_id", "category_id", "bbox", "area", "iscrowd", "score", "file_name"},
    "images": {"id", "file_name", "width", "height"},
    "categories": {"id", "name"},
}
_MOST_FIELDS = 12


class SourceChangedError(InputError):
    """The COCO files are no longer those that the labels were read from."""


def _parts(labels: Labels) -> list[tuple[Document, RawAnnotations]]:
    """Rows are found by position, so the files must be as they were read."""
    try:
        parts = list(coco_parts(labels.source))
    except InputError as error:
        raise SourceChangedError(str(error)) from None
    if not parts or not _is_as_read(joined([raw for _, raw in parts], labels.source.shown), labels):
        raise SourceChangedError(f"{labels.source.shown}: has changed since it was opened. Open it again.")
    return parts


def _sources(labels: Labels) -> list[tuple[str, Any, RawAnnotations]]:
    """Each file's name, content and rows."""
    return [(document.file.name, json.loads(document.text), raw) for document, raw in _parts(labels)]


def has_changed(labels: Labels) -> bool:
    """Whether the COCO files of `labels` now hold other boxes, classes or images, or cannot be read."""
    try:
        _parts(labels)
    except SourceChangedError:
        return True
    return False


def _is_as_read(now: RawAnnotations, labels: Labels) -> bool:
    read = labels.raw
    return (
        np.array_equal(now.numbers, read.numbers, equal_nan=True)
        and np.array_equal(now.class_index, read.class_index)
        and np.array_equal(now.image, read.image)
        and (now.classes, now.images) == (read.classes, read.images)
        # A class list that was passed, or that lies beside a file with no categories, is not the file's own.
        and (now.names == read.names or bool(labels.source.names) or not now.names)
    )


def fields_beyond_boxes(labels: Labels) -> list[str]:
    """The names of what the files hold that other formats leave out."""
    try:
        sources = _sources(labels)
    except SourceChangedError:
        return ["any others that the source had"]
    found: dict[str, None] = {}
    for _, content, _ in sources:
        for section, value in content.items() if isinstance(content, dict) else [("annotations", content)]:
            if section in _WRITTEN_ANYWHERE:
                keys = (key for record in value for key, held in record.items() if held not in (None, "", [], {}))
                found |= dict.fromkeys(key for key in keys if key not in _WRITTEN_ANYWHERE[section])
            elif value:
                found[section] = None
    names = [clean_name(name) + " (masks)" * (name == "segmentation") for name in found]
    return names[:_MOST_FIELDS] + ["and others"] * (len(names) > _MOST_FIELDS)


def write(labels: Labels) -> Export | None:
    """None for a bare list of results, which is no data set to keep."""
    sources = _sources(labels)
    if not all(isinstance(content, dict) for _, content, _ in sources):
        return None
    tally: Counter[str] = Counter()
    files = [_File(labels, content, raw, tally) for _, content, raw in sources]
    boxes, ltwh = labels.boxes, from_xyxy(labels.boxes.xyxy, "ltwh")
    present, start = np.full(len(labels.raw), -1), 0
    present[boxes.row[boxes.row != ADDED]] = np.flatnonzero(boxes.row != ADDED)
    for file in files:
        file.update(present[start : (start := start + len(file.raw))].tolist(), ltwh.tolist())
    for index in np.flatnonzero(boxes.row == ADDED).tolist():
        origin = labels.images[boxes.image[index]].origin
        ref = None if origin is None else labels.raw.images[origin]
        next((file for file in files if ref in file.refs), files[0]).add(index, ltwh[index].tolist())
    names = file_names((name.removesuffix(".json") for name, _, _ in sources), ".json")
    contents = (json.dumps(file.content).encode() for file in files)
    return Export(dict(zip(names, contents, strict=True)), list(_notes(tally)))


def _fresh_ids(used: Iterable[object]) -> Iterator[int | str]:
    """Text among text, since pycocotools sorts the ids."""
    ids = list(used)
    numbers = (ids_of([clean_name(each)]) or [0] for each in ids)
    fresh = count(max((number for (number,) in numbers), default=0) + 1)
    return map(str, fresh) if ids and all(isinstance(each, str) for each in ids) else fresh


class _File:
    def __init__(self, labels: Labels, content: Record, raw: RawAnnotations, tally: Counter[str]) -> None:
        self.content, self.raw, self.refs = content, raw, set(raw.images)
        self._labels, self._tally = labels, tally
        records, images, categories = (content.get(key, []) for key in ("annotations", "images", "categories"))
        if labels.source.names:
            for category in categories:
                category["name"] = labels.class_list.get(clean_name(category["id"]), category.get("name"))
        # A class or an image that is used but not listed goes by its id.
        own_names = {**labels.class_list, **({} if labels.source.names else raw.names)}
        classes = [key for record in records if isinstance(key := record.get("category_id"), int | float | str)]
        used = [*classes, *(category["id"] for category in categories)]
        self._names = {key: own_names.get(clean_name(key), clean_name(key)) for key in dict.fromkeys(used)}
        self._category_ids = {name: key for key, name in reversed(self._names.items())}
        mentioned = [*(record["image_id"] for record in records), *(image["id"] for image in images)]
        self._image_ids = {clean_name(key): key for key in dict.fromkeys(mentioned)}
        self._added_images: dict[int, int | str] = {}
        self._new_category, self._new_image = _fresh_ids(self._names), _fresh_ids(self._image_ids.values())
        self._new_annotation = _fresh_ids(record.get("id") for record in records)
        self._has_masks = any(record.get("segmentation") for record in records)
        self._lists_masks = any("segmentation" in record for record in records)

    def update(self, present: list[int], ltwh: list[list[float]]) -> None:
        """`present` holds each record's place among the boxes, or -1 for one that has gone."""
        kept, labels = [], self._labels
        records = zip(self.content["annotations"], self.raw.numbers.tolist(), present, strict=True)
        for record, written, index in records:
            if index >= 0:
                name = labels.classes[labels.boxes.class_index[index]]
                if name != self._names[record["category_id"]]:
                    record["category_id"] = self._category(name)
                if any(abs(old - new) > 1e-6 for old, new in zip(written, ltwh[index], strict=True)):
                    self._move(record, ltwh[index])
            # A box that could not be read was never judged, so it stays.
            if index >= 0 or not np.isfinite(written).all():
                kept.append(record)
        self.content["annotations"] = kept

    def _move(self, record: Record, ltwh: list[float]) -> None:
        moved = extent(ltwh)
        if record.get("segmentation"):
            # The area is the mask's.
            del moved["area"]
            self._tally["stale"] += 1
        record |= moved
        restate_box(record)

    def add(self, index: int, ltwh: list[float]) -> None:
        boxes = self._labels.boxes
        category = self._category(self._labels.classes[boxes.class_index[index]])
        record = annotation(next(self._new_annotation), self._image(int(boxes.image[index])), category, ltwh)
        self.content["annotations"].append(record | ({"segmentation": []} if self._lists_masks else {}))
        self._tally["bare"] += self._has_masks

    def _category(self, name: str) -> object:
        if name not in self._category_ids:
            self._category_ids[name] = next(self._new_category)
            self.content.setdefault("categories", []).append({"id": self._category_ids[name], "name": name})
        return self._category_ids[name]

    def _image(self, index: int) -> object:
        image = self._labels.images[index]
        if image.origin is not None and image.id in self._image_ids:
            return self._image_ids[image.id]
        if index not in self._added_images:
            number = self._added_images[index] = next(self._new_image)
            self.content.setdefault("images", []).append(image_record(number, self._labels.photo_names[index], image))
        return self._added_images[index]


def _notes(tally: Counter[str]) -> Iterator[str]:
    if stale := tally["stale"]:
        yield f"{number_of(stale, 'moved box keeps its', 'moved boxes keep their')} old mask, which may no longer fit."
    if bare := tally["bare"]:
        yield f"{number_of(bare, 'added box has', 'added boxes have')} no mask, unlike others in the file."
