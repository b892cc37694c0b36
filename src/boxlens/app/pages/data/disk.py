"""Files on this machine, under one folder."""

from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from boxlens.core.errors import InputError
from boxlens.core.file import File
from boxlens.core.wording import legible
from boxlens.io.files import files_at
from boxlens.io.readers.registry import box_suffixes

_MOST_ENTRIES = 3000
_MOST_FILES_A_FOLDER = 20
_OFFERED = (*box_suffixes(), ".zip", ".yaml", ".names", ".onnx")
_SKIPPED = ("node_modules", "site-packages", "__pycache__", "__MACOSX")


def entries(root: Path) -> list[str]:
    """Folders, and files where a folder has few, nearest first until there are too many."""
    found, waiting = ["./"], deque([root])
    while waiting and len(found) < _MOST_ENTRIES:
        with suppress(OSError):
            paths = [p for p in waiting.popleft().iterdir() if p.name[0] != "." and p.name not in _SKIPPED]
            paths = [path for path in paths if not path.is_symlink()]
            folders, files = [p for p in paths if p.is_dir()], [p for p in paths if p.suffix.lower() in _OFFERED]
            waiting.extend(sorted(folders))
            found += [f"{folder.relative_to(root).as_posix()}/" for folder in folders]
            found += [file.relative_to(root).as_posix() for file in files if len(files) <= _MOST_FILES_A_FOLDER]
    return sorted(set(found[:_MOST_ENTRIES]))


def picked_files(root: Path, picks: Sequence[str]) -> list[File]:
    """Named relative to `root`. Nothing outside it is read, whatever the browser sends or a link points to."""
    root, files = root.resolve(), dict[str, File]()
    for pick in picks:
        path = _within(root, root / pick)
        for file in files_at(path) if path.is_dir() else [File.on_disk(path)]:
            name = legible(_within(root, file.path or path).relative_to(root).as_posix())
            files[name] = replace(file, name=name, shown=name)
    return list(files.values())


def _within(root: Path, path: Path) -> Path:
    if not path.resolve().is_relative_to(root):
        raise InputError(f"{path} leads outside {root}. Start boxlens with --folder on a folder that holds both.")
    return path
