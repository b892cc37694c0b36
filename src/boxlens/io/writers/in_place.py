"""Labels written back into the files that they came from, with only the edited records touched.

This module finds what differs between the labels and their files. A format adds a `FileEditor`, which makes one such
change in one file. A file without a change is copied byte for byte.
"""

import posixpath
import re
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from boxlens.core.arrays import Flags, Floats, Ints
from boxlens.core.file import File
from boxlens.core.geometry import Convention, to_xyxy
from boxlens.core.notices import AS_WRITTEN
from boxlens.core.wording import number_of
from boxlens.io.pairing.assembly import MAX_COORDINATE
from boxlens.io.pairing.classes import pair_classes
from boxlens.io.pairing.image_names import file_names, split_suffix
from boxlens.io.pairing.quadrilaterals import repaired
from boxlens.io.parsing.document import Document
from boxlens.io.readers.registry import format_of
from boxlens.io.source import NO_PREDICTIONS
from boxlens.io.writers.label import Label
from boxlens.io.writers.labels import ADDED, Export, Labels
from boxlens.io.writers.layout import common_folder
from boxlens.io.writers.source_files import Part, parts_of
from boxlens.io.writers.syntax import line_of

_SAME = 1e-6
"""In pixels."""


class Source:
    """The labels and their files, for what an editor must know beyond its own file."""

    def __init__(self, labels: Labels) -> None:
        self.labels, self.parts = labels, parts_of(labels)
        self._tally: Counter[tuple[str, str, str]] = Counter()

    def note(self, noun: str, plural: str, rest: str) -> None:
        """Counts one more towards a sentence of `notes`."""
        self._tally[noun, plural, rest] += 1

    def notes(self) -> list[str]:
        return [f"{number_of(count, noun, plural)} {rest}" for (noun, plural, rest), count in self._tally.items()]

    @cached_property
    def convention(self) -> Convention:
        """Text has no notation of its own, so it keeps the one that it was read in."""
        raw = self.labels.raw
        return raw.convention if format_of(raw).fixed_notation else self.labels.source.box or raw.convention

    @cached_property
    def class_names(self) -> list[str]:
        """What each of the files' own `classes` means without a repair."""
        labels = self.labels
        only_names = replace(labels.raw[:0], classes=[], names=labels.class_list)
        paired = pair_classes(labels.raw, only_names, replace(labels.source, fixes=(AS_WRITTEN,)), NO_PREDICTIONS)
        return [paired.classes[index] for index in paired.gt_class_index]

    @cached_property
    def class_keys(self) -> dict[str, str]:
        """By name: how the files write the classes that they use."""
        return dict(zip(self.class_names, self.labels.raw.classes, strict=True))


class FileEditor(ABC):
    """One file of a format. `row` is a row of `part.raw`, and a label is in pixels."""

    suffix: ClassVar[str]

    def __init__(self, source: Source, part: Part) -> None:
        self.source, self.part, self.labels = source, part, source.labels
        self._positions = {origin: position for position, origin in enumerate(part.origins)}

    @classmethod
    def accepts(cls, source: Source) -> bool:
        """If not, the labels are written as new files."""
        return True

    @classmethod
    def changes_every_file(cls, labels: Labels) -> bool:
        return False

    @classmethod
    def blank(cls, labels: Labels, image: int) -> bytes:
        """In a format with a file an image: that of an image without labels."""
        return b""

    @classmethod
    def laid_out(cls, source: Source, contents: Mapping[int, bytes]) -> Export | None:
        """For a format with folders and lists of its own: all its files, given that of each image."""
        return None

    def position_of(self, image: int) -> int | None:
        """Where an image of the labels is among this file's."""
        origin = self.labels.images[image].origin
        return None if origin is None else self._positions.get(origin)

    def records(self, row: int) -> list[tuple[int, ...]]:
        """Where the reader found the shapes of one label."""
        assert self.part.raw.records is not None
        found: list[tuple[int, ...]] = self.part.raw.records[row]
        return found

    @abstractmethod
    def rename(self, row: int, label: Label) -> None: ...

    @abstractmethod
    def reshape(self, row: int, label: Label) -> None: ...

    @abstractmethod
    def set_crowd(self, row: int, label: Label) -> None: ...

    @abstractmethod
    def remove(self, row: int) -> None: ...

    @abstractmethod
    def add(self, label: Label) -> None: ...

    @abstractmethod
    def content(self) -> bytes: ...

    def note_crowd_as_difficult(self, label: Label) -> None:
        if label.crowd:
            rest = "marked “difficult”, the nearest that this format has."
            self.source.note("crowd region is", "crowd regions are", rest)


