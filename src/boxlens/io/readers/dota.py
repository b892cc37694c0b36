"""DOTA's rotated boxes: labels with a file an image, and `Task1_` results with a file a class."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from boxlens.core.arrays import Ints
from boxlens.core.errors import InputError
from boxlens.core.geometry import bounds_of
from boxlens.core.wording import quoted
from boxlens.io.left_out import left_out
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


class _Rows:
    """The usable rows of all files. Any other line is a header, a title, or is counted as unreadable."""

    def __init__(self, documents: Sequence[Document], columns: str, split: _Splitter) -> None:
        self.names: list[str] = []
        """Each row's class or image."""
        self.headers: list[dict[str, object]] = [{} for _ in documents]
        self._faults: list[str] = []
        cells: list[str] = []
        lines, counts = [], []
        for document, header in zip(documents, self.headers, strict=True):
            document.check_line_count()
            for number, line in enumerate(document.text.splitlines(), 1):
                if line.startswith("#"):
                    continue
                if (row := split(words := _cells(line))) and _are_numbers(row[1]):
                    self.names.append(row[0])
                    cells += row[1]
                    lines.append(number)
                elif entry := _HEADER.fullmatch(line):
                    header[entry[1].lower()] = entry[2].strip()
                elif sum(NUMBER.fullmatch(word) is not None for word in words) > 1:
                    self._faults.append(f"{document.shown}, line {number}: expected {columns}; found {quoted(line)}.")
            counts.append(len(lines))
        if self._faults and not lines:
            raise InputError(self._faults[0])
        self.file: Ints = np.repeat(np.arange(len(documents)), np.diff([0, *counts]))
        shown, file, line_of = [document.shown for document in documents], self.file, np.array(lines)
        self.place: Callable[[int], str] = lambda row: f"{shown[file[row]]}, line {line_of[row]}"
        numbers = parse_numbers(cells, lambda index: self.place(index // 9)).reshape(-1, 9)
        self.corners, self.ninth = numbers[:, :8].reshape(-1, 4, 2), numbers[:, 8]

    def finished(self, raw: RawAnnotations, shown: str) -> RawAnnotations:
        lost = Counter({"": len(self._faults)})
        notices = (left_out(shown, "that cannot be read", lost, self._faults[0]),) if self._faults else ()
        return replace(raw, corners=self.corners, notices=notices)


def _read_labels(documents: Sequence[Document], source: AnnotationSource) -> RawAnnotations:
    rows = _Rows(documents, "x1 y1 x2 y2 x3 y3 x4 y4 class difficult", _split_label)
    # Some models write their predictions like labels, with the score in place of the flag.
    is_scored = source.role == "pred" and bool((rows.ninth[np.isfinite(rows.ninth)] % 1).any())
    stems = (clean_name(document.file.stem_path) for document in documents)
    raw = new_annotations(
        LABELS.name,
        "xyxy",
        [ImageRef(stem, fields=header) for stem, header in zip(stems, rows.headers, strict=True)],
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
    rows = _Rows(documents, "image score x1 y1 x2 y2 x3 y3 x4 y4", _split_result)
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
    return replace(rows.finished(raw, source.shown), from_model=True)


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
