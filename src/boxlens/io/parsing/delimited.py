"""Find a table's delimiter and header, and have pyarrow split the rows below it."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import dropwhile, islice
from typing import Any

import numpy as np

from boxlens.core.arrays import Ints
from boxlens.core.errors import InputError
from boxlens.io.parsing.columns import Header
from boxlens.io.parsing.document import Document
from boxlens.io.parsing.formula_guard import unguarded
from boxlens.io.parsing.grid import Grid
from boxlens.io.parsing.numbers import NUMBER

_DELIMITERS = ",;\t| "
_HEADER_WITHIN = 30
_ROWS_SAMPLED = 200
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
# The limit is one for the whole process. At its default, a mask or an embedding in an unused cell refuses the table.
csv.field_size_limit(2**31 - 1)


@dataclass(frozen=True)
class _Row:
    line: int
    cells: list[str]
    end: int
    """Where the next row starts in the text."""


@dataclass(frozen=True)
class Head:
    """What the start of a table shows."""

    names: list[str]
    """The header, if there is one."""
    names_a_box: bool
    sample: Sequence[list[str]] = ()
    """The first rows below the header."""
    delimiter: str = ","
    end: int = 0
    """Where the body starts in the text."""


def head_of(document: Document) -> Head:
    document.check_line_count()
    delimiter, header = find_header(document) or (_likely_delimiter(document), None)
    rows = list(islice(_rows(document.text, delimiter), _ROWS_SAMPLED))
    if header is None:
        if rows and not _count_numbers(rows[0].cells):
            return Head(rows[0].cells, False, [row.cells for row in rows[1:]], delimiter, rows[0].end)
        return Head([], False, [row.cells for row in rows], delimiter)
    # Sorting a sheet can move its header below some rows, which must not pass for a title.
    if above := [row.line for row in rows if row.line < header.line and _count_numbers(row.cells) >= 4]:
        raise InputError(f"{document.shown}, line {above[0]}: expected the header (line {header.line}) above all rows.")
    return Head(header.cells, True, [row.cells for row in rows if row.line > header.line], delimiter, header.end)


def first_row_as_head(document: Document) -> Head:
    """For a table that holds no boxes. Its header is the first row with several cells; a title has only one."""
    document.check_line_count()

    def is_title(row: _Row) -> bool:
        # pandas gives its index no heading, so a series starts with ",light".
        return sum(map(bool, row.cells)) < 2 and not (len(row.cells) == 2 and row.cells[1])

    def from_header(delimiter: str) -> list[_Row]:
        rows = islice(_rows(document.text, delimiter), _ROWS_SAMPLED)
        return list(dropwhile(is_title, rows))

    starts = {each: rows for each in _DELIMITERS.strip(" ") if (rows := from_header(each))}
    if not starts:
        return Head([], False)
    # The earliest header, and of those the widest.
    delimiter = min(starts, key=lambda each: (starts[each][0].line, -len(starts[each][0].cells)))
    first, *rows = starts[delimiter]
    return Head(first.cells, False, [row.cells for row in rows], delimiter, first.end)


def find_header(document: Document) -> tuple[str, _Row] | None:
    """The delimiter and the first row that names a box's columns; a title may stand above it."""
    for delimiter in _DELIMITERS:
        for row in islice(_rows(document.text, delimiter), _HEADER_WITHIN):
            if len(row.cells) > 1 and _count_numbers(row.cells) < 4 and Header(row.cells).box:
                # NumPy's savetxt writes the header as a comment.
                return delimiter, replace(row, cells=row.cells[1:]) if (delimiter, row.cells[0]) == (" ", "#") else row
    return None


def body_of(document: Document, head: Head, names: Sequence[str], fewest: int) -> Grid:
    """The rows that hold anything, with a column for each name.

    Empty cells at the end may be added, or left off down to `fewest` cells. Any other difference has shifted the
    columns, and raises `InputError`.
    """
    text, delimiter = document.text[head.end :].rstrip("\r\n"), head.delimiter
    first_line, line_count = _line_breaks(document.text[: head.end]) + 1, _line_breaks(text) + 1
    columns, uneven = _split(_without_padding(text, delimiter), delimiter, len(names))
    evened = [next(_rows(row.text, delimiter, clean=False), _Row(0, [], 0)).cells for row in uneven]
    positions = np.array([row.number - 1 for row in uneven], np.intp)
    if uneven:
        columns = _with_rows(columns, evened, positions)
    count, prefix = len(columns[0]), f"{document.shown}, line"
    grid = Grid(columns, first_line + np.arange(count), prefix, unguarded if "'" in text else None)
    if count < line_count:
        grid = _with_true_lines(grid, delimiter)
    width = max(index for index, name in enumerate(names) if name.strip()) + 1
    for row, cells in zip(positions.tolist(), evened, strict=True):
        if cells and cells != head.names and (any(map(str.strip, cells[width:])) or len(cells) < fewest):
            raise InputError(f"{grid.place(row)}: expected {width} cells as in the header, found {len(cells)}.")
    skipped = grid.rows_where(lambda _, cell: not cell.strip())
    if head.names_a_box:
        # Files that were joined repeat their header.
        skipped |= grid.rows_where(lambda column, cell: column >= len(head.names) or cell == head.names[column])
    return grid.take(np.flatnonzero(~skipped)) if skipped.any() else grid


