"""KITTI, VisDrone, MOT, AutoML's table and the VOC devkit's results: one reader for the layouts in `row_layouts`."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from boxlens.core.arrays import Flags, Floats, Ints
from boxlens.core.errors import InputError
from boxlens.core.file import File
from boxlens.core.geometry import Convention
from boxlens.core.wording import quoted
from boxlens.io.limits import MAX_IMAGES, check_box_count, check_count
from boxlens.io.parsing import row_layouts
from boxlens.io.parsing.document import Document
from boxlens.io.parsing.fields import field_column, track_column
from boxlens.io.parsing.frames import whole_number
from boxlens.io.parsing.numbers import parse_numbers
from boxlens.io.parsing.row_layouts import Layout, first_rows, layout_of, rows_of
from boxlens.io.raw_annotations import ImageRef, RawAnnotations, clean_name, indexed, new_annotations
from boxlens.io.readers.reader import FolderReader
from boxlens.io.readers.table import classless_notice
from boxlens.io.source import AnnotationSource

_NOT_FIELDS = "image frame track split class score left top right bottom width height x2 y2 x4 y4 -"
_FILES_SAMPLED = 20
_RESULT_FILE = re.compile(
    r"(?:(?:.*_)?det_(?:test|val|trainval|train)[0-9]*|comp\d_(?:.*_)?det_[^_]+|task2)_(.+)", re.IGNORECASE
)
_VISDRONE_CLASSES = "pedestrian people bicycle car van truck tricycle awning-tricycle bus motor others"


class _Rows:
    """The rows of all files, as columns of text. A column that a file's layout lacks is empty there."""

    def __init__(self, documents: Sequence[Document], layouts: Sequence[Layout]) -> None:
        self.files = [document.file for document in documents]
        self.columns: dict[str, list[str]] = {}
        self._lines: list[int] = []
        counts = [self._add(document, layouts) for document in documents]
        self.file = np.repeat(np.arange(len(documents)), counts)
        """Each row's position in `files`."""

    def _add(self, document: Document, layouts: Sequence[Layout]) -> int:
        document.check_line_count()
        if not (rows := rows_of(document.text)):
            return 0
        layout = layout_of([cells for _, cells in rows[:20]], layouts) or layouts[0]
        table = []
        for line, written in rows:
            if (cells := layout.cells(written)) is None:
                expected, found = " ".join(layout.names), quoted(" ".join(written))
                raise InputError(f"{document.shown}, line {line}: expected {expected}; found {found}.")
            table.append(cells)
        added = dict(zip(layout.names, zip(*table, strict=True), strict=True))
        for name in dict.fromkeys([*self.columns, *added]):
            if name not in self.columns:
                self.columns[name] = [""] * len(self._lines)
            self.columns[name] += added.get(name, [""] * len(rows))
        self._lines += [line for line, _ in rows]
        return len(rows)

    def __getitem__(self, name: str) -> list[str]:
        return self.columns.get(name) or [""] * len(self._lines)

    def places(self) -> Callable[[int], str]:
        """Names a row's file and line, without keeping the cells in memory."""
        shown, file, lines = [each.shown for each in self.files], self.file, np.array(self._lines)
        return lambda row: f"{shown[file[row]]}, line {lines[row]}"

    def numbers(self, names: Sequence[str]) -> Floats:
        """`(N, len(names))`. Parsed together, they show which mark is the decimal one."""
        count, place = len(self._lines), self.places()
        cells = [cell or "nan" for name in names for cell in self[name]]
        return parse_numbers(cells, lambda index: place(index % count)).reshape(len(names), count).T


_Images = tuple[list[ImageRef], Ints]


def _an_image_a_file(rows: _Rows) -> _Images:
    return [ImageRef(clean_name(file.stem_path)) for file in rows.files], rows.file


def _named_images(rows: _Rows) -> _Images:
    written, image = indexed(rows["image"])
    split_of = {name: split.lower() for name, split in zip(rows["image"], rows["split"], strict=True) if split}
    fields = [{"split": split_of[name]} if name in split_of else {} for name in written]
    return [ImageRef(clean_name(name), fields=each) for name, each in zip(written, fields, strict=True)], image


