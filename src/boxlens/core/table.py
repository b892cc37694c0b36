"""The base of the columnar tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from boxlens.core.arrays import Flags, Ints

Column = NDArray[Any]
Rows = slice | Ints | Flags
# By NumPy's kind of type. For any other kind, a missing value is None.
_MISSING_IN_FIELDS = {"f": np.nan}
_MISSING_IN_COLUMNS = {"f": np.nan, "i": -1, "b": False}


@dataclass(frozen=True, eq=False)
class Table:
    """Every attribute that holds an array is a column, with one entry a row. An optional column may be None."""

    fields: Mapping[str, Column] = field(default_factory=dict, kw_only=True)
    """Further columns, under the names that the files give them. A missing value is NaN or None."""

    def __len__(self) -> int:
        return len(next(iter(self._columns().values())))

    def _columns(self) -> dict[str, Column]:
        return {name: value for name in self.__dataclass_fields__ if isinstance(value := vars(self)[name], np.ndarray)}

    def select(self, rows: Rows) -> Self:
        """The table with only these rows, and all its columns."""
        if isinstance(rows, np.ndarray) and rows.dtype == bool:
            rows = np.flatnonzero(rows)
        selected: dict[str, Any] = {name: column[rows] for name, column in self._columns().items()}
        return replace(self, fields={name: column[rows] for name, column in self.fields.items()}, **selected)

    def followed_by(self, *others: Self) -> Self:
        """The rows of all the tables, with every column that any of them has. Other attributes are this table's."""
        tables = (self, *others)
        lengths = [len(table) for table in tables]
        columns: dict[str, Any] = _concatenated([table._columns() for table in tables], lengths, _MISSING_IN_COLUMNS)
        fields = _concatenated([table.fields for table in tables], lengths, _MISSING_IN_FIELDS)
        return replace(self, fields=fields, **columns)


def object_column(values: Sequence[object]) -> Column:
    """A column of text or other Python values. `np.array` would make a matrix of tuples, and pad text."""
    return np.fromiter(values, object, len(values))


def _concatenated(
    parts: Sequence[Mapping[str, Column]], lengths: Sequence[int], missing_by_kind: Mapping[str, object]
) -> dict[str, Column]:
    examples = {name: column for part in parts for name, column in part.items()}
    joined = {}
    for name, example in examples.items():
        missing = missing_by_kind.get(example.dtype.kind)
        pieces = [
            part[name] if name in part else np.full((length, *example.shape[1:]), missing)
            for part, length in zip(parts, lengths, strict=True)
        ]
        # NumPy would turn numbers into text where they meet text.
        kinds = {piece.dtype.kind for piece in pieces}
        joined[name] = np.concatenate(pieces, dtype=None if len(kinds) == 1 or kinds <= {"f", "i"} else object)
    return joined
