"""Noticing that the files of the open runs have changed on disk.

It compares sizes and dates, and reads nothing. Notifications from the system would miss a network drive.
"""

import os
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from boxlens.core.errors import InputError
from boxlens.core.file import File
from boxlens.io.files import MAX_DEPTH, is_clutter
from boxlens.io.loading import Run
from boxlens.io.parsing.class_lists import may_be_class_list
from boxlens.io.photos import is_photo
from boxlens.io.readers.registry import box_suffixes
from boxlens.io.relisting import on_disk, relisted, relisted_photos
from boxlens.io.source import AnnotationSource, Lister

Stamps = dict[str, object]
"""By path: the date and size of a file."""
_SHORTEST_PAUSE, _LONGEST_PAUSE = 1.0, 60.0
# A folder that took half a second is next looked at after fifteen.
_PAUSE_FACTOR = 30


class Change(NamedTuple):
    noun: str
    """What the file belongs to: "labels", "predictions" or "photos"."""
    kind: str
    """"changed", "added" or "removed"."""
    shown: str


@dataclass
class _Root:
    """A folder or a single file. Each has its own pace, so that 100,000 photos do not slow down one file of boxes."""

    path: str
    stamps: Stamps = field(default_factory=dict)
    due: float = 0.0

    def scan(self) -> bool:
        """Returns whether anything differs from the last scan."""
        start, before = time.monotonic(), self.stamps
        self.stamps = dict(_stamps_under(self.path, set(), 0))
        self.due = _due_after(start)
        return self.stamps != before


def _due_after(start: float) -> float:
    """When to do again what began at `start` and has just ended."""
    now = time.monotonic()
    return now + min(max(_SHORTEST_PAUSE, (now - start) * _PAUSE_FACTOR), _LONGEST_PAUSE)


def _stamps_under(path: str, seen: set[str], depth: int) -> Iterator[tuple[str, object]]:
    """As `files_at` walks, but without making a `File` of each. What cannot be read counts as absent."""
    with suppress(OSError):
        if not os.path.isdir(path):  # noqa: PTH112
            yield path, _stamp(os.stat(path))  # noqa: PTH116
        elif (real := os.path.realpath(path)) not in seen and depth <= MAX_DEPTH:
            seen.add(real)
            with os.scandir(path) as entries:
                found = sorted((entry.name, entry.is_dir()) for entry in entries if not is_clutter(entry.name))
            prefix = "" if path == "." else os.path.join(path, "")  # noqa: PTH118
            for name, is_folder in found:
                try:
                    if is_folder:
                        yield from _stamps_under(prefix + name, seen, depth + 1)
                    else:
                        yield prefix + name, _stamp(os.stat(prefix + name))  # noqa: PTH116
                except OSError:
                    continue


def _stamp(status: os.stat_result) -> tuple[int, int]:
    return status.st_mtime_ns, status.st_size


def _box_files(source: AnnotationSource) -> list[File]:
    """Without the logs and pictures that a detector writes beside its output."""
    suffixes, others = box_suffixes(), [file for file in source.files if not is_photo(file)]
    boxes = [file for file in others if file.suffix in suffixes or may_be_class_list(file)] or others
    return [*boxes, *source.side_files]


def _by_path(noun: str, files: Iterable[File]) -> dict[str, tuple[str, str]]:
    return {place[0]: (noun, place[1]) for place in map(on_disk, files) if place}


class WatchedFiles:
    """The files on disk behind some runs. All who have these runs open share one, from any thread."""

    def __init__(self, runs: Sequence[Run], photo_listers: Sequence[Lister]) -> None:
        self.changes: Sequence[Change] = ()
        """As of the last look."""
        self._sources = list(dict.fromkeys(source for run in runs for source in run.given.values()))
        self._photos, self._photo_listers = runs[0].photos if runs else (), photo_listers
        self._stamps_of_runs = [run.stamps for run in runs]
        self._lock = threading.Lock()
        self._roots: list[_Root] | None = None
        self._opened: dict[str, tuple[str, str]] = {}
        self._as_opened: Stamps = {}
        self._added: dict[str, tuple[str, str]] = {}
        self._strangers: set[str] = set()
        self._due = 0.0

    def look(self) -> None:
        """Scans what is due, unless another thread is at it."""
        if time.monotonic() >= self._due and self._lock.acquire(blocking=False):
            try:
                self._look(everywhere=False)
            finally:
                self._lock.release()

    def stamps(self) -> Stamps:
        """Scans everything now. Two results differ if one of the runs' files was written in between."""
        with self._lock:
            found = self._look(everywhere=True)
            return {path: found.get(path) for path in (*self._opened, *self._added)}

    def _look(self, everywhere: bool) -> Stamps:
        is_first, now = self._roots is None, time.monotonic()
        if self._roots is None:
            self._roots = self._start()
        differences = [root.scan() for root in self._roots if everywhere or root.due <= now]
        if not (is_first or everywhere or any(differences)):
            return {}
        found = {path: stamp for root in self._roots for path, stamp in root.stamps.items()}
        if is_first:
            # Loading takes no stamps of photos.
            self._as_opened = {path: found.get(path) for path in self._opened} | self._as_opened
        start = time.monotonic()
        self._compare(found)
        self._due = _due_after(start)
        return found

    def _start(self) -> list[_Root]:
        self._opened = self._paths(self._sources, self._photos)
        for stamps in self._stamps_of_runs:
            self._as_opened |= {place[0]: stamp for file, stamp in stamps.items() if (place := on_disk(file))}
        files = (*self._photos, *(file for source in self._sources for file in _box_files(source)))
        roots = {file.listed_in[0] if file.listed_in else file.path for file in files}
        return [_Root(str(root)) for root in roots if root]

    @staticmethod
    def _paths(sources: Iterable[AnnotationSource], photos: Sequence[File]) -> dict[str, tuple[str, str]]:
        paths = _by_path("photos", photos)
        for source in sources:
            paths |= _by_path(source.noun, _box_files(source))
        return paths

    def _compare(self, found: Stamps) -> None:
        # Only a proper listing can tell whether a new file belongs to a run, so it is made when one turns up.
        strangers = found.keys() - self._opened.keys()
        if strangers - self._strangers:
            with suppress(InputError):
                sources = [relisted(source) for source in self._sources]
                listed = self._paths(sources, relisted_photos(self._photos, self._photo_listers, sources[0]))
                self._added = {path: names for path, names in listed.items() if path not in self._opened}
                self._strangers = strangers
        changes = [
            Change(noun, "changed" if path in found else "removed", shown)
            for path, (noun, shown) in self._opened.items()
            if path not in found or found[path] != self._as_opened[path]
        ]
        changes += [Change(noun, "added", shown) for path, (noun, shown) in self._added.items() if path in found]
        self.changes = changes
