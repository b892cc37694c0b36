"""Formats whose rows have no header, each described by its columns."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile

from boxlens.io.parsing.document import Document
from boxlens.io.parsing.frames import whole_number
from boxlens.io.parsing.numbers import NUMBER

_SAMPLE = 5
# These formats are told by where they have a -1, so it is respelled before anything else.
_MINUS_SIGN = re.compile(r'(?<![^\s,;"])−(?=\d)')
_ACCOUNTING_NEGATIVE = re.compile(r"(?<![^,;\t])(?:\((\d[\d.]*)\)|(\d[\d.]*)-)(?![^,;\t])")
# A spreadsheet's error, such as #DIV/0! or #N/A, is a cell.
_COMMENT = re.compile(r"`|#(?![A-Z/0]+[!?]|N/A)")
_WHOLE_KINDS = {"whole": range(-1, 10**15), "unset": range(-1, 0), "level": range(-1, 4), "few": range(12)}
_SHARE = r"(-?1([.,]0*)?|0([.,]\d*)?|[.,]\d+)(e\+0+)?|\d([.,]\d+)?e-\d+"
_KINDS = {
    "": NUMBER.pattern,
    "text": r".+",
    "word": r".*[^\W\de].*",
    "share": _SHARE,
    "corner": rf"|{_SHARE}",
    "any": r".*",
    "blank": rf"|{NUMBER.pattern}",
    "split": r"|train(ing)?|validat(e|ion)|test|unassigned",
    "photo": r".+\.(jpe?g|png|gif|bmp|ico|webp|tiff?)",
}


@dataclass(frozen=True)
class Layout:
    """Columns as `name:kind`, where the kind is a key of `_KINDS` or `_WHOLE_KINDS`, and a number if it is left out.

    The names that `readers.rows` knows get their meaning, "-" is skipped, and any other becomes a field.
    """

    columns: str

    @cached_property
    def names(self) -> list[str]:
        return [column.partition(":")[0] for column in self.columns.split()]

    @cached_property
    def _kinds(self) -> list[str]:
        return [column.partition(":")[2] for column in self.columns.split()]

    def cells(self, written: list[str]) -> list[str] | None:
        """One for each column, or None for a row of another length."""
        surplus = len(written) - len(self.names)
        if not surplus:
            return written
        if surplus < 0:
            return written + [""] * -surplus if self.columns.endswith(":blank") and surplus >= -2 else None
        if not any(written[-surplus:]):
            return written[:-surplus]
        if self.names[0] in ("class", "image") and not NUMBER.fullmatch(written[surplus]):
            # A name with spaces.
            return [" ".join(written[: surplus + 1]), *written[surplus + 1 :]]
        return None

    def fits(self, written: list[str]) -> bool:
        cells = self.cells(written)
        return cells is not None and all(map(_is_of_kind, cells, self._kinds))


def _is_of_kind(cell: str, kind: str) -> bool:
    if kind in _WHOLE_KINDS:
        return (number := whole_number(cell)) is not None and number in _WHOLE_KINDS[kind]
    return re.fullmatch(_KINDS[kind], cell, re.IGNORECASE) is not None


_KITTI = (
    "class:word truncated occluded:whole alpha left top right bottom "
    "height_3d width_3d length_3d x_3d y_3d z_3d rotation_y"
)
KITTI = (Layout(_KITTI), Layout(f"{_KITTI} score"))
KITTI_TRACKING = tuple(Layout(f"frame:whole track:whole {layout.columns}") for layout in KITTI)
VISDRONE = (Layout("left top width height score:share class:few truncation:level occlusion:level"),)
_MOT = "frame:whole track:whole left top width height score"
MOT = (
    Layout(f"{_MOT} class:whole visibility:share"),
    Layout(f"{_MOT} -:unset -:unset -:unset"),
    # VisDrone's videos.
    Layout(f"{_MOT} class:few truncation:level occlusion:level"),
    Layout(f"{_MOT} world_x world_y world_z"),
    Layout("frame:whole track:unset left top width height score"),
)
_AUTOML = "image:photo class:any left:corner top:corner x2:blank y2:blank right:corner bottom:corner x4:blank y4:blank"
AUTOML = (Layout(f"split:split {_AUTOML}"), Layout(_AUTOML))
VOC_RESULTS = (Layout("image:text score left top right bottom"),)


def cells_of(line: str) -> list[str]:
    """Split at semicolons, tabs, commas or spaces. Where spaces separate the cells, a comma is a decimal one."""
    delimiter = next((mark for mark in ";\t" if line.count(mark) >= 5), None)
    if not delimiter and line.count(",") >= 5 and (len(line.split()) < 6 or ", " in line):
        delimiter = ","
    line = _MINUS_SIGN.sub("-", line) if "−" in line else line
    if not delimiter:
        return line.split()
    if "(" in line or f"-{delimiter}" in line or line.endswith("-"):
        line = _ACCOUNTING_NEGATIVE.sub(r"-\1\2", line)
    cells = next(csv.reader([line], delimiter=delimiter)) if '"' in line else line.split(delimiter)
    return [*map(str.strip, cells)]


def rows_of(text: str) -> list[tuple[int, list[str]]]:
    """The number and the cells of each line that is not blank, a comment, a Markdown fence or a title."""
    lines = enumerate(text.splitlines(), 1)
    rows = [(number, cells) for number, line in lines if not _COMMENT.match(line) and any(cells := cells_of(line))]
    return [*dropwhile(lambda row: _is_title(row[1]), rows)] or rows


def _is_title(cells: list[str]) -> bool:
    return sum(map(bool, cells)) < 3 and not any(_is_of_kind(cell, "photo") for cell in cells)


def first_rows(document: Document) -> list[list[str]]:
    return [cells for _, cells in rows_of(document.text[:4000])[:_SAMPLE]]


def layout_of(rows: Sequence[list[str]], layouts: Sequence[Layout]) -> Layout | None:
    """The layout that most of the rows fit. Not all need to, so a damaged row gets its format's message."""
    best = max(layouts, key=lambda layout: sum(map(layout.fits, rows)))
    return best if 2 * sum(map(best.fits, rows)) > len(rows) else None


def _is_data(cells: list[str]) -> bool:
    return any(NUMBER.fullmatch(cell) or _is_of_kind(cell, "photo") for cell in cells)


def has_known_layout(document: Document) -> bool:
    """Whether a file that looks like a table is in one of the formats with commas and no header."""
    rows = first_rows(document)
    return bool(rows) and _is_data(rows[0]) and bool(layout_of(rows, (*VISDRONE, *MOT, *AUTOML)))