def _sequence_of(file: File) -> str:
    """MOT17-02 for MOT17-02/gt/gt.txt and for MOT17-02.txt."""
    return clean_name(re.sub(r"(^|/)(gt/|det/)?(gt|det)$", "", file.stem_path))


def _frames(rows: _Rows) -> _Images:
    """Every frame from a file's first to its last, since one without a row has no objects."""
    written, index = indexed(rows["frame"])
    numbers = [*map(whole_number, written)]
    if None in numbers:
        place = rows.places()(int(np.argmax(index == numbers.index(None))))
        raise InputError(f"{place}: expected a whole number as the frame.")
    image: Ints = np.array(numbers, np.intp)[index]
    images: list[ImageRef] = []
    for position, file in enumerate(rows.files):
        if not len(own := np.flatnonzero(rows.file == position)):
            continue
        frames, sequence = range(int(image[own].min()), int(image[own].max()) + 1), _sequence_of(file)
        check_count(file.shown, len(images) + len(frames), MAX_IMAGES, "images")
        image[own] += len(images) - frames.start
        folder = f"{sequence}/" if sequence else ""
        images += [ImageRef(f"{folder}{frame:06d}", sequence=sequence or None, frame=frame) for frame in frames]
    return images, image


def _written_classes(rows: _Rows) -> list[str]:
    return rows["class"]


def _automl_classes(rows: _Rows) -> list[str]:
    """NEGATIVE_IMAGE says that the image has no objects."""
    return ["" if cell == "NEGATIVE_IMAGE" else cell for cell in rows["class"]]


def _ids_or_first(rows: _Rows) -> list[str]:
    """Most MOT files name no class. Theirs is the first, which in the benchmark is the pedestrian."""
    return [cell if cell and not cell.startswith("-") else "1" for cell in rows["class"]]


def _class_of_file(rows: _Rows) -> list[str]:
    stems = [file.stem_path.rpartition("/")[2] for file in rows.files]
    names = [match[1] if (match := _RESULT_FILE.fullmatch(stem)) else stem for stem in stems]
    return [names[position] for position in rows.file.tolist()]


@dataclass(frozen=True)
class _Rules:
    name: str
    layouts: Sequence[Layout]
    images: Callable[[_Rows], _Images]
    classes: Callable[[_Rows], list[str]] = _written_classes
    region: str = ""
    """The class, in lower case, of a region to ignore."""
    score_is_flag: bool = False
    """In labels, a score of 0 marks a region to ignore."""
    class_ids: bool = False
    fractions: bool = False


def _read(rules: _Rules, documents: Sequence[Document], source: AnnotationSource) -> RawAnnotations:
    # A MOT sequence's folder holds both its labels and the public detections.
    other_side = "/det/det.txt" if source.role == "gt" else "/gt/gt.txt"
    documents = [each for each in documents if not f"/{each.file.name}".endswith(other_side)] or documents
    rows, has_sizes = _Rows(documents, rules.layouts), "width" in rules.layouts[0].names
    numbers = rows.numbers(["left", "top", *(("width", "height") if has_sizes else ("right", "bottom")), "score"])
    boxes, score = numbers[:, :4], numbers[:, 4]
    if "x2" in rows.columns:
        corners = np.hstack([boxes, rows.numbers(["x2", "y2", "x4", "y4"])]).reshape(-1, 4, 2)
        around = np.hstack([np.fmin.reduce(corners, axis=1), np.fmax.reduce(corners, axis=1)])
        boxes = np.where(np.isnan(boxes), np.nan, around)
    (images, image), classes = rules.images(rows), rules.classes(rows)
    regions = np.array([name.lower() == rules.region for name in classes], bool)
    if rules.score_is_flag and source.role == "gt":
        # Trackers' output serves as labels too, and its scores are no flags.
        regions |= (score == 0) & np.isin(score, (0, 1)).all()
    # Trackers write -1 for no score.
    has_scores = source.role == "pred" and not (score == -1).all()
    convention: Convention = "ltwh" if has_sizes else "xyxy"
    raw = new_annotations(
        rules.name,
        convention,
        images,
        image,
        (name or "-" for name in classes),
        boxes,
        rows.places(),
        score if has_scores else None,
    )
    raw = replace(
        raw,
        fractions=rules.fractions,
        class_kind="ids" if rules.class_ids else "either",
        from_model=rules.classes is _class_of_file,
        track=track_column(rows["track"]),
        fields={name: field_column(cells) for name, cells in rows.columns.items() if name not in _NOT_FIELDS.split()},
    )
    if not (has_class := np.array([*map(bool, classes)], bool)).all():
        raw, regions = _only(raw, has_class), regions[has_class]
    if source.role != "gt" or not regions.any():
        return raw
    return replace(raw, crowd=regions) if regions.all() else _with_regions(raw, regions, source)


