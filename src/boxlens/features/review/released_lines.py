"""Tables, text files and file names as schema 1 read them, where they are read differently today."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from boxlens.core.arrays import Ints
from boxlens.core.errors import InputError
from boxlens.core.file import File
from boxlens.core.notices import AS_WRITTEN
from boxlens.core.wording import legible
from boxlens.features.review.identity import Identity, released_identity
from boxlens.io.files import is_clutter, unflagged_entry
from boxlens.io.parsing.columns import are_photo_names
from boxlens.io.parsing.document import Document, UnrecognisedError
from boxlens.io.parsing.syntax import syntax_of
from boxlens.io.raw_annotations import ImageRef, RawAnnotations, clean_name, indexed, joined
from boxlens.io.readers import table
from boxlens.io.readers.companions import box_files
from boxlens.io.readers.reading import read_source
from boxlens.io.source import AnnotationSource
from boxlens.io.writers.labels import Labels

_IMAGE_COLUMNS = (
    "filename imagename imagepath imagefile imgname imgpath filepath image img file path photo picture "
    "imageid imgid frame frameid"
)


class ReleasedReading:
    """`identity` is that of the labels as they were read then, with the rows that they have today."""

    def __init__(self, labels: Labels) -> None:
        self._names: dict[str, str] = {}
        self.divided: set[str] = set()
        """The stored names of images that have become several."""
        with suppress(InputError):
            if earlier := _earlier(labels):
                self.identity, old, rows = earlier
                names = defaultdict(set)
                for then, now in set(zip(old.image.tolist(), labels.raw.image[rows].tolist(), strict=True)):
                    names[old.images[then].name].add(labels.raw.images[now].name)
                self._names = {then: now.pop() for then, now in names.items() if len(now) == 1}
                self.divided = names.keys() - self._names.keys()
                return
        self.identity = released_identity(labels)

    def image_name(self, stored: str) -> str:
        """Today's name of an image. One that has become several keeps its name."""
        return self._names.get(stored, stored)


def _earlier(labels: Labels) -> tuple[Identity, RawAnnotations, Ints] | None:
    """The identity, the labels as they were read, and each one's row today. None if nothing here has changed."""
    files = tuple(filter(None, map(_under_released_name, labels.source.files)))
    is_renamed, source = files != labels.source.files, replace(labels.source, files=files)
    named = read_source(source) if is_renamed else labels.raw
    rows = _rows_today(named, labels.raw) if is_renamed else np.arange(len(named))
    if (old := _as_released(named, source)) is not None:
        identity = Identity(old)
    elif is_renamed:
        old, identity = named, released_identity(replace(labels, source=source, raw=named))
    else:
        return None
    identity.row = rows[identity.row]
    return identity, old, rows


def _under_released_name(file: File) -> File | None:
    """Bytes that were not UTF-8 became spaces, or in a zip %84 and the like. None if that made it a hidden file."""
    if file.path and not file.name.isascii():
        # Cleaning an image's name turns them into those spaces.
        on_disk = "/".join(file.path.parts[-len(file.name.split("/")) :])
        return replace(file, name=on_disk) if on_disk != file.name == legible(on_disk) else file
    if not (entry := unflagged_entry(file)) or entry.filename.isascii():
        return file
    name = entry.filename.encode("cp437", "replace").decode("utf-8", "backslashreplace").replace("\\x", "%")
    name = name.replace("\\", "/")
    if is_clutter(name):
        return None
    # An upload's names have another start than they have in the zip.
    own, parts = file.name.split("/"), name.split("/")
    name = "/".join([*own[: -len(parts)], *parts[-len(own) :]])
    return file if name == file.name else replace(file, name=name)


def _rows_today(old: RawAnnotations, today: RawAnnotations) -> Ints:
    def places(raw: RawAnnotations) -> Iterator[tuple[str, int]]:
        seen: Counter[str] = Counter()
        for place in map(raw.place, range(len(raw))):
            seen[place] += 1
            yield place, seen[place]

    row_at = {place: row for row, place in enumerate(places(today))}
    return np.array([row_at.get(place, 0) for place in places(old)], np.intp)


def _as_released(raw: RawAnnotations, source: AnnotationSource) -> RawAnnotations | None:
    as_written = replace(source, fixes=(*source.fixes, AS_WRITTEN))
    if raw.format == "yolo" and raw.outlines:
        # Poses without a kpt_shape were read as polygons.
        return read_source(as_written)
    if raw.format != "csv":
        return None
    documents = [*map(Document, box_files(source.files))]
    if source.columns and all(syntax_of(document) == "lines" for document in documents):
        # The image at the start of a row was read as part of the class.
        with suppress(InputError):
            if (lines := read_source(replace(as_written, format=None, columns=None))).format == "txt":
                return lines if len(lines) == len(raw) else None
    parts = []
    for document in documents:
        with suppress(UnrecognisedError):
            parts.append(_with_one_image_column(document, source))
    if not any(has_changed for _, has_changed in parts):
        return None
    old = joined([part for part, _ in parts], source.shown)
    return old if len(old) == len(raw) else None


def _with_one_image_column(document: Document, source: AnnotationSource) -> tuple[RawAnnotations, bool]:
    """A table whose images one column alone names, and whether that differs from today's reading."""
    raw, cells = table.read_with_cells(document, source.with_options({"box": source.box or "xyxy"}))
    names, rows = cells.header.names, cells.grid.rows()
    candidates = [names.index(name) for name in _IMAGE_COLUMNS.split() if name in names]
    candidates += [column for column in range(len(names)) if are_photo_names([row[column] for row in rows])]
    column = next(iter(candidates), None)

    def name_in(row: list[str]) -> str:
        return clean_name(document.file.stem_path if column is None else row[column])

    stems, _ = indexed(map(name_in, rows))
    if stems == [image.name for image in raw.images]:
        return raw, False
    position = {name: index for index, name in enumerate(stems)}
    folder = document.file.name.rpartition("/")[0] if column is not None and len(source.files) > 1 else ""
    is_id = column is not None and names[column] in ("imageid", "imgid", "frame", "frameid")
    return replace(
        raw,
        images=[ImageRef(f"{folder}/{name}" if folder and not is_id else name) for name in stems],
        image=np.array([position[name_in(row)] for row in cells.rows], np.intp),
        anonymous=column is None,
    ), True
