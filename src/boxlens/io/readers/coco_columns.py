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
from boxlens.io.parsing.attributes import as_number

Id = int | float | str
_BATCH = 50_000
_MOST_KEYS = 64
_NO_BOX = (None, None, None, None)
# Left as JSON text, since they are long and most work has no use for them.
_UNPARSED = ("segmentation", "keypoints")
_ABSENT = Raw(b"null")
_TYPES: Mapping[str, Any] = {
    "iscrowd": bool | Id | None,
    "ignore": bool | Id | None,
    "file_name": str | None,
}


class _Annotation(Struct, gc=False, kw_only=True):
    image_id: Id
    category_id: Id
    bbox: tuple[float | None, float | None, float | None, float | None]
    score: float | None = None
    area: float | None = None
    id: Any = None


class RecordError(ValueError):
    def __init__(self, row: int, error: msgspec.ValidationError) -> None:
        problem, _, path = str(error).replace("`", "").partition(" - at $")
        self.problem = f"{path[1:]}: {problem}" if path else problem
        super().__init__(f"record {row + 1}{path.replace('.', ', ')}: {problem}")


class Columns:
    """Gathered a batch at a time, emptying `records`: as objects, millions of them would not fit in memory.

    Raises `RecordError` for a record that names no image, or if none can be read.
    """

    def __init__(self, records: list[Raw], keeps_outlines: bool) -> None:
        size = len(records)
        self.bbox: Floats = np.empty((size, 4))
        self.score, self.area = np.empty(size), np.empty(size)
        self.image_ids: list[Id] = []
        self.category_ids: list[Id | None] = []
        self.further: dict[str, list[Any]] = {}
        """By key, a value for each record. Those of `_UNPARSED` are bytes."""
        self.odd: dict[int, RecordError] = {}
        """By row, why a record has no box or no class. Its box is NaN."""
        self._keys: list[str] = []
        self._keeps_outlines = keeps_outlines
        self._decode = self._decoder()
        while records:
            self._add(self._decoded(records[:_BATCH]))
            del records[:_BATCH]
        if size and len(self.odd) == size:
            raise self.odd[0]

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
        except msgspec.ValidationError as cause:
            raise RecordError(row, cause if "unknown field" in str(error) else error) from None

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
        if not _fits(values.get("bbox", _ABSENT), tuple[Any, Any, Any, Any]) and (box := _around_outline(values)):
            values["bbox"] = Raw(msgspec.json.encode(box))
        try:
            return self._decode(msgspec.json.encode(values))
        except msgspec.ValidationError as error:
            self.odd[row] = RecordError(row, error)
        has_class = _fits(values.get("category_id", _ABSENT), Id)
        stand_ins = {"bbox": _NO_BOX} | ({} if has_class else {"category_id": 0})
        record = self._decode(msgspec.json.encode(values | stand_ins))
        record.category_id = record.category_id if has_class else None
        return record

    def _add(self, batch: Sequence[Any]) -> None:
        start = len(self.image_ids)
        rows = slice(start, start + len(batch))
        corners = chain.from_iterable(map(attrgetter("bbox"), batch))
        self.bbox[rows] = np.fromiter(corners, float, 4 * len(batch)).reshape(-1, 4)
        for name, column in (("score", self.score), ("area", self.area)):
            column[rows] = np.fromiter(map(attrgetter(name), batch), float, len(batch))
        self.image_ids += map(attrgetter("image_id"), batch)
        self.category_ids += map(attrgetter("category_id"), batch)
        for number, key in enumerate(self._keys):
            if key in _UNPARSED and not self._keeps_outlines:
                continue
            try:
                values = [*map(attrgetter(f"key_{number}"), batch)]
            except AttributeError:
                # Records before the first with this key were decoded without it.
                values = [getattr(record, f"key_{number}", None) for record in batch]
            if key in _UNPARSED:
                # Copied, since a `Raw` would keep the whole file in memory. `null` and `[]` are shorter.
                values = [bytes(value) if value is not None and len(value) > 4 else None for value in values]
            if key not in self.further:
                self.further[key] = [None] * start
            self.further[key] += values


def _fits(value: Raw, shape: Any) -> bool:
    try:
        msgspec.json.decode(value, type=shape, strict=False)
    except msgspec.ValidationError:
        return False
    return True


def _around_outline(values: Mapping[str, Raw]) -> list[float] | None:
    """The ltwh box round a record's polygons, or round the corners of Ultralytics' rotated box."""
    if _fits(corners := values.get("poly", _ABSENT), list[float]):
        numbers = [*map(as_number, msgspec.json.decode(corners))]
    elif _fits(outline := values.get("segmentation", _ABSENT), list[list[float]]):
        numbers = [as_number(number) for part in msgspec.json.decode(outline) for number in part]
    else:
        return None
    if len(numbers) < 4 or len(numbers) % 2:
        return None
    xs, ys = numbers[::2], numbers[1::2]
    return [min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)]
