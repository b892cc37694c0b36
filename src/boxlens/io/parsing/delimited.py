"""Split a table into its header and rows, whatever the delimiter."""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from boxlens.core.errors import InputError
from boxlens.io.parsing.columns import Header
from boxlens.io.parsing.document import Document
from boxlens.io.parsing.formula_guard import unguarded
from boxlens.io.parsing.numbers import NUMBER

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 30
# The limit is one for the whole process. At its default, a mask or an embedding in an unused cell refuses the table.
csv.field_size_limit(2**31 - 1)
Row = tuple[int, list[str]]
"""A line number and the cells."""


@dataclass(frozen=True)
class Grid:
    names: list[str]
    """The header, if there is one."""
    names_a_box: bool
    rows: list[Row]
    delimiter: str


def split(document: Document) -> Grid:
    document.check_line_count()
    found = find_header(document)
    delimiter, (header_line, names) = found or (_likely_delimiter(document), (0, []))
    rows = list(_rows(document, delimiter, strict=True))
    if '"' in document.text:
        _require_closed_quotes(document, rows, delimiter)
    if not found:
        has_header = rows and not _count_numbers(rows[0][1])
        return Grid(rows[0][1], False, rows[1:], delimiter) if has_header else Grid([], False, rows, delimiter)
    # Sorting a sheet can move its header below some rows, which must not pass for a title.
    for line, cells in rows[:_HEADER_WITHIN]:
        if line < header_line and _count_numbers(cells) >= 4:
            raise InputError(f"{document.shown}, line {line}: expected the header (line {header_line}) above all rows.")
    return Grid(names, True, [row for row in rows if row[0] > header_line and row[1] != names], delimiter)


def find_header(document: Document) -> tuple[str, Row] | None:
    """The delimiter and the first row that names a box's columns; a title may stand above it."""
    for delimiter in _DELIMITERS + " ":
        for line, cells in islice(_rows(document, delimiter), _HEADER_WITHIN):
            if len(cells) > 1 and _count_numbers(cells) < 4 and Header(cells).box:
                # NumPy's savetxt writes the header as a comment.
                return delimiter, (line, cells[1:] if delimiter == " " and cells[0] == "#" else cells)
    return None


def _rows(document: Document, delimiter: str, strict: bool = False) -> Iterator[Row]:
    """The rows that hold anything."""
    reader = csv.reader(io.StringIO(document.text, newline=""), delimiter=delimiter, skipinitialspace=True)
    line, may_be_guarded = 1, "'" in document.text
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield line, [*map(unguarded, cells)] if may_be_guarded else cells
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise InputError(f"{document.shown}, line {line}: expected CSV ({error}).") from None


def _count_numbers(cells: Sequence[str]) -> int:
    return sum(NUMBER.fullmatch(cell.strip()) is not None for cell in cells)


def _likely_delimiter(document: Document) -> str:
    def numbers_found(delimiter: str) -> int:
        return sum(_count_numbers(cells) for _, cells in islice(_rows(document, delimiter), _HEADER_WITHIN))

    return max(_DELIMITERS + " ", key=numbers_found)


def _require_closed_quotes(document: Document, rows: Sequence[Row], delimiter: str) -> None:
    """After a stray quote, the rows that follow become the text of one cell."""
    for line, cells in rows:
        for cell in cells:
            if "\n" in cell and any(_count_numbers(inner.split(delimiter)) >= 4 for inner in cell.splitlines()[1:]):
                raise InputError(f'{document.shown}, line {line}: expected the quote (") that opens here to be closed.')
