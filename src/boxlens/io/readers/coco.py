"""COCO data sets, COCO result lists and Ultralytics' predictions.json."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeVar

import msgspec
import numpy as np
from msgspec import Raw, Struct

from boxlens.core.arrays import Flags, Floats
from boxlens.core.errors import InputError
from boxlens.core.geometry import from_xyxy, to_xyxy
from boxlens.core.notices import Notice
from boxlens.core.table import object_column
from boxlens.core.wording import listed, number_of, quoted
from boxlens.io.limits import MAX_IMAGES, check_box_count, check_count
from boxlens.io.parsing.attributes import CROWD_NAMES, as_track, image_fields
from boxlens.io.parsing.document import Document, UnrecognisedError
from boxlens.io.raw_annotations import (
    ImageRef,
    RawAnnotations,
    clean_name,
    indexed,
    is_set,
    new_annotations,
    stated_size,
)
from boxlens.io.readers.coco_columns import Columns, Id, RecordError
from boxlens.io.readers.coco_numbers import columns_of_list
from boxlens.io.readers.coco_rotation import drop_rotation, with_rotation, with_stated_corners
from boxlens.io.readers.lvis import with_lvis_lists
from boxlens.io.readers.reader import FileReader
from boxlens.io.source import AnnotationSource

T = TypeVar("T")
MAX_FIELDS = 64
# Detectron2's `BoxMode`, by number and by name.
_CORNER_MODES, _SIZE_MODES = ("0", "XYXY_ABS", "BoxMode.XYXY_ABS"), ("None", "1", "XYWH_ABS", "BoxMode.XYWH_ABS")
_NOT_IMAGE_FIELDS = {"id", "file_name", "width", "height"}


class _Image(Struct):
    id: Id
    file_name: str | None = None
    width: float | None = None
    height: float | None = None


class _Category(Struct):
    id: Id
    name: Id | None = None
    frequency: Any = None


class _Listing(Struct):
    images: list[Any] = []
    categories: list[_Category] = []


class _DataSet(_Listing, kw_only=True):
    annotations: list[Raw]


def _content(document: Document, source: AnnotationSource) -> tuple[_Listing, Columns]:
    is_list, shown = document.is_json_list, document.shown
    records = document.members.get("annotations", b"") if document.is_json_object else document.json_text
    if numbers := columns_of_list(memoryview(records)):
        check_box_count(shown, len(numbers["bbox"]), source.role)
        listing = _Listing() if is_list else document.json(_Listing, only=_Listing.__struct_fields__)
        return listing, Columns.of_numbers(numbers)
    content = _DataSet(annotations=document.json(list[Raw])) if is_list else document.json(_DataSet)
    check_box_count(shown, len(content.annotations), source.role)
    try:
        return content, Columns(content.annotations)
    except RecordError as error:
        raise InputError(f"{shown if is_list else f'{shown}, annotations'}, {error}.") from None


def read(document: Document, source: AnnotationSource) -> RawAnnotations:
    _require_no_twin(document, source)
    (content, columns), shown = _content(document, source), document.shown
    check_count(shown, len(content.images), MAX_IMAGES, "images")
    listing = _by_id(shown, "image", _image_refs(content.images, shown))
    class_names = _by_id(
        shown, "category", ((c.id, clean_name(c.name)) for c in content.categories if c.name is not None)
    )

    # Ultralytics' ids are file stems, which two files can share, so a record's own file name tells them apart.
    image_ids, file_names = _filled(columns.image_ids, columns), columns.further.pop("file_name", [])
    by_name = not listing and any(file_names)
    named = ((name,) if name else image_id for name, image_id in zip(file_names, image_ids, strict=False))
    image_keys, key_index = indexed(named if by_name else image_ids)
    check_count(shown, len(image_keys), MAX_IMAGES, "images")
    refs = [ImageRef(clean_name(key[0])) if isinstance(key, tuple) else _listed(key, listing) for key in image_keys]
    images, position = indexed([*listing.values(), *refs])

    odd = {row: error.problem for row, error in columns.odd.items()}
    # As in pycocotools, a result's own `area` is passed over.
    stated_area = columns.area if source.role == "gt" else np.full_like(columns.area, np.nan)
    raw = new_annotations(
        "coco",
        "ltwh",
        images,
        position[len(listing) :][key_index],
        written_classes=_filled(columns.category_ids, columns),
        numbers=columns.bbox,
        place=lambda row: f"{shown}, record {row + 1}" + (f" ({odd[row]})" if row in odd else ""),
        score=columns.score,
        size_area=np.where(stated_area >= 0, stated_area, columns.mask_area),
    )
    notices: list[Notice] = []
    if unlisted := [ref.name for ref in images[len(listing) :]] if listing else []:
        text = f"its boxes name {number_of(len(unlisted), 'image id')} that it does not list ({listed(unlisted)})."
        notices.append(Notice(f"{shown}: {text}"))
    for key, name in _told_apart(class_names, raw) if not source.as_released else ():
        text = f"several categories are called {quoted(class_names[key])}. They are kept apart, as pycocotools does"
        notices.append(Notice(f"{shown}: {text}, and one is shown as {quoted(name)}."))
        class_names[key] = name
    measured = int(np.isfinite(columns.mask_area).sum())
    raw = replace(
        raw,
        class_kind="ids",
        names=class_names,
        notices=tuple(notices),
        masks_only=0 < measured == len(raw) - len(odd),
        sizes_stated=source.role == "pred" or bool(np.isfinite(raw.size_area).any()),
        has_keypoints=any(columns.further.get("keypoints", ())),
    )
    if source.role == "gt":
        raw = with_lvis_lists(raw, {clean_name(each.id): each.frequency for each in content.categories}, shown)
    return _with_further_keys(raw, columns.further, source) if columns.further else raw


def _filled(ids: list[Any], columns: Columns) -> list[Id]:
    """Writers find a record by its row, so an odd one stays, without a box. It must not make up a class or an image."""
    if not columns.odd:
        return ids
    stand_in: Any = next((each for each in ids if each is not None), None)
    return [stand_in if each is None else each for each in ids]


def _require_no_twin(document: Document, source: AnnotationSource) -> None:
    name = document.file.name
    twin = re.sub(r"(^|/)person_keypoints_", r"\1instances_", name)
    if twin != name and not source.as_released and any(file.name == twin for file in source.files):
        raise UnrecognisedError(f"{document.shown}: repeats the people of {twin}.")


def _told_apart(names: Mapping[str, str], raw: RawAnnotations) -> list[tuple[str, str]]:
    """New names for the ids in use that share theirs. Roboflow's unused parent category often has a class's name."""
    used, seen, renamed = set(raw.classes), set(), []
    for key, name in names.items():
        if key in used:
            renamed += [(key, f"{name} (id {key})")] if name in seen else []
            seen.add(name)
    return renamed


def _flags(values: Iterable[object]) -> Flags:
    if not isinstance(values, np.ndarray):
        values = (value if isinstance(value, int | float | str) else None for value in values)
    written, index = indexed(values)
    return np.array([*map(is_set, written)], bool)[index]


def _with_further_keys(raw: RawAnnotations, further: dict[str, list[Any]], source: AnnotationSource) -> RawAnnotations:
    crowd = _flags(further.pop("iscrowd")) if "iscrowd" in further else raw.crowd
    marks = further.pop("ignore", [])
    ignore = _flags(marks) if source.role == "gt" and any(marks) else None
    outlines, modes = further.pop("segmentation", []), further.pop("bbox_mode", None)
    # CVAT puts all that COCO has no key for under "attributes".
    records = [each if isinstance(each, dict) else {} for each in further.pop("attributes", ())]
    names = dict.fromkeys(name for record in records for name in record)
    attributes = {name: [record.get(name) for record in records] for name in list(names)[:MAX_FIELDS]}
    if "keypoints" in further:
        # A view would keep the whole file in memory.
        further["keypoints"] = [value and bytes(value) for value in further["keypoints"]]
    fields = {name: object_column(values) for name, values in (attributes | further).items()}
    tracks = fields.get("track_id")
    raw = replace(
        raw,
        crowd=crowd,
        ignore=ignore,
        mask=object_column(outlines) if any(outlines) else None,
        track=None if tracks is None else np.fromiter(map(as_track, tracks), np.intp, len(tracks)),
        fields=fields,
    )
    if source.as_released:
        return raw
    for name in attributes:
        if name.lower() in CROWD_NAMES:
            raw = replace(raw, crowd=raw.crowd | _flags(attributes[name]))
        elif name.lower() == "difficult":
            raw = replace(raw, difficult=raw.difficult | _flags(attributes[name]))
    # A difficult object is written with `iscrowd` too, so that pycocotools ignores it.
    raw = replace(raw, crowd=raw.crowd & ~raw.difficult)
    if modes and source.box is None:
        raw = replace(raw, numbers=_as_ltwh(raw, modes))
    if "rotation" in attributes and source.box in (None, "ltwh"):
        raw = with_rotation(raw, records)
    return with_stated_corners(raw, further)


def _as_ltwh(raw: RawAnnotations, modes: list[Any]) -> Floats:
    written, index = indexed(map(str, modes))
    if unknown := [mode for mode in written if mode not in (*_CORNER_MODES, *_SIZE_MODES)]:
        place = raw.place(int(np.argmax(index == written.index(unknown[0]))))
        raise InputError(f"{place}: expected the bbox_mode 0 (corners) or 1 (sizes), found {quoted(unknown[0])}.")
    has_corners = np.array([mode in _CORNER_MODES for mode in written])[index]
    return np.where(has_corners[:, None], from_xyxy(raw.numbers, "ltwh"), raw.numbers)


def restate_box(record: dict[str, Any]) -> None:
    """For writers that have put an upright ltwh box in a record's `bbox`: makes the record read as that box."""
    if str(record.get("bbox_mode")) in _CORNER_MODES:
        record["bbox"] = to_xyxy(record["bbox"], "ltwh").round(9).tolist()
    drop_rotation(record)


