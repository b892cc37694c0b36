"""Plain text: `class left top right bottom [difficult]`, or `class score left top right bottom`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from boxlens.core.errors import AmbiguousInputError
from boxlens.io.parsing.document import Document
from boxlens.io.parsing.lines import Lines
from boxlens.io.parsing.numbers import NUMBER, trailing_numbers
from boxlens.io.photos import SUFFIXES, UNSHOWN_SUFFIXES
from boxlens.io.raw_annotations import RawAnnotations, new_annotations
from boxlens.io.readers.reader import FolderReader
from boxlens.io.source import AnnotationSource

_SCORED = "a class, a score and four numbers (class score left top right bottom)"
_UNSCORED = "a class and four numbers (class left top right bottom)"


def read(documents: Sequence[Document], source: AnnotationSource) -> RawAnnotations:
    lines = Lines(documents)
    _refuse_image_names(lines, source)
    # Class names may hold spaces, so rows are read from the right.
    difficult = [words[-1].lower() == "difficult" for words in lines.words]
    rows = [words[:-1] if flag else words for words, flag in zip(lines.words, difficult, strict=True)]
    counts = [trailing_numbers(row) for row in rows]
    if rows and min(counts) < 4:
        raise lines.error(int(np.argmin(counts)), _SCORED if source.role == "pred" else _UNSCORED)
    long = [row for row, count in zip(rows, counts, strict=True) if count > 4]
    scored = source.role == "pred" and len(long) == len(rows)
    if long and source.role == "gt" and all(row[-1] in ("0", "1") for row in long):
        difficult = [count > 4 and row[-1] == "1" for row, count in zip(rows, counts, strict=True)]
        rows = [row[:-1] if count > 4 else row for row, count in zip(rows, counts, strict=True)]
    elif any(not row[-5].isdigit() or _is_fraction(row[-1]) for row in long):
        # A whole number before the box may end a name, as in "boeing 747". Anything else is a score.
        if len(long) < len(rows):
            odd = np.argmin(counts) if source.role == "pred" else np.argmax(counts)
            raise lines.error(int(odd), _SCORED if source.role == "pred" else _UNSCORED)
        scored = True
    width = 5 if scored else 4
    for index, row in enumerate(rows):
        class_words = row[:-width]
        if len(class_words) > 1 and (_is_fraction(class_words[-1]) or all(map(NUMBER.fullmatch, class_words[-2:]))):
            raise lines.error(index, _SCORED if scored else _UNSCORED)
    values = lines.numbers([row[-width:] for row in rows]).reshape(-1, width)
    in_unit_range = (values >= 0) & (values <= 1)
    if scored and in_unit_range[:, -1].all() and not in_unit_range[:, 0].all():
        values = np.roll(values, 1, axis=1)
    written_classes = (" ".join(row[:-width]) for row in rows)
    raw = new_annotations(
        "txt",
        "xyxy",
        lines.images,
        lines.image,
        written_classes,
        values[:, -4:],
        lines.place,
        score=values[:, 0] if scored else None,
        difficult=np.array(difficult, bool),
    )
    return replace(raw, class_kind="either")


def _refuse_image_names(lines: Lines, source: AnnotationSource) -> None:
    """Rows that start with their photo are a table. Read here, the photo would become part of the class."""
    suffixes = (*SUFFIXES, *UNSHOWN_SUFFIXES)
    if source.is_as_written or not lines.words or not all(row[0].lower().endswith(suffixes) for row in lines.words):
        return
    words = lines.words[0]
    box = "x1,y1,x2,y2"
    headers = {
        5: [f"image,{box}"],
        6: [f"image,label,{box}", f"image,{box},label", f"image,score,{box}"],
        7: [f"image,label,score,{box}", f"image,label,{box},score", f"image,{box},score,label"],
    }.get(len(words))
    if not headers:
        raise lines.error(0, "a class first, not an image. For many images in one file, use a table with a header")
    raise AmbiguousInputError(
        f"{lines.place(0)}: the rows start with an image ({words[0]}), but no header says what follows it.",
        f"Add one, or pass {source.flag('format')} csv {source.flag('columns')} {headers[0]}.",
        source.role,
        [(header.replace(",", ", "), {"format": "csv", "columns": header}) for header in headers],
    )


def _is_fraction(word: str) -> bool:
    return word.startswith(("0.", "0,", ".", ","))


READER = FolderReader(
    name="txt",
    title="plain text",
    suffixes=(".txt",),
    syntax="lines",
    read=read,
    file_per_image=True,
    fixed_notation=False,
    fixed_unit=False,
    score_position="second",
)
