"""Runs that others may see: in a report, or in the app.

Every message, title and command names a file by its `shown`, so that is made relative here, once.
"""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from boxlens.core.file import File
from boxlens.core.table import object_column
from boxlens.core.wording import legible
from boxlens.io.loading import Run
from boxlens.io.private_paths import names_the_user, renamed_in, with_short_image_names
from boxlens.io.source import AnnotationSource


def shareable(runs: Sequence[Run]) -> list[Run]:
    """Runs that were opened from paths, with every path named from one folder, and short names for their images.

    That folder is the working folder if it holds all the inputs, or else the nearest one that does. Inputs that lie
    far apart are named as if they had been put side by side.
    """
    sources = {source for run in runs for source in (run.gt, run.pred) if _has_paths(source)}
    holders = {_holder(source.files, source.shown) for source in sources}
    holders |= {_absolute(file.shown) for run in runs for each in (run.gt, run.pred) for file in each.side_files}
    holders |= {_photos_holder(run.photos) for run in runs if run.photos}
    # A run named "." would say nothing.
    is_named = (here := _absolute(".")) in {_absolute(source.shown) for source in sources}
    renamer = _Renamer(_new_names(holders, [] if is_named else [here]))
    return [renamer.run(run) for run in runs]


def _has_paths(source: AnnotationSource) -> bool:
    return source.arrays is None and not source.origin


def _absolute(path: str | Path) -> Path:
    return Path(legible(os.path.abspath(path)))  # noqa: PTH100 (resolve would follow links, to names that nobody typed)


def _holder(files: Iterable[File], named: str) -> Path:
    """What holds both the path that was named and the files that came with it, such as a class list beside it."""
    others = (file.shown for file in files if not file.shown.startswith((f"{named}/", f"{named}{os.sep}")))
    return Path(os.path.commonpath([_absolute(path) for path in (named, *others)]))


def _photos_holder(photos: Sequence[File]) -> Path:
    return _holder(photos, photos[0].shown[: -len(photos[0].name)].rstrip("/\\") or ".")


def _new_names(holders: Collection[Path], preferred_bases: Sequence[Path]) -> dict[Path, Path]:
    """A relative path for each holder that does not lie in another."""
    outermost = sorted(path for path in holders if not any(parent in holders for parent in path.parents))
    # The name of a home folder is left out, even if that is the input.
    parents = [path if path == _absolute(Path.home()) else path.parent for path in outermost]
    nearest = [Path(os.path.commonpath(parents))] if len({path.anchor for path in parents}) == 1 else []
    for base in (*preferred_bases, *nearest):
        if base != base.parent and all(_may_be_named_from(base, path) for path in outermost):
            return {path: path.relative_to(base) for path in outermost}
    names = [path.relative_to(parent) for path, parent in zip(outermost, parents, strict=True)]
    return {
        path: name if names.count(name) == 1 else f"input-{number}" / name
        for number, (path, name) in enumerate(zip(outermost, names, strict=True), 1)
    }


def _may_be_named_from(base: Path, path: Path) -> bool:
    home = _absolute(Path.home())
    if not path.is_relative_to(base) or (base in home.parents and path.is_relative_to(home)):
        return False
    return not names_the_user(str(path.relative_to(base).parent))


class _Renamer:
    """Runs share their labels and photos, and the renamed ones do too."""

    def __init__(self, new_names: Mapping[Path, Path]) -> None:
        self._new_names = new_names
        self._folders: dict[str, str | None] = {}
        self._files: dict[File, File] = {}
        self._sources: dict[AnnotationSource, AnnotationSource] = {}
        self._changed: dict[str, str] = {}

    def run(self, run: Run) -> Run:
        gt, pred, photos = self._source(run.gt), self._source(run.pred), [self._file(photo) for photo in run.photos]
        data = run.data
        images = replace(data.images, photo=object_column([photo and self._file(photo) for photo in data.images.photo]))
        notices = tuple(replace(notice, text=renamed_in(notice.text, self._changed)) for notice in data.notices)
        data = with_short_image_names(replace(data, images=images, notices=notices), run.image_names)
        in_memory = run.pred.files if run.pred.origin else ()
        stamps = {file if file in in_memory else self._file(file): stamp for file, stamp in run.stamps.items()}
        given = {role: self._source(source) for role, source in run.given.items()}
        return replace(run, data=data, gt=gt, pred=pred, photos=photos, stamps=stamps, given=given)

    def _source(self, source: AnnotationSource) -> AnnotationSource:
        if (_has_paths(source) or source.metadata) and source not in self._sources:
            self._sources[source] = replace(
                source,
                shown=self._path(source.shown) if _has_paths(source) else source.shown,
                files=tuple(map(self._file, source.files)),
                names=self._file(source.names) if isinstance(source.names, File) else source.names,
                metadata=source.metadata and self._file(source.metadata),
                is_shared=True,
            )
        return self._sources.get(source, source)

    def _file(self, file: File) -> File:
        if file not in self._files:
            self._files[file] = replace(file, shown=self._path(file.shown))
        return self._files[file]

    def _path(self, typed: str) -> str:
        # By folder where possible, since there may be half a million files.
        folder, name = os.path.split(typed)
        if folder not in self._folders:
            self._folders[folder] = self._relative(folder)
        known = self._folders[folder] if name not in ("", ".", "..") else None
        new = f"{known}/{name}".removeprefix("./") if known else str(self._relative(typed))
        # A bare name gives nothing away, and in a warning it could be part of a word.
        if folder and new != typed:
            self._changed[typed] = new
        return new

    def _relative(self, typed: str) -> str | None:
        path = _absolute(typed)
        holder = next((holder for holder in self._new_names if path.is_relative_to(holder)), None)
        return (self._new_names[holder] / path.relative_to(holder)).as_posix() if holder else None
