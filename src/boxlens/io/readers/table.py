"""CSV: Open Images, TensorFlow and Roboflow, or any table with a header that names its columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from boxlens.core.arrays import Flags, Floats, Ints
from boxlens.core.errors import AmbiguousInputError, InputError
from boxlens.core.geometry import CONVENTIONS, Convention, to_xyxy
from boxlens.core.notices import Fix, Notice
from boxlens.core.wording import listed, quoted
from boxlens.io.parsing.columns import Header, are_numbers, are_photo_names, guess_layouts
from boxlens.io.parsing.delimited import Grid, Row, split
from boxlens.io.parsing.document import Document, UnrecognisedError
from boxlens.io.parsing.numbers import look_like_fractions, parse_numbers
from boxlens.io.raw_annotations import (
    ImageRef,
    RawAnnotations,
    clean_name,
    indexed,
    is_set,
    new_annotations,
    stated_size,
)
from boxlens.io.readers.reader import FileReader
from boxlens.io.source import AnnotationSource

_EXAMPLE = "image,label,score,x1,y1,x2,y2"
_MOST_CHOICES = 6
# Open Images writes -1 for "unknown".
_UNSET = re.compile(r"|(0|-1)([.,]0+)?|false|no|n|none|null|nan?|n/a|-", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Cells:
    """A table's text, for writing some of its rows again."""

    names: list[str]
    rows: list[list[str]]
    """One for each box, in the order in which `read` gives them."""
    delimiter: str
    header: Header
    image_column: int | None
    label_column: int | None


def read(document: Document, source: AnnotationSource) -> RawAnnotations:
    return read_with_cells(document, source)[0]


def read_with_cells(document: Document, source: AnnotationSource) -> tuple[RawAnnotations, Cells]:
    grid = split(document)
    names = _column_names(document, source, grid)
    header = Header(names)
    if not header.box or header.has_more_corners:
        raise InputError(f"{document.shown}: expected four box columns, as in {_EXAMPLE}; found {','.join(names)}.")
    if header.repeated:
        raise InputError(f"{document.shown}: the column {quoted(header.repeated[0])} occurs twice; expected one.")
    if not (convention := source.box or header.convention):
        box = ", ".join(names[column] for column in header.box)
        raise AmbiguousInputError(
            f"{document.shown}: the header ({box}) does not say how the boxes are written.",
            f"Choose with {source.flag('box')} ltwh (from the top left), cxcywh (from the centre) or xyxy (corners).",
            source.role,
            [(CONVENTIONS[name], {"box": name}) for name in ("ltwh", "cxcywh", "xyxy")],
        )
    table = _Table(document, source, header, names, grid.rows)
    raw, box_rows = table.raw(convention)
    # A column that the person's own header passes over keeps the name that the file gives it.
    in_file = grid.names if len(grid.names) == len(names) else names
    names = [
        own if name == "-" and not any(Header([own]).candidates.values()) else name
        for name, own in zip(names, in_file, strict=True)
    ]
    rows = [grid.rows[row][1] for row in box_rows.tolist()]
    return raw, Cells(names, rows, grid.delimiter, header, table.image_column, table.label_column)


READER = FileReader(
    name="csv",
    title="CSV",
    suffixes=(".csv", ".tsv"),
    syntax="table",
    read=read,
    fixed_unit=False,
    not_kept="further columns",
)


def _column_names(document: Document, source: AnnotationSource, grid: Grid) -> list[str]:
    """Without a header that it knows, the reader takes nothing for granted unless one layout alone fits."""
    if source.columns:
        return source.columns.split(",")
    if grid.names_a_box:
        return grid.names
    if not grid.names and not grid.rows:
        raise UnrecognisedError(f"{document.shown}: is empty; expected a header such as {_EXAMPLE}.")
    layouts = guess_layouts([cells for _, cells in grid.rows[:200]])
    if len(layouts) == 1 and source.box:
        return layouts[0]
    seen = f"the header {quoted(','.join(grid.names))} names no box" if grid.names else "the table has no header"
    problem = f"{document.shown}: {seen}; expected a header such as {_EXAMPLE}."
    if not layouts:
        raise UnrecognisedError(problem)
    raise AmbiguousInputError(
        problem,
        f"Add one, or name the columns, as in {source.flag('columns')} {','.join(layouts[0])} "
        f"with {source.flag('box')} xyxy, ltwh or cxcywh.",
        source.role,
        [
            (f"{', '.join(layout).replace('x, y, w, h', 'box')}: {title}", {"columns": ",".join(layout), "box": box})
            for layout in layouts
            for box, title in CONVENTIONS.items()
        ],
    )


