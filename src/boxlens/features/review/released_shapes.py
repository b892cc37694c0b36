"""The labels of annotation tools as schema 1 read them: with no groups, and no meaning in attributes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from msgspec import structs

from boxlens.core.errors import InputError
from boxlens.core.file import File
from boxlens.core.images import ImageInfo
from boxlens.core.notices import AS_WRITTEN
from boxlens.features.review.anchors import Anchor, LabelIndex
from boxlens.features.review.identity import Identity
from boxlens.features.review.released_lines import ReleasedReading
from boxlens.features.review.shape import Shape
from boxlens.io.loading import open_run
from boxlens.io.readers.reading import read_source
from boxlens.io.source import NO_PREDICTIONS
from boxlens.io.writers.labels import Labels

# Their readers heed `AnnotationSource.as_released`.
_FORMATS = ("coco", "voc", "cvat", "label-studio", "labelme")


class ReleasedShapes:
    """The labels as version 0.1.0 read them, which may differ from today's in rows, boxes or images.

    An old decision is anchored on the label that its reviewer saw. Like any other, it then finds that label among
    today's, or is listed as one whose label has changed.
    """

    def __init__(self, labels: Labels, index: LabelIndex, photos: Sequence[File]) -> None:
        self._today = index
        self._then = _as_released(labels, photos)
        self._differs = self._then is not labels
        self._keeps_image_order = _frames(self._then) == _frames(labels)
        lines = ReleasedReading(self._then)
        self.identity, self.image_name, self.divided = lines.identity, lines.image_name, lines.divided
        self.index = LabelIndex(self._then) if self._differs else index
        """Its rows are those of `identity`."""

    def renamed_image(self, name: str) -> ImageInfo | None:
        """Today's image for a stored name, if the labels were read differently then."""
        image = self._by_name.get(name) if self._differs else None
        return image and self._image_today(image)

    def anchor(self, row: int, fix: Shape | None) -> Anchor:
        image = self.index.image_of(row)
        anchor = self.index.anchor(image, row, fix)
        if not self._differs or not (label := anchor.label):
            return anchor
        if today := self._image_today(image):
            renamed = self._today.anchor(today, None, None).image
            anchor = structs.replace(anchor, image=structs.replace(renamed, label_count=anchor.image.label_count))
        # A part may have the box of its whole group. Counted as one of several, it is never taken for the whole.
        twin_count = max(self._group_size(image, row), label.twin_count)
        return structs.replace(anchor, label=structs.replace(label, twin_count=twin_count))

    @cached_property
    def _by_name(self) -> dict[str, ImageInfo]:
        return {image.name: image for image in self.index.images.values()}

    def _image_today(self, image: ImageInfo) -> ImageInfo | None:
        return self._today.images.get(image.origin) if self._keeps_image_order and image.origin is not None else None

    def _group_size(self, image: ImageInfo, row: int) -> int:
        raw = self._then.raw
        no_group = {"cvat": (None, "", "0"), "labelme": (None, "")}.get(raw.format)
        if not no_group or (groups := raw.fields.get("group_id")) is None or groups[row] in no_group:
            return 1
        rows = self.index.rows_on(image)
        return sum(bool(groups[each] == groups[row] and raw.class_index[each] == raw.class_index[row]) for each in rows)


def _frames(labels: Labels) -> list[int | None]:
    return [image.frame for image in labels.raw.images]


def _as_released(labels: Labels, photos: Sequence[File]) -> Labels:
    """`labels` themselves where nothing differs."""
    source = replace(labels.source, as_released=True, all_images=True, fixes=(*labels.source.fixes, AS_WRITTEN))
    if labels.raw.format in _FORMATS:
        with suppress(InputError):
            raw = read_source(source)
            if raw.images != labels.raw.images or Identity(raw).key != Identity(labels.raw).key:
                return open_run(source, NO_PREDICTIONS, photos).labels
    return labels
