"""Changes to several files that happen together or not at all: each is written beside its place, then renamed."""

import os
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import BinaryIO

from boxlens.core.errors import InputError
from boxlens.writing.signals import uninterrupted


@contextmanager
def writing(shown: object) -> Iterator[None]:
    """Turns a failure into a message."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{shown}: cannot be written ({error.strerror or error}).") from None


@dataclass(frozen=True)
class _Change:
    shown: Path
    target: Path
    new: Path | None
    """The temporary file with the new content. None removes the target."""


class Staging:
    def __init__(self) -> None:
        self._changes: list[_Change] = []
        self._new_folders: list[Path] = []

    @contextmanager
    def open(self, path: Path, sync: bool) -> Iterator[BinaryIO]:
        """The content that `commit` puts at `path`, or where it links to. `sync` waits until it is on the disk."""
        with writing(path):
            target = Path(os.path.realpath(path))
            # Each is noted before it is made, so that an interrupt between the two leaves nothing behind.
            self._new_folders += reversed(list(takewhile(lambda folder: not folder.exists(), target.parents)))
            target.parent.mkdir(parents=True, exist_ok=True)
            new = _hidden_beside(target)
            self._changes.append(_Change(path, target, new))
            old = target.stat() if target.exists() else None
            mode = stat.S_IMODE(old.st_mode) if old else 0o666
            with open(new, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
                if old:
                    _copy_permissions(target, old, new)
                yield stream
                if sync:
                    stream.flush()
                    os.fsync(stream.fileno())

    def remove(self, path: Path) -> None:
        self._changes.append(_Change(path, path, None))

    def commit(self) -> None:
        """Old files are first moved aside, so that a rename that fails can be undone with all before it."""
        set_aside = []
        with uninterrupted():
            with ExitStack() as undo:
                for change in self._changes:
                    # Nothing can fail after the last rename, so it replaces its file in one step.
                    is_last = change is self._changes[-1] and change.new
                    with writing(change.shown):
                        if not is_last and change.target.is_file():
                            set_aside.append(change.target.replace(_hidden_beside(change.target)))
                            undo.callback(set_aside[-1].replace, change.target)
                        if change.new:
                            undo.callback(change.new.replace(change.target).unlink)
                undo.pop_all()
            self._changes, self._new_folders = [], []
            for path in set_aside:
                with suppress(OSError):
                    path.unlink()

    def discard(self) -> None:
        """Takes away whatever was not committed."""
        with uninterrupted():
            for change in self._changes:
                with suppress(OSError):
                    if change.new:
                        change.new.unlink()
            for folder in reversed(self._new_folders):
                with suppress(OSError):
                    folder.rmdir()


def _hidden_beside(path: Path) -> Path:
    # Hidden, so that what a power cut leaves is never read as labels.
    return path.with_name(f".boxlens-{secrets.token_hex(8)}.tmp")


def _copy_permissions(old: Path, status: os.stat_result, new: Path) -> None:
    """As far as the account and the disk allow: only root gives a file away, and a memory card has no modes."""
    if os.name == "posix":
        for owner in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):
                os.chown(new, *owner)
    with suppress(OSError):
        shutil.copystat(old, new)
        os.utime(new)
