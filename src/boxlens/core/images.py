"""The table of images."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath

import numpy as np

from boxlens.core.arrays import Flags, Floats, Ints
from boxlens.core.errors import InputError
from boxlens.core.file import File
from boxlens.core.table import Column, Table, object_column
from boxlens.core.wording import number_of


@dataclass(frozen=True)
class ImageInfo:
    """One row of `Images`, with None for what is unknown."""

    name: str
    size: tuple[float, float] | None = None
    photo: File | None = None
    id: str | None = None
    size_is_assumed: bool = False
    origin: int | None = None
    sequence: str | None = None
    frame: int | None = None
    fields: Mapping[str, object] = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class Coverage:
    """How many images are judged, and how many of those each source covers."""

    judged: int
    labelled: int
    predicted: int

    def __str__(self) -> str:
        images = number_of(self.judged, "image")
        return f"The labels cover {self.labelled:,} of {images}, and the predictions {self.predicted:,}."


@dataclass(frozen=True, eq=False)
class Images(Table):
    """N images. Indexing and iterating give `ImageInfo`s; `select` gives a table."""

    name: Column
    """Distinct."""
    size: Floats
    """`(N, 2)`: width and height, or NaN."""
    photo: Column
    """A `File`, or None."""
    id: Column
    """COCO's image id as text, or None."""
    size_is_assumed: Flags
    """Its boxes came as fractions and nothing gave its size, so their pixels mean nothing outside boxlens."""
    origin: Ints
    """Its position among the images that the labels' files mention, or -1."""
    sequence: Column
    """The name of the video that it is a frame of, or None."""
    frame: Ints
    """Its number in that video, or -1."""
    labelled: Flags
    """Somebody has looked at it for labels, even if they found no object."""
    predicted: Flags
    """The predictions' files mention it."""
    metadata: Column | None = None
    """`(N, len(metadata_names))`, from a table beside the labels. Unlike `fields`, it is never written with them."""
    metadata_names: tuple[str, ...] = ()
    outside: Flags | None = None
    """Where a slice is chosen: the images that fail its conditions on fields of images."""

    @classmethod
    def from_rows(cls, rows: Sequence[ImageInfo]) -> "Images":
        names = dict.fromkeys(name for row in rows for name in row.fields)
        return cls(
            name=object_column([row.name for row in rows]),
            size=np.array([row.size or (np.nan, np.nan) for row in rows], float).reshape(-1, 2),
            photo=object_column([row.photo for row in rows]),
            id=object_column([row.id for row in rows]),
            size_is_assumed=np.array([row.size_is_assumed for row in rows], bool),
            origin=np.array([-1 if row.origin is None else row.origin for row in rows], np.intp),
            sequence=object_column([row.sequence for row in rows]),
            frame=np.array([-1 if row.frame is None else row.frame for row in rows], np.intp),
            labelled=np.ones(len(rows), bool),
            predicted=np.ones(len(rows), bool),
            fields={name: object_column([row.fields.get(name) for row in rows]) for name in names},
        )

    def __len__(self) -> int:
        return len(self.name)

    def __getitem__(self, row: int) -> ImageInfo:
        (width, height), origin, frame = self.size[row].tolist(), self.origin.item(row), self.frame.item(row)
        return ImageInfo(
            self.name[row],
            (width, height) if width > 0 else None,
            self.photo[row],
            self.id[row],
            self.size_is_assumed.item(row),
            None if origin < 0 else origin,
            self.sequence[row],
            None if frame < 0 else frame,
            {name: column.item(row) for name, column in self.fields.items()},
        )

    def __iter__(self) -> Iterator[ImageInfo]:
        return map(self.__getitem__, range(len(self)))

    def coverage(self) -> Coverage:
        return Coverage(len(self), int(self.labelled.sum()), int(self.predicted.sum()))

    def find(self, name: str) -> int:
        """The row of the image with this name, given with or without its extension. Raises `InputError`."""
        by_name, by_stem = self._rows_by_name
        for rows, key in ((by_name, name), (by_name, _stem(name)), (by_stem, name)):
            if key in rows:
                return rows[key]
        raise InputError(f"There is no image named {name}.")

    @cached_property
    def _rows_by_name(self) -> tuple[dict[str, int], dict[str, int]]:
        by_name = {name: row for row, name in enumerate(self.name.tolist())}
        return by_name, {_stem(name): row for name, row in by_name.items()}


def _stem(name: str) -> str:
    return name.removesuffix(PurePosixPath(name).suffix)