def _only(raw: RawAnnotations, has_class: Flags) -> RawAnnotations:
    """A row with neither a class nor a box says that its image has no boxes."""
    lost = np.flatnonzero(~has_class & ~np.isnan(raw.numbers).all(axis=1))
    kept, place = np.flatnonzero(has_class), raw.place
    used, class_index = np.unique(raw.class_index[kept], return_inverse=True)
    return replace(
        raw[kept],
        classes=[raw.classes[index] for index in used.tolist()],
        class_index=class_index,
        row=np.arange(len(kept)),
        place=lambda row: place(int(kept[row])),
        notices=(classless_notice(len(lost), place(int(lost[0]))),) if len(lost) else (),
    )


def _with_regions(raw: RawAnnotations, regions: Flags, source: AnnotationSource) -> RawAnnotations:
    """A region to ignore holds for every class, so it becomes one crowd region for each class that is labelled."""
    used = np.unique(raw.class_index[~regions])
    copies = np.where(regions, len(used), 1)
    check_box_count(source.shown, int(copies.sum()), source.role)
    origin, place = np.repeat(np.arange(len(raw)), copies), raw.place
    crowd, class_index = regions[origin], np.searchsorted(used, raw.class_index[origin])
    class_index[crowd] = np.arange(crowd.sum()) % len(used)
    return replace(
        raw[origin],
        classes=[raw.classes[index] for index in used.tolist()],
        class_index=class_index,
        crowd=crowd,
        row=np.arange(len(origin)),
        place=lambda row: place(int(origin[row])),
    )


def _fits(layouts: Sequence[Layout], documents: Sequence[Document]) -> bool:
    filled = [document for document in documents if document.text.strip()]
    sample = filled[:: len(filled) // _FILES_SAMPLED + 1]
    return 2 * sum(bool(layout_of(first_rows(document), layouts)) for document in sample) > len(sample)


def _are_result_files(documents: Sequence[Document]) -> bool:
    """Their rows look like a class, a score and a box, so only the files' names tell."""
    return all(_RESULT_FILE.fullmatch(document.file.stem_path.rpartition("/")[2]) for document in documents)


def _reader(rules: _Rules, title: str, **facts: Any) -> FolderReader:
    facts.setdefault("fits", partial(_fits, rules.layouts))
    return FolderReader(name=rules.name, title=title, syntax="lines", read=partial(_read, rules), **facts)


READERS = [
    # Before KITTI, which would take the frame and the track for part of the class's name.
    _reader(
        _Rules("kitti-tracking", row_layouts.KITTI_TRACKING, _frames, region="dontcare"),
        "KITTI tracking",
        not_kept="tracks, 3D boxes, truncation and occlusion",
    ),
    _reader(
        _Rules("kitti", row_layouts.KITTI, _an_image_a_file, region="dontcare"),
        "KITTI",
        file_per_image=True,
        not_kept="3D boxes, truncation and occlusion",
    ),
    _reader(
        _Rules("visdrone", row_layouts.VISDRONE, _an_image_a_file, region="0", score_is_flag=True, class_ids=True),
        "VisDrone",
        file_per_image=True,
        usual_classes=tuple(_VISDRONE_CLASSES.split()),
        not_kept="truncation and occlusion",
    ),
    _reader(
        _Rules("mot", row_layouts.MOT, _frames, _ids_or_first, score_is_flag=True, class_ids=True),
        "MOT",
        usual_classes=(),
        not_kept="tracks and visibility",
    ),
    _reader(
        _Rules("automl", row_layouts.AUTOML, _named_images, _automl_classes, fractions=True),
        "AutoML table",
        not_kept="splits",
    ),
    _reader(
        _Rules("voc-results", row_layouts.VOC_RESULTS, _named_images, _class_of_file),
        "VOC devkit results",
        fits=_are_result_files,
        file_per_class=True,
    ),
]
