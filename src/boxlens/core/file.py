"""One type for a file on disk, in a zip or in memory."""

import io
import json
import lzma
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from boxlens.core.errors import InputError

MAX_FILE_BYTES = 2 * 1024**3
_READ_ERRORS = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)


@dataclass(frozen=True, eq=False)
class File:
    name: str
    """The path inside its folder, zip or upload, with forward slashes."""
    shown: str
    """How messages name it."""
    opener: Callable[[], IO[bytes]]
    path: Path | None = None
    listed_in: tuple[Path, str] | None = None
    """The folder or zip on disk that it was found in, and its name there."""

    @classmethod
    def in_memory(cls, name: str, content: bytes) -> "File":
        return cls(name.replace("\\", "/"), name, partial(io.BytesIO, content))

    @classmethod
    def on_disk(cls, path: Path, name: str | None = None) -> "File":
        return cls(name or path.name, str(path), partial(_open_binary, path), path)

    @property
    def basename(self) -> str:
        return self.name.rpartition("/")[2]

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @property
    def stem_path(self) -> str:
        return self.name[: len(self.name) - len(self.suffix)]

    def stamp(self) -> tuple[int, int] | None:
        """Changes when the file on disk is written again, or removed."""
        path = self.path or (self.listed_in[0] if self.listed_in else None)
        try:
            return ((status := path.stat()).st_mtime_ns, status.st_size) if path else None
        except OSError:
            return None

    def read(self) -> bytes:
        with reading(self.shown), self.opener() as stream:
            if isinstance(stream, io.BufferedReader):
                check_size(self.shown, stream.seek(0, os.SEEK_END))
            stream.seek(0)
            return stream.read()

    def text(self) -> str:
        content = self.read()
        try:
            return content.decode(json.detect_encoding(content))
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            raise InputError(
                f"{self.shown}, line {line}: expected UTF-8 text. "
                'Save the file with the encoding UTF-8 (in Excel: "CSV UTF-8").'
            ) from None


def _open_binary(path: Path) -> IO[bytes]:
    return path.open("rb")


def check_size(shown: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{shown}: larger than the limit of {MAX_FILE_BYTES >> 30} GB a file.")


@contextmanager
def reading(shown: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _READ_ERRORS as error:
        raise InputError(f"{shown}: cannot be read ({getattr(error, 'strerror', None) or error}).") from None
