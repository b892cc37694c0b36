"""Columns of text that a reader keeps beside the boxes."""

from collections.abc import Iterable

import numpy as np

from boxlens.core.arrays import Ints
from boxlens.core.errors import InputError
from boxlens.core.table import Column, object_column
from boxlens.io.parsing.frames import whole_number
from boxlens.io.parsing.numbers import parse_numbers
from boxlens.io.raw_annotations import clean_name, indexed


def field_column(cells: Iterable[str]) -> Column:
    """Numbers if every cell is one, and otherwise text. An empty cell is NaN or None."""
    written, index = indexed(cells)
    # As numbers, codes such as 007 and 2024_05 would lose their spelling.
    if not any("_" in cell or (cell[:1] == "0" and cell[1:2].isdigit()) for cell in written):
        try:
            return parse_numbers(written, str)[index]
        except InputError:
            pass
    return object_column([clean_name(cell) or None for cell in written])[index]


def track_column(cells: Iterable[str]) -> Ints | None:
    """-1 for a box without a track. None if no box has one, or if the ids are not whole numbers."""
    written, index = indexed(cells)
    ids = [whole_number(cell) if cell.strip() else -1 for cell in written]
    return None if None in ids or set(ids) <= {-1} else np.array(ids, np.int64)[index]
