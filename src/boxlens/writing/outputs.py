"""The one way in which commands write files: never onto an input, and all of them whole or none."""

import io
import os
import stat
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Self, TextIO

from boxlens.core.errors import InputError
from boxlens.writing import own_files
from boxlens.writing.inputs import FileId, Inputs, file_id
from boxlens.writing.staging import Staging, writing

_MOST_LINKS = 40


@dataclass(frozen=True)
class Content:
    """What an output holds, and so what it may replace without --overwrite."""

    noun: str | None = None
    is_own: Callable[[Path], bool] = lambda path: False


BOXES = Content()
REPORT = Content("a report", own_files.is_report)
TRACE = Content("a trace", own_files.is_trace)
PICTURE = Content("a picture", own_files.is_picture)


class Outputs:
    """All that one command writes. `claim` each path before the work, then write inside a `with` block.

    Files change only when the block ends without an error. A pipe or a device is written at once.
    """

    def __init__(self, inputs: Inputs, overwrite: bool) -> None:
        require_stdout_apart(inputs)
        self.inputs, self.overwrite = inputs, overwrite
        self._claimed: dict[Path, Content] = {}
        self._owners: dict[str | FileId, Path] = {}
        self._staging = Staging()
        self._printed_to = _redirected_stdout()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *details: object) -> None:
        try:
            if error_type is None:
                self._staging.commit()
        finally:
            self._staging.discard()

    def claim(self, path: Path, content: Content, *, may_share_file: bool = False) -> None:
        """Raises `InputError` unless this command may write a file at `path`."""
        with writing(path):
            self._check(path, content)
            if not is_stream(path):
                self._require_distinct(path, None if may_share_file else file_id(path))
        self._claimed[path] = content

    def claim_all(self, paths: Collection[Path], content: Content) -> None:
        # An input among them is named first, since --overwrite would not get past it.
        for path in filter(os.path.isfile, paths):
            self._require_no_input(path, content)
        for path in paths:
            # Tools that save space link a folder's equal files together, and renaming parts them again.
            self.claim(path, content, may_share_file=True)

    def claim_folder(self, folder: Path, suffix: str) -> None:
        """What can be refused before the names of the folder's files, which end in `suffix`, are known."""
        with writing(folder):
            if folder.is_file():
                self._require_no_input(folder, BOXES)
            _require_reachable(folder, is_folder=True)
            self._require_outside_inputs(folder, folder / f"new{suffix}")

    @contextmanager
    def open(self, path: Path) -> Iterator[BinaryIO]:
        with writing(path):
            # Again, since a file may have appeared there during the work.
            self._check(path, self._claimed[path])
            if not is_stream(path):
                # Waiting for the disk takes milliseconds a file, which is too long for a folder of them.
                with self._staging.open(path, sync=len(self._claimed) <= 2) as stream:
                    yield stream
                return
            # Opening /dev/stdout anew would empty a file that the shell appends to.
            descriptor = _descriptor(path)
            with path.open("wb") if descriptor is None else os.fdopen(os.dup(descriptor), "wb") as stream:
                try:
                    yield stream
                except BaseException:
                    # Closing would first flush, and so wait for a reader that may never read again.
                    stream.raw.close()
                    raise

    @contextmanager
    def open_text(self, path: Path) -> Iterator[TextIO]:
        with self.open(path) as stream:
            text = io.TextIOWrapper(stream, "utf-8", newline="")
            yield text
            text.detach()

    def write(self, path: Path, content: bytes) -> None:
        with self.open(path) as stream:
            stream.write(content)

    def remove(self, path: Path) -> None:
        """Takes away a picture of an earlier run, together with the other changes."""
        self._require_no_input(path, PICTURE)
        self._staging.remove(path)

    def _check(self, path: Path, content: Content) -> None:
        if path.is_file():
            self._require_no_input(path, content)
        if is_stream(path):
            return
        if path.is_dir():
            raise InputError(f"{path}: cannot be written (it is a folder; expected a file).")
        _require_reachable(path, is_folder=False)
        self._require_outside_inputs(path, path)
        try:
            size = path.stat().st_size
        except FileNotFoundError:
            return
        if not os.access(path, os.W_OK):
            raise InputError(f"{path}: is read-only, and will not be overwritten.")
        # Scripts hand over the empty file of mktemp. An empty .txt is a label file: its image has no objects.
        is_placeholder = size == 0 and path.suffix.lower() != ".txt"
        if not (self.overwrite or is_placeholder or content.is_own(path)):
            what = f", and is not {content.noun} that boxlens made" if content.noun else ""
            raise InputError(f"{path}: already exists{what}. Write somewhere else, or add --overwrite to replace it.")

    def _require_no_input(self, path: Path, content: Content) -> None:
        file = file_id(path)
        is_replaceable = _descriptor(path) is not None or content.is_own(path)
        if self.inputs.reads(file) if is_replaceable else self.inputs.holds(file):
            raise InputError(f"{path}: is one of the input files, and will not be overwritten.")

    def _require_outside_inputs(self, shown: Path, path: Path) -> None:
        if among := self.inputs.would_read(path):
            raise InputError(
                f"{shown}: is among the input {among}, which will not be overwritten or added to: "
                "the next run would read this output too. Write outside that folder."
            )

    def _require_distinct(self, path: Path, file: FileId | None) -> None:
        if file and file == self._printed_to:
            raise InputError(f"{path}: standard output goes to this file too. Give each a file of its own.")
        # Names that differ only in capitals are one file on Windows and macOS.
        keys: list[str | FileId] = [os.path.realpath(path).casefold()]
        for key in keys + ([file] if file else []):
            if key in self._owners:
                raise InputError(f"{self._owners[key]} and {path} are the same file. Give each output its own.")
            self._owners[key] = path


def require_stdout_apart(inputs: Inputs) -> None:
    if (file := _redirected_stdout()) and inputs.reads(file):
        raise InputError("Standard output goes to one of the input files. Redirect it to another file.")


def is_stream(path: Path) -> bool:
    """A pipe, a device or an open descriptor, which is written into and never replaced."""
    with writing(path):
        return (path.exists() and not path.is_file() and not path.is_dir()) or _descriptor(path) is not None


def _descriptor(path: Path) -> int | None:
    """The number of the open file that a path such as /dev/stdout or /dev/fd/3 leads to."""
    for _ in range(_MOST_LINKS):
        if path.name.isdecimal() and os.path.realpath(path.parent) == os.path.realpath("/dev/fd"):
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def _redirected_stdout() -> FileId | None:
    with suppress(OSError, ValueError, AttributeError):
        if stat.S_ISREG((status := os.fstat(sys.stdout.fileno())).st_mode):
            return status.st_dev, status.st_ino
    return None


def _require_reachable(path: Path, is_folder: bool) -> None:
    for step in (path, *path.parents):
        if step.exists():
            if (is_folder or step != path) and not step.is_dir():
                raise InputError(f"{path}: cannot be written ({step} is not a folder).")
            return
        # Such as missing/../labels.json, which would pass every check as a new file.
        if os.path.lexists(os.path.realpath(step)):
            raise InputError(f"{path}: cannot be written (it leads through a missing folder or a broken link).")
