"""From a photo to a model's input, and from the input's pixels back to the photo's."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from boxlens.core.arrays import Floats, Ints
from boxlens.core.errors import InputError

MAX_INPUT_SIDE = 4096
IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
"""The mean and the standard deviation of each channel."""
Size = tuple[int, int]
"""Width and height."""
Tensor = NDArray[np.float32]
_PADDING = (114, 114, 114)
_WEIGHT_SUM = 2048


def check_input_size(*sides: int) -> None:
    if min(sides) < 1 or max(sides) > MAX_INPUT_SIDE:
        found = "×".join(map(str, sides))
        raise InputError(f"its input is {found} pixels; the limit is {MAX_INPUT_SIDE} a side.")


@dataclass(frozen=True)
class Placement:
    """Where a photo lies in the input."""

    photo: Size
    resized: Size
    canvas: Size

    @property
    def offset(self) -> Size:
        return (self.canvas[0] - self.resized[0]) // 2, (self.canvas[1] - self.resized[1]) // 2

    @property
    def scale(self) -> Floats:
        """One for x and one for y, since each side is rounded to whole pixels."""
        return np.divide(self.resized, self.photo)

    def to_photo(self, points: Floats) -> Floats:
        """`(..., 2)`."""
        return (points - self.offset) / self.scale

    def to_input(self, points: Floats) -> Floats:
        return points * self.scale + self.offset


@dataclass(frozen=True)
class Preprocessing:
    size: Size
    """For "edges": the length of the shorter side, and the most that the longer may have."""
    fit: Literal["letterbox", "stretch", "edges"]
    multiple: int | None = None
    """A letterbox is padded only up to a multiple of this, and "edges" are rounded down to one."""
    resample: Image.Resampling | None = None
    """Pillow's filter, which averages when it shrinks. None is OpenCV's, between four pixels."""
    scale: float = 1 / 255
    normalisation: tuple[tuple[float, ...], tuple[float, ...]] | None = None
    is_grey: bool = False

    def __post_init__(self) -> None:
        check_input_size(*self.size)

    def __str__(self) -> str:
        width, height = self.size
        fit = {
            "letterbox": f"letterboxed to {'at most ' * bool(self.multiple)}{width}×{height}",
            "stretch": f"stretched to {width}×{height}",
            "edges": f"resized to {width} pixels on the shorter side and at most {height} on the longer",
        }
        values = "normalised" if self.normalisation else f"from 0 to {255 * self.scale:.3g}"
        return f"{fit[self.fit]}, {'grey' if self.is_grey else 'RGB'} {values}"

    def placement(self, photo: Size) -> Placement:
        if self.fit == "stretch":
            return Placement(photo, self.size, self.size)
        if self.fit == "edges":
            return Placement(photo, size := self._by_edges(photo), size)
        gain = min(self.size[0] / photo[0], self.size[1] / photo[1])
        width, height = (max(1, round(side * gain)) for side in photo)
        spare_x, spare_y = self.size[0] - width, self.size[1] - height
        canvas = (width + spare_x % self.multiple, height + spare_y % self.multiple) if self.multiple else self.size
        return Placement(photo, (width, height), canvas)

    def _by_edges(self, photo: Size) -> Size:
        """Rounded as Transformers does."""
        (shorter, longer), step = sorted(photo), self.multiple or 1
        exact = min(self.size[0], self.size[1] * shorter / longer)
        sides = (shorter, longer) if round(exact) == shorter else (round(exact), int(exact * longer / shorter))
        short, long = (max(step, side - side % step) for side in sides)
        return (short, long) if photo[0] < photo[1] else (long, short)

    def apply(self, photo: Image.Image) -> tuple[Image.Image, Placement]:
        placement = self.placement(photo.size)
        if placement.resized == photo.size:
            resized = photo
        elif self.resample is None:
            resized = _resized_as_by_opencv(photo, placement.resized)
        else:
            resized = photo.resize(placement.resized, self.resample)
        canvas = Image.new("RGB", placement.canvas, _PADDING)
        canvas.paste(resized, placement.offset)
        return canvas.convert("L") if self.is_grey else canvas, placement

    def tensor(self, picture: Image.Image) -> Tensor:
        """`(1, channels, height, width)`."""
        values = np.stack([np.asarray(band) for band in picture.split()], dtype=np.float32)
        values *= self.scale
        if self.normalisation:
            mean, deviation = np.array(self.normalisation, np.float32)[..., None, None]
            values -= mean
            values /= deviation
        return values[None]


def _resized_as_by_opencv(photo: Image.Image, size: Size) -> Image.Image:
    """INTER_LINEAR, in OpenCV's own fixed-point steps. Pillow rounds down instead, and that alone moves scores."""
    pixels, (width, height) = np.asarray(photo).reshape(photo.height, -1), size
    (left, right, across), (top, bottom, down) = _neighbours(photo.width, width), _neighbours(photo.height, height)
    left, right = ((3 * columns[:, None] + np.arange(3)).ravel() for columns in (left, right))
    across, total = across.repeat(3), np.full((height, 3 * width), 2, np.int32)
    for rows, weight in ((pixels[top], _WEIGHT_SUM - down), (pixels[bottom], down)):
        blend = rows.take(left, axis=1) * (_WEIGHT_SUM - across)
        blend += rows.take(right, axis=1) * across
        blend >>= 4
        blend *= weight[:, None]
        blend >>= 16
        total += blend
    return Image.fromarray((total >> 2).astype(np.uint8).reshape(height, width, 3))


def _neighbours(before: int, after: int) -> tuple[Ints, Ints, NDArray[np.int32]]:
    """For each new pixel along one side: the two old ones round its centre, and the weight of the second."""
    centres = ((np.arange(after) + 0.5) / (after / before) - 0.5).astype(np.float32)
    first = np.floor(centres)
    weight = np.rint((centres - first) * _WEIGHT_SUM).astype(np.int32)
    lower, upper = (np.clip(first + step, 0, before - 1).astype(np.intp) for step in (0, 1))
    return lower, upper, weight
