"""A new COCO data set."""

import json
import math
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

from boxlens.core.images import ImageInfo
from boxlens.core.masks import Segmentation
from boxlens.io.pairing.classes import ids_of
from boxlens.io.readers.coco import restate_box
from boxlens.io.writers.coco_ids import NO_IDS, Id, WrittenIds, written_ids
from boxlens.io.writers.label import Label, Turned, is_rectangle
from boxlens.io.writers.labels import Export, Labels, note_on, tidy
from boxlens.io.writers.masks import area_of

Record = dict[str, Any]
ROTATION_KEYS = {"poly", "rbox", "obb"}


def write(labels: Labels) -> Export:
    labels.require_pixels()
    written = written_ids(labels.source) if labels.raw.format == "coco" else NO_IDS
    image_ids, numbers = _image_ids(labels, written), _class_ids(labels)
    class_ids = {name: written.category(str(number)) for name, number in numbers.items()}
    content = {
        "info": {},
        "licenses": [],
        "images": [
            image_record(image_ids[index], name, labels.images[index]) for index, name in labels.photo_names.items()
        ],
        "categories": [{"id": number, "name": name} for name, number in class_ids.items()],
        "annotations": list(_annotations(labels, image_ids, class_ids)),
    }
    return Export({"labels.json": json.dumps(content).encode()}, list(_notes(labels)))


def _annotations(labels: Labels, image_ids: Mapping[int, Id], class_ids: Mapping[str, Id]) -> Iterator[Record]:
    for row, area in enumerate(labels.boxes.size_area.tolist()):
        label = labels.label(row)
        record = annotation(row + 1, image_ids[label.image], class_ids[label.name], label)
        # CVAT's importer needs `segmentation`, even where there is none.
        record.setdefault("segmentation", [])
        if area != labels.boxes.area[row] or not record["segmentation"]:
            record["area"] = tidy(area)
        yield record


def _rotated_numbers(corners: list[float]) -> list[float]:
    """The centre, the size and the angle in radians."""
    turned = Turned.of(corners)
    return [*map(tidy, [*turned.centre_and_size, math.radians(turned.degrees)])]


def image_record(image_id: object, name: str, image: ImageInfo) -> Record:
    size = dict(zip(("width", "height"), map(tidy, map(float, image.size)), strict=True)) if image.size else {}
    return {"id": image_id, "file_name": name, **size}


def annotation(number: object, image_id: object, category_id: object, label: Label) -> Record:
    record = {"id": number, "image_id": image_id, "category_id": category_id, **extent(ltwh_of(label.box))}
    # CVAT keeps `difficult` as an attribute. pycocotools reads neither that nor `ignore`, so it gets `iscrowd` too.
    record["iscrowd"] = int(label.ignored)
    if label.difficult and not label.crowd:
        record["attributes"] = {"difficult": True}
    if shape := shape_fields(label.corners, label.mask):
        record |= shape | {"area": tidy(area_of(shape["segmentation"]))}
    return record


def ltwh_of(xyxy: list[float]) -> list[float]:
    return [xyxy[0], xyxy[1], xyxy[2] - xyxy[0], xyxy[3] - xyxy[1]]


def reshape_record(record: Record, xyxy: list[float], corners: list[float] | None, mask: Segmentation | None) -> None:
    """Gives a record another shape, under the keys that it has for one."""
    upright, attributes = extent(ltwh_of(xyxy)), record.get("attributes")
    has_angle = isinstance(attributes, dict) and "rotation" in attributes and "poly" not in record
    has_obb, old_mask = "obb" in record, record.get("segmentation")
    record["bbox"] = upright["bbox"]
    restate_box(record)
    if not mask or mask != old_mask:
        record["area"] = tidy(area_of(mask)) if mask else upright["area"]
        if old_mask or mask:
            record["segmentation"] = mask or []
    if corners and has_angle:
        turned = Turned.of(corners)
        record |= extent(ltwh_of(turned.box))
        record["attributes"]["rotation"] = turned.degrees
    elif corners and has_obb and is_rectangle(corners):
        record["obb"] = _rotated_numbers(corners)
        record["area"] = tidy(area_of(mask or [corners]))
    elif corners:
        record |= shape_fields(corners, mask)
        record["area"] = tidy(area_of(record["segmentation"]))


def shape_fields(corners: list[float] | None, mask: Segmentation | None) -> Record:
    """COCO has no rotated boxes, so one is a polygon, and has the keys `poly` and `rbox` as in Ultralytics' results."""
    fields: Record = {"segmentation": mask} if mask else {}
    if corners:
        points = [*map(tidy, corners)]
        fields = {"segmentation": [points], "poly": points, "rbox": _rotated_numbers(corners)} | fields
    return fields


def extent(ltwh: list[float]) -> Record:
    return {"bbox": [tidy(number) for number in ltwh], "area": tidy(ltwh[2] * ltwh[3])}


def _image_ids(labels: Labels, written: WrittenIds) -> dict[int, Id]:
    """The source's ids stay, so that a detector's results still fit the labels."""
    keys = [labels.images[index].id or "" for index in labels.written_images]
    given = [*map(written.image, keys)] if written.images.keys() >= set(keys) else ids_of(keys) or []
    are_usable = len(set(given)) == len(keys)
    return dict(zip(labels.written_images, given if are_usable else count(1), strict=False))


def _class_ids(labels: Labels) -> dict[str, int]:
    """The source's numbers stay, so that a detector's output still fits the labels, unless they count from 0."""
    step = int(_counts_from_0(labels))
    fresh = count(max((number + step for number in labels.class_ids.values() if number is not None), default=0) + 1)
    return {name: next(fresh) if number is None else number + step for name, number in labels.class_ids.items()}


def _counts_from_0(labels: Labels) -> bool:
    """To Datumaro, which CVAT imports with, category 0 is no class. To training code it is the background."""
    return 0 in labels.class_ids.values() and labels.raw.format != "coco"


def _notes(labels: Labels) -> Iterator[str]:
    rest = "also marked “iscrowd”, the only mark that makes pycocotools ignore an object."
    yield from note_on(
        labels.boxes.difficult & ~labels.boxes.crowd, "difficult object is", "difficult objects are", rest
    )
    rest = "written with an upright “bbox”, and its corners as a polygon and in “poly”. COCO's tools know no rotation."
    yield from note_on(labels.rotated, "rotated box is", "rotated boxes are each", rest)
    yield from labels.size_note(". Add the photos to write it.")
    yield from labels.suffix_note()
    if _counts_from_0(labels):
        yield "COCO counts its categories from 1, so each id is one more than the class's number in the source."
