"""What lies under a lesson's boxes: part of a sample photo, a drawing, or a plain grid."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from PIL import Image, ImageDraw, ImageOps

from boxlens.features.lessons.board import Drawn, Picture
from boxlens.features.lessons.scene import Item, as_box
from boxlens.io.loading import Run
from boxlens.io.workspace import samples
from boxlens.render.drawing.marks import Box, frame_of
from boxlens.render.drawing.pictures import Pictures, as_jpeg

_WIDE = (1024, 576)
_DISTANT_COW = (262, 181, 426, 283)


@dataclass(frozen=True, eq=False)
class Backdrop:
    """A background of `frame` (width, height) in box coordinates. Without `paint` it is a plain grid."""

    name: str
    frame: tuple[float, float]
    paint: Callable[[], Image.Image] | None = None
    remark: str = ""

    @property
    def snap(self) -> float:
        """The step in which a dragged box moves."""
        return 1 if self.paint else 0.5

    def picture(self, boxes: Sequence[Drawn], **more: Any) -> Picture:
        margin = 0 if self.paint else max(self.frame) / 10
        return Picture(
            self.name, self.frame, _jpeg(self), boxes, margin=margin, snap=self.snap, remark=self.remark, **more
        )


@cache
def _jpeg(backdrop: Backdrop) -> bytes | None:
    return as_jpeg(backdrop.paint()) if backdrop.paint else None


def sample_run() -> Run:
    return next(iter(samples().runs.values()))


def sample_photo(name: str) -> Image.Image:
    run = sample_run()
    photo = run.evaluator.cached(Pictures).photo(run.data.images.find(name), max(_WIDE))
    assert photo
    return photo


def sample_objects(name: str) -> tuple[Item, ...]:
    data = sample_run().data
    gt = data.gt.on_image(data.images.find(name))
    return tuple(Item(as_box(box), 1, data.classes[index]) for box, index in zip(gt.xyxy, gt.class_index, strict=True))


@cache
def whole_photo(name: str) -> Backdrop:
    return Backdrop(name, frame_of(sample_run().data, sample_run().data.images.find(name)), lambda: sample_photo(name))


def grid(width: float, height: float) -> Backdrop:
    return Backdrop(f"A grid of {width:g} by {height:g}", (width, height))


def pasture(cow: Box) -> Backdrop:
    """The cow photo, enlarged and mirrored so that one cow fills the given box."""

    def paint() -> Image.Image:
        photo = ImageOps.mirror(sample_photo("cow.jpg"))
        left, top, right, bottom = _DISTANT_COW
        across, down = (right - left) / (cow[2] - cow[0]), (bottom - top) / (cow[3] - cow[1])
        x, y = photo.width - right - cow[0] * across, top - cow[1] * down
        return photo.resize(_WIDE, Image.Resampling.LANCZOS, (x, y, x + _WIDE[0] * across, y + _WIDE[1] * down))

    return Backdrop(f"A cow at {cow[0]:g}", _WIDE, paint)


def street(objects: Sequence[Item]) -> Backdrop:
    def paint() -> Image.Image:
        picture = Image.new("RGB", _WIDE, "#5d7288")
        pen = ImageDraw.Draw(picture)
        pen.rectangle((0, 210, _WIDE[0], 290), "#767b82")
        pen.rectangle((0, 290, *_WIDE), "#3a3f47")
        for item in objects:
            left, top, right, bottom = item.box
            for x1, y1, x2, y2, colour in _PICTOGRAMS[item.class_name]:
                width, height = (right - left) / 100, (bottom - top) / 100
                place = (left + x1 * width, top + y1 * height, left + x2 * width, top + y2 * height)
                pen.rounded_rectangle(place, min(24, (place[2] - place[0]) / 2, (place[3] - place[1]) / 2), colour)
        return picture

    return Backdrop("A street", _WIDE, paint, "A constructed scene")


# Rounded rectangles, in hundredths of the box.
_PICTOGRAMS = {
    "car": (
        (18, 0, 78, 60, "#9aa7b8"),
        (24, 9, 72, 38, "#27313d"),
        (0, 38, 100, 84, "#9aa7b8"),
        (12, 68, 29, 100, "#111"),
        (71, 68, 88, 100, "#111"),
    ),
    "person": ((26, 0, 74, 19, "#222"), (0, 20, 100, 62, "#222"), (16, 50, 46, 100, "#222"), (54, 50, 84, 100, "#222")),
}
