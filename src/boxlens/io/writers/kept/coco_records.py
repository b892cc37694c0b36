"""Kept COCO records, with their masks, keypoints, ids and all else."""

import json
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import msgspec

from boxlens.core.geometry import to_xyxy
from boxlens.io.fixes import parse_fixes
from boxlens.io.loading import Run
from boxlens.io.parsing.document import Document
from boxlens.io.raw_annotations import clean_name
from boxlens.io.writers.coco import ROTATION_KEYS, Record, reshape_record
from boxlens.io.writers.coco_ids import NO_IDS, WrittenIds, written_ids
from boxlens.io.writers.kept.changes import Changes
from boxlens.io.writers.predictions import category_ids, image_ids

_IN_ANY_FORMAT = {"image_id", "file_name", "category_id", "bbox", "score", "suppression", *ROTATION_KEYS}
_MOVING_FIXES = {"fractions", "swap-xy", "resized", "letterbox", "longest-side", "scale", "clip"}


class _DataSet(msgspec.Struct):
    annotations: list[dict[str, msgspec.Raw]]


def ids_of_labels(run: Run) -> WrittenIds:
    return written_ids(run.gt) if run.gt_raw.format == "coco" else NO_IDS


class CocoRecords:
    def __init__(self, run: Run, documents: list[Document]) -> None:
        self._run, self._documents = run, documents
        self._are_lists = all(document.text.lstrip().startswith("[") for document in documents)
        # A data set's ids hold only within its file, and a file name only within its folder.
        self._are_merged = len(documents) > 1 and (
            not self._are_lists or any("/" in document.file.name for document in documents)
        )

    @cached_property
    def further_fields(self) -> list[str]:
        """Those beyond image, class, box and score."""
        found: dict[str, msgspec.Raw] = {}
        for document in self._documents:
            is_list = document.text.lstrip().startswith("[")
            for record in (
                document.json(list[dict[str, msgspec.Raw]]) if is_list else document.json(_DataSet).annotations
            ):
                found |= record
        return [clean_name(key) for key in found if key not in _IN_ANY_FORMAT]

    @cached_property
    def _ids(self) -> WrittenIds:
        """Results must spell an id as the labels do, and a data set as its own lists do."""
        own, of_labels = written_ids(self._run.pred), ids_of_labels(self._run)
        return own | of_labels if self._are_lists or self._are_merged else of_labels | own

    def notes(self) -> Iterator[str]:
        if self._are_merged:
            yield "Several files become one list of results, so image and category ids are those of the labels."
        if _MOVING_FIXES & parse_fixes(self._run.pred.fixes).keys() and "keypoints" in self.further_fields:
            yield "The repair moves the boxes and their shapes. The keypoints stay as they were."

    def write(self, changes: Changes) -> bytes:
        # The standard library keeps NaN, and whole numbers of any length.
        contents: list[Any] = [json.loads(document.text) for document in self._documents]
        records = [record for each in contents for record in (each if isinstance(each, list) else each["annotations"])]
        images = changes.images()
        for row, score in changes.scores().items():
            records[row]["score"] = score
        moved = changes.boxes("ltwh")
        for row, shape in changes.shapes(moved).items():
            had_area = "area" in records[row]
            reshape_record(records[row], to_xyxy(moved[row], "ltwh").tolist(), *shape)
            if not had_area:
                records[row].pop("area", None)
        if self._are_merged:
            self._use_ids_of_labels(records)
        else:
            for row, key in changes.classes().items():
                records[row]["category_id"] = self._ids.category(key)
            if self._are_lists and "images-by-name" in self._run.pred.fixes:
                ids = image_ids(self._run.data, self._ids)
                for row, image in images.items():
                    records[row]["image_id"] = ids[image]
        kept = [records[row] for row in sorted(images)]
        is_data_set = len(contents) == 1 and not self._are_lists
        return json.dumps(contents[0] | {"annotations": kept} if is_data_set else kept).encode()

    def _use_ids_of_labels(self, records: list[Record]) -> None:
        data = self._run.data
        images, classes = image_ids(data, self._ids), category_ids(data, self._run.class_ids, self._ids)
        columns = (data.pred.row, data.pred.image, data.pred.class_index)
        for row, image, class_index in zip(*(column.tolist() for column in columns), strict=True):
            records[row] |= {"image_id": images[image], "category_id": classes[class_index]}
            if records[row].get("file_name"):
                records[row]["file_name"] = data.images[image].name
