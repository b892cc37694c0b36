"""Tables that write all of a box into one cell."""

import re
from collections.abc import Sequence
from functools import lru_cache

from boxlens.core.errors import InputError
from boxlens.core.geometry import Convention
from boxlens.io.parsing.columns import Header
from boxlens.io.parsing.grid import Grid, Texts

_CORNER_KEYS = ("x1", "y1", "x2", "y2", "x3", "y3", "x4", "y4")
_KEY_AND_VALUE = re.compile(r"""["']?(\w+)["']?\s*:\s*([^\s,{}]+)""")


def spread(grid: Grid, column: int, upright: bool) -> list[Texts]:
    """A column with all of a box in each cell, as four columns, or as eight if any box is rotated."""
    cells = grid.texts(column)
    boxes = [*map(_numbers_in, cells.distinct)]
    for position, box in enumerate(boxes):
        # Without keys, eight numbers may as well be two boxes.
        lengths = (8,) if not upright else (4, 8) if cells.distinct[position].startswith("{") else (4,)
        if box and len(box) not in lengths:
            expected = f"{'four' if upright else 'eight'} numbers in the box"
            raise InputError(f"{grid.place(cells.first_row(position))}: expected {expected}, found {len(box)}.")
    count = max([4 if upright else 8, *map(len, boxes)])
    return [Texts([box[part] if part < len(box) else "" for box in boxes], cells.index) for part in range(count)]


def convention_of_keys(cells: Texts) -> Convention | None:
    """Ultralytics writes each box into one cell, as {'x1': 10, 'y1': 20, ...}."""
    keyed = (cell for cell in cells.distinct if cell.startswith("{"))
    return Header([key for key, _ in _KEY_AND_VALUE.findall(next(keyed, ""))]).convention


@lru_cache
def _box_positions(keys: tuple[str, ...]) -> Sequence[int]:
    return [*map(keys.index, _CORNER_KEYS)] if {*_CORNER_KEYS} <= {*keys} else Header(keys).box


def _numbers_in(cell: str) -> list[str]:
    if cell.startswith("{") and (items := _KEY_AND_VALUE.findall(cell)):
        keys, values = zip(*items, strict=True)
        return [values[position] for position in _box_positions(keys)]
    return re.findall(r"[^\s,;\[\]()]+", cell)
