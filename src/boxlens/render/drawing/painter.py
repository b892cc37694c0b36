"""Paint marks on a photo, whole or cropped."""

import math
from collections.abc import Sequence
from itertools import cycle

import numpy as np
from PIL import Image, ImageColor, ImageDraw

from boxlens.core import geometry
from boxlens.render.drawing.lettering import text_width, write
from boxlens.render.drawing.marks import CAPTION_SHARE, DENSE_ABOVE, STYLES, Box, Mark

PLAIN_CANVAS = "#2B303A"
_HALO = (0, 0, 0, 150)
_INK = "#111111"
_MOST_TRIED = 150
_LAYER = {key: layer for layer, key in enumerate(STYLES)}


class Painter:
    """Draws marks on a region of a photo. The result is `picture`.

    Args:
        photo: The photo at any resolution, or None for a plain background.
        frame: The image's width and height, in the boxes' coordinates.
        region: The part to show, as xyxy in the boxes' coordinates.
        longest: The length of the picture's longer side, in pixels.
    """

    def __init__(self, photo: Image.Image | None, frame: tuple[float, float], region: Box, longest: int) -> None:
        left, top, right, bottom = self._region = region
        self._scale = longest / max(right - left, bottom - top)
        size = (max(1, round((right - left) * self._scale)), max(1, round((bottom - top) * self._scale)))
        self.picture = Image.new("RGB", size, PLAIN_CANVAS)
        if photo is not None:
            self._paste_photo(photo, frame)
        self._canvas = ImageDraw.Draw(self.picture, "RGBA")
        self._unit = max(0.6, min(1.0, longest / 300), longest / 1000)
        self._font_size = round(12 * max(1.0, self._unit))
        self._caption_height = self._font_size * 1.4
        self._captions: list[Box] = []

    def _paste_photo(self, photo: Image.Image, frame: tuple[float, float]) -> None:
        visible = geometry.intersection(self._region, (0, 0, *frame))
        left, top, right, bottom = (round(value) for value in self._to_picture(tuple(visible)))
        if geometry.area(visible) and right > left and bottom > top:
            x1, y1, x2, y2 = visible / (*frame, *frame) * (*photo.size, *photo.size)
            part = photo.resize((right - left, bottom - top), Image.Resampling.BICUBIC, (x1, y1, x2, y2))
            self.picture.paste(part, (left, top))

    def _to_picture(self, box: Box) -> Box:
        """The box in pixels of the picture, with its corners in order, clipped to just outside the picture."""
        (width, height), (left, top), margin = self.picture.size, self._region[:2], 50
        x1, x2 = sorted(min(max((x - left) * self._scale, -margin), width + margin) for x in box[::2])
        y1, y2 = sorted(min(max((y - top) * self._scale, -margin), height + margin) for y in box[1::2])
        return x1, y1, x2, y2

    def shade(self, a: Mark, b: Mark) -> None:
        """Tints the intersection of two marks in the colour of `a`."""
        common = geometry.intersection(a.box, b.box)
        if geometry.area(common):
            self._canvas.rectangle(self._to_picture(tuple(common)), (*ImageColor.getrgb(a.style.colour), 60))

    def outline(self, marks: Sequence[Mark]) -> None:
        """Draws the boxes in the order of `STYLES`, so that errors lie on top."""
        for mark in sorted(marks, key=_layer):
            x1, y1, x2, y2 = (round(value) for value in self._to_picture(mark.box))
            width = max(1, int(mark.style.width * self._unit + 0.5))
            before, after = width // 2, (width - 1) // 2
            x1, y1, x2, y2 = x1 - before, y1 - before, x2 + after, y2 + after
            self._canvas.rectangle((x1 - 1, y1 - 1, x2 + 1, y2 + 1), outline=_HALO, width=width + 2)
            dash = [length * max(width, 2) for length in mark.style.dash]
            for start, stop in _dashes(x1, x2, dash):
                for y in (y1, y2 - width + 1):
                    self._canvas.rectangle((start, y, stop, y + width - 1), mark.style.colour)
            for start, stop in _dashes(y1, y2, dash):
                for x in (x1, x2 - width + 1):
                    self._canvas.rectangle((x, start, x + width - 1, stop), mark.style.colour)

    def caption(self, marks: Sequence[Mark]) -> None:
        """Writes the captions that there is room for: those of errors first, and then by score."""
        titled = [mark for mark in marks if mark.style.prefix is not None]
        room = math.inf
        if len(titled) > DENSE_ABOVE:
            room = CAPTION_SHARE * self.picture.width * self.picture.height
            # A caption would hide a box much smaller than itself, and that box's neighbours.
            titled = [mark for mark in titled if _longer_side(mark.box) * self._scale >= 2.5 * self._caption_height]
        for mark in sorted(titled, key=lambda mark: (-mark.style.priority, -mark.rank))[:_MOST_TRIED]:
            if geometry.area(np.reshape(self._captions, (-1, 4))).sum() >= room:
                break
            self._place_caption(mark, insist=False)

    def name(self, marks: Sequence[Mark]) -> None:
        """Writes the captions of boxes that a text refers to, in this order, whatever their size and style."""
        for mark in marks:
            self._place_caption(mark, insist=True)

    def _place_caption(self, mark: Mark, insist: bool) -> None:
        """Above the box, inside it or below it. With `insist`, also anywhere down its side."""
        (x1, y1, x2, y2), height = self._to_picture(mark.box), self._caption_height
        if x2 < 0 or y2 < 0 or x1 > self.picture.width or y1 > self.picture.height:
            return
        width = text_width(mark.caption, self._font_size) + height / 2
        left = max(0, min(x1, self.picture.width - width))
        further = (*range(int(y1 + height), int(y2), 4), y1 - 2 * height, y2 + height) if insist else ()
        for top in (y1 - height, y2, max(y1, 0), *further) if insist else (y1 - height, max(y1, 0), y2):
            if self._write_caption((left, top, left + width, top + height), mark.caption, mark.style.colour, _INK):
                return

    def footnote(self, text: str) -> None:
        """Writes text in the bottom right corner."""
        (right, bottom), height = self.picture.size, self._caption_height
        left = right - text_width(text, self._font_size) - height / 2
        self._write_caption((left, bottom - height, right, bottom), text, "#000000B0", "white")

    def _write_caption(self, place: Box, text: str, background: str, text_colour: str) -> bool:
        """Returns False, and draws nothing, if `place` leaves the picture or overlaps an earlier caption."""
        left, top, right, bottom = place
        fits = left >= 0 and top >= 0 and right <= self.picture.width + 1 and bottom <= self.picture.height
        if not fits or any(left < x2 and x1 < right and top < y2 and y1 < bottom for x1, y1, x2, y2 in self._captions):
            return False
        self._captions.append(place)
        self._canvas.rectangle(place, background)
        write(self._canvas, left + (bottom - top) / 4, top + (bottom - top) * 0.76, text, self._font_size, text_colour)
        return True


def _longer_side(box: Box) -> float:
    return max(abs(box[2] - box[0]), abs(box[3] - box[1]))


def _layer(mark: Mark) -> int:
    return _LAYER.get(mark.style.key, len(_LAYER))


def _dashes(start: int, stop: int, pattern: Sequence[int]) -> list[tuple[int, int]]:
    if not pattern:
        return [(start, stop)]
    dashes, lengths = [], cycle(pattern)
    while start <= stop:
        length = next(lengths)
        dashes.append((start, min(start + length - 1, stop)))
        start += length + next(lengths)
    return dashes
