"""How schema 1 knew a set of labels: by one hash of all of them, as the readers of that time read them."""

import hashlib
import json
import posixpath
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np
from msgspec import structs

from boxlens.core.errors import InputError
from boxlens.core.file import File
from boxlens.core.images import ImageInfo
from boxlens.core.notices import AS_WRITTEN
from boxlens.features.review.anchors import Anchor, LabelIndex
from boxlens.features.review.suspects import Shape
from boxlens.io.loading import open_run
from boxlens.io.pairing.image_names import split_suffix
from boxlens.io.raw_annotations import RawAnnotations
from boxlens.io.readers.companions import box_files
from boxlens.io.readers.reading import read_source
from boxlens.io.source import NO_PREDICTIONS
from boxlens.io.writers.labels import Labels

_READ_DIFFERENTLY = ("coco", "voc", "cvat", "label-studio", "labelme")
"""Formats whose readers heed `AnnotationSource.as_released`."""
_FORMULA_GUARD = re.compile(r"'(?=['\s]*[-+=@])")
# A noncharacter, which no reader treats specially and no text holds.
_STAND_IN = "\ufdd0"


class Identity:
    """Schema 1's rows are found by `key` and name labels by rank, so neither may ever be computed differently."""

    def __init__(self, raw: RawAnnotations) -> None:
        self.raw = raw
        # A file of one image may be called anything.
        stems = [
            "" if raw.anonymous else split_suffix(posixpath.basename(ref.name.replace("\\", "/")))[0]
            for ref in raw.images
        ]
        (images, image), (classes, class_index) = (
            np.unique(np.array(names, dtype=object), return_inverse=True) for names in (stems, raw.classes)
        )
        numbers = np.nan_to_num(raw.numbers, nan=-1e300) + 0.0
        table = np.column_stack([image[raw.image], class_index[raw.class_index], numbers, raw.crowd, raw.difficult])
        self.row = np.lexsort(table.T[::-1])
        """Each rank's row in the input."""
        names = json.dumps([images.tolist(), classes.tolist()]).encode()
        self.key = hashlib.sha256(names + table[self.row].astype("<f8").tobytes()).hexdigest()


class ReleasedReading:
    """The labels as version 0.1.0 read them, where that may differ in rows, boxes or images.

    An old decision is anchored on the label that its reviewer saw. Like any other, it then finds that label among
    today's, or is listed as one whose label has changed.
    """

    def __init__(self, labels: Labels, index: LabelIndex, photos: Sequence[File]) -> None:
        self._labels, self._index, self._photos = labels, index, photos
        self._source = replace(labels.source, as_released=True)

    @cached_property
    def _raw(self) -> RawAnnotations | None:
        """None where the rows, boxes and images are today's."""
        today = self._labels.raw
        if today.format in _READ_DIFFERENTLY:
            with suppress(InputError):
                raw = read_source(self._source)
                if raw.images != today.images or Identity(raw).key != Identity(today).key:
                    return raw
        return None

    @cached_property
    def identity(self) -> Identity:
        return released_identity(self._labels) if self._raw is None else Identity(self._raw)

    @cached_property
    def index(self) -> LabelIndex:
        """Its rows are those of `identity`."""
        if self._raw is None:
            return self._index
        source = replace(self._source, fixes=(*self._source.fixes, AS_WRITTEN), all_images=True)
        return LabelIndex(open_run(source, NO_PREDICTIONS, self._photos).labels)

    @cached_property
    def _keeps_image_order(self) -> bool:
        then, now = (self._raw or self._labels.raw).images, self._labels.raw.images
        return [ref.frame for ref in then] == [ref.frame for ref in now]

    def today(self, image: ImageInfo) -> ImageInfo | None:
        """An image of `index`, which may have another name now."""
        return self._index.images.get(image.origin) if self._keeps_image_order and image.origin is not None else None

    def renamed_image(self, name: str) -> ImageInfo | None:
        image = None if self._raw is None else self._by_name.get(name)
        return image and self.today(image)

    @cached_property
    def _by_name(self) -> dict[str, ImageInfo]:
        return {image.name: image for image in self.index.images.values()}

    def anchor(self, row: int, fix: Shape | None) -> Anchor:
        image = self.index.image_of(row)
        anchor = self.index.anchor(image, row, fix)
        if self._raw is None or not anchor.label:
            return anchor
        if today := self.today(image):
            renamed = self._index.anchor(today, None, None).image
            anchor = structs.replace(anchor, image=structs.replace(renamed, label_count=anchor.image.label_count))
        # A part may have the box of its whole group. Counted as one of several, it is never taken for the whole.
        raw, groups = self._raw, self._raw.fields.get("group_id")
        if anchor.label and raw.format in ("cvat", "labelme") and groups is not None and self._is_group(groups[row]):
            on_image = self.index.rows_on(image)
            parts = sum(
                groups[each] == groups[row] and raw.class_index[each] == raw.class_index[row] for each in on_image
            )
            twin_count = max(int(parts), anchor.label.twin_count)
            anchor = structs.replace(anchor, label=structs.replace(anchor.label, twin_count=twin_count))
        return anchor

    def _is_group(self, group_id: object) -> bool:
        return group_id not in (None, "") and (self._labels.raw.format, group_id) != ("cvat", "0")


def released_identity(labels: Labels) -> Identity:
    """For readers that still return the rows of then. For the others, see `ReleasedReading`."""
    if labels.raw.format == "csv":
        with suppress(InputError):
            return Identity(_with_formula_guards(labels))
    return Identity(labels.raw)


def _with_formula_guards(labels: Labels) -> RawAnnotations:
    """Schema 1 took the apostrophe of `'+cat` as part of the name, so it is hidden from the reader and put back."""
    texts = {file: file.text() for file in box_files(labels.source.files)}
    guarded = {file: _FORMULA_GUARD.sub(_STAND_IN, text) for file, text in texts.items() if _FORMULA_GUARD.search(text)}
    if not guarded:
        return labels.raw
    files = (File.in_memory(f.name, guarded[f].encode()) if f in guarded else f for f in labels.source.files)
    raw = read_source(replace(labels.source, files=tuple(files)))
    if not np.array_equal(raw.numbers, labels.raw.numbers, equal_nan=True):
        return labels.raw
    return replace(
        raw,
        classes=[name.replace(_STAND_IN, "'") for name in raw.classes],
        images=[replace(image, name=image.name.replace(_STAND_IN, "'")) for image in raw.images],
    )
