"""CSV: Open Images, TensorFlow and Roboflow, or any table with a header that names its columns."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from boxlens.arrays import Ints
from boxlens.errors import AmbiguousInputError, InputError
from boxlens.formats.columns import Header, guess_layouts
from boxlens.formats.document import Document, UnrecognisedError
from boxlens.formats.numbers import NUMBER, look_like_fractions, parse_numbers
from boxlens.formats.sheet import ImageRef, Sheet, clean_name, indexed, is_set, new_sheet, stated_size
from boxlens.formats.side import Side
from boxlens.geometry import CONVENTIONS
from boxlens.wording import quoted

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 30
_EXAMPLE = "image,label,score,x1,y1,x2,y2"
Row = tuple[int, list[str]]


def _rows(document: Document, delimiter: str, strict: bool = False) -> Iterator[Row]:
    """The rows that hold anything, each with its line number."""
    reader = csv.reader(io.StringIO(document.text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield reader.line_num, cells
    except csv.Error as error:
        if strict:
            raise InputError(f"{document.shown}, line {reader.line_num}: expected CSV ({error}).") from None


def find_header(document: Document) -> tuple[str, Row] | None:
    """The delimiter and the first row that names a box's columns; a title may stand above it."""
    for delimiter in _DELIMITERS + " ":
        for row in islice(_rows(document, delimiter), _HEADER_WITHIN):
            if len(row[1]) > 1 and not any(map(NUMBER.fullmatch, row[1])) and Header(row[1]).box:
                return delimiter, row
    return None


def read(document: Document, side: Side) -> Sheet:
    found = find_header(document)
    delimiter, (header_line, names) = found or (_likely_delimiter(document), (0, []))
    rows = [row for row in _rows(document, delimiter, strict=True) if row[0] > header_line and row[1] != names]
    if not found and rows and not any(NUMBER.fullmatch(cell.strip()) for cell in rows[0][1]):
        names = rows.pop(0)[1]
    if side.columns or not found:
        names = side.columns.split(",") if side.columns else _only_layout(document, side, names, rows)
    header = Header(names)
    if not header.box or header.has_more_corners:
        raise InputError(f"{document.shown}: expected four box columns, as in {_EXAMPLE}; found {','.join(names)}.")
    if header.repeated:
        raise InputError(f"{document.shown}: the column {quoted(header.repeated[0])} occurs twice; expected one.")
    if not (convention := side.box or header.convention):
        box = ", ".join(names[column] for column in header.box)
        raise AmbiguousInputError(
            f"{document.shown}: the header ({box}) does not say how the boxes are written.",
            f"Choose with {side.flag('box')} ltwh (from the top left), cxcywh (from the centre) or xyxy (corners).",
            side.name,
            [(CONVENTIONS[name], {"box": name}) for name in ("ltwh", "cxcywh", "xyxy")],
        )
    return replace(_Table(document, side, header, names, rows).sheet(), convention=convention)


def _likely_delimiter(document: Document) -> str:
    def numbers_found(delimiter: str) -> int:
        rows = islice(_rows(document, delimiter), _HEADER_WITHIN)
        cells = [cell.strip() for _, row in rows for cell in row]
        return sum(NUMBER.fullmatch(cell) is not None for cell in cells)

    return max(_DELIMITERS, key=numbers_found)


def _only_layout(document: Document, side: Side, names: list[str], rows: list[Row]) -> list[str]:
    """Without a header that it knows, the reader takes nothing for granted unless one layout alone fits."""
    layouts = guess_layouts([cells for _, cells in rows[:200]])
    if len(layouts) == 1 and side.box:
        return layouts[0]
    seen = f"the header {quoted(','.join(names))} names no box" if names else "the table has no header"
    problem = f"{document.shown}: {seen}; expected a header such as {_EXAMPLE}."
    if not layouts:
        raise UnrecognisedError(problem)
    raise AmbiguousInputError(
        problem,
        f"Add one, or name the columns, as in {side.flag('columns')} {','.join(layouts[0])} "
        f"with {side.flag('box')} xyxy, ltwh or cxcywh.",
        side.name,
        [
            (f"{', '.join(layout).replace('x, y, w, h', 'box')}: {title}", {"columns": ",".join(layout), "box": box})
            for layout in layouts
            for box, title in CONVENTIONS.items()
        ],
    )


