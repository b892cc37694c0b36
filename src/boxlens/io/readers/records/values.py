"""The values of a record, which may be of any type, as numbers, names and boxes."""

import math
import re
from functools import lru_cache
from typing import Any

from boxlens.io.raw_annotations import clean_name
from boxlens.io.readers.records.layout import Paths, first

# Detectron2's BoxMode, by value.
_BOX_MODES = ("XYXY_ABS", "XYWH_ABS", "XYXY_REL", "XYWH_REL", "XYWHA_ABS")
SCALARS = (str, int, float)


class OddRecordError(Exception):
    """Says, in a few words, why a record is left out."""


@lru_cache(maxsize=4096)
def is_class(label: str | float) -> bool:
    return label == label and label != "NaN" and bool(clean_name(label))


def as_number(value: Any) -> float:
    try:
        return math.nan if value is None else float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def as_whole(value: Any) -> int | None:
    number = as_number(value)
    return int(number) if 0 <= number < 2**53 and number.is_integer() else None


def text_at(record: Any, paths: Paths) -> str | None:
    if not isinstance(record, dict):
        return None
    values = (first(record, (path,)) for path in paths if path.partition(".")[0] in record)
    return next((clean_name(value) for value in values if isinstance(value, SCALARS)), None) or None


def as_coordinates(values: Any) -> list[float]:
    """A missing or unreadable one is NaN, which is counted with those of every other format."""
    if not isinstance(values, list):
        raise OddRecordError("no box")
    try:
        return [*map(float, values)]
    except (TypeError, ValueError, OverflowError):
        return [*map(as_number, values)]


def as_corners(value: Any) -> list[float]:
    """From a flat list, a list of points, or either as NumPy prints it."""
    if isinstance(value, str):
        value = re.findall(r"[^\s,\[\]]+", value)
    elif isinstance(value, list) and all(isinstance(point, list) for point in value):
        value = [number for point in value for number in point]
    return as_coordinates(value)


def is_line(polygon: Any) -> bool:
    return isinstance(polygon, list) and any(isinstance(part, dict) and part.get("closed") is False for part in polygon)


def fields_of(record: Any, used: set[str]) -> dict[str, Any]:
    """The record's other plain values, and its attributes."""
    if not isinstance(record, dict) or used.issuperset(record):
        return {}
    attributes = record.get("attributes")
    given = {key: value for key, value in record.items() if key not in used}
    given |= attributes if isinstance(attributes, dict) else {}
    return {key: value for key, value in given.items() if isinstance(value, SCALARS) and value != ""}


def from_box_mode(
    box: list[float], mode: Any, size: tuple[float, float] | None
) -> tuple[list[float] | None, list[float] | None]:
    """Detectron2's box as pixel corners, or else the points of a rotated one."""
    name = dict(enumerate(_BOX_MODES)).get(as_number(mode), str(mode).rpartition(".")[2])  # type: ignore[call-overload]
    if name not in _BOX_MODES or (name.endswith("REL") and not size):
        raise OddRecordError("unusable bbox_mode")
    if len(box) != (5 if name == "XYWHA_ABS" else 4):
        raise OddRecordError("no box")
    if name == "XYWHA_ABS":
        # A centre, the sides, and degrees anticlockwise.
        x, y, width, height, degrees = box
        turn = complex(math.nan) if math.isinf(degrees) else 1j ** (-degrees % 360 / 90)
        offsets = (complex(i * width, j * height) / 2 * turn for i, j in ((-1, -1), (1, -1), (1, 1), (-1, 1)))
        return None, [round(value, 9) for offset in offsets for value in (x + offset.real, y + offset.imag)]
    if name.startswith("XYWH"):
        box = [box[0], box[1], box[0] + box[2], box[1] + box[3]]
    if size and name.endswith("REL"):
        box = [value * side for value, side in zip(box, size * 2, strict=True)]
    return box, None
