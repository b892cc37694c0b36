"""COCO's annotation records as columns, with every key that they have."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import chain
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np
from msgspec import Raw, Struct

from boxlens.core.arrays import Floats
from boxlens.io.readers import coco_rotation
from boxlens.io.readers.coco_numbers import NumberColumns
from boxlens.io.readers.coco_shapes import measured

Id = int | float | str
# Few enough to stay in the processor's cache while each of their columns is gathered.
_BATCH = 500
_MOST_KEYS = 64
_NO_BOX = (None, None, None, None)
# Left as JSON text, since they are long and most work has no use for them.
_UNPARSED = ("segmentation", "keypoints")
_SHAPES = ("segmentation", *coco_rotation.KEYS)
_NO_BBOX = "Object missing required field bbox"
_ABSENT = Raw(b"null")
_TYPES: Mapping[str, Any] = {
    "iscrowd": bool | Id | None,
    "ignore": bool | Id | None,
    "file_name": str | None,
}


class _Annotation(Struct, gc=False, kw_only=True):
    image_id: Id
    category_id: Id
    bbox: tuple[float | None, ...] | None = None
    score: float | None = None
    area: float | None = None
    id: Any = None


class RecordError(ValueError):
    def __init__(self, row: int, error: object) -> None:
        """`error` is worded as msgspec words its own."""
        problem, _, path = str(error).replace("`", "").partition(" - at $")
        self.problem = f"{path[1:]}: {problem}" if path else problem
        super().__init__(f"record {row + 1}{path.replace('.', ', ')}: {problem}")


class Columns:
    """Gathered a batch at a time, emptying `records`: as objects, millions of them would not fit in memory.

    Raises `RecordError` for a record that is no JSON object, or if none can be read.
    """

    def __init__(self, records: list[Raw]) -> None:
        size = len(records)
        self.bbox: Floats = np.empty((size, 4))
        self.score, self.area = np.empty(size), np.empty(size)
        self.image_ids: Any = []
        self.category_ids: Any = []
        """Both are lists of `Id` or None, or arrays of whole numbers."""
        self.further: dict[str, Any] = {}
        """By key, a value for each record. Those of `_UNPARSED` are JSON text."""
        self.odd: dict[int, RecordError] = {}
        """By row, why a record has no box, no class or no image. Its box is NaN."""
        self.mask_area = np.full(size, np.nan)
        """Of the records whose box was measured on their mask."""
        self._keys: list[str] = []
        self._decode = self._decoder()
        records.reverse()
        while records:
            self._add(self._decoded(records[: -_BATCH - 1 : -1]))
            del records[-_BATCH:]
        if size and len(self.odd) == size:
            raise self.odd[0]

    @classmethod
    def of_numbers(cls, numbers: NumberColumns) -> "Columns":
        self, size = cls([]), len(numbers["bbox"])
        self.bbox, self.image_ids, self.category_ids = (numbers[key] for key in ("bbox", "image_id", "category_id"))
        self.score, self.area = (numbers.get(key, np.full(size, np.nan)) for key in ("score", "area"))
        self.mask_area = np.full(size, np.nan)
        self.further = {"iscrowd": numbers["iscrowd"]} if "iscrowd" in numbers else {}
        return self

    def _decoder(self) -> Any:
        """It knows only the keys met so far, so that a plain file costs nothing for those that others have."""
        further = [
            (f"key_{number}", Raw, _ABSENT) if key in _UNPARSED else (f"key_{number}", _TYPES.get(key, Any), None)
            for number, key in enumerate(self._keys)
        ]
        shape = msgspec.defstruct(
            "Annotation",
            further,
            bases=(_Annotation,),
            kw_only=True,
            rename={f"key_{number}": key for number, key in enumerate(self._keys)},
            forbid_unknown_fields=len(self._keys) < _MOST_KEYS,
        )
        return msgspec.json.Decoder(shape, strict=False).decode

    def _decoded(self, records: list[Raw]) -> list[Any]:
        batch: list[Any] = []
        rest = iter(records)
        while len(batch) < len(records):
            try:
                batch.extend(map(self._decode, rest))
            except msgspec.ValidationError as error:
                batch.append(self._again(records[len(batch)], len(self.image_ids) + len(batch), error))
        return batch

    def _again(self, record: Raw, row: int, error: msgspec.ValidationError) -> Any:
        """For a record with a new key or an odd value."""
        try:
            values = msgspec.json.decode(record, type=dict[str, Raw])
            if new := [key for key in values if key not in _Annotation.__struct_fields__ and key not in self._keys]:
                self._learn(new)
            with suppress(msgspec.ValidationError):
                return self._decode(record)
            return self._salvaged({key: values[key] for key in values if key not in new or key in self._keys}, row)
        except msgspec.ValidationError:
            raise RecordError(row, error) from None

    def _learn(self, keys: list[str]) -> None:
        # msgspec takes no name that needs escaping.
        keys = [key for key in keys if not re.search(r'["\\\x00-\x1f]', key)]
        if len(self._keys) < _MOST_KEYS and keys:
            self._keys += keys[:_MOST_KEYS]
            self._decode = self._decoder()

    def _salvaged(self, values: dict[str, Raw], row: int) -> Any:
        """Reads around values that a box can do without. One that it needs makes the record odd."""
        optional = {"score": float | None, "area": float | None, **_TYPES}
        values = {key: value for key, value in values.items() if _fits(value, optional.get(key, Any))}
        if not _fits(values.get("bbox", _ABSENT), list[Any]):
            values.pop("bbox", None)
        try:
            return self._decode(msgspec.json.encode(values))
        except msgspec.ValidationError as error:
            self.odd[row] = RecordError(row, error)
        lacking = [key for key in ("image_id", "category_id") if not _fits(values.get(key, _ABSENT), Id)]
        record = self._decode(msgspec.json.encode(values | {"bbox": _NO_BOX} | dict.fromkeys(lacking, 0)))
        for key in lacking:
            setattr(record, key, None)
        return record

    def _add(self, batch: Sequence[Any]) -> None:
        start = len(self.image_ids)
        rows = slice(start, start + len(batch))
        boxes, boxless = [*map(attrgetter("bbox"), batch)], {}
        if None in boxes or {*map(len, boxes)} != {4}:
            boxless = {start + index: box for index, box in enumerate(boxes) if box is None or len(box) != 4}
            boxes = [_NO_BOX if row in boxless else box for row, box in enumerate(boxes, start)]
        self.bbox[rows] = np.fromiter(chain.from_iterable(boxes), float, 4 * len(batch)).reshape(-1, 4)
        for name, column in (("score", self.score), ("area", self.area)):
            column[rows] = np.fromiter(map(attrgetter(name), batch), float, len(batch))
        self.image_ids += map(attrgetter("image_id"), batch)
        self.category_ids += map(attrgetter("category_id"), batch)
        for number, key in enumerate(self._keys):
            try:
                values = [*map(attrgetter(f"key_{number}"), batch)]
            except AttributeError:
                # Records before the first with this key were decoded without it.
                values = [getattr(record, f"key_{number}", None) for record in batch]
            if key in _UNPARSED:
                # Each is a view of the file, and no copy. `null` and `[]` are shorter.
                values = [value if value is not None and len(value) > 4 else None for value in values]
            if key not in self.further:
                self.further[key] = [None] * start
            self.further[key] += values
        if boxless:
            self._measure(boxless)

    def _measure(self, boxless: Mapping[int, tuple[float | None, ...] | None]) -> None:
        """Gives records the box round their mask, or round their rotated box."""
        rows = list(boxless)
        masks, *rotated = ([self.further[key][row] if key in self.further else None for row in rows] for key in _SHAPES)
        self.bbox[rows], self.mask_area[rows] = measured(masks, coco_rotation.stated_corners(*rotated))
        for index in np.flatnonzero(np.isnan(self.bbox[rows, 0])).tolist():
            problem = _NO_BBOX if boxless[rows[index]] is None else "Expected array of length 4 - at $.bbox"
            if masks[index] is not None:
                problem = "Expected polygons, or runs that add up to the size - at $.segmentation"
            self.odd[rows[index]] = RecordError(rows[index], problem)


def _fits(value: Raw, shape: Any) -> bool:
    try:
        msgspec.json.decode(value, type=shape, strict=False)
    except msgspec.ValidationError:
        return False
    return True
