"""What a reader returns: one side's boxes as its files wrote them, before any pairing."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Literal, TypeVar

import numpy as np

from boxlens.core.arrays import Flags, Floats, Ints
from boxlens.core.boxes import BoxTable
from boxlens.core.errors import InputError
from boxlens.core.geometry import Convention
from boxlens.core.notices import Notice
from boxlens.core.table import object_column
from boxlens.core.wording import listed, number_of

MAX_NAME_LENGTH = 1000
Key = TypeVar("Key", bound=Hashable)
ClassKind = Literal["ids", "names", "either"]
_SET = re.compile(r"1([.,]0+)?|true|yes|y", re.IGNORECASE)


@dataclass(frozen=True)
class ImageRef:
    name: str
    size: tuple[float, float] | None = None
    id: str | None = None
    """COCO's image id. It equals `name` where the file gives nothing else."""
    alias: str | None = None
    """A second name, tried when the first finds no partner."""
    sequence: str | None = None
    frame: int | None = None
    fields: Mapping[str, object] = field(default_factory=dict, compare=False)


@dataclass(frozen=True, eq=False)
class RawAnnotations(BoxTable):
    """N boxes in the units and the order of their files. Make one with `new_annotations` or `AnnotationsBuilder`."""

    format: str
    convention: Convention
    images: Sequence[ImageRef]
    classes: Sequence[str]
    image: Ints
    class_index: Ints
    numbers: Floats
    """The four numbers of each box, in `convention`."""
    score: Floats
    """NaN where there is none."""
    crowd: Flags
    difficult: Flags
    size_area: Floats
    row: Ints
    place: Callable[[int], str]
    """The file and the line or record of a `row`."""
    has_scores: bool
    fractions: bool = False
    class_kind: ClassKind = "names"
    names: Mapping[str, str] = field(default_factory=dict)
    """The class list: names by id."""
    notices: tuple[Notice, ...] = ()
    anonymous: bool = False
    """One image, named only after the file, which people often call labels.txt."""
    outlines: bool = False
    """Some boxes stand for polygons or poses."""

    def __len__(self) -> int:
        return len(self.row)


def indexed(values: Iterable[Key]) -> tuple[list[Key], Ints]:
    """The distinct values in order of appearance, and each value's position among them."""
    # A new value gets the next number, with no Python step for each value.
    positions: dict[Key, int] = defaultdict(count().__next__)
    index = np.fromiter(map(positions.__getitem__, values), np.intp)
    return list(positions), index


