"""DOTA's rotated boxes: labels with a file an image, and `Task1_` results with a file a class."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from boxlens.core.arrays import Floats, Ints
from boxlens.core.errors import InputError
from boxlens.core.geometry import bounds_of
from boxlens.core.notices import Notice
from boxlens.core.wording import listed, number_of, quoted
from boxlens.io.left_out import left_out
from boxlens.io.parsing.attributes import as_number
from boxlens.io.parsing.document import Document
from boxlens.io.parsing.numbers import NUMBER, parse_numbers
from boxlens.io.parsing.row_layouts import cells_of
from boxlens.io.raw_annotations import ImageRef, RawAnnotations, clean_name, indexed, new_annotations
from boxlens.io.readers.reader import FolderReader
from boxlens.io.source import AnnotationSource

_HEADER = re.compile(r"\s*(imagesource|gsd|acquisition dates)\s*:\s*(.*)", re.IGNORECASE)
_RESULT_FILE = re.compile(r"(?:.*/)?task1_([^/]+)", re.IGNORECASE)
_FILES_SAMPLED = 20
_Splitter = Callable[[list[str]], tuple[str, list[str]] | None]
"""From a row's cells to its name, which may hold spaces, and nine numbers: the corners, then the flag or the score."""


def _cells(line: str) -> list[str]:
    return [*filter(None, cells_of(line))] if "," in line or ";" in line else line.split()


def _are_numbers(cells: Sequence[str]) -> bool:
    # The first test is quick, and is enough for most rows.
    return "".join(cells).replace(".", "").replace("-", "").isdecimal() or all(map(NUMBER.fullmatch, cells))


def _split_label(cells: list[str]) -> tuple[str, list[str]] | None:
    if len(cells) > 9 and NUMBER.fullmatch(cells[-1]):
        return " ".join(cells[8:-1]), [*cells[:8], cells[-1]]
    return (" ".join(cells[8:]), [*cells[:8], "0"]) if len(cells) > 8 else None


def _split_result(cells: list[str]) -> tuple[str, list[str]] | None:
    return (" ".join(cells[:-9]), [*cells[-8:], cells[-9]]) if len(cells) > 9 else None


def _is_label(cells: list[str]) -> bool:
    return len(cells) > 8 and _are_numbers(cells[:8]) and not NUMBER.fullmatch(cells[8])


class _FileRows(NamedTuple):
    names: list[str]
    """Each row's class or image."""
    numbers: Floats
    """`(N, 9)`."""
    lines: Ints
    header: dict[str, object]
    faults: list[str]


def _line_by_line(document: Document, columns: str, split: _Splitter) -> _FileRows:
    """A line that is no row is a header, a title, or a fault."""
    document.check_line_count()
    names, cells, lines, header, faults = [], [], [], dict[str, object](), []
    for number, line in enumerate(document.text.splitlines(), 1):
        if line.startswith("#"):
            continue
        if (row := split(words := _cells(line))) and _are_numbers(row[1]):
            names.append(row[0])
            cells += row[1]
            lines.append(number)
        elif entry := _HEADER.fullmatch(line):
            header[entry[1].lower()] = entry[2].strip()
        elif sum(NUMBER.fullmatch(word) is not None for word in words) > 1:
            faults.append(f"{document.shown}, line {number}: expected {columns}; found {quoted(line)}.")
    numbers = parse_numbers(cells, lambda index: f"{document.shown}, line {lines[index // 9]}")
    return _FileRows(names, numbers.reshape(-1, 9), np.array(lines, np.intp), header, faults)


def _result_rows(document: Document) -> _FileRows:
    """Results run to millions of rows, and NumPy reads those that a program wrote several times faster."""
    document.check_line_count()
    lines = document.text.splitlines()
    if lines and all(lines) and "#" not in document.text:
        with suppress(ValueError):
            table = np.loadtxt(lines, [("image", object), ("numbers", float, 9)], ndmin=1)
            if len(table) == len(lines):
                numbers = np.roll(table["numbers"], -1, axis=1)
                return _FileRows(table["image"].tolist(), numbers, np.arange(len(lines)) + 1, {}, [])
    return _line_by_line(document, "image score x1 y1 x2 y2 x3 y3 x4 y4", _split_result)


