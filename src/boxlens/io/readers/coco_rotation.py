"""Rotated boxes in COCO records. COCO has no key for them, so each tool has its own."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from boxlens.core.arrays import Floats
from boxlens.core.geometry import bounds_of, from_xyxy, rotated_corners, to_xyxy
from boxlens.io.parsing.attributes import as_number, rotation_in
from boxlens.io.raw_annotations import RawAnnotations

KEYS = ("poly", "obb")
"""Ultralytics' four corners, and hotcoco's centre, size and radians."""


def stated_corners(poly: Sequence[object], obb: Sequence[object]) -> Floats:
    """`(N, 4, 2)` from each record's values for `KEYS`. NaN where it has neither."""
    corners, boxes = _numbers(poly, 8).reshape(-1, 4, 2), _numbers(obb, 5)
    rows = np.flatnonzero(np.isfinite(boxes[:, 0]))
    corners[rows] = rotated_corners(to_xyxy(boxes[rows, :4], "cxcywh"), boxes[rows, 4])
    return corners


def _numbers(values: Sequence[object], length: int) -> Floats:
    """`(N, length)`, and NaN for a value that is no list of that many finite numbers."""
    lists = {row: value for row, value in enumerate(values) if isinstance(value, list) and len(value) == length}
    flat = [value if type(value) is float else as_number(value) for value in chain.from_iterable(lists.values())]
    numbers = np.full((len(values), length), np.nan)
    numbers[list(lists)] = np.reshape(flat, (-1, length))
    numbers[~np.isfinite(numbers).all(axis=1)] = np.nan
    return numbers


def with_stated_corners(raw: RawAnnotations, further: Mapping[str, list[Any]]) -> RawAnnotations:
    """A `bbox` beside them is the unturned box, or the one round them."""
    absent = [None] * len(raw)
    # Without `rbox`, a `poly` is some other tool's outline.
    poly = further.get("poly", absent) if "rbox" in further else absent
    if poly is absent and "obb" not in further:
        return raw
    return _with_corners(raw, stated_corners(poly, further.get("obb", absent)))


def with_rotation(raw: RawAnnotations, attributes: Sequence[dict[str, Any]]) -> RawAnnotations:
    """CVAT's attribute: degrees about the centre of the `bbox`."""
    degrees = np.array([*map(rotation_in, attributes)])
    corners = rotated_corners(to_xyxy(raw.numbers, "ltwh"), np.radians(degrees))
    corners[degrees == 0] = np.nan
    if (lost := np.isnan(degrees)).any():
        # Their boxes become NaN, and the warning about those tells why.
        place, numbers = raw.place, np.where(lost[:, None], np.nan, raw.numbers)
        raw = replace(
            raw, numbers=numbers, place=lambda row: place(row) + " (rotation: Expected a number)" * int(lost[row])
        )
    return _with_corners(raw, corners)


def _with_corners(raw: RawAnnotations, corners: Floats) -> RawAnnotations:
    """The rows that have corners become the upright boxes round them."""
    if not (rotated := ~np.isnan(corners[:, 0, 0])).any():
        return raw
    numbers = np.where(rotated[:, None], from_xyxy(bounds_of(corners), "ltwh"), raw.numbers)
    # Without an `area`, a record's size would be that of the upright box.
    is_stated = raw.sizes_stated and bool(np.isfinite(raw.size_area[rotated]).all())
    return replace(raw, numbers=numbers, corners=corners, sizes_stated=is_stated)


def drop_rotation(record: dict[str, Any]) -> None:
    """Leaves the record's `bbox` as all that it says of its box."""
    if isinstance(attributes := record.get("attributes"), dict) and rotation_in(attributes):
        attributes["rotation"] = 0.0
    if "poly" in record and "rbox" in record:
        del record["poly"], record["rbox"]
    record.pop("obb", None)
