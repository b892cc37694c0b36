"""What a reader returns: one source's boxes as its files wrote them, before any pairing."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np

from boxlens.core.arrays import Flags, Floats, Ints
from boxlens.core.boxes import BoxTable
from boxlens.core.errors import AmbiguousInputError, InputError
from boxlens.core.geometry import Convention
from boxlens.core.notices import Notice, Question
from boxlens.core.table import Column, object_column
from boxlens.io.left_out import left_out, summed

MAX_NAME_LENGTH = 1000
Key = TypeVar("Key", bound=Hashable)
ClassKind = Literal["ids", "names", "either"]
_INVISIBLE = re.compile(r"[\x00-\x1f\x7f\xa0\u200b\u202f\ud800-\udfff\ufeff]")
_SET = re.compile(r"1([.,]0+)?|true|yes|y", re.IGNORECASE)


class ClassLists(NamedTuple):
    """What LVIS says of one image, by class name."""

    negative: frozenset[str]
    not_exhaustive: frozenset[str]


@dataclass(frozen=True)
class ImageRef:
    """An image as an annotation file names and describes it."""

    name: str
    size: tuple[float, float] | None = None
    id: str | None = None
    """COCO's image id. It equals `name` where the file gives nothing else."""
    alias: str | None = None
    """A second name, tried when `name` cannot be paired."""
    is_labelled: bool = True
    """False for an image that the file lists although nobody has annotated it."""
    sequence: str | None = None
    frame: int | None = None
    fields: Mapping[str, object] = field(default_factory=dict, compare=False)
    record: tuple[Any, ...] = field(default=(), compare=False)
    """Where it is in its file, in terms that the format's reader and writer share."""
    class_lists: ClassLists | None = field(default=None, compare=False)


@dataclass(frozen=True, eq=False)
class RawAnnotations(BoxTable):
    """N boxes in the units and the order of their files. Make one with `new_annotations` or `AnnotationsBuilder`."""

    format: str
    convention: Convention
    images: Sequence[ImageRef]
    classes: Sequence[str]
    """The distinct class names or class ids, as written."""
    image: Ints
    """`(N,)` positions in `images`."""
    class_index: Ints
    """`(N,)` positions in `classes`."""
    numbers: Floats
    """`(N, 4)`: the coordinates of each box, in `convention`."""
    score: Floats
    """`(N,)`, NaN for a box without a score."""
    crowd: Flags
    difficult: Flags
    size_area: Floats
    """`(N,)`: the area that the file states, such as COCO's `area`. NaN where it states none."""
    row: Ints
    """`(N,)`: each box's position in reading order, which selecting rows leaves unchanged."""
    place: Callable[[int], str]
    """Given a `row`, names its file and its line or record, for messages."""
    has_scores: bool
    fractions: bool = False
    """The coordinates are fractions of the image size, not pixels."""
    class_kind: ClassKind = "names"
    """Whether `classes` holds class ids, class names, or values that could be either."""
    names: Mapping[str, str] = field(default_factory=dict)
    """The class list: class names by class id."""
    notices: tuple[Notice, ...] = ()
    questions: tuple[Question, ...] = ()
    notation_error: AmbiguousInputError | None = None
    """The file does not say its notation, and `convention` is a guess. Raised unless the matches decide."""
    from_model: bool = False
    """The file itself says that these are predictions, whether or not they have scores."""
    anonymous: bool = False
    """There is one image, and its name says little: it is that of the file, which is often just labels.txt."""
    outlines: bool = False
    """Some boxes come from polygons or poses."""
    masks_only: bool = False
    """The files give masks and no boxes. `numbers` and `size_area` were measured on the masks."""
    sizes_stated: bool = False
    """See `Boxes.sizes_stated`."""
    has_keypoints: bool = False
    frequencies: Mapping[str, str] | None = None
    """By class name. None unless the images have LVIS's `class_lists`."""
    listed_names: Mapping[str, str] = field(default_factory=dict)
    """The class list that those two take their names from. `names` may be replaced by another."""
    records: Column | None = None
    """Under `AnnotationSource.keeps_records`: for each box, a list with the place of each of its shapes in the file."""

    def __len__(self) -> int:
        return len(self.row)


def indexed(values: Iterable[Key]) -> tuple[list[Key], Ints]:
    """The distinct values in order of appearance, and each value's position among them."""
    if isinstance(values, np.ndarray) and values.dtype.kind == "i" and len(values):
        low = int(values.min())
        if (span := int(values.max()) - low + 1) <= 4 * len(values):
            return _indexed_by_table(values - low, span, low)
        values = values.tolist()
    # The dict numbers each new value itself, which avoids a Python loop over the values.
    positions: dict[Key, int] = defaultdict(count().__next__)
    index = np.fromiter(map(positions.__getitem__, values), np.intp)
    return list(positions), index


def _indexed_by_table(offsets: Ints, span: int, low: int) -> tuple[list[Any], Ints]:
    table = np.full(span, len(offsets))
    np.minimum.at(table, offsets, np.arange(len(offsets)))
    distinct = offsets[np.sort(table[table < len(offsets)])]
    table[distinct] = np.arange(len(distinct))
    return (distinct + low).tolist(), table[offsets]


