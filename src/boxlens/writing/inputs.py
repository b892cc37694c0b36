"""The files and folders that a command reads, known by identity and not by name."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path

from boxlens.core.file import File
from boxlens.io.parsing.class_lists import may_be_class_list
from boxlens.io.photos import is_photo
from boxlens.io.readers.companions import box_files
from boxlens.io.source import AnnotationSource
from boxlens.writing.own_files import is_picture

FileId = tuple[int, int]


def file_id(path: Path) -> FileId | None:
    """The same for every name of a file or folder: links, mounts, and other capitals on a disk that ignores them."""
    try:
        status = path.stat()
    except OSError:
        return None
    # Some network drives number no file.
    return status.st_dev, status.st_ino or hash(os.path.normcase(os.path.realpath(path)))


class Inputs:
    """Made from listings alone, so that an output can be refused before any box is read.

    Args:
        sources: The labels and every set of predictions, each with the path that named it.
        photos: All that were found, whether or not an image is paired with them.
        images: Where the photos were said to be, if anywhere.
    """

    def __init__(self, sources: Mapping[AnnotationSource, Path], photos: Sequence[File], images: Path | None) -> None:
        self._sources, self._photos, self._images = sources, photos, images
        self._photos_in_use = photos
        self._folders_above = cache(_folders_above)

    def with_photos_in_use(self, photos: Sequence[File]) -> "Inputs":
        """Once the photos are paired. The others are still inputs, unless they are pictures that boxlens drew."""
        inputs = Inputs(self._sources, self._photos, self._images)
        inputs._photos_in_use = photos
        return inputs

    def reads(self, file: FileId | None) -> bool:
        return file in self._read

    def holds(self, file: FileId | None) -> bool:
        """Also true for a file that only lies in an input folder."""
        return file in self._read or file in self._listed

    def would_read(self, path: Path) -> str | None:
        """The input that a new file at `path` would become a part of, as in "labels in pets/val"."""
        for place in (path, Path(os.path.realpath(path))) if path.is_symlink() else (path,):
            file = File.in_memory(place.name, b"")
            above = [] if place.name.startswith(".") else self._folders_above(place.parent)
            if is_photo(file) and file_id(place.parent) in self._photo_folders:
                return f"photos in {place.parent}"
            for source in filter(None, map(self._source_folders.get, above)):
                if self._takes_photos(source) if is_photo(file) else file in _annotation_files([*source.files, file]):
                    return f"{source.noun} in {self._sources[source]}"
        return None

    def _takes_photos(self, source: AnnotationSource) -> bool:
        """Whether a picture among these labels would pass for its image's photo, for want of another there."""
        return source.role == "gt" and not self._images and not any(map(is_photo, source.files))

    @cached_property
    def _read(self) -> set[FileId]:
        files = list(self._photos_in_use)
        for source in self._sources:
            files += [*_annotation_files(source.files), *source.side_files]
        # The entries of a zip have no path, so the zip stands for them.
        named = [self._images, *self._sources.values()]
        return _ids([*named, *(file.path for file in files)])

    @cached_property
    def _listed(self) -> set[FileId]:
        return _ids(
            file.path for files in (self._photos, *(source.files for source in self._sources)) for file in files
        )

    @cached_property
    def _source_folders(self) -> dict[FileId, AnnotationSource]:
        return {
            folder: source
            for source, path in reversed(list(self._sources.items()))
            for folder in _ids(_folders_of(source, path))
        }

    @cached_property
    def _photo_folders(self) -> set[FileId]:
        """Those that hold photos themselves, so that pictures can have a folder of their own beside the photos."""
        folders = set()
        for path in filter(None, (photo.path for photo in self._photos)):
            if path.parent not in folders and path != self._images and not is_picture(path):
                folders.add(path.parent)
        return _ids(folders)


def _annotation_files(files: Sequence[File]) -> list[File]:
    return [*box_files(files), *filter(may_be_class_list, files)]


def _ids(paths: Iterable[Path | None]) -> set[FileId]:
    return {found for path in paths if path and (found := file_id(path))}


def _folders_of(source: AnnotationSource, path: Path) -> set[Path]:
    """The source's folder, with those inside it, which may be links to anywhere."""
    # A data.yaml stands for its folder.
    root = path.parent if path.suffix in (".yaml", ".yml") and path.is_file() else path
    if not root.is_dir():
        return set()
    inner = {file.name.rpartition("/")[0] for file in source.files}
    return {root, *(root / folder for name in inner for folder in (Path(name), *Path(name).parents))}


def _folders_above(folder: Path) -> list[FileId]:
    """The folders whose listing reaches into this one. None goes through a hidden folder."""

    def upwards(start: Path) -> Iterator[Path]:
        for each in (start, *start.parents):
            yield each
            if each.name.startswith("."):
                return

    starts = (os.path.realpath(folder), os.path.normpath(folder.absolute()))
    return [found for start in starts for each in upwards(Path(start)) if (found := file_id(each))]