class _Table:
    def __init__(self, document: Document, side: Side, header: Header, names: list[str], rows: list[Row]) -> None:
        self._document, self._side, self._header, self._names = document, side, header, names
        self._lines = [line for line, _ in rows]
        self._rows = [cells for _, cells in rows]
        width = max(index for index, name in enumerate(names) if name.strip()) + 1
        for index, cells in enumerate(self._rows):
            if len(cells) != width:
                if any(map(str.strip, cells[width:])) or len(cells) <= max(header.box):
                    raise InputError(
                        f"{self._place(index)}: expected {width} cells as in the header, found {len(cells)}."
                    )
                cells += [""] * (width - len(cells))

    def _place(self, row: int) -> str:
        return f"{self._document.shown}, line {self._lines[row]}"

    def _cells(self, column: int | None) -> list[str]:
        return [""] * len(self._rows) if column is None else [cells[column] for cells in self._rows]

    def _role(self, role: str) -> list[str]:
        return self._cells(self._header.column(role))

    def _labels(self) -> list[str]:
        columns = [self._cells(column) for column in self._header.candidates["label"]]
        # Tables often hold both a class number and a name; the name pairs with more.
        for cells in columns:
            if not all(NUMBER.fullmatch(cell.strip()) for cell in set(cells) if cell):
                return cells
        known = {column for columns in self._header.candidates.values() for column in columns}
        others = [name for index, name in enumerate(self._names) if index not in known and name.strip(" -")]
        if not columns and others:
            raise InputError(
                f"{self._document.shown}: expected a class column called label, class or name; found "
                f"{', '.join(others)}. Rename it, or name the columns with {self._side.flag('columns')}."
            )
        return (
            columns[0] if columns else ["object" if cell.strip() else "" for cell in self._cells(self._header.box[0])]
        )

    def _box_cells(self) -> list[Sequence[str]]:
        if len(self._header.box) == 4:
            return [self._cells(column) for column in self._header.box]
        boxes = [re.findall(r"[^\s,;\[\]()]+", cell) or [""] * 4 for cell in self._cells(self._header.box[0])]
        for row, box in enumerate(boxes):
            if len(box) != 4:
                raise InputError(f"{self._place(row)}: expected four numbers in the box, found {len(box)}.")
        return [[box[corner] for box in boxes] for corner in range(4)]

    def sheet(self) -> Sheet:
        header, count = self._header, len(self._rows)
        numeric = [*self._box_cells(), *map(self._role, ("score", "image_width", "image_height"))]
        cells = [cell or "nan" for column in numeric for cell in column]
        values = parse_numbers(cells, lambda index: self._place(index % count)).reshape(7, count).T
        images, image = self._images(values[:, 5:].tolist())
        labels = self._labels()
        # A row with an image and nothing else says that the image has no boxes.
        rows = np.flatnonzero(~np.isnan(values[:, :4]).all(axis=1) | np.array([*map(str.strip, labels)], bool))
        shown, lines = self._document.shown, np.array(self._lines)[rows]
        crowd, difficult = (np.array([*map(is_set, self._role(role))], bool)[rows] for role in ("crowd", "difficult"))
        sheet = new_sheet(
            "csv",
            "xyxy",
            images,
            image[rows],
            (labels[row] for row in rows),
            values[rows, :4],
            place=lambda row: f"{shown}, line {lines[row]}",
            score=values[rows, 4],
            crowd=crowd,
            difficult=difficult,
        )
        return replace(
            sheet,
            class_kind="either",
            fractions=header.holds_fractions and look_like_fractions(sheet.numbers),
            anonymous=header.column("image") is None and header.column("image_id") is None,
        )

    def _images(self, sizes: list[list[float]]) -> tuple[list[ImageRef], Ints]:
        by_id = self._header.column("image") is None
        column = self._header.column("image_id" if by_id else "image")
        written, index = indexed(self._cells(column))
        names, merged = indexed(clean_name(self._document.file.stem_path if column is None else n) for n in written)
        image = merged[index]
        if "" in names:
            raise InputError(f"{self._place(int(np.argmax(image == names.index(''))))}: expected an image name.")
        first_rows = np.unique(image, return_index=True)[1]
        refs = [
            ImageRef(name, stated_size(*sizes[row]), name if by_id and column is not None else None)
            for name, row in zip(names, first_rows, strict=True)
        ]
        return refs, image