def _split(text: str, delimiter: str, width: int) -> tuple[list[Any], list[Any]]:
    """The columns of the rows that have `width` cells or none, and the other rows."""
    # Imported here, since it would slow the start of every command.
    import pyarrow.csv

    content, names, uneven = text.encode() or b"\n", [*map(str, range(width))], list[Any]()

    def set_aside(row: Any) -> str:
        uneven.append(row)
        return "skip"

    table = pyarrow.csv.read_csv(
        pyarrow.BufferReader(content),
        # Only without threads does it number the rows, and only in one block may a cell have any length.
        pyarrow.csv.ReadOptions(use_threads=False, block_size=min(len(content), 2**31 - 1), column_names=names),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=set_aside
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, "string"), strings_can_be_null=True, null_values=[""]
        ),
    )
    return [column.combine_chunks() for column in table.columns], uneven


def _without_padding(text: str, delimiter: str) -> str:
    """Takes off the spaces at the start of each cell, after which pyarrow would not see an opening quote."""
    if not (text.startswith(" ") or any(f"{before} " in text for before in (delimiter, "\n", "\r"))):
        return text
    return re.sub(rf'(?<![^{re.escape(delimiter)}\r\n])(?: *("[^"]*(?:""[^"]*)*")| +)', r"\1", text)


def _with_rows(columns: list[Any], rows: Sequence[list[str]], positions: Ints) -> list[Any]:
    """The columns with these rows, cut or filled to fit, at these positions."""
    import pyarrow

    width, stream = len(columns), io.StringIO()
    csv.writer(stream, quoting=csv.QUOTE_ALL).writerows((cells + [""] * width)[:width] for cells in rows)
    added, _ = _split(stream.getvalue().rstrip("\r\n"), ",", width)
    others = np.delete(np.arange(len(columns[0]) + len(rows)), positions)
    order = np.argsort(np.concatenate([others, positions]))
    return [*Grid([*map(pyarrow.concat_arrays, zip(columns, added, strict=True))], order, "").take(order).columns]


def _with_true_lines(grid: Grid, delimiter: str) -> Grid:
    """For a table with line breaks inside its cells."""
    breaks, swallowing = np.zeros(len(grid), np.intp), np.zeros(len(grid), bool)
    for texts in map(grid.texts, range(len(grid.columns))):
        breaks += np.array([*map(_line_breaks, texts.distinct)], np.intp)[texts.index]
        # After a stray quote, the rows that follow become the text of one cell.
        swallowing |= texts.where(
            lambda cell: any(_count_numbers(line.split(delimiter)) >= 4 for line in cell.splitlines()[1:])
        )
    grid = replace(grid, lines=grid.lines + np.cumsum(breaks) - breaks)
    if swallowing.any():
        raise InputError(
            f'{grid.place(int(swallowing.argmax()))}: expected the quote (") that opens here to be closed.'
        )
    return grid


def _line_breaks(text: str) -> int:
    return text.count("\n") + (text.count("\r") - text.count("\r\n") if "\r" in text else 0)


def _rows(text: str, delimiter: str, clean: bool = True) -> Iterator[_Row]:
    """The rows that hold anything, one by one, for looking at a few."""
    line, end = 1, 0

    def lines() -> Iterator[str]:
        nonlocal end
        for match in _LINE.finditer(text):
            end = match.end()
            yield match[0]

    reader = csv.reader(lines(), delimiter=delimiter, skipinitialspace=True)
    with suppress(csv.Error):
        for cells in reader:
            if any(map(str.strip, cells)):
                yield _Row(line, [*map(unguarded, cells)] if clean else cells, end)
            line = reader.line_num + 1


def _count_numbers(cells: Sequence[str]) -> int:
    return sum(NUMBER.fullmatch(cell.strip()) is not None for cell in cells)


def _likely_delimiter(document: Document) -> str:
    def numbers_found(delimiter: str) -> int:
        return sum(_count_numbers(row.cells) for row in islice(_rows(document.text, delimiter), _HEADER_WITHIN))

    return max(_DELIMITERS, key=numbers_found)
