"""What is stored with a decision so that its image and its label can be found again, in files that have changed."""

from collections import defaultdict
from functools import cached_property

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from boxlens.core import geometry
from boxlens.core.images import ImageInfo
from boxlens.core.names import folded
from boxlens.features.review.shape import Shape
from boxlens.features.review.suspects import Addition
from boxlens.io.fixes import parse_fixes
from boxlens.io.pairing.image_names import split_suffix
from boxlens.io.pairing.pixels import needs_size
from boxlens.io.writers.labels import Labels
from boxlens.render.drawing.marks import Box

Size = tuple[float, float]
_SAME_OBJECT, _SAME_BOX = 0.5, 0.9


class ImageAnchor(Struct, frozen=True):
    name: str
    size: Size | None
    """The frame that all the boxes of the decision are in."""
    is_relative: bool
    """The files give fractions, so the boxes scale with the photo."""
    written_name: str | None
    """As the labels' files name it. None if they do not mention it, and empty if they hold one nameless image."""
    depth: int
    """How many parts of that path, from the end, tell it from other images. More than it has means the whole name."""
    label_count: int


class LabelAnchor(Struct, frozen=True):
    shape: Shape
    """As it was shown."""
    format: str
    numbers: tuple[float, float, float, float]
    written_class: str
    """These three are as in the file, whatever notation, class list or renaming it is read with."""
    listed_class: str | None
    """The name that the labels' class list gives to `written_class`."""
    position: int
    """Among the labels of its image, in the order of the file."""
    twin: int = 0
    twin_count: int = 1
    """Which it is, of how many labels with this very class and box."""


class Anchor(Struct, frozen=True):
    image: ImageAnchor
    label: LabelAnchor | None
    """None where a label was missing."""
    neighbours: tuple[Shape, ...] = ()
    """The other labels that lay on the box that the decision adds or deletes."""
    fix_class_id: str | None = None
    """The id of the fix's class, for when the labels are opened without their class list."""
    addition: Addition | None = None


def path_parts(name: str) -> list[str]:
    """Without a photo's extension."""
    return split_suffix(name)[0].replace("\\", "/").split("/")


def rescaled(box: Box, old: Size | None, new: Size | None) -> Box:
    if not old or not new or old == new:
        return box
    return tuple((np.array(box) / np.tile(old, 2) * np.tile(new, 2)).round(9).tolist())


def same_box(a: Box, b: Box, pixels: float = 0.05) -> bool:
    """But for the rounding of an export."""
    tolerance = min(pixels, 0.05 * max(a[2] - a[0], a[3] - a[1], 0))
    return all(abs(x - y) <= tolerance for x, y in zip(a, b, strict=True))


def _common_end(a: list[str], b: list[str]) -> int:
    return next((i for i, (x, y) in enumerate(zip(a[::-1], b[::-1], strict=False)) if x != y), min(len(a), len(b)))


