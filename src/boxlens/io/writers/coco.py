"""A new COCO data set."""

import json
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

from boxlens.core.arrays import Flags
from boxlens.core.geometry import from_xyxy
from boxlens.core.images import ImageInfo
from boxlens.core.wording import listed, number_of
from boxlens.io.pairing.classes import ids_of
from boxlens.io.pairing.image_names import split_suffix
from boxlens.io.writers.coco_ids import NO_IDS, Id, WrittenIds, written_ids
from boxlens.io.writers.labels import Export, Labels, note_on, tidy

Record = dict[str, Any]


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
    return Export({"labels.json": json.dumps(content).encode()}, list(_notes(labels, numbers)))


def _annotations(labels: Labels, image_ids: Mapping[int, Id], class_ids: Mapping[str, Id]) -> Iterator[Record]:
    boxes = labels.boxes
    columns = (
        boxes.image,
        boxes.class_index,
        from_xyxy(boxes.xyxy, "ltwh"),
        boxes.size_area,
        boxes.ignored,
        _difficult(labels),
    )
    rows = zip(*(column.tolist() for column in columns), strict=True)
    for number, (image, class_index, ltwh, area, ignored, difficult) in enumerate(rows, 1):
        record = annotation(number, image_ids[image], class_ids[labels.classes[class_index]], ltwh, ignored)
        if difficult:
            record["attributes"] = {"difficult": True}
        # CVAT's importer needs `segmentation`, even where there is none.
        yield record | {"area": tidy(area), "segmentation": []}


def _difficult(labels: Labels) -> Flags:
    """CVAT keeps the mark as an attribute. pycocotools reads neither that nor `ignore`, so these get `iscrowd` too."""
    return labels.boxes.difficult & ~labels.boxes.crowd


def image_record(image_id: object, name: str, image: ImageInfo) -> Record:
    size = dict(zip(("width", "height"), map(tidy, map(float, image.size)), strict=True)) if image.size else {}
    return {"id": image_id, "file_name": name, **size}


def annotation(number: object, image_id: object, category_id: object, ltwh: list[float], crowd: bool = False) -> Record:
    return {"id": number, "image_id": image_id, "category_id": category_id, **extent(ltwh), "iscrowd": int(crowd)}


def extent(ltwh: list[float]) -> Record:
    return {"bbox": [tidy(number) for number in ltwh], "area": tidy(ltwh[2] * ltwh[3])}


def _image_ids(labels: Labels, written: WrittenIds) -> dict[int, Id]:
    """The source's ids stay, so that a detector's results still fit the labels."""
    keys = [labels.images[index].id or "" for index in labels.written_images]
    given = [*map(written.image, keys)] if written.images.keys() >= set(keys) else ids_of(keys) or []
    are_usable = len(set(given)) == len(keys)
    return dict(zip(labels.written_images, given if are_usable else count(1), strict=False))


def _class_ids(labels: Labels) -> dict[str, int]:
    """The source's numbers stay, so that a detector's output still fits the labels."""
    fresh = count(max((number for number in labels.class_ids.values() if number is not None), default=0) + 1)
    return {name: next(fresh) if number is None else number for name, number in labels.class_ids.items()}


def _notes(labels: Labels, class_ids: dict[str, int]) -> Iterator[str]:
    rest = "also marked “iscrowd”, the only mark that makes pycocotools ignore an object."
    yield from note_on(_difficult(labels), "difficult object is", "difficult objects are", rest)
    if unsized := labels.without_size():
        images = f"{number_of(len(unsized), 'image')} ({listed(unsized)})"
        yield f"No size is known for {images}. Add the photos to write it."
    if bare := [name for name in labels.photo_names.values() if not split_suffix(name)[1]]:
        yield f"No extension is known for {number_of(len(bare), 'file name')} ({listed(bare)})."
    if 0 in class_ids.values():
        yield (
            "The category ids count from 0, as in the source. Some training code keeps 0 for the background, and "
            "Datumaro, which CVAT imports with, reads it as no class. For CVAT, write VOC."
        )
