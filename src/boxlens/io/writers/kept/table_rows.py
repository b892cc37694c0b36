"""Kept rows of a table, with all their columns."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

import numpy as np

from boxlens.core.geometry import Convention
from boxlens.io.loading import Run
from boxlens.io.parsing.document import Document, UnrecognisedError
from boxlens.io.parsing.formula_guard import guarded
from boxlens.io.raw_annotations import RawAnnotations, clean_name
from boxlens.io.readers.table import Cells, read_with_cells
from boxlens.io.writers.kept.changes import Changes
from boxlens.io.writers.labels import tidy
from boxlens.io.writers.predictions import CORNERS

_SUPPRESSION = "suppression"
_SIGNED_NUMBER = re.compile(r"[-+][.,]?\d[\d.,]*([eE][-+]?\d+)?%?")


class TableRows:
    def __init__(self, run: Run, raw: RawAnnotations, documents: list[Document]) -> None:
        self._run, self._tables = run, []
        for document in documents:
            # As in reading, a CSV file that holds no boxes is passed over.
            with suppress(UnrecognisedError):
                self._tables.append(read_with_cells(document, run.pred)[1])
        self._first = first = self._tables[0]
        self._convention: Convention = first.header.convention or run.pred.box or raw.convention
        # The name of a file, or its folder, may be what says which image a row is on.
        in_folders = len(documents) > 1 and any("/" in document.file.name for document in documents)
        self._names_images = first.image_column is None or in_folders or "images-by-name" in run.pred.fixes

    @property
    def fit_one_table(self) -> bool:
        return len({(tuple(table.names), table.image_column, table.label_column) for table in self._tables}) == 1

    @cached_property
    def further_fields(self) -> list[str]:
        """The columns beyond image, class, box and score."""
        names = (
            clean_name(name)
            for table in self._tables
            for column, name in enumerate(table.names)
            if column not in (table.image_column, table.label_column, table.header.column("score"), *table.header.box)
        )
        return [name for name in dict.fromkeys(names) if name not in ("", _SUPPRESSION, CORNERS)]

    def write(self, changes: Changes, suppression: str) -> bytes:
        first, images = self._first, changes.images()
        every = [cells for table in self._tables for cells in table.rows]
        rows = {row: every[row][: len(first.names)] for row in sorted(images)}
        names = list(first.names)
        self._change_numbers(names, rows, changes)
        if first.label_column is not None:
            for row, key in changes.classes().items():
                rows[row][first.label_column] = key
        if self._names_images:
            column = _new_column("image", names, rows) if first.image_column is None else first.image_column
            for row, image in images.items():
                rows[row][column] = self._run.data.images[image].name
        column = names.index(_SUPPRESSION) if _SUPPRESSION in names else _new_column(_SUPPRESSION, names, rows)
        for cells in rows.values():
            cells[column] = f"{cells[column]}; then {suppression}" if cells[column] else suppression
        stream = io.StringIO(newline="")
        writer = csv.writer(stream, delimiter=";" if first.delimiter == ";" else ",")
        writer.writerows(map(_guarded_text, [names, *rows.values()]))
        # Excel needs the byte-order mark to read names in other alphabets.
        return stream.getvalue().encode("utf-8-sig")

    def _change_numbers(self, names: list[str], rows: dict[int, list[str]], changes: Changes) -> None:
        box_columns, score_column = self._first.header.box, self._first.header.column("score")
        mark = _decimal_mark(self._first)

        def text(number: float) -> str:
            return np.format_float_positional(number, trim="-").replace(".", mark)

        if (moved := changes.boxes(self._convention)) and (corners := changes.corner_cells()):
            column = names.index(CORNERS) if CORNERS in names else _new_column(CORNERS, names, rows)
            for row, cell in corners.items():
                rows[row][column] = cell
        for row, box in moved.items():
            numbers = [*map(tidy, box)]
            cells = [str(numbers)] if len(box_columns) == 1 else map(text, numbers)
            for column, cell in zip(box_columns, cells, strict=True):
                rows[row][column] = cell
        if score_column is not None:
            for row, score in changes.scores().items():
                rows[row][score_column] = text(score)


def _guarded_text(cells: list[str]) -> Iterator[str]:
    """A negative number is no formula, and stays a number."""
    return (cell if _SIGNED_NUMBER.fullmatch(cell) else guarded(cell) for cell in cells)


def _new_column(name: str, names: list[str], rows: dict[int, list[str]]) -> int:
    names.append(name)
    for cells in rows.values():
        cells.append("")
    return len(names) - 1


def _decimal_mark(table: Cells) -> str:
    columns = [*table.header.box] if len(table.header.box) == 4 else []
    columns += table.header.candidates["score"][:1]
    ends = (re.search(r"([.,])\d+ ?%?$", cells[column]) for cells in table.rows for column in columns)
    return "," if {end[1] for end in ends if end} == {","} else "."
