"""Listing the files of a folder or a zip. Nothing is ever unpacked to disk."""

import io
import os
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO

from boxlens.core.errors import InputError
from boxlens.core.file import MAX_FILE_BYTES, File, check_size, reading
from boxlens.core.wording import legible

MAX_FILES = 500_000
MAX_UNZIPPED_BYTES = 50 * 1024**3
MAX_ZIP_RATIO = 200
MAX_DEPTH = 32
# Small files may compress as well as they like; only large ones can be bombs.
_HARMLESS_BYTES = 64 * 1024**2
_ZIP_UTF8_FLAG = 0x800
_ZIP64_END = b"PK\x06\x06"
# A zip ends with a comment of up to 64 KB, and the records before it are shorter than this margin.
_ZIP_TAIL_BYTES = 2**16 + 256
_CLUTTER = ("__MACOSX", "Thumbs.db", "desktop.ini")


def files_at(path: str | os.PathLike[str]) -> list[File]:
    """The file at `path`, or all that are in the folder or zip there, in name order."""
    root = Path(path)
    with reading(str(root)):
        if root.is_dir():
            return sorted(_walk(root), key=lambda file: file.name)
        if not root.exists():
            raise InputError(f"{root}: no such file or folder.")
        if root.is_fifo():
            return unzipped([_piped(root)])
    return unzipped([File.on_disk(root)])


def _piped(path: Path) -> File:
    """A pipe can be read only once, and readers open a file several times."""
    with path.open("rb") as stream:
        content = io.BytesIO()
        while content.tell() <= MAX_FILE_BYTES and (piece := stream.read(2**20)):
            content.write(piece)
    check_size(str(path), content.tell())
    return replace(File.in_memory(legible(path.name), content.getvalue()), shown=legible(str(path)))


def unzipped(files: Iterable[File]) -> list[File]:
    """The same files, with each zip replaced by its entries and system clutter left out."""
    found: list[File] = []
    for file in files:
        if file.suffix == ".zip":
            found += _entries(file)
            _check_extent(f"{file.shown}, with the files before it", len(found), 0)
        elif not is_clutter(file.name):
            found.append(file)
    return sorted(found, key=lambda file: file.name)


def is_clutter(name: str) -> bool:
    return any(part in _CLUTTER or (part.startswith(".") and part != ".") for part in name.split("/"))


def _walk(root: Path) -> Iterator[File]:
    count, seen, absolute = 0, set(), root.absolute()
    # Data sets often link to their photos, so links are followed, but each folder only once.
    for folder, subfolders, names in os.walk(root, followlinks=True):
        real, inside = os.path.realpath(folder), Path(folder).relative_to(root)
        if real in seen:
            subfolders.clear()
            continue
        seen.add(real)
        subfolders[:] = sorted(name for name in subfolders if not is_clutter(name))
        count += len(names)
        _check_extent(str(root), count, len(inside.parts))
        for name in names:
            if not is_clutter(name):
                file = File.on_disk(Path(folder, name), (inside / name).as_posix())
                yield replace(file, listed_in=(absolute, file.name))


def _check_extent(shown: str, count: int, depth: int) -> None:
    if count > MAX_FILES:
        raise InputError(f"{shown}: holds more than the limit of {MAX_FILES:,} files.")
    if depth > MAX_DEPTH:
        raise InputError(f"{shown}: folders are nested deeper than the limit of {MAX_DEPTH}.")


class _Archive(zipfile.ZipFile):
    """A zip that is opened again after pickling, so that a data set with zipped photos can be pickled."""

    def __init__(self, file: File) -> None:
        self.fp = None  # `__del__` needs it, also where the file cannot be opened.
        stream = file.opener()
        # ZipFile builds every entry at once. Folders are entries too, so the exact count comes afterwards.
        _check_extent(file.shown, _stated_entries(stream) // 2, 0)
        super().__init__(stream)
        self._file = file

    def __reduce__(self) -> tuple[type, tuple[File]]:
        return _Archive, (self._file,)


def _stated_entries(stream: IO[bytes]) -> int:
    """From the record that ends a zip of more than 65,535 entries; 0 without one."""
    stream.seek(max(0, stream.seek(0, os.SEEK_END) - _ZIP_TAIL_BYTES))
    _, found, record = stream.read().rpartition(_ZIP64_END)
    # The locator that follows tells the record from the same four bytes inside a photo.
    return int.from_bytes(record[28:36], "little") if found and record[52:56] == b"PK\x06\x07" else 0


def _entries(archive_file: File) -> Iterator[File]:
    shown = archive_file.shown
    with reading(shown):
        archive = _Archive(archive_file)
    entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    total, packed = sum(e.file_size for e in entries), sum(e.compress_size for e in entries)
    if total > min(MAX_UNZIPPED_BYTES, max(_HARMLESS_BYTES, packed * MAX_ZIP_RATIO)):
        raise InputError(
            f"{shown}: would unzip to {total >> 20:,} MB. The limit is {MAX_UNZIPPED_BYTES >> 30} GB, "
            f"and {MAX_ZIP_RATIO} times the size of the zip."
        )
    for entry in entries:
        name = _entry_name(entry)
        parts = name.split("/")
        _check_extent(shown, len(entries), len(parts) - 1)
        if name.startswith("/") or ".." in parts:
            raise InputError(f"{shown}: the entry {name} points outside the zip.")
        check_size(f"{shown}/{name}", entry.file_size)
        if not is_clutter(name):
            listed_in = (archive_file.path, name) if archive_file.path else None
            yield File(name, f"{shown}/{name}", partial(archive.open, entry), listed_in=listed_in)


def unflagged_entry(file: File) -> zipfile.ZipInfo | None:
    """The zip entry of this file, if the zip does not say that its name is UTF-8."""
    entry = next(iter(getattr(file.opener, "args", ())), None)
    return entry if isinstance(entry, zipfile.ZipInfo) and not entry.flag_bits & _ZIP_UTF8_FLAG else None


def _entry_name(entry: zipfile.ZipInfo) -> str:
    name = entry.filename
    if not entry.flag_bits & _ZIP_UTF8_FLAG:
        # macOS writes UTF-8 names without setting the flag, which zipfile then takes for code page 437.
        with suppress(UnicodeError):
            return name.encode("cp437").decode().replace("\\", "/")
        # In Shift-JIS a character may end in the byte of a backslash, which would leave a hidden file called ".txt".
        name = re.sub(r"(?<=[^\x00-\x7f])\\(?=\.)", "_", name)
    return name.replace("\\", "/")