class _Table:
    def __init__(
        self, document: Document, source: AnnotationSource, header: Header, names: list[str], rows: list[Row]
    ) -> None:
        self._document, self._source, self._header, self._names = document, source, header, names
        self._lines = [line for line, _ in rows]
        self._rows = [cells for _, cells in rows]
        if any(len(cells) != len(names) for cells in self._rows):
            self._even_out_rows()
        self.image_column = self._find_image_column()
        self.label_column = self._find_label_column()

    def raw(self, convention: Convention) -> tuple[RawAnnotations, Ints]:
        """The boxes, and the rows that hold them."""
        boxes, score, sizes = self._numbers()
        images, image = self._images(None if _are_box_sizes(sizes, boxes, convention) else sizes)
        labels = self._labels()
        # A row with an image and nothing else says that the image has no boxes.
        rows = np.flatnonzero(~np.isnan(boxes).all(axis=1) | np.array([*map(str.strip, labels)], bool))
        shown, lines = self._document.shown, np.array(self._lines)[rows]
        raw = new_annotations(
            "csv",
            convention,
            images,
            image[rows],
            (labels[row] for row in rows),
            boxes[rows],
            place=lambda row: f"{shown}, line {lines[row]}",
            score=score[rows],
            crowd=self._flags("crowd")[rows],
            difficult=self._flags("difficult")[rows],
        )
        raw = replace(
            raw,
            ignore=self._flags("ignore")[rows] if self._source.role == "gt" else None,
            class_kind="either",
            fractions=self._header.holds_fractions and look_like_fractions(raw.numbers),
            anonymous=self.image_column is None,
            notices=(*self._one_image_notice(), *self._score_notices()),
        )
        return raw, rows

    def _place(self, row: int) -> str:
        return f"{self._document.shown}, line {self._lines[row]}"

    def _cells(self, column: int | None) -> list[str]:
        return [""] * len(self._rows) if column is None else [cells[column] for cells in self._rows]

    def _even_out_rows(self) -> None:
        """Empty cells at the end may be left off or added. Any other difference has shifted the columns."""
        width = max(index for index, name in enumerate(self._names) if name.strip()) + 1
        for row, cells in enumerate(self._rows):
            if any(map(str.strip, cells[width:])) or len(cells) <= max(self._header.box):
                raise InputError(f"{self._place(row)}: expected {width} cells as in the header, found {len(cells)}.")
            cells += [""] * (len(self._names) - len(cells))

    def _find_image_column(self) -> int | None:
        """By its name; or else, whatever it is called, the one that holds names of photos."""
        named = (*self._header.candidates["image"], *self._header.candidates["image_id"])
        by_content = (column for column in range(len(self._names)) if are_photo_names(self._cells(column)))
        return named[0] if named else next(by_content, None)

    def _find_label_column(self) -> int | None:
        columns = [column for column in self._header.candidates["label"] if column != self.image_column]
        # Tables often hold both a class number and a name; the name pairs with more.
        worded = (column for column in columns if not are_numbers(self._cells(column)))
        return next(worded, columns[0]) if columns else None

    def _unused_columns(self) -> list[int]:
        """Named columns that no role took."""
        used = {column for role, columns in self._header.candidates.items() if role != "label" for column in columns}
        used |= {column for column in self._header.candidates["label"] if are_numbers(self._cells(column))}
        return [
            column
            for column, name in enumerate(self._names)
            if name.strip(" -") and column not in (*used, self.image_column, self.label_column)
        ]

    def _one_image_notice(self) -> tuple[Notice, ...]:
        if self.image_column is not None:
            return ()
        varying = [self._names[column] for column in self._unused_columns() if len(set(self._cells(column))) > 1]
        text = (
            f"{self._document.shown}: no column is called image, so all rows were taken to be of one image. "
            f"If {listed(map(quoted, varying))} says which image it is, rename that column to image."
        )
        return (Notice(text),) if varying else ()

    def _header_with(self, column: int, role: str) -> str:
        return ",".join(
            role if i == column else re.sub(r"[,\s]+", "_", name) or "-" for i, name in enumerate(self._names)
        )

    def _score_notices(self) -> tuple[Notice, ...]:
        if self._source.role != "pred" or self._header.column("score") is not None:
            return ()
        return tuple(
            Notice(
                f"{self._document.shown}: no column is called score, but {quoted(self._names[column])} could be it.",
                Fix("Read it as the score", ("pred",), self._header_with(column, "score"), "columns"),
            )
            for column in self._unused_columns()[:_MOST_CHOICES]
            if are_numbers(cells := self._cells(column)) and any(re.search("[.,%]", cell) for cell in cells)
        )

    def _labels(self) -> list[str]:
        if self.label_column is not None:
            return self._cells(self.label_column)
        if others := self._unused_columns():
            others.sort(key=lambda column: are_numbers(self._cells(column)))
            raise AmbiguousInputError(
                f"{self._document.shown}: expected a class column called label, class or name; found "
                f"{', '.join(self._names[column] for column in others)}.",
                f"Rename it, or name the columns, as in {self._source.flag('columns')} "
                f"{self._header_with(others[0], 'label')}.",
                self._source.role,
                [
                    (f"classes in {quoted(self._names[column])}", {"columns": self._header_with(column, "label")})
                    for column in others[:_MOST_CHOICES]
                ],
            )
        return ["object" if cell.strip() else "" for cell in self._cells(self._header.box[0])]

    def _flags(self, role: str) -> Flags:
        column = self._header.column(role)
        written, index = indexed(self._cells(column))
        for number, cell in enumerate(written):
            if column is not None and not is_set(cell) and not _UNSET.fullmatch(cell.strip()):
                place = self._place(int(np.argmax(index == number)))
                raise InputError(f"{place}: expected 1 or 0 under {self._names[column]}, found {quoted(cell)}.")
        return np.array([is_set(cell) for cell in written], bool)[index]

    def _numbers(self) -> tuple[Floats, Floats, Floats]:
        """The boxes, the scores and the images' sizes. Parsed together, they show which mark is the decimal one."""
        count = len(self._rows)
        others = (self._cells(self._header.column(role)) for role in ("score", "image_width", "image_height"))
        cells = [cell or "nan" for column in (*self._box_cells(), *others) for cell in column]
        values = parse_numbers(cells, lambda index: self._place(index % count)).reshape(7, count).T
        return values[:, :4], values[:, 4], values[:, 5:]

    def _box_cells(self) -> list[Sequence[str]]:
        if len(self._header.box) == 4:
            return [self._cells(column) for column in self._header.box]
        boxes = [re.findall(r"[^\s,;\[\]()]+", cell) or [""] * 4 for cell in self._cells(self._header.box[0])]
        for row, box in enumerate(boxes):
            if len(box) != 4:
                raise InputError(f"{self._place(row)}: expected four numbers in the box, found {len(box)}.")
        return [[box[corner] for box in boxes] for corner in range(4)]

    def _images(self, sizes: Floats | None) -> tuple[list[ImageRef], Ints]:
        column = self.image_column
        written, index = indexed(self._cells(column))
        names, merged = indexed(clean_name(self._document.file.stem_path if column is None else n) for n in written)
        image = merged[index]
        if "" in names:
            raise InputError(f"{self._place(int(np.argmax(image == names.index(''))))}: expected an image name.")
        size_of = np.full((len(names), 2), np.nan)
        if sizes is not None:
            # Any of an image's rows may state its size.
            np.fmax.at(size_of, image, sizes)
        are_ids = column in self._header.candidates["image_id"]
        refs = [
            ImageRef(name, stated_size(*size), name if are_ids else None)
            for name, size in zip(names, size_of.tolist(), strict=True)
        ]
        return refs, image


def _are_box_sizes(sizes: Floats, boxes: Floats, convention: Convention) -> bool:
    """Beside the corners, width and height describe the image in some tables and the box in others."""
    known = (np.abs(np.hstack([sizes, boxes])) < 1e9).all(axis=1)
    corners = to_xyxy(boxes[known], convention)
    fills_the_image = (corners[:, :2] <= 1).all()
    return not fills_the_image and np.allclose(corners[:, 2:] - corners[:, :2], sizes[known], atol=1.01)
