"""The body of a table as columns of text, which stay in Arrow until they are needed."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from boxlens.core.arrays import Flags, Floats, Ints
from boxlens.io.parsing.numbers import parse_numbers
from boxlens.io.raw_annotations import indexed


@dataclass(frozen=True, eq=False)
class Texts:
    """A column of cells. Most columns repeat a few texts, so work on `distinct` and spread the result by `index`."""

    distinct: list[str]
    """In order of appearance."""
    index: Ints

    def __iter__(self) -> Iterator[str]:
        return map(self.distinct.__getitem__, self.index.tolist())

    def where(self, test: Callable[[str], object]) -> Flags:
        return np.array([bool(test(text)) for text in self.distinct], bool)[self.index]

    def changed(self, change: Callable[[str], str]) -> "Texts":
        distinct, merged = indexed(map(change, self.distinct))
        return Texts(distinct, merged[self.index])

    def first_row(self, position: int) -> int:
        """Of a position in `distinct`."""
        return int(np.argmax(self.index == position))


@dataclass(frozen=True, eq=False)
class Grid:
    columns: Sequence[Any]
    """Arrow arrays of strings, with null for an empty cell."""
    lines: Ints
    """The number of each row in its file."""
    prefix: str
    """What a message puts before that number."""
    clean: Callable[[str], str] | None = None
    """Is applied to each cell's text."""
    _texts: dict[int, Texts] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.lines)

    def place(self, row: int) -> str:
        return f"{self.prefix} {self.lines[row]}"

    def texts(self, column: int | None) -> Texts:
        """A column that the table lacks is empty."""
        if column is None or column >= len(self.columns):
            return Texts([""] if len(self) else [], np.zeros(len(self), np.intp))
        if column not in self._texts:
            coded = self.columns[column].dictionary_encode("encode")
            texts = Texts([text or "" for text in coded.dictionary.to_pylist()], _values(coded.indices, np.int32))
            self._texts[column] = texts.changed(self.clean) if self.clean else texts
        return self._texts[column]

    def rows(self) -> list[list[str]]:
        return [*map(list, zip(*map(self.texts, range(len(self.columns))), strict=True))]

    def rows_where(self, test: Callable[[int, str], object]) -> Flags:
        """The rows in which every cell passes the test, which also gets its column."""
        found = np.ones(len(self), bool)
        for column in range(len(self.columns)):
            # After the first column, few rows are left to look at.
            if len(rows := np.flatnonzero(found)):
                part = self if column == 0 else replace(self, columns=self.columns[column : column + 1]).take(rows)
                found[rows] = part.texts(0).where(lambda text: test(column, text))  # noqa: B023
        return found

    def take(self, rows: Ints) -> "Grid":
        import pyarrow

        positions = pyarrow.py_buffer(np.ascontiguousarray(rows, np.int64))
        taken = pyarrow.Array.from_buffers(pyarrow.int64(), len(rows), [None, positions])
        return Grid([column.take(taken) for column in self.columns], self.lines[rows], self.prefix, self.clean)

    def numbers(self, columns: Sequence[int | Texts | None]) -> Floats:
        """`(N, len(columns))`, with NaN for an empty cell. Parsed together, they show which mark is the decimal one."""
        with suppress(ValueError):
            return np.column_stack([self._plain_numbers(column) for column in columns])
        texts = [column if isinstance(column, Texts) else self.texts(column) for column in columns]
        starts = np.cumsum([0, *(len(each.distinct) for each in texts)])

        def place(position: int) -> str:
            column = int(np.searchsorted(starts, position, "right")) - 1
            return self.place(texts[column].first_row(position - starts[column]))

        values = parse_numbers([text or "nan" for each in texts for text in each.distinct], place)
        return np.column_stack([values[start:][each.index] for start, each in zip(starts, texts, strict=False)])

    def _plain_numbers(self, column: int | Texts | None) -> Floats:
        if isinstance(column, Texts):
            return np.array([text or "nan" for text in column.distinct], float)[column.index]
        if column is None:
            return np.full(len(self), np.nan)
        values = self.columns[column].cast("double")
        return np.where(_values(values.is_null().cast("uint8"), np.uint8), np.nan, _values(values, np.float64))


def _values(array: Any, dtype: Any) -> Any:
    # Arrow's own to_numpy loads pandas, which takes longer than reading most tables.
    return np.frombuffer(array.buffers()[1] or b"", dtype, array.offset + len(array))[array.offset :]
