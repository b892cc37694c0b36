"""Plain text: a file an image, and a line a label with its class by name."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

import numpy as np

from boxlens.core.geometry import from_xyxy
from boxlens.core.wording import listed
from boxlens.io.pairing.classes import ids_of
from boxlens.io.parsing.attributes import as_number
from boxlens.io.parsing.numbers import NUMBER, trailing_numbers
from boxlens.io.writers.in_place import LineEditor
from boxlens.io.writers.label import Label
from boxlens.io.writers.labels import Export, Labels
from boxlens.io.writers.layout import without_photo_folder
from boxlens.io.writers.syntax import line_of

Words = list[str | float]


def write(labels: Labels) -> Export:
    """`class left top right bottom [difficult]`."""
    return text_files(labels, "", spelled, lambda label, name: [name, *label.box, *["difficult"] * label.ignored])


def text_files(
    labels: Labels, folder: str, spell: Callable[[str], str], words_of: Callable[[Label, str], Words]
) -> Export:
    """`spell` gives the nearest name that the format can hold, and `words_of` a label's line, given that name."""
    labels.require_pixels()
    names = distinct_spellings((labels.classes[index] for index in np.unique(labels.boxes.class_index)), spell)
    paths, renamed = labels.file_names(".txt", without_photo_folder)
    files = {
        folder + path: "".join(line_of(words_of(label, names[label.name])) for label in labels.on_image(image)).encode()
        for image, path in paths.items()
    }
    return Export(files, [*_spelling_note(names), *renamed])


def spelled(name: str) -> str:
    """Lines are read from the right, so a name may hold spaces unless it ends like a number."""
    words = name.split()
    return ("_" if NUMBER.fullmatch(words[-1]) else " ").join(words)


def distinct_spellings(names: Iterable[str], spell: Callable[[str], str]) -> dict[str, str]:
    """Two classes never become one."""
    spellings = {name: spell(name) for name in names}
    taken = {name for name, new in spellings.items() if name == new}
    for name in [name for name in spellings if name not in taken]:
        while spellings[name] in taken:
            spellings[name] += "_"
        taken.add(spellings[name])
    return spellings


def _spelling_note(names: dict[str, str]) -> Iterator[str]:
    if changed := [f"{name} as {new}" for name, new in names.items() if name != new]:
        yield f"Spaces separate the values of a line, so some classes are spelled otherwise: {listed(changed)}."


class Editor(LineEditor):
    """The notation, the unit, and class numbers in the place of names all stay."""

    def _cells(self, row: int) -> tuple[list[str], list[str], list[str]]:
        """The words before the box, those of the box, and those after it."""
        words, written = self.line(row).split(), self.part.raw.numbers[row].tolist()
        last = len(words) - 4 - (words[-1].lower() == "difficult")
        # A score or a flag may follow the box.
        is_followed = last > 1 and [*map(as_number, words[last - 1 : last + 3])] == written
        start = last - (is_followed and [*map(as_number, words[last : last + 4])] != written)
        return words[:start], words[start : start + 4], words[start + 4 :]

    def _class(self, label: Label) -> str:
        labels = self.labels
        number = labels.class_ids.get(label.name) if ids_of(labels.raw.classes) else None
        return self.source.class_keys.get(label.name) or (spelled(label.name) if number is None else str(number))

    def _numbers(self, label: Label) -> list[float]:
        unit = np.tile(label.image_size, 2) if self.labels.raw.fractions and label.image_size else 1
        numbers: list[float] = from_xyxy(np.divide(label.box, unit), self.source.convention).tolist()
        return numbers

    def rename(self, row: int, label: Label) -> None:
        raw = self.part.raw
        self.put(row, [self._class(label), *self.line(row).split()[len(raw.classes[raw.class_index[row]].split()) :]])

    def reshape(self, row: int, label: Label) -> None:
        before, _, after = self._cells(row)
        self.put(row, [*before, *self._numbers(label), *after])

    @cached_property
    def _after_box(self) -> list[str]:
        """In the source's first line: a score, or 0 or 1 for `difficult`, or neither."""
        first = next((part for part in self.source.parts if part.rows), None)
        return [word for word in Editor(self.source, first)._cells(0)[2] if NUMBER.fullmatch(word)] if first else []

    @property
    def _has_flags(self) -> bool:
        return bool(self._after_box) and not self.labels.raw.has_scores

    def set_crowd(self, row: int, label: Label) -> None:
        words = self.line(row).split()
        if not label.difficult:
            has_flag = self._has_flags and words[-1] == "0" and trailing_numbers(words) > 4
            self.put(row, [*words[: len(words) - has_flag], "1" if self._has_flags else "difficult"])
        self.note_crowd_as_difficult(label)

    def add(self, label: Label) -> None:
        flag: Words = [int(label.ignored)] if self._has_flags else ["difficult"] if label.ignored else []
        words: Words = [self._class(label), *self._numbers(label), *flag]
        if self.labels.raw.has_scores:
            # All lines have a score, or none has.
            words.insert(5 if self._after_box else 1, "1.0")
        self.append(words)
        self.note_crowd_as_difficult(label)