class LineEditor(FileEditor):
    """A text file with one label a line."""

    suffix = ".txt"

    def __init__(self, source: Source, part: Part) -> None:
        super().__init__(source, part)
        self._lines = part.document.text.splitlines(keepends=True)
        self._end = "\r\n" if "\r\n" in part.document.text else "\n"

    def _line(self, row: int) -> int:
        raw = self.part.raw
        return int(re.findall(r", line (\d+)", raw.place(int(raw.row[row])))[-1]) - 1

    def line(self, row: int) -> str:
        return self._lines[self._line(row)]

    def put(self, row: int, words: list[str | float]) -> None:
        old = self.line(row)
        self._lines[self._line(row)] = line_of(words, old[len(old.rstrip()) :])

    def append(self, words: list[str | float]) -> None:
        if (text := "".join(self._lines)) and not text.endswith(("\n", "\r")):
            self._lines.append(self._end)
        self._lines.append(line_of(words, self._end))

    def remove(self, row: int) -> None:
        self._lines[self._line(row)] = ""

    def content(self) -> bytes:
        return "".join(self._lines).encode()


@dataclass(frozen=True)
class _Edits:
    """Each column is by the row of the files."""

    index: list[int]
    """Its place among the labels' boxes."""
    renamed: Flags
    reshaped: Flags
    marked: Flags
    removed: Flags

    @classmethod
    def of(cls, source: Source) -> "_Edits":
        labels, raw, boxes = source.labels, source.labels.raw, source.labels.boxes
        own = np.flatnonzero(boxes.row != ADDED)
        rows, kept = boxes.row[own], boxes[own]
        index, (renamed, reshaped, marked) = np.full(len(raw), -1), np.zeros((3, len(raw)), bool)
        index[rows] = own
        names, old_names = np.array(labels.classes, object), np.array(source.class_names, object)
        renamed[rows] = names[kept.class_index] != old_names[raw.class_index[rows]]
        sizes = np.full((len(raw.images), 2), np.nan)
        is_open = np.zeros(len(raw.images), bool)
        for image in (each for each in labels.images if each.origin is not None):
            sizes[image.origin], is_open[image.origin] = image.size or np.nan, True
        unit = sizes[raw.image] if raw.fractions else np.ones((len(raw), 2))
        xyxy = to_xyxy(raw.numbers, source.convention) * np.tile(unit, 2)
        turned = None if raw.corners is None else repaired(raw.corners * unit[:, None])
        corners = _sorted(turned.corners if turned else None, rows)
        reshaped[rows] = _differ(xyxy[rows], kept.xyxy) | _differ(corners, _sorted(boxes.corners, own))
        crowd = raw.crowd if raw.ignore is None or labels.source.is_as_written else raw.crowd | raw.ignore
        marked[rows] = kept.crowd != crowd[rows]
        # A record that was left out on reading was never judged, so it stays.
        was_loaded = (np.abs(raw.numbers) < MAX_COORDINATE).all(axis=1) & is_open[raw.image]
        if turned:
            was_loaded &= ~turned.flat
        return cls(index.tolist(), renamed, reshaped, marked, (index < 0) & was_loaded)

    @cached_property
    def touched(self) -> Flags:
        return self.renamed | self.reshaped | self.marked | self.removed

    def apply(self, editor: FileEditor) -> None:
        part = editor.part
        for row in np.flatnonzero(self.touched[part.rows]).tolist():
            if self.removed[whole_row := part.rows[row]]:
                editor.remove(row)
                continue
            label = editor.labels.label(self.index[whole_row])
            if self.reshaped[whole_row]:
                editor.reshape(row, label)
                if part.raw.mask is not None and part.raw.mask[row] and not (label.mask or label.corners):
                    rest = "mask, which no longer fits and has to be drawn again."
                    editor.source.note("edited box loses its", "edited boxes lose their", rest)
            if self.renamed[whole_row]:
                editor.rename(row, label)
            if self.marked[whole_row]:
                editor.set_crowd(row, label)