class LabelIndex:
    """Makes anchors in one set of labels, and finds them in it. A row is a label's position in the input."""

    def __init__(self, labels: Labels) -> None:
        self._labels, self._raw = labels, labels.raw
        self.is_relative = needs_size(labels.raw, parse_fixes(labels.source.fixes))
        self.images = {image.origin: image for image in labels.images if image.origin is not None}
        """By their position among the images that the files mention."""
        self._box_of_row = np.full(len(labels.raw), -1)
        self._box_of_row[labels.boxes.row] = np.arange(len(labels.boxes))
        self._rows = np.argsort(labels.raw.image, kind="stable")
        self._starts = np.searchsorted(labels.raw.image[self._rows], np.arange(len(labels.raw.images) + 1))

    @cached_property
    def _by_stem(self) -> dict[str, list[tuple[ImageInfo, list[str]]]]:
        groups = defaultdict(list)
        for origin, image in self.images.items():
            parts = path_parts(self._raw.images[origin].name)
            groups[parts[-1]].append((image, parts))
        return dict(groups)

    def box_index(self, row: int) -> int | None:
        """Among the labels' boxes. None for a label that the way of reading leaves out."""
        return index if (index := int(self._box_of_row[row])) >= 0 else None

    def image_of(self, row: int) -> ImageInfo:
        return self.images[int(self._raw.image[row])]

    def rows_on(self, image: ImageInfo) -> list[int]:
        """In the order of the file, with those that the way of reading leaves out."""
        if image.origin is None:
            return []
        return list(self._rows[self._starts[image.origin] : self._starts[image.origin + 1]].tolist())

    def shape(self, row: int) -> Shape:
        if (index := self.box_index(row)) is not None:
            return Shape.of(self._labels, self._labels.boxes, index)
        written = self._raw.classes[self._raw.class_index[row]]
        box = tuple(geometry.to_xyxy(self._numbers(row), self._labels.source.box or self._raw.convention).tolist())
        size = self.image_of(row).size if self.is_relative else None
        return Shape(self._raw.names.get(written, written), rescaled(box, (1, 1), size))

    def labels_at(self, image: ImageInfo, shape: Shape, but: int | None = None) -> list[Shape]:
        """Those that may be the same object: of its class and overlapping it, or of any class on much the same box."""
        others = [self.shape(row) for row in self._overlapping(image, shape.box, _SAME_OBJECT) if row != but]
        return [each for each in others if each.name == shape.name or geometry.iou(each.box, shape.box) >= _SAME_BOX]

    def anchor(self, image: ImageInfo, row: int | None, fix: Shape | None) -> Anchor:
        rows = self.rows_on(image)
        image_anchor = ImageAnchor(image.name, image.size, self.is_relative, *self._image_path(image), len(rows))
        class_id = next((key for key, name in self._labels.class_list.items() if fix and name == fix.name), None)
        if row is None:
            return Anchor(image_anchor, None, tuple(self.labels_at(image, fix)) if fix else (), class_id)
        written, shape = self._raw.classes[self._raw.class_index[row]], self.shape(row)
        listed = self._raw.names.get(written)
        label = LabelAnchor(shape, self._raw.format, self._numbers(row), written, listed, rows.index(row))
        twins = self._equals(image, label, shape.box, same_files=False)
        label = replace(label, twin=twins.index(row), twin_count=len(twins))
        return Anchor(image_anchor, label, () if fix else tuple(self.labels_at(image, shape, but=row)), class_id)

    def find_image(self, anchor: ImageAnchor) -> ImageInfo | None:
        """By the end of its path, since the folders above it change when files are moved or zipped."""
        if len(self.images) == 1 and (self._raw.anonymous or anchor.written_name == ""):
            return next(iter(self.images.values()))
        parts = path_parts(anchor.written_name or anchor.name)
        fits = [
            ((image.name == anchor.name, _common_end(parts, its_parts)), image)
            for image, its_parts in self._by_stem.get(parts[-1], ())
        ]
        fits = [(fit, image) for fit, image in fits if fit[0] or fit[1] >= anchor.depth]
        best = max((fit for fit, _ in fits), default=None)
        images = [image for fit, image in fits if fit == best]
        return images[0] if len(images) == 1 else None

    def find_label(self, image: ImageInfo, anchor: Anchor, same_files: bool) -> int | None:
        """The row of the label, or None if it has changed or gone.

        With `same_files`, not a byte has changed since the anchor was made, so any difference is in the reading.
        """
        if not (label := anchor.label):
            return None
        twins = self._equals(image, label, self.in_frame(label.shape, anchor.image, image).box, same_files)
        # Once a twin has gone, nothing says which one is left.
        if len(twins) >= label.twin_count:
            return twins[label.twin]
        rows = self.rows_on(image)
        return rows[label.position] if same_files and len(rows) == anchor.image.label_count else None

    def in_frame(self, shape: Shape, then: ImageAnchor, now: ImageInfo) -> Shape:
        """Labels in fractions may have been opened with other photos, or with none."""
        if not (then.is_relative or self.is_relative):
            return shape
        corners = shape.corners and tuple(rescaled(point * 2, then.size, now.size)[:2] for point in shape.corners)
        return Shape(shape.name, rescaled(shape.box, then.size, now.size), corners, shape.crowd)

    def _numbers(self, row: int) -> tuple[float, float, float, float]:
        return tuple(np.nan_to_num(self._raw.numbers[row]).tolist())

    def _image_path(self, image: ImageInfo) -> tuple[str | None, int]:
        if image.origin is None:
            return None, 1
        name = self._raw.images[image.origin].name
        parts = path_parts(name)
        shared = (_common_end(parts, other) for each, other in self._by_stem[parts[-1]] if each is not image)
        return "" if self._raw.anonymous else name, max(shared, default=0) + 1

    def _overlapping(self, image: ImageInfo, box: Box, least_iou: float) -> list[int]:
        indices = self._box_of_row[self.rows_on(image)]
        indices, boxes = indices[indices >= 0], self._labels.boxes
        return list(boxes.row[indices[geometry.iou(boxes.xyxy[indices], box) >= least_iou]].tolist())

    def _equals(self, image: ImageInfo, label: LabelAnchor, box: Box, same_files: bool) -> list[int]:
        """The rows with the label's class and box, in an order that outlasts a reordering of the file."""
        raw, rows = self._raw, np.array(self.rows_on(image), np.intp)
        written_alike = (np.nan_to_num(raw.numbers[rows]) == label.numbers).all(axis=1) & (raw.format == label.format)
        found: list[int] = rows[written_alike].tolist()
        if not found:
            found = [row for row in self._overlapping(image, box, _SAME_BOX) if same_box(box, self.shape(row).box)]
        found = [row for row in found if self._has_class(row, label, same_files)]

        def order(row: int) -> tuple[str, bool, bool, float]:
            area = float(np.nan_to_num(raw.size_area[row]))
            return raw.classes[raw.class_index[row]], bool(raw.crowd[row]), bool(raw.difficult[row]), area

        return sorted(found, key=order) if len(found) > 1 else found

    def _has_class(self, row: int, label: LabelAnchor, same_files: bool) -> bool:
        written = self._raw.classes[self._raw.class_index[row]]
        listed = self._raw.names.get(written)
        # Ids are renumbered between exports, so they count only where a name is lacking or the files are the same.
        if written == label.written_class and (same_files or listed is None or label.listed_class is None):
            return True
        names = {folded(label.listed_class or label.written_class), folded(label.shape.name)}
        return folded(listed or written) in names
