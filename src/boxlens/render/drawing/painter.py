"""Paint marks on a photo, whole or cropped."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from boxlens.core import geometry
from boxlens.render.drawing.lettering import text_width, write
from boxlens.render.drawing.marks import CAPTION_SHARE, DENSE_ABOVE, STYLES, Box, Mark
from boxlens.render.drawing.outlines import Rings
from boxlens.render.drawing.strokes import stroke_frame, stroke_rings, tint

PLAIN_CANVAS = "#2B303A"
_MASK_OPACITY = 0.2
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

    def _rings(self, mark: Mark) -> Rings:
        """Any mark's outline in pixels of the picture."""
        if mark.rings:
            return [(ring - self._region[:2]) * self._scale for ring in mark.rings]
        x1, y1, x2, y2 = self._to_picture(mark.box)
        return [np.array([(x1, y1), (x2, y1), (x2, y2), (x1, y2)])]

    def shade(self, a: Mark, b: Mark) -> None:
        """Tints the intersection of two marks in the colour of `a`."""
        tint(self.picture, [self._rings(a), self._rings(b)], a.style.colour, 0.35 if a.is_mask else 0.24)

    def outline(self, marks: Sequence[Mark]) -> None:
        """Draws the shapes in the order of `STYLES`, so that errors lie on top."""
        marks = sorted(marks, key=_layer)
        for mark in marks:
            # A found label lies under its prediction, and a second fill would only muddy the first.
            if mark.is_mask and mark.style.prefix is not None:
                tint(self.picture, [self._rings(mark)], mark.style.colour, _MASK_OPACITY)
        # Thin lines keep a dense picture readable.
        weight = self._unit * (0.6 if len(marks) > 3 * DENSE_ABOVE else 1)
        for mark in marks:
            width = max(1, int(mark.style.width * weight + 0.5))
            look = mark.style.colour, width, [length * max(width, 2) for length in mark.style.dash]
            if mark.rings:
                stroke_rings(self._canvas, self._rings(mark), *look)
            else:
                x1, y1, x2, y2 = (round(value) for value in self._to_picture(mark.box))
                stroke_frame(self._canvas, (x1, y1, x2, y2), *look)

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
        upper = lower = x1
        if mark.rings:
            # The corner of the box round a slanted shape may be nearer to its neighbour than to itself.
            points = np.concatenate(self._rings(mark))
            upper, lower = points[[points[:, 1].argmin(), points[:, 1].argmax()], 0] - width / 2
        further = (*range(int(y1 + height), int(y2), 4), y1 - 2 * height, y2 + height) if insist else ()
        for top in (y1 - height, y2, max(y1, 0), *further) if insist else (y1 - height, max(y1, 0), y2, y2 - height):
            left = max(0, min(upper if top <= (y1 + y2) / 2 else lower, self.picture.width - width))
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