def _sorted(corners: Floats | None, rows: Ints) -> Floats:
    """Numbers that tell quadrilaterals apart, whatever the order of their corners."""
    points = np.full((len(rows), 4, 2), np.nan) if corners is None else corners[rows]
    x, y = points[..., 0], points[..., 1]
    return np.hstack([np.sort(x), np.sort(y), np.sort(x + y)])


def _differ(first: Floats, second: Floats) -> Flags:
    return np.asarray(~np.isclose(first, second, rtol=0, atol=_SAME, equal_nan=True).all(axis=1))


def write(labels: Labels, editor: type[FileEditor]) -> Export | None:
    """None where the files cannot take the labels. Raises `SourceChangedError`."""
    source = Source(labels)
    if not editor.accepts(source):
        return None
    edits, parts, is_per_image = _Edits.of(source), source.parts, format_of(labels.raw).file_per_image
    if labels.raw.fractions:
        # Raises if a box was added on an image of unknown size.
        labels.fractions(labels.boxes)
    part_of: dict[int | None, int] = {origin: number for number, part in enumerate(parts) for origin in part.origins}
    added: dict[int, list[Label]] = defaultdict(list)
    new_images: dict[int, list[Label]] = defaultdict(list)
    for label in map(labels.label, np.flatnonzero(labels.boxes.row == ADDED).tolist()):
        origin = labels.images[label.image].origin
        (new_images[label.image] if origin is None and is_per_image else added[part_of.get(origin, 0)]).append(label)

    def edited(part: Part, additions: list[Label]) -> bytes:
        if not (additions or edits.touched[part.rows].any() or editor.changes_every_file(labels)):
            return part.document.file.read()
        edits.apply(file := editor(source, part))
        for label in additions:
            file.add(label)
        return file.content()

    contents = [edited(part, added[number]) for number, part in enumerate(parts)]
    new = {image: edited(_blank_part(labels, editor, image), additions) for image, additions in new_images.items()}
    if is_per_image:
        origins = {image: labels.images[image].origin for image in labels.written_images}
        by_image = {image: new[image] if at is None else contents[part_of[at]] for image, at in origins.items()}
        if laid_out := editor.laid_out(source, by_image):
            return replace(laid_out, notes=[*source.notes(), *laid_out.notes])
    names = _file_names(parts, [labels.photo_names[image] for image in new], editor.suffix, is_per_image)
    return Export(dict(zip(names, [*contents, *new.values()], strict=True)), source.notes())


def _blank_part(labels: Labels, editor: type[FileEditor], image: int) -> Part:
    return Part(Document(File.in_memory(f"new{editor.suffix}", editor.blank(labels, image))), labels.raw[:0], [], [])


def _file_names(parts: list[Part], new_photos: list[str], suffix: str, is_per_image: bool) -> Iterator[str]:
    """The source's own. The file of a further image lies in the folder that they share."""
    # The extension of a photo is put on because `file_names` takes one off, and a.jpg.txt must keep its own.
    own = [f"{part.document.file.stem_path}.jpg" for part in parts]
    folder = common_folder(own) if is_per_image else ""
    return file_names([*own, *(folder + split_suffix(posixpath.basename(name))[0] for name in new_photos)], suffix)
