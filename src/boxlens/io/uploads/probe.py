"""A first look at dropped files: the format of each, and whether it has scores."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from boxlens.core.errors import AmbiguousInputError, InputError
from boxlens.core.file import File
from boxlens.io.parsing.columns import Header, are_photo_names
from boxlens.io.parsing.delimited import first_row_as_head
from boxlens.io.parsing.document import Document, UnrecognisedError
from boxlens.io.raw_annotations import RawAnnotations
from boxlens.io.readers.reader import Format
from boxlens.io.readers.reading import read_source
from boxlens.io.readers.records.readers import READERS as RECORD_READERS
from boxlens.io.readers.registry import READERS, format_of
from boxlens.io.source import AnnotationSource

_ENOUGH_OF_A_FOLDER = 5


@dataclass(frozen=True)
class FileProbe:
    format: Format | None
    """None for a file that cannot be read as it is."""
    scored: bool = False
    one_image: bool = False
    """The file describes a single image, as in formats with one file an image."""
    problem: str | None = None
    """Why the file was not recognised as boxes, if it was not."""
    is_blank: bool = False
    """It names no image and has no box, like the `[]` of a model that found nothing."""


def probe_files(files: Sequence[File], apart: bool = False) -> dict[File, FileProbe]:
    """Finds the format of each file, and whether it has scores.

    Args:
        files: The files that may hold boxes.
        apart: The files are known to be unrelated. Otherwise one that gives no clue, such as an empty one, is
            taken to be like the others in its folder.
    """
    groups: dict[tuple[str, str], list[File]] = defaultdict(list)
    for file in files:
        groups[posixpath.dirname(file.name), file.suffix].append(file)
    probes: dict[File, FileProbe] = {}
    for (folder, suffix), group in groups.items():
        # Loose files may have been picked from anywhere, so all are read.
        seen = _probe_folder(group, read_all=not folder)
        if any(probe.one_image and probe.format in RECORD_READERS and not probe.is_blank for probe in seen.values()):
            seen = {file: probe for file, probe in seen.items() if not probe.is_blank}
        blank = FileProbe(_likely_format(suffix), one_image=True)
        beside = [probe for probe in seen.values() if probe.one_image and not apart]
        usual = min(beside, key=lambda probe: probe.scored, default=blank)
        probes |= {file: seen.get(file, usual) for file in group}
    return probes


def looks_like_metadata(file: File, probe: FileProbe) -> bool:
    """A table with one row for each image, whose header names no box."""
    if file.suffix not in (".csv", ".tsv") or (probe.format and probe.format.name != "csv"):
        return False
    try:
        head = first_row_as_head(Document(file))
    except InputError:
        return False
    header = Header(head.names)
    # Four numbers under other names may be a box, if a class or a score stands beside them.
    if header.box or (probe.format and (header.candidates["label"] or header.candidates["score"])):
        return False
    naming = [column for key in ("image", "image_id", "video", "frame") for column in header.candidates[key][:1]]
    naming = naming or [0] * are_photo_names([row[0] for row in head.sample])
    keys = {tuple(row[column] for column in naming if column < len(row)) for row in head.sample}
    return 0 < len(naming) < len(head.names) and 0 < len(keys) == len(head.sample)


def _likely_format(suffix: str) -> Format | None:
    """For a file that gives no clue, such as an empty one: the most general format with one file an image."""
    readers = [reader for reader in reversed(READERS) if suffix in reader.suffixes]
    return max(readers, key=lambda reader: reader.file_per_image, default=None)


def _probe_folder(files: Sequence[File], read_all: bool) -> dict[File, FileProbe]:
    """Probes the files. In a folder with one file an image, it stops once the first few agree."""
    seen: dict[File, FileProbe] = {}
    for file in files:
        if probe := _probe(file):
            seen[file] = probe
            if not read_all and probe.one_image and len(seen) == _ENOUGH_OF_A_FOLDER and set(seen.values()) == {probe}:
                break
    return seen


def _probe(file: File) -> FileProbe | None:
    """None for a file that could hold either labels or predictions."""
    try:
        raw = _read_with_first_choice(AnnotationSource("pred", file.shown, (file,)))
    except UnrecognisedError as error:
        return FileProbe(None, problem=str(error))
    except InputError:
        # Opening it will say what is wrong.
        return None if file.suffix == ".txt" else FileProbe(None)
    # Open Images gives every label a confidence of 1, and a 0 or 1 after a box may mean "difficult".
    scored = raw.from_model or bool((np.isfinite(raw.score) & ~np.isin(raw.score, (0, 1))).any())
    if raw.anonymous and not scored and (raw.has_scores or not len(raw)):
        return None
    # The empty file of a class belongs with those of the other classes.
    is_blank = not len(raw) and (raw.anonymous or not raw.images) and not format_of(raw).file_per_class
    return FileProbe(format_of(raw), scored, raw.anonymous, is_blank=is_blank)


def _read_with_first_choice(source: AnnotationSource) -> RawAnnotations:
    """Any reading of an ambiguous table shows whether it has scores. The person is asked when it is opened."""
    try:
        return read_source(source)
    except AmbiguousInputError as error:
        _, options = error.choices[0]
        return read_source(source.with_options(options))
