"""DOTA's rotated boxes: labels with a file an image, and `Task1_` results with a file a class."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from boxlens.core.arrays import Floats, Ints
from boxlens.core.errors import InputError
from boxlens.core.wording import quoted
from boxlens.io.left_out import left_out
from boxlens.io.parsing.document import Document
from boxlens.io.parsing.numbers import NUMBER, parse_numbers
from boxlens.io.parsing.row_layouts import cells_of
from boxlens.io.parsing.shapes import around_corners
from boxlens.io.raw_annotations import ImageRef, RawAnnotations, clean_name, indexed, new_annotations
from boxlens.io.readers.reader import FolderReader
from boxlens.io.source import AnnotationSource

_HEADER = re.compile(r"\s*(imagesource|gsd|acquisition dates)\s*:\s*(.*)", re.IGNORECASE)
_RESULT_FILE = re.compile(r"(?:.*/)?task1_([^/]+)", re.IGNORECASE)
_FILES_SAMPLED = 20


def _cells(line: str) -> list[str]:
    return cells_of(line) if "," in line or ";" in line else line.split()


def _is_label(cells: Sequence[str]) -> bool:
    return len(cells) > 8 and all(map(NUMBER.fullmatch, cells[:8])) and not NUMBER.fullmatch(cells[8])


class _Rows:
    """The rows of all files that are long enough. Other lines are headers, or are counted as unreadable."""

    def __init__(self, documents: Sequence[Document], least: int, expected: str) -> None:
        self.cells: list[list[str]] = []
        self.headers: list[dict[str, object]] = [{} for _ in documents]
        self.faults: list[str] = []
        lines, counts = [], []
        for document, header in zip(documents, self.headers, strict=True):
            document.check_line_count()
            for number, line in enumerate(document.text.splitlines(), 1):
                if len(cells := _cells(line)) >= least and line[0] != "#":
                    self.cells.append(cells)
                    lines.append(number)
                elif entry := _HEADER.fullmatch(line):
                    header[entry[1].lower()] = entry[2].strip()
                elif sum(map(bool, cells)) > 2 and line[0] != "#":
                    self.faults.append(f"{document.shown}, line {number}: expected {expected}; found {quoted(line)}.")
            counts.append(len(lines))
        if self.faults and not self.cells:
            raise InputError(self.faults[0])
        self.file: Ints = np.repeat(np.arange(len(documents)), np.diff([0, *counts]))
        shown, file, line_of = [document.shown for document in documents], self.file, np.array(lines)
        self.place: Callable[[int], str] = lambda row: f"{shown[file[row]]}, line {line_of[row]}"

    def numbers(self, columns: slice, count: int) -> Floats:
        cells = [*chain.from_iterable(row[columns] for row in self.cells)]
        return parse_numbers(cells, lambda index: self.place(index // count)).reshape(-1, count)

    def finished(self, raw: RawAnnotations, corners: Floats, shown: str) -> RawAnnotations:
        lost = Counter({"": len(self.faults)})
        notices = (left_out(shown, "that cannot be read", lost, self.faults[0]),) if self.faults else ()
        return replace(raw, corners=corners.reshape(-1, 4, 2), notices=notices)


def _read_labels(documents: Sequence[Document], source: AnnotationSource) -> RawAnnotations:
    rows = _Rows(documents, 9, "x1 y1 x2 y2 x3 y3 x4 y4 class difficult")
    corners = rows.numbers(slice(8), 8)
    # After the class, whose name may hold spaces, labels have their flag and predictions their score.
    ends = [row.pop() if len(row) > 9 and NUMBER.fullmatch(row[-1]) else "nan" for row in rows.cells]
    last = parse_numbers(ends, rows.place)
    is_scored = source.role == "pred" and bool((last[np.isfinite(last)] % 1).any())
    stems = (clean_name(document.file.stem_path) for document in documents)
    raw = new_annotations(
        LABELS.name,
        "xyxy",
        [ImageRef(stem, fields=header) for stem, header in zip(stems, rows.headers, strict=True)],
        rows.file,
        (" ".join(row[8:]) for row in rows.cells),
        around_corners(corners),
        rows.place,
        score=last if is_scored else None,
        # The devkit gives 2 to an object that was cut when its image was split, and ignores it too.
        difficult=(last >= 1) & (source.role == "gt"),
    )
    return rows.finished(raw, corners, source.shown)


def _read_results(documents: Sequence[Document], source: AnnotationSource) -> RawAnnotations:
    rows = _Rows(documents, 10, "image score x1 y1 x2 y2 x3 y3 x4 y4")
    numbers = rows.numbers(slice(-9, None), 9)
    names, image = indexed(" ".join(row[:-9]) for row in rows.cells)
    stems = [document.file.stem_path for document in documents]
    classes = [match[1] if (match := _RESULT_FILE.fullmatch(stem)) else stem.rpartition("/")[2] for stem in stems]
    raw = new_annotations(
        RESULTS.name,
        "xyxy",
        [ImageRef(clean_name(name)) for name in names],
        image,
        map(classes.__getitem__, rows.file.tolist()),
        around_corners(numbers[:, 1:]),
        rows.place,
        score=numbers[:, 0],
    )
    return replace(rows.finished(raw, numbers[:, 1:], source.shown), from_model=True)


def _are_labels(documents: Sequence[Document]) -> bool:
    filled = [document for document in documents if document.text.strip()]
    heads = (document.text[:2000].splitlines()[:6] for document in filled[:: len(filled) // _FILES_SAMPLED + 1])
    fitting = [bool(_HEADER.match(line)) or _is_label(_cells(line)) for head in heads for line in head if line.strip()]
    return 2 * sum(fitting) > len(fitting)


def _are_results(documents: Sequence[Document]) -> bool:
    """With an image named by a number, a row looks like one of YOLO's, so the files' names must tell."""
    return all(_RESULT_FILE.fullmatch(document.file.stem_path) for document in documents)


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