def _image_refs(records: list[Any], shown: str) -> Iterator[tuple[Id, ImageRef]]:
    try:
        images = msgspec.convert(records, list[_Image], strict=False)
    except msgspec.ValidationError as error:
        problem, _, path = str(error).replace("`", "").partition(" - at $")
        where = re.sub(r"\[(\d+)\]", lambda index: f", record {int(index[1]) + 1}", path).replace(".", ", ")
        raise InputError(f"{shown}, images{where}: {problem}.") from None
    for image, record in zip(images, records, strict=True):
        key = clean_name(image.id)
        # Addresses are left out, since they may be signed.
        fields = {name: record[name] for name in record if name not in _NOT_IMAGE_FIELDS and not name.endswith("url")}
        video, frame = fields.get("video_id"), as_track(fields.get("frame_id", fields.get("frame_index")))
        yield (
            image.id,
            ImageRef(
                clean_name(image.file_name or key),
                stated_size(image.width, image.height),
                key,
                sequence=None if video is None else clean_name(video),
                frame=None if frame < 0 else frame,
                fields=image_fields(fields),
            ),
        )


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
    # Label Studio's JSON-MIN has a list of shapes under the control's name, which is often "bbox".
    if document.starts_with(rb'\[\s*\{[^{}]*"bbox"\s*:\s*\[\s*\{'):
        return False
    # A result list can be huge, and its start says enough.
    if document.starts_with(rb'\[\s*(\]|\{[^{}]*"(bbox|image_id|category_id)"\s*:)'):
        return True
    keys = document.keys
    # A Label Studio task has "annotations" too, beside its "data".
    is_task = "data" in keys and "images" not in keys
    is_mask_result = {"segmentation", "image_id"} <= set(keys)
    has_records = "annotations" in keys if document.is_json_object else "bbox" in keys or is_mask_result
    if not has_records or is_task or "shapes" in keys:
        return False
    first = re.search(rb'"annotations"\s*:\s*\[\s*\{([^{}]*)', document.utf8) if document.is_json_object else None
    if first and re.search(rb'"(caption|segments_info)"\s*:', first[1]) and b'"bbox"' not in first[1]:
        raise UnrecognisedError(f"{document.shown}: holds captions or panoptic segments. Open the instances file.")
    return True


READER = FileReader(
    name="coco",
    title="COCO JSON",
    suffixes=(".json",),
    syntax="json",
    recognises=_recognises,
    signature="annotations, or a list with bbox or segmentation",
    read=read,
    lists_images=True,
)
