"""Listing an input's files again, since files come and go while the app is open."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from boxlens.core.errors import InputError
from boxlens.core.file import File
from boxlens.core.wording import legible
from boxlens.io.parsing.parquet import photos_inside
from boxlens.io.source import AnnotationSource, Lister


def on_disk(file: File) -> tuple[str, str] | None:
    """The path of the file, or of the zip that holds it, and how messages name that. None for an upload."""
    if file.path:
        return str(file.path), file.shown
    return (str(file.listed_in[0]), file.shown.removesuffix(f"/{file.listed_in[1]}")) if file.listed_in else None


def relisted(source: AnnotationSource) -> AnnotationSource:
    """The source with the files that are there now. Raises `InputError` if they cannot be listed."""
    if not (source.lister and any(map(on_disk, source.files))):
        return source
    return replace(source, files=tuple(_listed(source.lister, source.files)))


def relisted_photos(photos: Sequence[File], listers: Sequence[Lister], gt: AnnotationSource) -> Sequence[File]:
    """The photos that are there now, and those that were uploaded. `gt` has been listed again."""
    if not listers:
        return photos
    found = [photo for lister in listers for photo in _listed(lister, photos) if on_disk(photo)]
    # Those in a Parquet file are known by their rows, which a new version of it changes.
    others = [photo for photo in photos if not on_disk(photo)]
    return [*found, *{photo.name: photo for photo in (*others, *(photos_inside(gt.files) if others else ()))}.values()]


def _listed(lister: Lister, before: Sequence[File]) -> list[File]:
    """Files and errors are named as they were before, since others may see them and must not learn whole paths."""
    names: dict[Path, str] = {}
    for file in before:
        if file.listed_in:
            names.setdefault(file.listed_in[0], file.shown.removesuffix(file.listed_in[1]))
    singles = {file.path: file.shown for file in before if file.path and not file.listed_in}

    def shown(file: File) -> str:
        if file.listed_in:
            return names.get(file.listed_in[0], "") + file.listed_in[1]
        return singles.get(file.path or Path(), file.name)

    try:
        return [file if file.shown == (name := shown(file)) else replace(file, shown=name) for file in lister()]
    except InputError as error:
        text = legible(str(error))
        for path, name in sorted((names | singles).items(), key=lambda pair: -len(str(pair[0]))):
            text = text.replace(legible(str(path)), name.rstrip("/\\") or ".") if len(path.parts) > 1 else text
        raise InputError(text) from None
