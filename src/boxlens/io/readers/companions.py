"""Tell files of boxes from what exports put beside them: photos, notes, and lists of images or classes."""

import re
from collections.abc import Sequence

from boxlens.core.errors import InputError
from boxlens.core.file import File
from boxlens.io.parsing.class_lists import may_be_class_list
from boxlens.io.parsing.numbers import NUMBER
from boxlens.io.photos import is_photo
from boxlens.io.readers.registry import box_suffixes

_COMPANION = re.compile(
    r"(.*/)?((readme|licen[cs]e)(\.md|(\.\w+)?\.txt)?|notes\.json|(label_?map|labels|train|val|valid|trainval|test)\.txt)"
    r"|(.*/)?imagesets/.*",
    re.IGNORECASE,
)
# Lists of names, whatever numbers a name such as "Scan 2024 05 01 10" holds.
_VOC_LIST = re.compile(r"(.*/)?(imagesets/main/[^/]*|labelmap)\.txt", re.IGNORECASE)


def box_files(files: Sequence[File]) -> list[File]:
    """The files that may hold boxes. Those with an unusual extension are kept only if there is nothing else."""
    found = [file for file in files if not is_photo(file)]
    if len(files) > 1 or any(map(may_be_class_list, found)):
        found = [file for file in found if not is_companion(file)]
    suffixes = box_suffixes()
    return [file for file in found if file.suffix in suffixes] or found


def class_list_files(files: Sequence[File]) -> list[File]:
    return [file for file in files if may_be_class_list(file) and not _has_box_rows(file)]


def is_companion(file: File) -> bool:
    """Whether this is a note or a list, not boxes. The name cannot decide: people also put boxes in labels.txt."""
    if _VOC_LIST.fullmatch(file.name):
        return True
    if not (may_be_class_list(file) or _COMPANION.fullmatch(file.name)):
        return False
    try:
        return not _has_box_rows(file)
    except InputError:
        # An unreadable readme, licence or class list is skipped here. Any other file is kept, so that reading it
        # reports the error.
        return file.basename.lower().startswith(("readme", "licen")) or may_be_class_list(file)


def _has_box_rows(file: File) -> bool:
    """Whether any line has four numbers in a row."""
    lines = file.text().splitlines() if file.suffix == ".txt" else []
    patterns = ("".join("n" if NUMBER.fullmatch(word) else "w" for word in re.split(r"[\s,;|]+", s)) for s in lines)
    return any("nnnn" in pattern for pattern in patterns)
