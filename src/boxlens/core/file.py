"""One type for a file on disk, in a zip or in memory."""

import codecs
import hashlib
import io
import json
import lzma
import os
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import IO

from boxlens.core.errors import InputError
from boxlens.core.wording import legible

MAX_FILE_BYTES = 2 * 1024**3
_PIECE = 1024**2
_EXPORT = "Export its boxes as CSV or JSON."
_BINARY_KINDS = {
    b"PK\x03\x04": f"is a zip, a spreadsheet, or a file of PyTorch or NumPy. {_EXPORT} A zip's name must end in .zip.",
    b"\xd0\xcf\x11\xe0": 'is an Office file. Save a spreadsheet as "CSV UTF-8".',
    b"\x93NUMPY": f"is a NumPy array. {_EXPORT}",
    b"\x1f\x8b": "is compressed with gzip. Unpack it first.",
    **{bytes([0x80, protocol]): f"is a Python pickle, which is unsafe to open. {_EXPORT}" for protocol in range(2, 6)},
}
"""By their first bytes."""
_READ_ERRORS = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)


@dataclass(frozen=True, eq=False)
class File:
    name: str
    """The path inside its folder, zip or upload, with forward slashes."""
    shown: str
    """How messages name it. Neither name need lead to the file; `path` does."""
    opener: Callable[[], IO[bytes]]
    path: Path | None = None
    """Absolute, since a notebook may change its working folder between loading and writing."""
    listed_in: tuple[Path, str] | None = None
    """The folder or zip on disk that it was found in, and its name there."""

    @classmethod
    def in_memory(cls, name: str, content: bytes) -> "File":
        return cls(name.replace("\\", "/"), name, partial(io.BytesIO, content))

    @classmethod
    def on_disk(cls, path: Path, name: str | None = None) -> "File":
        absolute = path.absolute()
        return cls(legible(name or path.name), legible(str(path)), partial(_open_binary, absolute), absolute)

    @property
    def basename(self) -> str:
        return self.name.rpartition("/")[2]

    @cached_property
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
        """Raises `InputError` beyond `MAX_FILE_BYTES`, before anything is read."""
        with reading(self.shown), self.opener() as stream:
            if isinstance(stream, zipfile.ZipExtFile):
                # The zip's listing gave the size. Read in one call, an entry would be in memory twice.
                shutil.copyfileobj(stream, content := io.BytesIO(), _PIECE)
                return content.getvalue()
            check_size(self.shown, stream.seek(0, os.SEEK_END))
            stream.seek(0)
            return stream.read()

    def sha256(self) -> str:
        digest = hashlib.sha256()
        with reading(self.shown), self.opener() as stream:
            while piece := stream.read(_PIECE):
                digest.update(piece)
        return digest.hexdigest()

    def text(self) -> str:
        content = self.read()
        try:
            return content.decode(json.detect_encoding(content))
        except UnicodeDecodeError as error:
            raise self._not_text(content, error.start) from None

    def utf8(self) -> bytes:
        """`text` in UTF-8, which takes up to five times less memory. A byte-order mark stays, to spare a copy."""
        content = self.read()
        encoding = json.detect_encoding(content)
        if not encoding.startswith("utf-8"):
            del content
            return self.text().encode()
        start = len(content) if content.isascii() else 0
        while start < len(content):
            stop = start + _PIECE
            try:
                start += codecs.utf_8_decode(content[start:stop], None, stop >= len(content))[1]
            except UnicodeDecodeError as error:
                raise self._not_text(content, start + error.start) from None
        return content

    def _not_text(self, content: bytes, offset: int) -> InputError:
        if advice := next((text for start, text in _BINARY_KINDS.items() if content.startswith(start)), None):
            return InputError(f"{self.shown}: {advice}")
        if b"\0" in content[:_PIECE] and json.detect_encoding(content) == "utf-8":
            return InputError(f"{self.shown}: is a binary file; expected boxes as JSON, XML, CSV or text.")
        line = content.count(b"\n", 0, offset) + 1
        return InputError(
            f"{self.shown}, line {line}: expected UTF-8 text. "
            'Save the file with the encoding UTF-8 (in Excel: "CSV UTF-8").'
        )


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