def clean_name(value: object) -> str:
    """A name or id as text: trimmed, in one Unicode form, with plain spaces for invisible characters."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = re.sub(r"[\x00-\x1f\x7f\xa0\u200b\u202f\ud800-\udfff\ufeff]", " ", str(value)[:MAX_NAME_LENGTH])
    return unicodedata.normalize("NFC", text).strip()


def stated_size(width: float | None, height: float | None) -> tuple[float, float] | None:
    """Tools write 0 for a size that they do not know."""
    return (width, height) if width and height and 0 < width < 1e9 and 0 < height < 1e9 else None


def is_set(flag: object) -> bool:
    return _SET.fullmatch(str(flag).strip()) is not None


def new_annotations(
    format_name: str,
    convention: Convention,
    images: Sequence[ImageRef],
    image: Ints,
    labels: Iterable[Hashable],
    numbers: Floats,
    place: Callable[[int], str],
    score: Floats | None = None,
    crowd: Flags | None = None,
    difficult: Flags | None = None,
    size_area: Floats | None = None,
) -> RawAnnotations:
    written, class_index = indexed(labels)
    classes, merged = indexed(map(clean_name, written))
    class_index, size = merged[class_index], len(class_index)
    if "" in classes:
        raise InputError(f"{place(int(np.argmax(class_index == classes.index(''))))}: expected a class, found none.")
    crowds, difficults = (np.zeros(size, bool) if flags is None else flags for flags in (crowd, difficult))
    scores, areas = (np.full(size, np.nan) if column is None else column for column in (score, size_area))
    return RawAnnotations(
        format_name,
        convention,
        images,
        classes,
        image,
        class_index,
        numbers.reshape(size, 4),
        scores,
        crowds,
        difficults,
        areas,
        np.arange(size),
        place,
        has_scores=not np.isnan(scores).all(),
    )


class AnnotationsBuilder:
    """Collects boxes one by one, for formats that are read a shape at a time."""

    def __init__(self, format_name: str) -> None:
        self._format = format_name
        self._rows: list[tuple[int, str, Sequence[float], str, float, bool]] = []
        self._fields: dict[str, dict[int, object]] = defaultdict(dict)
        self.images: list[ImageRef] = []
        self.skipped: Counter[str] = Counter()
        """Shapes that have no box, by kind."""

    def add_image(self, image: ImageRef) -> int:
        """Returns the index that `add` takes. Call it once for each image, also for one without boxes."""
        self.images.append(image)
        return len(self.images) - 1

    def add(
        self,
        image: int,
        class_name: str,
        box: Sequence[float],
        place: str,
        score: float = np.nan,
        difficult: bool = False,
        fields: Mapping[str, object] | None = None,
    ) -> None:
        """Adds one box.

        Args:
            image: What `add_image` returned.
            class_name: As written.
            box: Left, top, right and bottom.
            place: How a message names the record, such as "boxes.txt, line 3".
            score: NaN for none.
            difficult: Whether the object is ignored.
            fields: Whatever else the record says. Each becomes a column of `Boxes.fields`.
        """
        for name, value in (fields or {}).items():
            self._fields[name][len(self._rows)] = value
        self._rows.append((image, class_name, box, place, score, difficult))

    def finish(self, shown: str) -> RawAnnotations:
        """`shown` names the file in the warning about skipped shapes."""
        image, class_names, boxes, places, scores, difficult = ([row[i] for row in self._rows] for i in range(6))
        raw = new_annotations(
            self._format,
            "xyxy",
            self.images,
            np.array(image, np.intp),
            class_names,
            np.array(boxes, float),
            place=lambda row: str(places[row]),
            score=np.array(scores, float),
            difficult=np.array(difficult, bool),
        )
        if self._fields:
            rows = range(len(raw))
            raw = replace(raw, fields={name: object_column([*map(of.get, rows)]) for name, of in self._fields.items()})
        if not self.skipped:
            return raw
        kinds = listed(f"{kind}: {number}" for kind, number in self.skipped.most_common())
        text = f"{shown}: left out {number_of(self.skipped.total(), 'shape')} without a box ({kinds})."
        return replace(raw, notices=(Notice(text),))


def joined(raws: Sequence[RawAnnotations], shown: str) -> RawAnnotations:
    """Sheets of one format, from several files, as one."""
    if len(raws) == 1:
        return raws[0]
    filled = [raw for raw in raws if len(raw)] or raws
    if len({(raw.convention, raw.fractions) for raw in filled}) > 1:
        raise InputError(f"{shown}: its files write boxes in different ways. Open one of them.")
    # Each file may number its classes in its own way, so unless all lists agree, names replace the ids.
    shared = all(raw.names == raws[0].names for raw in raws)
    classes, class_index_of = indexed(key if shared else s.names.get(key, key) for s in raws for key in s.classes)
    images, image_of = indexed(ref for raw in raws for ref in raw.images)
    starts, class_starts, image_starts = np.cumsum(
        [(0, 0, 0), *((len(raw), len(raw.classes), len(raw.images)) for raw in raws)], axis=0
    ).T
    whole, part = raws[0].followed_by(*raws[1:]), np.repeat(np.arange(len(raws)), np.diff(starts))
    return replace(
        whole,
        class_index=class_index_of[whole.class_index + class_starts[part]],
        image=image_of[whole.image + image_starts[part]],
        row=np.arange(len(part)),
        convention=filled[0].convention,
        fractions=filled[0].fractions,
        outlines=filled[0].outlines,
        images=images,
        classes=classes,
        class_kind=filled[0].class_kind if shared else "names",
        names=raws[0].names if shared else {name: name for raw in raws for name in raw.names.values()},
        place=lambda row: raws[part[row]].place(int(row - starts[part[row]])),
        has_scores=any(raw.has_scores for raw in raws),
        notices=tuple(notice for raw in raws for notice in raw.notices),
        anonymous=False,
    )
