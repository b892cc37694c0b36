"""The fast way through COCO records that all have the same keys, and only numbers under them.

A detector's results are such records, by the million. Decoded as floats and encoded again as MessagePack, they all have
one length, so NumPy can read them as a table, and Python never touches a single number. Anything else, sound or not,
is left to `coco_columns`, which also words the errors.
"""

import re
from collections.abc import Iterable, Iterator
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
_FLOAT_MARKER = 0xCB
_EXACT_BELOW = 2.0**53
# Little enough to stay in the processor's cache.
_BATCH_BYTES, _BATCH_RECORDS = 60_000, 600
_RECORD_END = re.compile(rb"\}\s*,(?=\s*\{)")

NumberColumns = dict[str, NDArray[Any]]
"""By key: `(N,)`, or `(N, 4)` for `bbox`."""


def columns_of_list(text: memoryview) -> NumberColumns | None:
    """From a whole JSON list. A cut that is not between two of its records leaves no valid JSON, and so gives None."""

    def batches() -> Iterator[bytes]:
        start, opening = 0, b""
        while end := _RECORD_END.search(text, start + _BATCH_BYTES):
            yield b"".join((opening, text[start : end.start() + 1], b"]"))
            start, opening = end.end(), b"["
        yield b"".join((opening, text[start:]))

    return _columns(batches())


def columns_of_records(records: list[msgspec.Raw]) -> NumberColumns | None:
    starts = range(0, len(records), _BATCH_RECORDS)
    return _columns(b"[%b]" % b",".join(records[start : start + _BATCH_RECORDS]) for start in starts)


def _columns(batches: Iterable[bytes]) -> NumberColumns | None:
    layout, parts = None, []
    try:
        for batch in batches:
            if not (layout := layout or _Layout.of(batch)):
                return None
            parts.append(layout.table(batch))
    except (msgspec.DecodeError, RecursionError):
        return None
    if not layout:
        return None
    columns = {key: np.concatenate([part[rows].T for part in parts]) for key, rows in layout.rows.items()}
    columns["bbox"] = np.ascontiguousarray(columns["bbox"])
    for key in columns.keys() & _WHOLE_NUMBERS:
        if ((columns[key] != np.floor(columns[key])) | (np.abs(columns[key]) >= _EXACT_BELOW)).any():
            return None
        columns[key] = columns[key].astype(np.int64)
    return columns


class _Layout:
    def __init__(self, keys: list[str]) -> None:
        """`keys` start with `bbox`."""
        shape = msgspec.defstruct("Record", [(key, _TYPES[key]) for key in keys], forbid_unknown_fields=True, gc=False)
        self._decode = msgspec.json.Decoder(list[shape]).decode  # type: ignore[valid-type]
        zeros = msgspec.msgpack.encode(shape(*({"bbox": (0.0,) * 4, "segmentation": ()}.get(key, 0.0) for key in keys)))
        self._length = len(zeros)
        self._offsets = [place + 1 for place, byte in enumerate(zeros) if byte == _FLOAT_MARKER]
        single = [key for key in keys[1:] if key != "segmentation"]
        self.rows: dict[str, int | slice] = {"bbox": slice(4)} | {key: row for row, key in enumerate(single, 4)}

    @classmethod
    def of(cls, batch: bytes) -> "_Layout | None":
        """That of the first record."""
        records = msgspec.json.decode(batch, type=list[msgspec.Raw])
        keys = msgspec.json.decode(records[0], type=dict[str, msgspec.Raw]).keys() if records else set[str]()
        return cls(["bbox", *sorted(keys - {"bbox"})]) if _NEEDED <= keys <= _TYPES.keys() else None

    def table(self, batch: bytes) -> NDArray[np.float64]:
        """`(numbers, records)`."""
        packed = msgspec.msgpack.encode(records := self._decode(batch))
        first = len(packed) - self._length * len(records)
        return np.array(
            [np.ndarray(len(records), ">f8", packed, first + offset, self._length) for offset in self._offsets], float
        )
