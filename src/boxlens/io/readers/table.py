"""CSV and flat Parquet: Open Images, TensorFlow and Roboflow, or any table with a header that names its columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from boxlens.core.arrays import Flags, Floats, Ints
from boxlens.core.class_settings import NO_CLASS
from boxlens.core.errors import AmbiguousInputError, InputError
from boxlens.core.geometry import CONVENTIONS, Convention, from_xyxy, to_xyxy
from boxlens.core.notices import Fix, Notice
from boxlens.core.table import Column
from boxlens.core.wording import listed, number_of, quoted
from boxlens.io.parsing.box_cells import convention_of_keys, spread
from boxlens.io.parsing.columns import Header, are_numbers, are_photo_names, guess_layouts
from boxlens.io.parsing.delimited import Head, body_of, head_of
from boxlens.io.parsing.document import Document, UnrecognisedError
from boxlens.io.parsing.fields import field_column, track_column
from boxlens.io.parsing.frames import are_videos, images_in_videos
from boxlens.io.parsing.grid import Grid, Texts
from boxlens.io.parsing.numbers import NUMBER, look_like_fractions
from boxlens.io.parsing.parquet import parquet_grid
from boxlens.io.raw_annotations import (
    ImageRef,
    RawAnnotations,
    clean_name,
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
    grid: Grid
    """Also the rows without a box."""


def read(document: Document, source: AnnotationSource) -> RawAnnotations:
    return _opened(document, source).raw()[0]


def read_with_cells(document: Document, source: AnnotationSource) -> tuple[RawAnnotations, Cells]:
    table = _opened(document, source)
    raw, box_rows = table.raw()
    # A column that the person's own header passes over keeps the name that the file gives it.
    in_file = table.head.names if len(table.head.names) == len(table.names) else table.names
    names = [
        own if name == "-" and not any(Header([own]).candidates.values()) else name
        for name, own in zip(table.names, in_file, strict=True)
    ]
    rows = table.grid.take(box_rows).rows()
    return raw, Cells(
        names, rows, table.head.delimiter, table.header, table.image_column, table.label_column, table.grid
    )


def _opened(document: Document, source: AnnotationSource) -> "_Table":
    if document.file.suffix == ".parquet":
        names, grid = parquet_grid(document.file)
        head = Head(names, bool(Header(names).box))
        names, header = _checked_header(document, source, head)
        if len(names) != len(head.names):
            raise InputError(f"{document.shown}: has {len(head.names)} columns, but {len(names)} were named.")
    else:
        head = head_of(document)
        names, header = _checked_header(document, source, head)
        grid = body_of(document, head, names, max(header.box) + 1)
    return _Table(document, source, head, names, header, grid)


def _checked_header(document: Document, source: AnnotationSource, head: Head) -> tuple[list[str], Header]:
    names = _column_names(document, source, head)
    header = Header(names)
    if not header.box or header.has_more_corners:
        raise InputError(f"{document.shown}: expected four box columns, as in {_EXAMPLE}; found {','.join(names)}.")
    if header.repeated:
        raise InputError(f"{document.shown}: the column {quoted(header.repeated[0])} occurs twice; expected one.")
    return names, header


READER = FileReader(
    name="csv",
    title="CSV",
    suffixes=(".csv", ".tsv"),
    syntax="table",
    read=read,
    fixed_unit=False,
    not_kept="further columns",
)
PARQUET_READER = replace(
    READER,
    name="parquet",
    title="Parquet table",
    suffixes=(".parquet",),
    recognises=lambda document: document.file.suffix == ".parquet",
)


def _column_names(document: Document, source: AnnotationSource, head: Head) -> list[str]:
    """Without a header that it knows, the reader takes nothing for granted unless one layout alone fits."""
    if source.columns:
        return source.columns.split(",")
    if head.names_a_box:
        return head.names
    if not head.names and not head.sample:
        raise UnrecognisedError(f"{document.shown}: is empty; expected a header such as {_EXAMPLE}.")
    layouts = guess_layouts(head.sample)
    if len(layouts) == 1 and source.box:
        return layouts[0]
    seen = f"the header {quoted(','.join(head.names))} names no box" if head.names else "the table has no header"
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


class _Table:
    def __init__(
        self, document: Document, source: AnnotationSource, head: Head, names: list[str], header: Header, grid: Grid
    ) -> None:
        self._document, self._source = document, source
        self.head, self.names, self.header, self.grid = head, names, header, grid
        self._notices: list[Notice] = []
        self.image_column = self._find_image_column()
        self.label_column = self._find_label_column()
        # supervision keeps the corners of a rotated box in a column of their own.
        self._corner_column = header.names.index("xyxyxyxy") if "xyxyxyxy" in header.names else None

    def raw(self) -> tuple[RawAnnotations, Ints]:
        """The boxes, and the rows that hold them."""
        convention, grid = self._convention(), self.grid
        boxes, corners, score, sizes = self._numbers(convention)
        images, image = self._images(None if _are_box_sizes(sizes, boxes, convention) else sizes)
        labels = self._labels()
        # A row with an image and nothing else says that the image has no boxes.
        has_box, has_class = ~np.isnan(boxes).all(axis=1), labels.where(str.strip)
        rows = np.flatnonzero(has_class if has_class.any() else has_box)
        if len(classless := np.flatnonzero(has_box & ~has_class)):
            self._notices.append(classless_notice(len(classless), grid.place(classless[0])))
        tracks = grid.texts(self.header.column("track"))
        track = track_column(tracks.distinct)
        prefix, lines = grid.prefix, grid.lines[rows]
        raw = new_annotations(
            (PARQUET_READER if PARQUET_READER.recognises(self._document) else READER).name,
            convention,
            images,
            image[rows],
            Texts(labels.distinct, labels.index[rows]),
            boxes[rows],
            place=lambda row: f"{prefix} {lines[row]}",
            score=score[rows],
            crowd=self._flags("crowd")[rows],
            difficult=self._flags("difficult")[rows],
        )
        raw = replace(
            raw,
            ignore=self._flags("ignore")[rows] if self._source.role == "gt" else None,
            class_kind="either",
            fractions=self.header.holds_fractions and look_like_fractions(raw.numbers),
            anonymous=self.image_column is None,
            corners=None if corners is None else corners[rows],
            track=None if track is None else track[tracks.index[rows]],
            fields={name: values[rows] for name, values in self._fields(track is not None, raw.has_scores).items()},
            notices=(*self._notices, *self._one_image_notice(), *self._score_notices()),
        )
        return raw, rows

    def _convention(self) -> Convention:
        source, header = self._source, self.header
        if convention := source.box or header.convention or convention_of_keys(self.grid.texts(header.box[0])):
            return convention
        if not len(self.grid):
            return "xyxy"
        box = ", ".join(self.names[column] for column in header.box)
        raise AmbiguousInputError(
            f"{self._document.shown}: the header ({box}) does not say how the boxes are written.",
            f"Choose with {source.flag('box')} ltwh (from the top left), cxcywh (from the centre) or xyxy (corners).",
            source.role,
            [(CONVENTIONS[name], {"box": name}) for name in ("ltwh", "cxcywh", "xyxy")],
        )

    def _values(self, column: int) -> list[str]:
        return self.grid.texts(column).distinct

    def _find_image_column(self) -> int | None:
        """By its name; or else, whatever it is called, the one that holds names of photos."""
        candidates = self.header.candidates
        numbered = [column for column in candidates["frame"] if self.header.names[column] in ("frame", "frameid")]
        named = (*candidates["image"], *candidates["image_id"], *numbered)
        by_content = (column for column in range(len(self.names)) if are_photo_names(self._values(column)))
        last_resorts = (*candidates["frame"], *candidates["patient"])
        return next(chain(named, by_content, last_resorts), None)

    def _find_label_column(self) -> int | None:
        columns = [column for column in self.header.candidates["label"] if column != self.image_column]
        # Tables often hold both a class number and a name; the name pairs with more.
        worded = (column for column in columns if not are_numbers(self._values(column)))
        filled = (column for column in columns if any(map(str.strip, self._values(column))))
        return next(chain(worded, filled, columns), None)

    def _unused_columns(self) -> list[int]:
        """Named columns that no role took."""
        used = {column for role, columns in self.header.candidates.items() if role != "label" for column in columns}
        if self.image_column is None:
            used -= {*self.header.candidates["video"]}
        used |= {column for column in self.header.candidates["label"] if are_numbers(self._values(column))}
        return [
            column
            for column, name in enumerate(self.names)
            if name.strip(" -") and column not in (*used, self.image_column, self.label_column, self._corner_column)
        ]

    def _fields(self, has_tracks: bool, has_scores: bool) -> dict[str, Column]:
        """Every named column that is kept in no other way."""
        roles = ["frame", "video", "image_width", "image_height", "crowd", "difficult", "ignore"]
        roles += ["track"] * has_tracks + ["score"] * has_scores
        taken = {self.image_column, self.label_column, *self.header.box, *map(self.header.column, roles)}
        taken.add(self._corner_column)
        return {
            clean_name(name): field_column(self._values(column))[self.grid.texts(column).index]
            for column, name in enumerate(self.names)
            if name.strip(" -") and column not in taken
        }

    def _may_be_classes(self, column: int) -> bool:
        name = self.header.names[column]
        cells, has_box = self.grid.texts(column), self.grid.texts(self.header.box[0]).where(str.strip)
        on_boxes = {cell.strip() for cell in Texts(cells.distinct, np.unique(cells.index[has_box]))}
        are_measures = are_numbers([*on_boxes]) and any(re.search(r"[.,]\d*[1-9]", cell) for cell in on_boxes)
        # Kaggle's tables say with a target of 1 or 0 whether a row has a box.
        return not (name in _NEVER_THE_CLASS or are_measures or (name == "target" and on_boxes == {"1"}))

    def _one_image_notice(self) -> tuple[Notice, ...]:
        if self.image_column is not None:
            return ()
        varying = [self.names[column] for column in self._unused_columns() if len(self._values(column)) > 1]
        text = (
            f"{self._document.shown}: no column is called image, so all rows were taken to be of one image. "
            f"If {listed(map(quoted, varying))} says which image it is, rename that column to image."
        )
        return (Notice(text),) if varying else ()

    def _header_with(self, column: int, role: str) -> str:
        return ",".join(
            role if i == column else re.sub(r"[,\s]+", "_", name) or "-" for i, name in enumerate(self.names)
        )

    def _score_notices(self) -> tuple[Notice, ...]:
        if self._source.role != "pred" or self.header.column("score") is not None:
            return ()
        return tuple(
            Notice(
                f"{self._document.shown}: no column is called score, but {quoted(self.names[column])} could be it.",
                Fix("Read it as the score", ("pred",), self._header_with(column, "score"), "columns"),
            )
            for column in self._unused_columns()[:_MOST_CHOICES]
            if are_numbers(cells := self._values(column)) and any(re.search("[.,%]", cell) for cell in cells)
        )

    def _labels(self) -> Texts:
        if self.label_column is not None:
            return self.grid.texts(self.label_column)
        if others := [*filter(self._may_be_classes, self._unused_columns())]:
            others.sort(key=lambda column: are_numbers(self._values(column)))
            raise AmbiguousInputError(
                f"{self._document.shown}: expected a class column called label, class or name; found "
                f"{', '.join(self.names[column] for column in others)}.",
                f"Rename it, or name the columns, as in {self._source.flag('columns')} "
                f"{self._header_with(others[0], 'label')}.",
                self._source.role,
                [
                    (f"classes in {quoted(self.names[column])}", {"columns": self._header_with(column, "label")})
                    for column in others[:_MOST_CHOICES]
                ],
            )
        return self.grid.texts(self.header.box[0]).changed(lambda cell: NO_CLASS if cell.strip() else "")

    def _flags(self, role: str) -> Flags:
        cells = self.grid.texts(column := self.header.column(role))
        for position, cell in enumerate(cells.distinct):
            if column is not None and not is_set(cell) and not _UNSET.fullmatch(cell.strip()):
                place = self.grid.place(cells.first_row(position))
                raise InputError(f"{place}: expected 1 or 0 under {self.names[column]}, found {quoted(cell)}.")
        return cells.where(is_set)

    def _numbers(self, convention: Convention) -> tuple[Floats, Floats | None, Floats, Floats]:
        """The boxes, the corners of any that are rotated, the scores and the images' sizes."""
        header = self.header
        box: Sequence[int | Texts] = (
            header.box if len(header.box) == 4 else spread(self.grid, header.box[0], upright=True)
        )
        turned = box if len(box) == 8 else []
        if self._corner_column is not None:
            turned = spread(self.grid, self._corner_column, upright=False)
        score, *sizes = map(header.column, ("score", "image_width", "image_height"))
        try:
            values = self.grid.numbers([*box[:4], score, *sizes, *turned])
        except InputError:
            values = self.grid.numbers([*box[:4], self._without_words(self.grid.texts(score)), *sizes, *turned])
        boxes, corners = values[:, :4], values[:, 7:].reshape(len(values), len(turned) // 2, 2)
        if not (is_turned := np.isfinite(corners).all(axis=(1, 2)) & bool(turned)).any():
            return boxes, None, values[:, 4], values[:, 5:7]
        corners[~is_turned] = np.nan
        boxes[is_turned] = from_xyxy(np.hstack([corners.min(axis=1), corners.max(axis=1)])[is_turned], convention)
        return boxes, corners, values[:, 4], values[:, 5:7]

    def _without_words(self, scores: Texts) -> Texts:
        """A word such as "high" or "manual" is no score. Labels need none."""
        words = {cell for cell in scores.distinct if re.search(r"[^\W\d]", cell) and not NUMBER.fullmatch(cell.strip())}
        rows = np.flatnonzero(scores.where(words.__contains__))
        if len(rows) and self._source.role == "pred":
            first = f"{quoted(scores.distinct[scores.index[rows[0]]])} at {self.grid.place(rows[0])}"
            self._notices.append(Notice(f"The score is a word in {number_of(len(rows), 'row')}, such as {first}."))
        return scores.changed(lambda cell: "" if cell in words else cell)

    def _images(self, sizes: Floats | None) -> tuple[list[ImageRef], Ints]:
        refs, image = self._named_images()
        if nameless := [index for index, ref in enumerate(refs) if not ref.name]:
            raise InputError(f"{self.grid.place(int(np.argmax(image == nameless[0])))}: expected an image name.")
        size_of = np.full((len(refs), 2), np.nan)
        if sizes is not None:
            # Any of an image's rows may state its size.
            np.fmax.at(size_of, image, sizes)
        are_ids = self.image_column in (*self.header.candidates["image_id"], *self.header.candidates["frame"])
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
        column, video, frame = self.image_column, self.header.column("video"), self.header.column("frame")
        if column is None or (video is None and frame is None):
            stem = self._document.file.stem_path
            names = self.grid.texts(column).changed(lambda name: clean_name(stem if column is None else name))
            return [*map(ImageRef, names.distinct)], names.index
        cells, videos, frames = (list(self.grid.texts(each)) for each in (column, video, frame))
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
