"""CSV: Open Images, TensorFlow and Roboflow, or any table with a header that names its columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain

import numpy as np

from boxlens.core.arrays import Flags, Floats, Ints
from boxlens.core.class_settings import NO_CLASS
from boxlens.core.errors import AmbiguousInputError, InputError
from boxlens.core.geometry import CONVENTIONS, Convention, to_xyxy
from boxlens.core.notices import Fix, Notice
from boxlens.core.table import Column
from boxlens.core.wording import listed, number_of, quoted
from boxlens.io.parsing.columns import Header, are_numbers, are_photo_names, guess_layouts
from boxlens.io.parsing.delimited import Grid, Row, split
from boxlens.io.parsing.document import Document, UnrecognisedError
from boxlens.io.parsing.fields import field_column, track_column
from boxlens.io.parsing.frames import are_videos, images_in_videos
from boxlens.io.parsing.numbers import NUMBER, look_like_fractions, parse_numbers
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
_NEVER_THE_CLASS = ("source", "split", "note", "notes", "comment", "comments")
_KEY_AND_VALUE = re.compile(r"""["']?(\w+)["']?\s*:\s*([^\s,{}]+)""")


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
    names = column_names(document, source, grid)
    header = Header(names)
    if not header.box or header.has_more_corners:
        raise InputError(f"{document.shown}: expected four box columns, as in {_EXAMPLE}; found {','.join(names)}.")
    if header.repeated:
        raise InputError(f"{document.shown}: the column {quoted(header.repeated[0])} occurs twice; expected one.")
    if not (convention := source.box or header.convention or _convention_of_keys(header, grid.rows)):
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


def column_names(document: Document, source: AnnotationSource, grid: Grid) -> list[str]:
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


def classless_notice(count: int, first_place: str) -> Notice:
    return Notice(f"Left out {number_of(count, 'row')} without a class, the first at {first_place}.", unreadable=True)


def _convention_of_keys(header: Header, rows: Sequence[Row]) -> Convention | None:
    """Ultralytics writes each box into one cell, as {'x1': 10, 'y1': 20, ...}."""
    column = header.box[0]
    keyed = (cells[column] for _, cells in rows if len(cells) > column and cells[column].startswith("{"))
    return Header([key for key, _ in _KEY_AND_VALUE.findall(next(keyed, ""))]).convention


@lru_cache
def _box_positions(keys: tuple[str, ...]) -> Sequence[int]:
    return range(len(keys)) if (header := Header(keys)).has_more_corners else header.box


def _numbers_in(cell: str) -> list[str]:
    if cell.startswith("{") and (items := _KEY_AND_VALUE.findall(cell)):
        keys, values = zip(*items, strict=True)
        return [values[position] for position in _box_positions(keys)]
    return re.findall(r"[^\s,;\[\]()]+", cell) or [""] * 4


class _Table:
    def __init__(
        self, document: Document, source: AnnotationSource, header: Header, names: list[str], rows: list[Row]
    ) -> None:
        self._document, self._source, self._header, self._names = document, source, header, names
        self._lines = [line for line, _ in rows]
        self._rows = [cells for _, cells in rows]
        if any(len(cells) != len(names) for cells in self._rows):
            self._even_out_rows()
        self._notices: list[Notice] = []
        self.image_column = self._find_image_column()
        self.label_column = self._find_label_column()

    def raw(self, convention: Convention) -> tuple[RawAnnotations, Ints]:
        """The boxes, and the rows that hold them."""
        boxes, score, sizes = self._numbers()
        images, image = self._images(None if _are_box_sizes(sizes, boxes, convention) else sizes)
        labels = self._labels()
        # A row with an image and nothing else says that the image has no boxes.
        has_box, has_class = ~np.isnan(boxes).all(axis=1), np.array([*map(str.strip, labels)], bool)
        rows = np.flatnonzero(has_class if has_class.any() else has_box)
        if len(classless := np.flatnonzero(has_box & ~has_class)):
            self._notices.append(classless_notice(len(classless), self._place(classless[0])))
        track = None if (column := self._header.column("track")) is None else track_column(self._cells(column))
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
            track=None if track is None else track[rows],
            fields={name: values[rows] for name, values in self._fields(track is not None, raw.has_scores).items()},
            notices=(*self._notices, *self._one_image_notice(), *self._score_notices()),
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
        candidates = self._header.candidates
        numbered = [column for column in candidates["frame"] if self._header.names[column] in ("frame", "frameid")]
        named = (*candidates["image"], *candidates["image_id"], *numbered)
        by_content = (column for column in range(len(self._names)) if are_photo_names(self._cells(column)))
        last_resorts = (*candidates["frame"], *candidates["patient"])
        return next(chain(named, by_content, last_resorts), None)

    def _find_label_column(self) -> int | None:
        columns = [column for column in self._header.candidates["label"] if column != self.image_column]
        # Tables often hold both a class number and a name; the name pairs with more.
        worded = (column for column in columns if not are_numbers(self._cells(column)))
        return next(worded, columns[0]) if columns else None

    def _unused_columns(self) -> list[int]:
        """Named columns that no role took."""
        used = {column for role, columns in self._header.candidates.items() if role != "label" for column in columns}
        if self.image_column is None:
            used -= {*self._header.candidates["video"]}
        used |= {column for column in self._header.candidates["label"] if are_numbers(self._cells(column))}
        return [
            column
            for column, name in enumerate(self._names)
            if name.strip(" -") and column not in (*used, self.image_column, self.label_column)
        ]

    def _fields(self, has_tracks: bool, has_scores: bool) -> dict[str, Column]:
        """Every named column that is kept in no other way."""
        roles = ["frame", "video", "image_width", "image_height", "crowd", "difficult", "ignore"]
        roles += ["track"] * has_tracks + ["score"] * has_scores
        taken = {self.image_column, self.label_column, *self._header.box, *map(self._header.column, roles)}
        return {
            clean_name(name): field_column(self._cells(column))
            for column, name in enumerate(self._names)
            if name.strip(" -") and column not in taken
        }

    def _may_be_classes(self, column: int) -> bool:
        name = self._header.names[column]
        on_boxes = {cells[column].strip() for cells in self._rows if cells[self._header.box[0]].strip()}
        are_measures = are_numbers([*on_boxes]) and any(re.search(r"[.,]\d*[1-9]", cell) for cell in on_boxes)
        # Kaggle's tables say with a target of 1 or 0 whether a row has a box.
        return not (name in _NEVER_THE_CLASS or are_measures or (name == "target" and on_boxes == {"1"}))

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
        if others := [*filter(self._may_be_classes, self._unused_columns())]:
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
        return [NO_CLASS if cell.strip() else "" for cell in self._cells(self._header.box[0])]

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
        try:
            values = parse_numbers(cells, lambda index: self._place(index % count))
        except InputError:
            cells[4 * count : 5 * count] = self._without_words(cells[4 * count : 5 * count])
            values = parse_numbers(cells, lambda index: self._place(index % count))
        values = values.reshape(7, count).T
        return values[:, :4], values[:, 4], values[:, 5:]

    def _without_words(self, scores: list[str]) -> list[str]:
        """A word such as "high" or "manual" is no score. Labels need none."""
        words = {cell for cell in set(scores) if re.search(r"[^\W\d]", cell) and not NUMBER.fullmatch(cell.strip())}
        rows = [row for row, cell in enumerate(scores) if cell in words]
        if rows and self._source.role == "pred":
            first = f"{quoted(scores[rows[0]])} at {self._place(rows[0])}"
            self._notices.append(Notice(f"The score is a word in {number_of(len(rows), 'row')}, such as {first}."))
        return ["nan" if cell in words else cell for cell in scores]

    def _box_cells(self) -> list[Sequence[str]]:
        if len(self._header.box) == 4:
            return [self._cells(column) for column in self._header.box]
        boxes = [_numbers_in(cell) for cell in self._cells(self._header.box[0])]
        for row, box in enumerate(boxes):
            if len(box) != 4:
                raise InputError(f"{self._place(row)}: expected four numbers in the box, found {len(box)}.")
        return [[box[corner] for box in boxes] for corner in range(4)]

    def _images(self, sizes: Floats | None) -> tuple[list[ImageRef], Ints]:
        refs, image = self._named_images()
        if nameless := [index for index, ref in enumerate(refs) if not ref.name]:
            raise InputError(f"{self._place(int(np.argmax(image == nameless[0])))}: expected an image name.")
        size_of = np.full((len(refs), 2), np.nan)
        if sizes is not None:
            # Any of an image's rows may state its size.
            np.fmax.at(size_of, image, sizes)
        are_ids = self.image_column in (*self._header.candidates["image_id"], *self._header.candidates["frame"])
        return [
            ImageRef(
                ref.name,
                stated_size(*size),
                ref.name if are_ids and not (ref.sequence and ref.name.startswith(f"{ref.sequence}/")) else None,
                sequence=ref.sequence,
                frame=ref.frame,
            )
            for ref, size in zip(refs, size_of.tolist(), strict=True)
        ], image

    def _named_images(self) -> tuple[list[ImageRef], Ints]:
        column, video, frame = self.image_column, self._header.column("video"), self._header.column("frame")
        cells = self._cells(column)
        if column is None or (video is None and frame is None):
            written, index = indexed(cells)
            stem = self._document.file.stem_path
            names, merged = indexed(clean_name(stem if column is None else name) for name in written)
            return [*map(ImageRef, names)], merged[index]
        videos, frames = self._cells(video), self._cells(frame)
        if column == frame:
            return images_in_videos(frames, videos, frames, len(set(videos)) > 1 or len(self._source.files) > 1)
        names_repeat_with_videos = video is not None and len({*zip(cells, videos, strict=True)}) > len(set(cells))
        if not names_repeat_with_videos and are_videos(cells, frames):
            return images_in_videos(frames, cells, frames, name_the_video=True)
        return images_in_videos(cells, videos, frames, name_the_video=False)


def _are_box_sizes(sizes: Floats, boxes: Floats, convention: Convention) -> bool:
    """Beside the corners, width and height describe the image in some tables and the box in others."""
    known = (np.abs(np.hstack([sizes, boxes])) < 1e9).all(axis=1)
    corners = to_xyxy(boxes[known], convention)
    fills_the_image = (corners[:, :2] <= 1).all()
    return not fills_the_image and np.allclose(corners[:, 2:] - corners[:, :2], sizes[known], atol=1.01)
