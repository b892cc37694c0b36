"""Text in any of the shipped fonts. Pillow has no font fallback, so text is split by font and drawn in pieces."""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from PIL import ImageDraw, ImageFont

_FONTS = Path(__file__).parent / "fonts"
_EAST_ASIAN = re.compile(r"([\u1100-\u11ff\u2e80-\ud7af\uf900-\ufaff\uff00-\uffef]+)")


@lru_cache(maxsize=32)
def _font(name: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(_FONTS / name, size)


def _pieces(text: str, size: int) -> Iterator[tuple[str, ImageFont.FreeTypeFont]]:
    for index, piece in enumerate(_EAST_ASIAN.split(text)):
        if piece:
            yield piece, _font("wqy-microhei.ttc" if index % 2 else "DejaVuSans.ttf", size)


def text_width(text: str, size: int) -> float:
    return sum(font.getlength(piece) for piece, font in _pieces(text, size))


def write(canvas: ImageDraw.ImageDraw, left: float, baseline: float, text: str, size: int, colour: str) -> None:
    for piece, font in _pieces(text, size):
        canvas.text((left, baseline), piece, colour, font, anchor="ls")
        left += font.getlength(piece)
