"""The pictures of one data set: whole images and crops, from photos decoded at the size shown."""

import io
from collections.abc import Collection, Sequence

import numpy as np
from PIL import Image, PngImagePlugin

from boxlens.core import geometry
from boxlens.core.errors import InputError
from boxlens.core.file import File
from boxlens.engine.evaluator import Evaluator
from boxlens.io import photos
from boxlens.render.drawing.marks import HIDDEN_AT_FIRST, Box, Mark, frame_of
from boxlens.render.drawing.painter import Painter
from boxlens.render.drawing.photo_cache import LARGEST_SIDE, Decoded, decoded_photo

_SMALLEST_CANVAS = 640


def as_jpeg(picture: Image.Image) -> bytes:
    stream = io.BytesIO()
    picture.save(stream, "JPEG", quality=88, subsampling=0)
    return stream.getvalue()


def for_browsers(name: str, content: bytes, longest: int) -> bytes:
    """A photo's file as an upright JPEG without its metadata."""
    return as_jpeg(photos.decode(File.in_memory(name, content), longest))


class Pictures:
    def __init__(self, evaluator: Evaluator) -> None:
        self.data = evaluator.data

    def _decoded(self, image: int, longest: float) -> Decoded | None:
        file = self.data.images.photo[image]
        return decoded_photo(file, longest) if file else None

    def photo(self, image: int, longest: float) -> Image.Image | None:
        """At least `longest` pixels long, unless the file is smaller. None if missing or damaged."""
        decoded = self._decoded(image, longest)
        return None if isinstance(decoded, InputError) else decoded

    def damage(self, image: int, longest: float) -> str | None:
        decoded = self._decoded(image, longest)
        return str(decoded) if isinstance(decoded, InputError) else None

    def natural_size(self, image: int) -> int:
        longest = round(max(frame_of(self.data, image)))
        return min(LARGEST_SIDE, max(longest, 1 if self.data.images.photo[image] else _SMALLEST_CANVAS))

    def whole(
        self, image: int, marks: Sequence[Mark], longest: int, footnote: str = "", named: Sequence[str] = ()
    ) -> Image.Image:
        """`named` holds the ids that a text beside the picture refers to. Those boxes get their captions first."""
        frame, by_id = frame_of(self.data, image), {mark.id: mark for mark in marks}
        painter = Painter(self.photo(image, longest), frame, (0, 0, *frame), longest)
        painter.outline(marks)
        if footnote:
            painter.footnote(footnote)
        painter.name([by_id[box_id] for box_id in dict.fromkeys(named) if box_id in by_id])
        painter.caption([mark for mark in marks if mark.id not in named])
        return painter.picture

    def thumbnail(self, image: int, marks: Sequence[Mark], longest: int) -> Image.Image:
        """The whole image without captions."""
        frame = frame_of(self.data, image)
        painter = Painter(self.photo(image, longest), frame, (0, 0, *frame), longest)
        painter.outline(marks)
        return painter.picture

    def crop(
        self, image: int, marks: Sequence[Mark], box_id: str, size: tuple[int, int], captions: bool = True
    ) -> Image.Image:
        """One box in its context, with its partner, its rival and the intersection."""
        by_id = {mark.id: mark for mark in marks}
        subject = by_id[box_id]
        related = [by_id[name] for name in subject.related]
        # A partner that barely touches the box may be huge, and framing it would lose the box.
        close = [mark.box for mark in related if geometry.iou(mark.box, subject.box) >= 0.1]
        painter = self.close_up(image, [subject.box, *close], size)
        if related:
            painter.shade(subject, related[0])
        painter.outline(related)
        painter.outline([subject])
        if captions:
            painter.name([subject, *related])
        return painter.picture

    def close_up(self, image: int, boxes: Sequence[Box], size: tuple[int, int]) -> Painter:
        """The photo round these boxes, ready to be drawn on."""
        corners = np.reshape(boxes, (-1, 2))
        x, y, width, height = geometry.from_xyxy([*corners.min(axis=0), *corners.max(axis=0)], "cxcywh")
        frame = frame_of(self.data, image)
        zoom = min(size[0] / max(width, max(frame) / 100), size[1] / max(height, max(frame) / 100)) / 1.25
        region = geometry.to_xyxy((x, y, size[0] / zoom, size[1] / zoom), "cxcywh")
        if geometry.ioa(boxes[0], (0, 0, *frame)) > 0.9:
            # Slide back from the edge of the photo, as far as the other edge allows.
            before, after = np.maximum(-region[:2], 0), np.maximum(region[2:] - frame, 0)
            slack = np.minimum(np.maximum(region[:2], 0), after) - np.minimum(np.maximum(frame - region[2:], 0), before)
            region = region - np.tile(slack, 2)
        return Painter(self.photo(image, max(frame) * zoom), frame, tuple(region), max(size))

    def png(
        self, image: int, marks: Sequence[Mark], settings: str, longest: int | None = None, name: str | None = None
    ) -> bytes:
        """For export: it states its settings in a corner, where they fit, and in its metadata.

        `name` is its path in the folder of `boxlens draw`, by which a later run knows the pictures of this one.
        """
        stream, metadata = io.BytesIO(), PngImagePlugin.PngInfo()
        metadata.add_text("Software", "boxlens")
        metadata.add_text("Description", settings)
        if name:
            metadata.add_text("Title", name)
        picture = self.whole(image, marks, longest or self.natural_size(image), footnote=settings)
        picture.save(stream, "PNG", pnginfo=metadata, compress_level=3)
        return stream.getvalue()


def visible(
    marks: Sequence[Mark], hidden: Collection[str] = HIDDEN_AT_FIRST, class_index: int | None = None
) -> list[Mark]:
    return [mark for mark in marks if mark.style.key not in hidden and class_index in (None, mark.class_index)]
