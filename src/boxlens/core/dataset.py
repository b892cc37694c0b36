"""The loaded data: two columnar tables of boxes, and the images and classes that they index."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial
from pathlib import PurePosixPath
from typing import Any, TypeVar, cast

import numpy as np
from cachetools import LRUCache, cached

from boxlens.core.arrays import Flags, Floats, Ints, position_in_run
from boxlens.core.errors import InputError
from boxlens.core.file import File
from boxlens.core.nms_settings import Suppression

T = TypeVar("T")
_BUILDING = "building"


@dataclass(frozen=True, eq=False)
class Boxes:
    """One side's boxes for a whole data set, sorted by image and in input order within an image."""

    xyxy: Floats
    image: Ints
    class_index: Ints
    score: Floats
    crowd: Flags
    difficult: Flags
    area: Floats
    """Width times height as the file gave them. Taken from the corners it can differ in the last bit,
    which is enough to cross a threshold that pycocotools does not cross."""
    size_area: Floats
    """What decides small, medium or large: COCO's stored `area` where there is one."""
    row: Ints
    """The position in the input."""
    numbering: Ints | None = None
    """Each box's `number`, where others have been taken out from between them."""

    def __len__(self) -> int:
        return len(self.image)

    def __getitem__(self, rows: slice | Ints | Flags) -> "Boxes":
        columns: list[Any] = [getattr(self, column.name) for column in fields(self)]
        return Boxes(*(column[rows] for column in columns if column is not None))

    def span(self, image: int) -> slice:
        start, stop = np.searchsorted(self.image, [image, image + 1])
        return slice(int(start), int(stop))

    @cached_property
    def ignored(self) -> Flags:
        return self.crowd | self.difficult

    @cached_property
    def number(self) -> Ints:
        """The 3 of P3 or G3."""
        return position_in_run(self.image) + 1 if self.numbering is None else self.numbering

    def only(self, image: int) -> "Boxes":
        boxes = self[self.span(image)]
        return replace(boxes, image=np.zeros_like(boxes.image))


@dataclass(frozen=True, eq=False)
class Suppressed:
    """The predictions that suppression took out of a data set."""

    setting: Suppression
    boxes: Boxes
    by: Ints
    """Each one's suppressor, as a row of the predictions that are left."""


@dataclass(frozen=True)
class ImageInfo:
    name: str
    size: tuple[float, float] | None = None
    photo: File | None = None
    id: str | None = None
    """COCO's image id, where a file gave one."""
    size_is_assumed: bool = False
    """Its boxes came as fractions and nothing gave its size, so their pixels mean nothing outside boxlens."""
    origin: int | None = None
    """Its position among the images that the labels' files mention, if they do."""


@dataclass(frozen=True)
class Fix:
    """A change to how the files are read: `--{role}-{option} {value}` for each role."""

    title: str
    roles: tuple[str, ...]
    value: str
    option: str = "fix"

    @property
    def flags(self) -> str:
        return " ".join(f"--{role}-{self.option} {self.value}" for role in self.roles)


@dataclass(frozen=True)
class Notice:
    """Something about the input that may make the result wrong."""

    text: str
    fix: Fix | None = None

    def __str__(self) -> str:
        return f"{self.text} {self.fix.title}: {self.fix.flags}" if self.fix else self.text


@dataclass(frozen=True, eq=False)
class Dataset:
    """Labels and one run's predictions, paired by image and class. Make one with `boxlens.load`."""

    gt: Boxes
    pred: Boxes
    images: tuple[ImageInfo, ...]
    classes: tuple[str, ...]
    notices: tuple[Notice, ...] = ()
    suppressed: Suppressed | None = None
    _derived: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    def __repr__(self) -> str:
        return f"<Dataset: {len(self.images)} images, {len(self.gt)} objects, {len(self.pred)} predictions>"

    @property
    def warnings(self) -> list[str]:
        return [str(notice) for notice in self.notices]

    @property
    def suppression(self) -> str | None:
        return str(self.suppressed.setting) if self.suppressed else None

    def derived(self, build: Callable[..., T], *settings: Hashable) -> T:
        """`build(self, *settings)`, computed once and dropped with the data. For settings with few values."""
        key = (build, *settings)
        if key not in self._derived:
            # Thirty visitors who arrive together would otherwise each compute it.
            with self._derived.setdefault((_BUILDING, key), threading.RLock()):
                if key not in self._derived:
                    self._derived[key] = build(self, *settings)
            self._derived.pop((_BUILDING, key), None)
        return cast("T", self._derived[key])

    def recent(self, keep: int, build: Callable[..., T], *settings: Hashable, **aids: Any) -> T:
        """As `derived`, but only the last `keep` results stay. `aids`, such as a progress bar, change no result."""
        return cast("T", self.derived(_bounded, build, keep)(*settings, **aids))

    def only(self, image: int) -> "Dataset":
        """One image as a data set of its own; its boxes keep their numbers."""
        if gone := self.suppressed:
            by = gone.by[gone.boxes.span(image)] - self.pred.span(image).start
            gone = Suppressed(gone.setting, gone.boxes.only(image), by)
        return Dataset(self.gt.only(image), self.pred.only(image), (self.images[image],), self.classes, (), gone)

    def on_images(self, images: Ints) -> "Dataset":
        """Some images, in this order, as a data set of their own, without what suppression took out."""

        def part(boxes: Boxes) -> Boxes:
            starts, stops = np.searchsorted(boxes.image, [images, images + 1])
            image = np.repeat(np.arange(len(images)), stops - starts)
            return replace(boxes[starts[image] + position_in_run(image)], image=image)

        return Dataset(
            part(self.gt), part(self.pred), tuple(self.images[i] for i in images), self.classes, self.notices
        )

    def find_image(self, name: str) -> int:
        """The index of the image with this name, given with or without its extension."""
        exact, by_stem = self.derived(_name_index)
        for index, key in ((exact, name), (exact, _stem(name)), (by_stem, name)):
            if key in index:
                return index[key]
        raise InputError(f"There is no image named {name}.")


def _bounded(data: Dataset, build: Callable[..., Any], keep: int) -> Callable[..., Any]:
    return cached(LRUCache(keep), lambda *settings, **aids: settings, threading.Lock())(partial(build, data))


def _stem(name: str) -> str:
    return name.removesuffix(PurePosixPath(name).suffix)


def _name_index(data: Dataset) -> tuple[dict[str, int], dict[str, int]]:
    exact = {image.name: index for index, image in enumerate(data.images)}
    return exact, {_stem(name): index for name, index in exact.items()}
