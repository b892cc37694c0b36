"""The fast way through COCO records that all have the same keys, and only numbers under them.

A detector's results are such records, by the million. Decoded as floats and encoded again as MessagePack, they all have
one length, so NumPy can read them as a table, and Python never touches a single number. Anything else, sound or not,
is left to `coco_columns`, which also words the errors.
"""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

_WHOLE_NUMBERS = ("image_id", "category_id", "iscrowd")
_NEEDED = {"image_id", "category_id", "bbox"}
_TYPES: dict[str, Any] = {
    **dict.fromkeys((*_WHOLE_NUMBERS, "id", "score", "area"), float),
    "bbox": tuple[float, float, float, float],
    "segmentation": tuple[()],
}
_FLOAT_MARKER, _FLOAT_BYTES = 0xCB, 9
_EXACT_BELOW = 2.0**53
# Little enough to stay in the processor's cache.
_BATCH_BYTES = 60_000
_RECORD_END = re.compile(rb"\}\s*,(?=\s*\{)")

NumberColumns = dict[str, NDArray[Any]]
"""By key: `(N,)`, or `(N, 4)` for `bbox`."""


def columns_of_list(text: memoryview) -> NumberColumns | None:
    """From a whole JSON list. A cut that is not between two of its records leaves no valid JSON, and so gives None."""
    batches = _batches(text)
    try:
        if not (layout := _Layout.of(first := next(batches))):
            return None
        columns, size = {key: np.empty((0, *shape)) for key, (_, shape) in layout.places.items()}, 0
        for batch in chain([first], batches):
            size = layout.fill(columns, size, batch)
    except (msgspec.DecodeError, RecursionError):
        return None
    for key, column in columns.items():
        column.resize((size, *column.shape[1:]), refcheck=False)
        if key in _WHOLE_NUMBERS:
            if max(-column.min(), column.max()) >= _EXACT_BELOW:
                return None
            columns[key] = column.astype(np.int64)
            if (columns[key] != column).any():
                return None
    return columns


def _batches(text: memoryview) -> Iterator[bytes]:
    start, opening = 0, b""
    while end := _RECORD_END.search(text, start + _BATCH_BYTES):
        yield b"".join((opening, text[start : end.start() + 1], b"]"))
        start, opening = end.end(), b"["
    yield b"".join((opening, text[start:]))


class _Layout:
    def __init__(self, keys: list[str]) -> None:
        """`keys` start with `bbox`."""
        shape = msgspec.defstruct("Record", [(key, _TYPES[key]) for key in keys], forbid_unknown_fields=True, gc=False)
        self._decode = msgspec.json.Decoder(list[shape]).decode  # type: ignore[valid-type]
        zeros = msgspec.msgpack.encode(shape(*({"bbox": (0.0,) * 4, "segmentation": ()}.get(key, 0.0) for key in keys)))
        self._length = len(zeros)
        offsets = [place + 1 for place, byte in enumerate(zeros) if byte == _FLOAT_MARKER]
        single = zip((key for key in keys[1:] if key != "segmentation"), offsets[4:], strict=True)
        self.places: dict[str, tuple[int, tuple[int, ...]]] = {"bbox": (offsets[0], (4,))}
        """By key: where its first number is in a record, and its shape."""
        self.places |= {key: (offset, ()) for key, offset in single if key != "id"}

    @classmethod
    def of(cls, batch: bytes) -> "_Layout | None":
        """That of the first record."""
        records = msgspec.json.decode(batch, type=list[msgspec.Raw])
        keys = msgspec.json.decode(records[0], type=dict[str, msgspec.Raw]).keys() if records else set[str]()
        return cls(["bbox", *sorted(keys - {"bbox"})]) if _NEEDED <= keys <= _TYPES.keys() else None

    def fill(self, columns: NumberColumns, start: int, batch: bytes) -> int:
        """Writes the batch from the row `start` on, and returns the row after it."""
        packed = msgspec.msgpack.encode(records := self._decode(batch))
        first, stop = len(packed) - self._length * len(records), start + len(records)
        for key, (offset, shape) in self.places.items():
            if stop > len(columns[key]):
                # Growing in place spares the copy that joining the batches would take.
                columns[key].resize((stop + stop // 4, *shape), refcheck=False)
            strides = (self._length, *[_FLOAT_BYTES] * len(shape))
            columns[key][start:stop] = np.ndarray((len(records), *shape), ">f8", packed, first + offset, strides)
        return stop
