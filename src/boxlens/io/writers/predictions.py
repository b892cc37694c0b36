"""Predictions as new COCO results or a new CSV table."""

import csv
import io
import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from boxlens.core.boxes import Boxes
from boxlens.core.dataset import Dataset
from boxlens.core.geometry import from_xyxy
from boxlens.io.parsing.formula_guard import guarded
from boxlens.io.writers.coco import shape_fields
from boxlens.io.writers.coco_ids import Id, WrittenIds
from boxlens.io.writers.label import shape_of
from boxlens.io.writers.labels import tidy

CORNERS = "xyxyxyxy"
"""The column for the corners of rotated boxes, as supervision names it."""


def csv_bytes(header: Sequence[str], rows: Iterable[Iterable[str | float | None]]) -> bytes:
    stream = io.StringIO(newline="")
    csv.writer(stream).writerows(map(guarded, row) for row in chain([header], rows))
    # Excel needs the byte-order mark to read names in other alphabets.
    return stream.getvalue().encode("utf-8-sig")


def obstacle(data: Dataset, can_hold_fractions: bool) -> str | None:
    """Why these predictions cannot be written truly, if they cannot."""
    assumed = {data.images[image].size_is_assumed for image in np.unique(data.pred.image)}
    if True not in assumed or (can_hold_fractions and False not in assumed):
        return None
    other_way = "" if False in assumed else ", or write CSV, which can hold fractions"
    return (
        f"The boxes are fractions of images whose size is unknown, so their pixels are too. Add the photos{other_way}."
    )


def image_ids(data: Dataset, written: WrittenIds) -> list[Id]:
    """The ids that the input files use. Where they have none, or two files share one, names."""
    ids = [image.id or image.name for image in data.images]
    return [*map(written.image, ids if len(set(ids)) == len(ids) else (image.name for image in data.images))]


def category_ids(data: Dataset, class_ids: Mapping[str, str], written: WrittenIds) -> list[Id]:
    return [written.category(class_ids.get(name, name)) for name in data.classes]


def coco_results(
    data: Dataset, boxes: Boxes, class_ids: Mapping[str, str], written: WrittenIds, scored: bool, suppression: str
) -> bytes:
    images, classes = image_ids(data, written), category_ids(data, class_ids, written)
    columns = (boxes.image, boxes.class_index, from_xyxy(boxes.xyxy, "ltwh").round(9), boxes.score)
    records = [
        {
            "image_id": images[image],
            "category_id": classes[class_index],
            "bbox": box,
            **({"score": score} if scored else {}),
            "suppression": suppression,
        }
        for image, class_index, box, score in zip(*(column.tolist() for column in columns), strict=True)
    ]
    for row, record in enumerate(records if boxes.corners is not None or boxes.mask is not None else ()):
        _, corners, mask = shape_of(boxes, row)
        record |= shape_fields(corners, mask)
    return msgspec.json.encode(records)


def corner_cells(boxes: Boxes, units: ArrayLike = 1) -> list[str]:
    """For the column `CORNERS`, with "" for an upright box. `units` is one number, or `(N, 1, 2)`."""
    assert boxes.corners is not None
    rows = (boxes.corners / np.asarray(units)).reshape(-1, 8).tolist()
    return ["" if math.isnan(corners[0]) else str([*map(tidy, corners)]) for corners in rows]


def csv_results(data: Dataset, boxes: Boxes, scored: bool, suppression: str) -> bytes:
    units = np.array([image.size if image.size_is_assumed else (1, 1) for image in data.images])
    images, classes = [image.name for image in data.images], data.classes
    columns = (boxes.image, boxes.class_index, boxes.score, (boxes.xyxy / np.tile(units, 2)[boxes.image]).round(9))
    corners = [] if boxes.corners is None else [corner_cells(boxes, units[boxes.image, None])]
    return csv_bytes(
        ("image", "label", *["score"] * scored, "x1", "y1", "x2", "y2", *[CORNERS] * len(corners), "suppression"),
        (
            (images[image], classes[class_index], *[score] * scored, *box, *more, suppression)
            for image, class_index, score, box, *more in zip(
                *(each.tolist() for each in columns), *corners, strict=True
            )
        ),
    )
