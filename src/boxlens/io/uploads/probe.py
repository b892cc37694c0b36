"""A first look at dropped files: the format of each, and whether it has scores."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from boxlens.core.errors import AmbiguousInputError, InputError
from boxlens.core.file import File
from boxlens.io.parsing.document import UnrecognisedError
from boxlens.io.raw_annotations import Sheet
from boxlens.io.readers.reading import read_side
from boxlens.io.source import Side

_ENOUGH_OF_A_FOLDER = 5
_FORMAT_BY_SUFFIX = {".txt": "txt", ".xml": "voc", ".json": "labelme", ".csv": "csv"}


@dataclass(frozen=True)
class Kind:
    format: str | None
    """None for a file that cannot be read as it is."""
    scored: bool = False
    one_image: bool = False
    problem: str | None = None
    """Why the file holds no boxes at all."""


def kinds_of(files: Sequence[File], apart: bool = False) -> dict[File, Kind]:
    """A file that shows nothing is taken to be like those beside it, unless they are known to stand `apart`."""
    groups: dict[tuple[str, str], list[File]] = defaultdict(list)
    for file in files:
        groups[posixpath.dirname(file.name), file.suffix].append(file)
    kinds: dict[File, Kind] = {}
    for (folder, suffix), group in groups.items():
        # Loose files may have been picked from anywhere, so all are read.
        seen = _look_through(group, read_all=not folder)
        blank = Kind(_FORMAT_BY_SUFFIX.get(suffix), one_image=True)
        beside = [kind for kind in seen.values() if kind.one_image and not apart]
        usual = min(beside, key=lambda kind: kind.scored, default=blank)
        kinds |= {file: seen.get(file, usual) for file in group}
    return kinds


def _look_through(files: Sequence[File], read_all: bool) -> dict[File, Kind]:
    """A few files that agree speak for a large folder with one file an image."""
    seen: dict[File, Kind] = {}
    for file in files:
        if kind := _kind(file):
            seen[file] = kind
            if not read_all and kind.one_image and len(seen) == _ENOUGH_OF_A_FOLDER and set(seen.values()) == {kind}:
                break
    return seen


def _kind(file: File) -> Kind | None:
    """None for a file that could be either side's."""
    try:
        sheet = _read_somehow(Side("pred", file.shown, (file,)))
    except UnrecognisedError as error:
        return Kind(None, problem=str(error))
    except InputError:
        # Opening it will say what is wrong.
        return None if file.suffix == ".txt" else Kind(None)
    # Open Images gives every label a confidence of 1, and a 0 or 1 after a box may mean "difficult".
    scored = bool((np.isfinite(sheet.score) & ~np.isin(sheet.score, (0, 1))).any())
    if sheet.anonymous and not scored and (sheet.has_scores or not len(sheet)):
        return None
    return Kind(sheet.format, scored, sheet.anonymous)


def _read_somehow(side: Side) -> Sheet:
    """Any reading of an ambiguous table shows whether it has scores. The person is asked when it is opened."""
    try:
        return read_side(side)
    except AmbiguousInputError as error:
        _, options = error.choices[0]
        return read_side(side.with_options(options))