def clean_name(value: object) -> str:
    """A name or id as text: trimmed, in one Unicode form, with plain spaces for invisible characters."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if (text := str(value)[:MAX_NAME_LENGTH]).isascii() and text.isprintable():
        return text.strip()
    return unicodedata.normalize("NFC", _INVISIBLE.sub(" ", text)).strip()


def stated_size(width: float | None, height: float | None) -> tuple[float, float] | None:
    """The image size that a file gives, or None if it is unusable. Tools write 0 for an unknown size."""
    return (width, height) if width and height and 0 < width < 1e9 and 0 < height < 1e9 else None


def is_set(flag: object) -> bool:
    """Whether a value from a file means "yes": 1, true, yes or y."""
    return _SET.fullmatch(str(flag).strip()) is not None


def new_annotations(
    format_name: str,
    convention: Convention,
    images: Sequence[ImageRef],
    image: Ints,
    written_classes: Iterable[Hashable],
    numbers: Floats,
    place: Callable[[int], str],
    score: Floats | None = None,
    crowd: Flags | None = None,
    difficult: Flags | None = None,
    size_area: Floats | None = None,
) -> RawAnnotations:
    """Builds `RawAnnotations` from whole columns, for N boxes.

    Args:
        format_name: The reader's `name`.
        convention: What the four numbers of a box mean.
        images: Every image that the files list, with or without boxes.
        image: `(N,)` positions in `images`.
        written_classes: Each box's class name or class id, as written.
        numbers: `(N, 4)` coordinates, or the same values flat.
        place: Given a row, names its file and its line or record.
        score: `(N,)`, NaN for a box without a score.
        crowd: `(N,)` crowd flags.
        difficult: `(N,)` difficult flags.
        size_area: `(N,)` areas as the file states them.

    Raises:
        InputError: A box has an empty class.
    """
    distinct, class_index = indexed(written_classes)
    classes, merged = indexed(map(clean_name, distinct))
    class_index, box_count = merged[class_index], len(class_index)
    if "" in classes:
        raise InputError(f"{place(int(np.argmax(class_index == classes.index(''))))}: expected a class, found none.")
    crowds, difficults = (np.zeros(box_count, bool) if flags is None else flags for flags in (crowd, difficult))
    scores, areas = (np.full(box_count, np.nan) if column is None else column for column in (score, size_area))
    return RawAnnotations(
        format_name,
        convention,
        images,
        classes,
        image,
        class_index,
        numbers.reshape(box_count, 4),
        scores,
        crowds,
        difficults,
        areas,
        np.arange(box_count),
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
        """The collected boxes. `shown` names the file in the notice about skipped shapes."""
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
            fields = {name: object_column([*map(by_row.get, rows)]) for name, by_row in self._fields.items()}
            raw = replace(raw, fields=fields)
        if not self.skipped:
            return raw
        return replace(raw, notices=(left_out(shown, "without a box", self.skipped, ""),))


def joined(parts: Sequence[RawAnnotations], shown: str) -> RawAnnotations:
    """Concatenates the raw annotations of several files of one format.

    Args:
        parts: Those of each file; at least one.
        shown: How a message names the source.

    Raises:
        InputError: The files differ in their box convention or their unit.
    """
    if len(parts) == 1:
        return parts[0]
    filled = [part for part in parts if len(part)] or parts
    if len({(part.convention, part.fractions) for part in filled}) > 1:
        raise InputError(f"{shown}: its files write boxes in different ways. Open one of them.")
    # Each file may number its classes in its own way, so unless all lists agree, names replace the ids.
    same_class_list = all(part.names == parts[0].names for part in parts)
    classes, class_index_of = indexed(
        key if same_class_list else part.names.get(key, key) for part in parts for key in part.classes
    )
    images, image_of = indexed(ref for part in parts for ref in part.images)
    starts, class_starts, image_starts = np.cumsum(
        [(0, 0, 0), *((len(part), len(part.classes), len(part.images)) for part in parts)], axis=0
    ).T
    lvis = [part.frequencies for part in parts if part.frequencies is not None]
    whole, part_of = parts[0].followed_by(*parts[1:]), np.repeat(np.arange(len(parts)), np.diff(starts))
    return replace(
        whole,
        class_index=class_index_of[whole.class_index + class_starts[part_of]],
        image=image_of[whole.image + image_starts[part_of]],
        row=np.arange(len(part_of)),
        convention=filled[0].convention,
        fractions=filled[0].fractions,
        outlines=filled[0].outlines,
        masks_only=all(part.masks_only for part in filled),
        sizes_stated=all(part.sizes_stated for part in filled),
        has_keypoints=any(part.has_keypoints for part in parts),
        frequencies={name: each for own in lvis for name, each in own.items()} if lvis else None,
        images=images,
        classes=classes,
        class_kind=filled[0].class_kind if same_class_list else "names",
        names=parts[0].names if same_class_list else {name: name for part in parts for name in part.names.values()},
        place=lambda row: parts[part_of[row]].place(int(row - starts[part_of[row]])),
        has_scores=any(part.has_scores for part in parts),
        notices=summed((notice for part in parts for notice in part.notices), shown),
        questions=tuple(question for part in parts for question in part.questions),
        anonymous=False,
    )
