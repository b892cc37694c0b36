"""Editing a COCO data set, so that ids, masks and all else survive."""

import json
from collections.abc import Iterable, Iterator
from itertools import count

from boxlens.io.pairing.classes import ids_of
from boxlens.io.parsing.attributes import CROWD_NAMES
from boxlens.io.raw_annotations import clean_name
from boxlens.io.writers.coco import ROTATION_KEYS, Record, annotation, image_record, reshape_record
from boxlens.io.writers.in_place import FileEditor, Source
from boxlens.io.writers.label import Label
from boxlens.io.writers.labels import Labels
from boxlens.io.writers.source_files import Part, SourceChangedError, parts_of
from boxlens.io.writers.syntax import json_bytes

_WRITTEN_ANYWHERE = {
    "annotations": {"id", "image_id", "category_id", "bbox", "area", "iscrowd", "score", "file_name"} | ROTATION_KEYS,
    "images": {"id", "file_name", "width", "height"},
    "categories": {"id", "name"},
}
_MOST_FIELDS = 12


def fields_beyond_boxes(labels: Labels, keeps_masks: bool) -> list[str]:
    """The names of what the files hold that other formats leave out."""
    try:
        contents = [json.loads(part.document.text) for part in parts_of(labels)]
    except SourceChangedError:
        return ["any others that the source had"]
    found: dict[str, None] = {}
    for content in contents:
        for section, value in content.items() if isinstance(content, dict) else [("annotations", content)]:
            if section in _WRITTEN_ANYWHERE:
                keys = (key for record in value for key, held in record.items() if held not in (None, "", [], {}))
                found |= dict.fromkeys(key for key in keys if key not in _WRITTEN_ANYWHERE[section])
            elif value:
                found[section] = None
    if keeps_masks:
        found.pop("segmentation", None)
    names = [clean_name(name) + " (masks)" * (name == "segmentation") for name in found]
    return names[:_MOST_FIELDS] + ["and others"] * (len(names) > _MOST_FIELDS)


def _fresh_ids(used: Iterable[object]) -> Iterator[int | str]:
    """Text among text, since pycocotools sorts the ids."""
    ids = list(used)
    numbers = (ids_of([clean_name(each)]) or [0] for each in ids)
    fresh = count(max((number for (number,) in numbers), default=0) + 1)
    return map(str, fresh) if ids and all(isinstance(each, str) for each in ids) else fresh


class Editor(FileEditor):
    suffix = ".json"

    @classmethod
    def accepts(cls, source: Source) -> bool:
        """A bare list of results is no data set to keep."""
        return all(part.document.is_json_object for part in source.parts)

    @classmethod
    def changes_every_file(cls, labels: Labels) -> bool:
        """A class list that was passed renames the categories."""
        return bool(labels.source.names)

    def __init__(self, source: Source, part: Part) -> None:
        super().__init__(source, part)
        labels, raw, content = source.labels, part.raw, json.loads(part.document.text)
        self._content, self._removed = content, set[int]()
        records, images, categories = (content.get(key, []) for key in ("annotations", "images", "categories"))
        self._records: list[Record] = records
        if labels.source.names:
            for category in categories:
                category["name"] = labels.class_list.get(clean_name(category["id"]), category.get("name"))
        # A class or an image that is used but not listed goes by its id.
        own_names = {**labels.class_list, **({} if labels.source.names else raw.names)}
        classes = [key for record in records if isinstance(key := record.get("category_id"), int | float | str)]
        used = [*classes, *(category["id"] for category in categories)]
        self._names = {key: own_names.get(clean_name(key), clean_name(key)) for key in dict.fromkeys(used)}
        self._category_ids = {name: key for key, name in reversed(self._names.items())}
        mentioned = [
            *(record["image_id"] for record in records if "image_id" in record),
            *(image["id"] for image in images),
        ]
        self._image_ids = {clean_name(key): key for key in dict.fromkeys(mentioned)}
        self._added_images: dict[int, int | str] = {}
        self._new_category, self._new_image = _fresh_ids(self._names), _fresh_ids(self._image_ids.values())
        self._new_annotation = _fresh_ids(record.get("id") for record in records)
        self._has_masks = any(record.get("segmentation") for record in records)
        self._lists_masks = any("segmentation" in record for record in records)

    def rename(self, row: int, label: Label) -> None:
        self._records[row]["category_id"] = self._category(label.name)

    def reshape(self, row: int, label: Label) -> None:
        reshape_record(self._records[row], label.box, label.corners, label.mask)

    def set_crowd(self, row: int, label: Label) -> None:
        record = self._records[row]
        record["iscrowd"] = int(label.ignored if label.difficult and record.get("iscrowd") else label.crowd)
        if not label.crowd and record.get("ignore"):
            record["ignore"] = 0
        if isinstance(attributes := record.get("attributes"), dict):
            attributes |= {name: label.crowd for name in attributes if name.lower() in CROWD_NAMES}

    def remove(self, row: int) -> None:
        self._removed.add(row)

    def add(self, label: Label) -> None:
        record = annotation(next(self._new_annotation), self._image(label.image), self._category(label.name), label)
        if self._has_masks and "segmentation" not in record:
            self.source.note("added box has", "added boxes have", "no mask, unlike others in the file.")
        if self._lists_masks:
            record.setdefault("segmentation", [])
        self._records.append(record)

    def content(self) -> bytes:
        kept = [record for row, record in enumerate(self._records) if row not in self._removed]
        return json_bytes(self._content | {"annotations": kept}, self.part.document.text)

    def _category(self, name: str) -> object:
        if name not in self._category_ids:
            self._category_ids[name] = next(self._new_category)
            self._content.setdefault("categories", []).append({"id": self._category_ids[name], "name": name})
        return self._category_ids[name]

    def _image(self, index: int) -> object:
        image = self.labels.images[index]
        if image.origin is not None and image.id in self._image_ids:
            return self._image_ids[image.id]
        if index not in self._added_images:
            number = self._added_images[index] = next(self._new_image)
            self._content.setdefault("images", []).append(image_record(number, self.labels.photo_names[index], image))
        return self._added_images[index]
