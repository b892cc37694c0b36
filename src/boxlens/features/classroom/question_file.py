"""A class's steps as a JSON file, which holds its photos and no answers.

Teachers keep these files, so every version must open in all later releases. A change to the fields of `Question`,
`Item` or `LessonLink` needs a new version here, a migration, and a fixture beside questions-1.json.
"""

import codecs
from collections.abc import Sequence

import msgspec

from boxlens.core.errors import InputError
from boxlens.core.file import File
from boxlens.features.classroom.question import PHOTO_SIDE, Question
from boxlens.features.classroom.room import MOST_STEPS
from boxlens.features.classroom.steps import Planned, Step, step_of
from boxlens.io import photos

FORMAT, VERSION = "boxlens-questions", 1
MAX_BYTES = 48 * 1024**2
"""Room for all the photos that a class may hold, in Base64."""
# A full class has far fewer. Counted first, since each takes many times its bytes once it is read.
_MOST_VALUES = 100_000
_JPEG_START = b"\xff\xd8\xff"


class _Heading(msgspec.Struct):
    format: str
    version: int


class _Contents(_Heading):
    steps: list[Planned]


def write_steps(steps: Sequence[Step]) -> bytes:
    contents = _Contents(FORMAT, VERSION, [step.planned for step in steps])
    return msgspec.json.format(msgspec.json.encode(contents), indent=1) + b"\n"


def _check_photo(content: bytes) -> None:
    file = File.in_memory("Its photo", content)
    if not content.startswith(_JPEG_START) or max(photos.upright_size(file)) > PHOTO_SIDE:
        raise InputError(f"Its photo is not a JPEG of at most {PHOTO_SIDE} pixels a side.")
    photos.decode(file, PHOTO_SIDE)


def _damaged(error: Exception) -> InputError:
    return InputError(f"This file is damaged: {str(error)[:200]}")


def read_steps(content: bytes) -> list[Step]:
    """All steps, or none.

    Raises:
        InputError: The file is no question file, is damaged, or is from a later version of boxlens.
    """
    try:
        content = File.in_memory("questions.json", content).utf8().removeprefix(codecs.BOM_UTF8)
        heading = msgspec.json.decode(content, type=_Heading)
    except (ValueError, RecursionError) as error:
        if FORMAT.encode() in content:
            raise _damaged(error) from None
        heading = None
    if not heading or heading.format != FORMAT:
        raise InputError("This is not a file of questions that boxlens has saved.")
    if heading.version != VERSION:
        raise InputError(f"This file has version {heading.version}, and this boxlens reads {VERSION}. Upgrade boxlens.")
    if content.count(b",") > _MOST_VALUES:
        raise InputError("This file holds more steps or boxes than a class can.")
    try:
        planned = msgspec.json.decode(content, type=_Contents).steps
    except ValueError as error:
        raise _damaged(error) from None
    if not planned:
        raise InputError("This file has no steps.")
    if len(planned) > MOST_STEPS:
        raise InputError(f"This file has {len(planned):,} steps, and a class holds {MOST_STEPS}.")
    steps = []
    for number, each in enumerate(planned, 1):
        try:
            if isinstance(each, Question) and each.photo is not None:
                _check_photo(each.photo)
            steps.append(step_of(each))
        except InputError as error:
            raise InputError(f"Step {number} of this file cannot be used. {error}") from None
    return steps
