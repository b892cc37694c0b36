"""The files that labels came from, read again so that each label can be traced to its record."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from boxlens.core.errors import InputError
from boxlens.core.file import File
from boxlens.io.parsing.document import Document
from boxlens.io.raw_annotations import RawAnnotations, clean_name, joined
from boxlens.io.readers.companions import box_files
from boxlens.io.readers.reader import FileReader
from boxlens.io.readers.reading import file_parts, read_source
from boxlens.io.readers.registry import format_of
from boxlens.io.source import AnnotationSource
from boxlens.io.writers.labels import Labels


class SourceChangedError(InputError):
    """The files are no longer those that the labels were read from."""


@dataclass(frozen=True)
class Part:
    """One file and its share of the labels' raw annotations."""

    document: Document
    raw: RawAnnotations
    rows: list[int]
    """For each row of `raw`, its row in the whole."""
    origins: list[int]
    """For each image of `raw`, its position in the whole."""


def parts_of(labels: Labels) -> list[Part]:
    """Raises `SourceChangedError`, since records are found by their position."""
    source, reader = labels.source, format_of(labels.raw)
    try:
        # In memory, so that what is checked here is what gets edited.
        held = {file: replace(file, opener=File.in_memory("", file.read()).opener) for file in box_files(source.files)}
        source = replace(source, files=tuple(held.get(file, file) for file in source.files), keeps_records=True)
        if isinstance(reader, FileReader):
            files = list(file_parts(source, reader))
            whole = joined([raw for _, raw in files], source.shown) if files else None
        else:
            whole = read_source(source)
    except InputError as error:
        raise SourceChangedError(str(error)) from None
    if whole is None or not _is_as_read(whole, labels):
        raise SourceChangedError(f"{source.shown}: has changed since it was opened. Open it again.")
    return list(_numbered(files, whole) if isinstance(reader, FileReader) else _by_image(whole, source))


def has_changed(labels: Labels) -> bool:
    """Whether the files of `labels` now hold other boxes, classes or images, or cannot be read."""
    try:
        parts_of(labels)
    except SourceChangedError:
        return True
    return False


def _numbered(files: list[tuple[Document, RawAnnotations]], whole: RawAnnotations) -> Iterator[Part]:
    origins, start = {ref: index for index, ref in enumerate(whole.images)}, 0
    for document, raw in files:
        own = range(len(raw.images)) if len(files) == 1 else (origins[ref] for ref in raw.images)
        yield Part(document, raw, list(range(start, start := start + len(raw))), list(own))


def _by_image(whole: RawAnnotations, source: AnnotationSource) -> Iterator[Part]:
    """For text files, which are read together. Each is one image."""
    text_last = sorted(box_files(source.files), key=lambda file: file.suffix == ".txt")
    files = {clean_name(file.stem_path): file for file in text_last}
    order = np.argsort(whole.image, kind="stable")
    bounds = np.searchsorted(whole.image[order], np.arange(len(whole.images) + 1)).tolist()
    for origin, ref in enumerate(whole.images):
        rows = order[bounds[origin] : bounds[origin + 1]]
        yield Part(Document(files[ref.name]), whole[rows], rows.tolist(), [origin])


def _is_as_read(now: RawAnnotations, labels: Labels) -> bool:
    read = labels.raw
    return (
        np.array_equal(now.numbers, read.numbers, equal_nan=True)
        and all(np.array_equal(getattr(now, name), getattr(read, name)) for name in ("class_index", "image", "crowd"))
        and (now.classes, now.images) == (read.classes, read.images)
        # A class list that was passed, or that lies beside a file with no categories, is not the file's own.
        and (now.names == read.names or bool(labels.source.names) or not now.names)
    )
