"""Formats whose rows have no header, each described by its columns."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from boxlens.io.parsing.document import Document
from boxlens.io.parsing.numbers import NUMBER

_SAMPLE = 5
_ZEROS = r"([.,]0+(e\+0+)?)?"
_KINDS = {
    "": NUMBER.pattern,
    "text": r".+",
    "word": r".*[^\W\de].*",
    "whole": rf"-?\d+{_ZEROS}",
    "unset": rf"-1{_ZEROS}",
    "level": rf"(-1|[0-3]){_ZEROS}",
    "few": rf"(\d|1[01]){_ZEROS}",
    "share": rf"-1{_ZEROS}|1{_ZEROS}|0([.,]\d*)?|[.,]\d+|\d([.,]\d+)?e-\d+",
    "blank": rf"|{NUMBER.pattern}",
    "split": r"|train(ing)?|validat(e|ion)|test|unassigned",
    "photo": r".+\.(jpe?g|png|gif|bmp|ico|webp|tiff?)",
}


@dataclass(frozen=True)
class Layout:
    """Columns as `name:kind`, where the kind is a key of `_KINDS`, and a number if it is left out.

    The names that `readers.rows` knows get their meaning, "-" is skipped, and any other becomes a field.
    """

    columns: str

    @cached_property
    def names(self) -> list[str]:
        return [column.partition(":")[0] for column in self.columns.split()]

    @cached_property
    def _patterns(self) -> list[re.Pattern[str]]:
        return [re.compile(_KINDS[column.partition(":")[2]], re.IGNORECASE) for column in self.columns.split()]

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
        return cells is not None and all(map(re.Pattern.fullmatch, self._patterns, cells))


_KITTI = (
    "class:word truncated occluded:whole alpha left top right bottom "
    "height_3d width_3d length_3d x_3d y_3d z_3d rotation_y"
)
KITTI = (Layout(_KITTI), Layout(f"{_KITTI} score"))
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
_AUTOML = "image:photo class:text left:share top:share x2:blank y2:blank right:share bottom:share x4:blank y4:blank"
AUTOML = (Layout(f"split:split {_AUTOML}"), Layout(_AUTOML))
VOC_RESULTS = (Layout("image:text score left top right bottom"),)


def cells_of(line: str) -> list[str]:
    """Split at semicolons, tabs, commas or spaces. Where spaces separate the cells, a comma is a decimal one."""
    delimiter = next((mark for mark in ";\t" if mark in line), None)
    if not delimiter and line.count(",") >= 5 and (len(line.split()) < 6 or ", " in line):
        delimiter = ","
    if not delimiter:
        return line.split()
    cells = next(csv.reader([line], delimiter=delimiter)) if '"' in line else line.split(delimiter)
    return [*map(str.strip, cells)]


def rows_of(text: str) -> list[tuple[int, list[str]]]:
    """The number and the cells of each line that is neither blank nor a comment."""
    lines = enumerate(text.splitlines(), 1)
    return [(number, cells) for number, line in lines if line[:1] != "#" and any(cells := cells_of(line))]


def first_rows(document: Document) -> list[list[str]]:
    return [cells for _, cells in rows_of(document.text[:4000])[:_SAMPLE]]


def layout_of(rows: Sequence[list[str]], layouts: Sequence[Layout]) -> Layout | None:
    """The layout that most of the rows fit. Not all need to, so a damaged row gets its format's message."""
    best = max(layouts, key=lambda layout: sum(map(layout.fits, rows)))
    return best if 2 * sum(map(best.fits, rows)) > len(rows) else None


def has_known_layout(document: Document) -> bool:
    """Whether a file that looks like a table is in one of the formats with commas and no header."""
    rows = first_rows(document)
    return bool(rows) and any(map(NUMBER.fullmatch, rows[0])) and bool(layout_of(rows, (*VISDRONE, *MOT, *AUTOML)))
