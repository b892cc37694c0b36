"""The apostrophe that keeps a spreadsheet from running a CSV cell as a formula: put on when written, off when read."""

import re
from typing import TypeVar

Cell = TypeVar("Cell", bound=str | float | None)
# Text such as '+cat, which only looks guarded, gets an apostrophe too. So every text comes back as it was.
_NEEDS_GUARD = re.compile(r"['\s]*[=+\-@]")


def guarded(cell: Cell) -> Cell | str:
    return f"'{cell}" if isinstance(cell, str) and _NEEDS_GUARD.match(cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _NEEDS_GUARD.match(cell) else cell
