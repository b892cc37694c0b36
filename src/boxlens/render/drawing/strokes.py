"""Lines and fills in the pixels of a picture: upright frames, and rings of any shape."""

from collections.abc import Iterator, Sequence
from itertools import cycle

import numpy as np
import shapely
from PIL import Image, ImageChops, ImageDraw

from boxlens.core.arrays import Floats
from boxlens.render.drawing.outlines import Rings

Frame = tuple[int, int, int, int]
_HALO = (0, 0, 0, 150)
_MARGIN = 10
_FARTHEST = 1e6
"""Pillow fills polygons in single precision, so a larger one is cut to the picture first."""


def stroke_frame(canvas: ImageDraw.ImageDraw, frame: Frame, colour: str, width: int, dash: Sequence[int]) -> None:
    before, after = width // 2, (width - 1) // 2
    x1, y1, x2, y2 = frame[0] - before, frame[1] - before, frame[2] + after, frame[3] + after
    canvas.rectangle((x1 - 1, y1 - 1, x2 + 1, y2 + 1), outline=_HALO, width=width + 2)
    for start, stop in _dashes(x1, x2 + 1, dash):
        for y in (y1, y2 - width + 1):
            canvas.rectangle((start, y, stop - 1, y + width - 1), colour)
    for start, stop in _dashes(y1, y2 + 1, dash):
        for x in (x1, x2 - width + 1):
            canvas.rectangle((x, start, x + width - 1, stop - 1), colour)


def stroke_rings(canvas: ImageDraw.ImageDraw, rings: Rings, colour: str, width: int, dash: Sequence[int]) -> None:
    right, bottom = canvas.im.size
    for ring in rings:
        closed = shapely.linestrings(np.concatenate([ring, ring[:1]]))
        # In a close-up, most of a large shape's dashes would lie outside the picture.
        for part in shapely.get_parts(
            shapely.clip_by_rect(closed, -_MARGIN, -_MARGIN, right + _MARGIN, bottom + _MARGIN)
        ):
            points = shapely.get_coordinates(part)
            canvas.line(points.ravel().tolist(), _HALO, width + 2)
            for piece in _dashed(points, dash):
                canvas.line(piece, colour, width)


def _dashed(points: Floats, dash: Sequence[int]) -> Iterator[list[float]]:
    """The pieces of a line, each as `x1 y1 x2 y2 ...`."""
    along = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(points, axis=0).T))])
    # Pillow draws both ends of a line, which makes it one pixel longer.
    spans = np.reshape(_dashes(0, int(along[-1]) + 2, dash), (-1, 2)) - (0, 1)
    ends = np.stack([np.interp(spans, along, axis) for axis in points.T], axis=-1).tolist()
    flat = points.ravel().tolist()
    for (start, stop), (first, last) in zip(ends, np.searchsorted(along, spans).tolist(), strict=True):
        yield [*start, *flat[2 * first : 2 * last], *stop]


def _dashes(start: int, stop: int, pattern: Sequence[int]) -> list[tuple[int, int]]:
    if not pattern:
        return [(start, stop)]
    dashes, lengths = [], cycle(pattern)
    while start < stop:
        length = next(lengths)
        dashes.append((start, min(start + length, stop)))
        start += length + next(lengths)
    return dashes


def _stencil(ring: Floats, size: tuple[int, int]) -> Image.Image:
    stencil = Image.new("1", size)
    if np.abs(ring).max() > _FARTHEST:
        whole = shapely.make_valid(shapely.polygons(ring))
        ring = shapely.get_coordinates(shapely.intersection(whole, shapely.box(-1, -1, *size)))
    if len(ring) > 1:
        ImageDraw.Draw(stencil).polygon(ring.ravel().tolist(), 1)
    return stencil


def tint(picture: Image.Image, shapes: Sequence[Rings], colour: str, opacity: float) -> None:
    """Tints what lies inside every one of the shapes."""
    points = [np.concatenate(rings) for rings in shapes]
    low = np.floor(np.max([each.min(axis=0) for each in points], axis=0)).clip(0, picture.size).astype(int)
    high = np.ceil(np.min([each.max(axis=0) for each in points], axis=0)).clip(0, picture.size).astype(int)
    if (high <= low).any():
        return
    size = tuple((high - low).tolist())
    common = Image.new("1", size, 1)
    for rings in shapes:
        inside = Image.new("1", size)
        for ring in rings:
            inside = ImageChops.logical_xor(inside, _stencil(ring - low, size))
        common = ImageChops.logical_and(common, inside)
    picture.paste(colour, (*low.tolist(), *high.tolist()), common.convert("L").point(lambda on: round(on * opacity)))
