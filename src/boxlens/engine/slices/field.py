"""One field, with its values as numbers whatever the files wrote."""

import math
import operator
import re
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real

import numpy as np

from boxlens.core.arrays import Flags, Floats
from boxlens.core.conditions import MISSING, Condition
from boxlens.core.names import natural_key
from boxlens.core.table import Column

_COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
# Codes such as 007, and ids too long for a float, are text.
_NUMBER = re.compile(r"[-+]?(?:(?:0|[1-9][0-9]{0,14})(?:\.[0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]{1,2})?", re.IGNORECASE)
_NO_NUMBER = frozenset({"na", "n/a", "nan", "null", "none", "-"})


@dataclass(frozen=True, eq=False)
class Field:
    name: str
    help: str
    columns: Mapping[str, Floats]
    """By table: "images" alone, or "gt", "pred" or both. A number, or a position in `texts`; NaN where missing."""
    texts: tuple[str, ...] | None = None
    """None for a field of numbers."""

    @property
    def description(self) -> str:
        return f"{self.name}: {self.help[:1].lower()}{self.help[1:]}."

    @property
    def of_images(self) -> bool:
        return "images" in self.columns

    def describes(self, role: str) -> bool:
        """Whether the labels ("gt") or the predictions ("pred") have it, be it through their image."""
        return self.of_images or role in self.columns

    @property
    def reference(self) -> Floats:
        """The column that ranges are cut by: not the predictions' if there is another, so that all runs agree."""
        return next((each for each in self.columns.values() if len(each)), np.empty(0))

    def text_of(self, value: float) -> str:
        """As a condition names it."""
        if math.isnan(value):
            return MISSING
        return number_text(value) if self.texts is None else self.texts[int(value)]

    def holds(self, condition: Condition, table: str) -> Flags:
        """For each row of one of `columns`. Missing is a value: it is unequal to any other, and not more or less."""
        column, found = self.columns[table], np.zeros(len(self.columns[table]), bool)
        if self.texts is None:
            wanted = as_number(condition.value)
        else:
            wanted = self.texts.index(condition.value) if condition.value in self.texts else None
        if condition.operator in _COMPARE:
            return found if self.texts is not None or wanted is None else _COMPARE[condition.operator](column, wanted)
        if wanted is not None:
            found = column == wanted
        elif condition.value == MISSING:
            found = np.isnan(column)
        return found if condition.operator == "=" else ~found


def as_number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def number_text(number: float) -> str:
    """The shortest that reads back as the same number."""
    return repr(float(number) + 0.0).removesuffix(".0")


def field_from(name: str, help_text: str, written: Mapping[str, Column]) -> Field:
    """From columns as a reader kept them. It is a field of numbers if every value is one, be it written as text."""
    if all(column.dtype.kind in "fiu" for column in written.values()):
        finite = {table: np.where(np.isfinite(column), column, np.nan) for table, column in written.items()}
        return Field(name, help_text, finite)
    cells = {table: _hashable(column) for table, column in written.items()}
    text_of = {cell: _text(cell) for column in cells.values() for cell in dict.fromkeys(column)}
    distinct = set(text_of.values()) - {""}
    numbers = {text: float(text) for text in distinct if _NUMBER.fullmatch(text)}
    texts = None
    if not numbers or any(text.lower() not in _NO_NUMBER for text in distinct - numbers.keys()):
        texts = tuple(sorted(distinct, key=lambda text: (natural_key(text), text)))
        numbers = {text: float(position) for position, text in enumerate(texts)}
    value_of = {cell: numbers.get(text, np.nan) for cell, text in text_of.items()}
    columns = {table: np.fromiter(map(value_of.get, each), float, len(each)) for table, each in cells.items()}
    return Field(name, help_text, columns, texts)


def _hashable(column: Column) -> list[object]:
    cells: list[object] = column.tolist()
    # As keys, True and 1 would be one value.
    if {bool, list, dict, np.ndarray}.isdisjoint(map(type, cells)):
        return cells
    return list(map(_text, cells))


def _text(cell: object) -> str:
    """Empty for a missing value."""
    if isinstance(cell, bool | np.bool_):
        return str(cell).lower()
    if isinstance(cell, Real) and not isinstance(cell, int):
        return number_text(float(cell)) if math.isfinite(cell) else ""
    if isinstance(cell, list | tuple | np.ndarray):
        return ", ".join(map(_text, cell))
    text = "" if cell is None else " ".join(str(cell).split())
    return "" if text == MISSING else text