class _Rows:
    """Those of all files."""

    def __init__(self, documents: Sequence[Document], parts: Sequence[_FileRows]) -> None:
        self.names = [name for part in parts for name in part.names]
        self._faults = [fault for part in parts for fault in part.faults]
        if self._faults and not self.names:
            raise InputError(self._faults[0])
        numbers, lines = np.vstack([part.numbers for part in parts]), np.hstack([part.lines for part in parts])
        self.corners, self.ninth = numbers[:, :8].reshape(-1, 4, 2), numbers[:, 8]
        self.file: Ints = np.repeat(np.arange(len(parts)), [len(part.names) for part in parts])
        shown, file = [document.shown for document in documents], self.file
        self.place: Callable[[int], str] = lambda row: f"{shown[file[row]]}, line {lines[row]}"

    def finished(self, raw: RawAnnotations, shown: str) -> RawAnnotations:
        lost = Counter({"": len(self._faults)})
        notices = (left_out(shown, "that cannot be read", lost, self._faults[0]),) if self._faults else ()
        return replace(raw, corners=self.corners, notices=notices)


def _read_labels(documents: Sequence[Document], source: AnnotationSource) -> RawAnnotations:
    parts = [_line_by_line(each, "x1 y1 x2 y2 x3 y3 x4 y4 class difficult", _split_label) for each in documents]
    rows = _Rows(documents, parts)
    # Some models write their predictions like labels, with the score in place of the flag.
    is_scored = source.role == "pred" and bool((rows.ninth[np.isfinite(rows.ninth)] % 1).any())
    stems = (clean_name(document.file.stem_path) for document in documents)
    raw = new_annotations(
        LABELS.name,
        "xyxy",
        [ImageRef(stem, fields=part.header) for stem, part in zip(stems, parts, strict=True)],
        rows.file,
        rows.names,
        bounds_of(rows.corners),
        rows.place,
        score=rows.ninth if is_scored else None,
        # The devkit gives 2 to an object that was cut when its image was split, and ignores it too.
        difficult=(rows.ninth >= 1) & (source.role == "gt"),
    )
    return rows.finished(raw, source.shown)


def _read_results(documents: Sequence[Document], source: AnnotationSource) -> RawAnnotations:
    others = [each.file.name for each in documents if not _is_named_as_results(each)]
    if skips := 0 < len(others) < len(documents):
        documents = [*filter(_is_named_as_results, documents)]
    rows = _Rows(documents, [*map(_result_rows, documents)])
    names, image = indexed(rows.names)
    stems = [document.file.stem_path for document in documents]
    classes = [match[1] if (match := _RESULT_FILE.fullmatch(stem)) else stem.rpartition("/")[2] for stem in stems]
    raw = new_annotations(
        RESULTS.name,
        "xyxy",
        [ImageRef(clean_name(name)) for name in names],
        image,
        map(classes.__getitem__, rows.file.tolist()),
        bounds_of(rows.corners),
        rows.place,
        score=rows.ninth,
    )
    raw = replace(rows.finished(raw, source.shown), from_model=True)
    if not skips:
        return raw
    text = f"skipped {number_of(len(others), 'file')} not named Task1_CLASS.txt ({listed(others)})."
    return replace(raw, notices=(*raw.notices, Notice(f"{source.shown}: {text}")))


def _are_labels(documents: Sequence[Document]) -> bool:
    filled = [document for document in documents if document.text.strip()]
    heads = (document.text[:2000].splitlines()[:6] for document in filled[:: len(filled) // _FILES_SAMPLED + 1])
    fitting = [bool(_HEADER.match(line)) or _is_label(_cells(line)) for head in heads for line in head if line.strip()]
    return 2 * sum(fitting) > len(fitting)


def _is_named_as_results(document: Document) -> bool:
    """With an image named by a number, a row looks like one of YOLO's, so the file's name must tell."""
    return _RESULT_FILE.fullmatch(document.file.stem_path) is not None


def _are_results(documents: Sequence[Document]) -> bool:
    # The photos of a task may be called task1_001.jpg, and their label files with them.
    named = [each for each in documents if _is_named_as_results(each)]
    first_rows = [cells for each in named[:_FILES_SAMPLED] for cells in map(_cells, each.text[:2000].splitlines()[:3])]
    fitting = sum(len(cells) >= 10 and _are_numbers(cells[-9:]) and not _is_yolo(cells) for cells in first_rows)
    return 2 * len(named) >= len(documents) and 2 * fitting >= len(first_rows)


def _is_yolo(cells: list[str]) -> bool:
    return all(abs(as_number(cell)) <= 1.5 for cell in cells[1:9])


LABELS = FolderReader(
    name="dota",
    title="DOTA",
    suffixes=(".txt",),
    syntax="lines",
    fits=_are_labels,
    read=_read_labels,
    file_per_image=True,
    not_kept="header lines",
)
RESULTS = FolderReader(
    name="dota-results",
    title="DOTA results",
    syntax="lines",
    fits=_are_results,
    read=_read_results,
    file_per_class=True,
)
