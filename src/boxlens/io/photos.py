"""Photos of any mode and orientation, as upright RGB."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from PIL import ExifTags, Image, ImageOps

from boxlens.core.errors import InputError
from boxlens.core.file import File

SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp", ".gif", ".avif")
MAX_PIXELS = 170_000_000
_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "GIF", "AVIF")
_QUARTER_TURNS = (5, 6, 7, 8)

# MAX_PIXELS is the limit that counts; Pillow starts to warn at half of its own.
warnings.simplefilter("ignore", Image.DecompressionBombWarning)


def is_photo(file: File) -> bool:
    return file.suffix in SUFFIXES


@contextmanager
def _opened(file: File) -> Iterator[Image.Image]:
    too_large = InputError(f"{file.shown}: larger than the limit of {MAX_PIXELS // 10**6} megapixels.")
    try:
        with file.opener() as stream, Image.open(stream, formats=_FORMATS) as photo:
            if photo.width * photo.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            yield photo
    except Image.DecompressionBombError:
        raise too_large from None
    except Exception as error:  # Pillow's decoders raise many types on damaged files.
        raise InputError(f"{file.shown}: is damaged, or not a photo ({', '.join(_FORMATS)}).") from error


def _is_turned(photo: Image.Image) -> bool:
    # The base class reads the header alone; PNG's own getexif decodes every pixel first. TIFF turns itself.
    return photo.format != "TIFF" and Image.Image.getexif(photo).get(ExifTags.Base.Orientation) in _QUARTER_TURNS


def upright_size(file: File) -> tuple[int, int]:
    with _opened(file) as photo:
        return (photo.height, photo.width) if _is_turned(photo) else photo.size


def decode(file: File, longest_side: int) -> Image.Image:
    """The upright photo in RGB, no larger than `longest_side`."""
    with _opened(file) as photo:
        scale = min(1, longest_side / max(photo.size))
        photo.draft(None, (max(1, round(photo.width * scale)), max(1, round(photo.height * scale))))
        picture = _as_rgb(ImageOps.exif_transpose(photo))
        picture.thumbnail((longest_side, longest_side))
        return picture


def _as_rgb(photo: Image.Image) -> Image.Image:
    if photo.mode.startswith(("I", "F")):
        # Pillow would clip deep greys at 255, and thermal or medical images use a small part of their range.
        values = np.asarray(photo, dtype=np.float32)
        finite = values[np.isfinite(values)]
        low, high = (float(finite.min()), float(finite.max())) if finite.size else (0, 0)
        # Depth maps mark gaps with NaN or infinity.
        values = np.nan_to_num(values, nan=low, posinf=high, neginf=low)
        photo = Image.fromarray((32 + (values - low) / (high - low or 1) * 192).astype(np.uint8))
    if photo.has_transparency_data:
        photo = Image.alpha_composite(Image.new("RGBA", photo.size, "white"), photo.convert("RGBA"))
    return photo.convert("RGB")
