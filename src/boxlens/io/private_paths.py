"""Recognising paths that say too much about a computer and its user, and shortening those that name images."""

import getpass
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from itertools import chain, count
from pathlib import Path

from boxlens.core.dataset import Dataset
from boxlens.core.errors import InputError, QuestionError
from boxlens.core.table import object_column
from boxlens.core.wording import legible
from boxlens.io.raw_annotations import ImageRef

_ABSOLUTE = re.compile(r"[/\\]|[A-Za-z]:[/\\]|file:")
_PART = re.compile(r"[^/\\]+")


def is_absolute(name: str) -> bool:
    """On any system, since files travel between them."""
    return bool(_ABSOLUTE.match(name))


@cache
def _user_name() -> re.Pattern[str]:
    names = {Path.home().name}
    # A container may run under a number that has no name.
    with suppress(KeyError, OSError):
        names.add(getpass.getuser())
    choices = "|".join(re.escape(legible(name)) for name in names if name) or "(?!)"
    return re.compile(rf"(?<![a-z0-9])({choices})(?![a-z0-9])", re.IGNORECASE)


def names_the_user(path: str) -> bool:
    return bool(_user_name().search(path))


def short_image_names(names: Iterable[str]) -> dict[str, str]:
    """For each name that is an absolute path: its file name, with as many folders as it takes to tell all apart."""
    names = set(names)
    starts = {name: _part_starts(name) for name in names if is_absolute(name) and _PART.search(name)}
    short: dict[str, str] = {}
    for depth in range(1, max(map(len, starts.values()), default=0) + 1):
        short = {name: name[own[-min(depth, len(own))] :] for name, own in starts.items()}
        if len({short.get(name, name) for name in names}) == len(names):
            return short
    taken = names - short.keys()
    for name in sorted(short):
        numbered = (f"{short[name]} ({number})" for number in count(2))
        taken.add(unique := next(each for each in chain([short[name]], numbered) if each not in taken))
        short[name] = unique
    return short


def without_folders(name: str) -> str:
    """The file name of an absolute path. Any other name stays as it is."""
    return short_image_names([name]).get(name, name)


def _part_starts(path: str) -> list[int]:
    """Where a shorter name may begin: not at the drive, nor at or above a folder that is named after the user."""
    *folders, file = _PART.finditer(path)
    hidden = max((f.end() for f in folders if f[0].endswith(":") or names_the_user(f[0])), default=-1)
    return [part.start() for part in (*folders, file) if part.start() > hidden]


def renamed_in(text: str, names: Mapping[str, str]) -> str:
    """`text` with each key of `names` replaced by its value."""
    found = sorted((name for name in names if name in text), key=len, reverse=True)
    return re.sub("|".join(map(re.escape, found)), lambda match: names[match[0]], text) if found else text


@contextmanager
def short_names_in_errors(images: Sequence[ImageRef]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        short = short_image_names(image.name for image in images)
        if isinstance(error, QuestionError):
            raise QuestionError(replace(error.question, evidence=renamed_in(error.question.evidence, short))) from None
        error.args = (renamed_in(str(error), short),)
        raise


def with_short_image_names(data: Dataset, left_out: Iterable[str] = ()) -> Dataset:
    """The same data, with no absolute path as an image's name, id or in a warning about it.

    Warnings may also name images that were `left_out`.
    """
    if not (short := short_image_names([*data.images.name, *left_out])):
        return data
    name, image_id = (
        object_column([short.get(each, each) for each in old]) for old in (data.images.name, data.images.id)
    )
    notices = tuple(replace(notice, text=renamed_in(notice.text, short)) for notice in data.notices)
    return replace(data, images=replace(data.images, name=name, id=image_id), notices=notices)
