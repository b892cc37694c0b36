"""Photos of any mode and orientation, as upright RGB with none of their metadata."""

import io
import math
import os
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import IO

import numpy as np
from PIL import ExifTags, Image
from PIL.PngImagePlugin import PngImageFile

from boxlens.core.arrays import in_parallel
from boxlens.core.errors import InputError
from boxlens.core.file import File

SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp", ".gif", ".avif")
_UNSHOWN = {".heic": "HEIC", ".heif": "HEIC", ".jp2": "JPEG 2000", ".dng": "DNG"}
UNSHOWN_SUFFIXES = tuple(_UNSHOWN)
"""Of photos that people train on, and that boxlens cannot decode. Their names still pair."""
MAX_PIXELS = 170_000_000
MAX_PIXELS_WEBP_AVIF = 100_000_000
"""Their decoders hold several copies of a photo."""
_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "GIF", "AVIF")
_QUARTER_TURNS = (5, 6, 7, 8)
_TO_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
"""By EXIF orientation."""
_JPEG_START, _JPEG_END = b"\xff\xd8", b"\xff\xd9"
# EXIF data takes up to 64 KB.
_PNG_TAIL_BYTES = 2**16 + 1024
_STRIP_PIXELS = 2_000_000
# Photos of more pixels are decoded one at a time, however many visitors ask for them.
_LARGE_PIXELS = 30_000_000
_decoding_large = threading.Lock()

# MAX_PIXELS is the limit that counts; Pillow starts to warn at half of its own.
warnings.simplefilter("ignore", Image.DecompressionBombWarning)
# The C library gives blocks of over 32 MB back to the system. Pillow's own 16 MB stay with each thread that used them.
Image.core.set_block_size(64 * 2**20)  # type: ignore[attr-defined]


def is_photo(file: File) -> bool:
    return file.suffix in SUFFIXES or file.suffix in _UNSHOWN


def without_originals(photos: Sequence[File]) -> Sequence[File]:
    """Leaves out a HEIC photo, or the like, that has been converted: one that can be shown has the same stem."""
    if not (unshown := {photo for photo in photos if photo.name.lower().endswith(UNSHOWN_SUFFIXES)}):
        return photos
    stems = {photo.stem_path.rpartition("/")[2] for photo in photos if photo not in unshown}
    return [photo for photo in photos if photo not in unshown or photo.stem_path.rpartition("/")[2] not in stems]


@contextmanager
def _opened(file: File, for_pixels: bool = False) -> Iterator[Image.Image]:
    limit = MAX_PIXELS
    try:
        with file.opener() as stream, Image.open(_ended(stream) if for_pixels else stream, formats=_FORMATS) as photo:
            if photo.format in ("WEBP", "AVIF"):
                limit = MAX_PIXELS_WEBP_AVIF
            if photo.width * photo.height > limit:
                raise Image.DecompressionBombError
            yield photo
    except Image.DecompressionBombError:
        raise InputError(f"{file.shown}: larger than the limit of {limit // 10**6} megapixels.") from None
    except MemoryError:
        raise InputError(f"{file.shown}: there is not enough memory to show this photo.") from None
    except Exception as error:  # Pillow's decoders raise many types on damaged files.
        if kind := _UNSHOWN.get(file.suffix):
            raise InputError(f"{file.shown}: is a {kind} photo. Convert it to JPEG.") from error
        raise InputError(f"{file.shown}: is damaged, or not a photo ({', '.join(_FORMATS)}).") from error


def _tail(stream: IO[bytes], length: int) -> bytes:
    stream.seek(max(0, stream.seek(0, os.SEEK_END) - length))
    return stream.read()


def _ended(stream: IO[bytes]) -> IO[bytes]:
    """Some cameras leave off a JPEG's end marker. Browsers show such a photo, but Pillow waits for more."""
    lacks_end = stream.read(2) == _JPEG_START and _JPEG_END not in _tail(stream, 64)
    stream.seek(0)
    if not lacks_end:
        return stream
    content = stream.read()
    # If pixels are missing too, the decoder takes whatever follows for them.
    if len({_preview(content + filler * 64 + _JPEG_END) for filler in (b"\x00", b"\xaa")}) > 1:
        raise EOFError
    return io.BytesIO(content + _JPEG_END)


def _preview(jpeg: bytes) -> bytes:
    with Image.open(io.BytesIO(jpeg), formats=["JPEG"]) as photo, _decoding_large:
        photo.draft(None, (1, 1))
        return photo.tobytes()


def _is_turned(photo: Image.Image) -> bool:
    png = photo.fp if isinstance(photo, PngImageFile) and "exif" not in photo.info else None
    if png and b"eXIf" in _tail(png, _PNG_TAIL_BYTES):
        # The chunk may follow the pixels, and Pillow reaches it only by decoding them.
        with _decoding_large:
            photo.load()
    # The base class reads the header alone; PNG's own getexif decodes every pixel first. TIFF turns itself.
    return photo.format != "TIFF" and Image.Image.getexif(photo).get(ExifTags.Base.Orientation) in _QUARTER_TURNS


def upright_size(file: File) -> tuple[int, int]:
    with _opened(file) as photo:
        return (photo.height, photo.width) if _is_turned(photo) else photo.size


def decode(file: File, longest_side: int) -> Image.Image:
    """The upright photo in RGB, no larger than `longest_side`. It has the file's pixels, and nothing else of it."""
    with _opened(file, for_pixels=True) as photo:
        photo.draft(None, _fitted(photo, longest_side))
        with _decoding_large if photo.width * photo.height > _LARGE_PIXELS else nullcontext():
            photo.load()
            turn = _TO_UPRIGHT.get(photo.getexif().get(ExifTags.Base.Orientation, 1))
            picture = _as_rgb(photo, _fitted(photo, longest_side))
            photo.close()
            return picture if turn is None else picture.transpose(turn)


def _fitted(photo: Image.Image, longest_side: int) -> tuple[int, int]:
    scale = min(1, longest_side / max(photo.size))
    return max(1, round(photo.width * scale)), max(1, round(photo.height * scale))


def _as_rgb(photo: Image.Image, size: tuple[int, int]) -> Image.Image:
    """On a new canvas. Pillow's copies and conversions carry comments and profiles along, and its writers save them."""
    picture, step = Image.new("RGB", size), photo.height / size[1]
    grey_range = _finite_range(photo) if photo.mode.startswith(("I", "F")) else None

    def scaled(rows: tuple[int, int]) -> tuple[Image.Image, tuple[int, int]]:
        top, bottom = rows
        # The filter reaches two rows of the picture beyond a strip.
        first, last = max(0, int((top - 2) * step)), min(photo.height, math.ceil((bottom + 2) * step))
        strip = _flattened(photo.crop((0, first, photo.width, last)), grey_range)
        part = (0, top * step - first, photo.width, min(bottom * step, last) - first)
        return strip.resize((size[0], bottom - top), box=part, reducing_gap=2), (0, top)

    strips = _strips(size[1], round(photo.width * step))
    # Where little is scaled away, threads would gain no time, and each would keep the memory of its strips.
    for strip, place in in_parallel(scaled, strips, heavy=step < 2):
        picture.paste(strip, place)
    return picture


def _flattened(strip: Image.Image, grey_range: tuple[float, float] | None) -> Image.Image:
    if grey_range:
        return _stretched(strip, *grey_range)
    if strip.has_transparency_data:
        return Image.alpha_composite(Image.new("RGBA", strip.size, "white"), strip.convert("RGBA")).convert("RGB")
    return strip if strip.mode == "RGB" else strip.convert("RGB")


def _strips(rows: int, pixels_a_row: int) -> Iterator[tuple[int, int]]:
    """The top and bottom of each. Converted and scaled whole, a large photo would be in memory five times."""
    height = max(1, _STRIP_PIXELS // pixels_a_row)
    return ((top, min(top + height, rows)) for top in range(0, rows, height))


def _finite_range(photo: Image.Image) -> tuple[float, float]:
    ends = []
    for top, bottom in _strips(photo.height, photo.width):
        values = np.asarray(photo.crop((0, top, photo.width, bottom)), dtype=np.float32)
        if (finite := values[np.isfinite(values)]).size:
            ends += [float(finite.min()), float(finite.max())]
    return min(ends, default=0), max(ends, default=0)


def _stretched(strip: Image.Image, low: float, high: float) -> Image.Image:
    """Pillow would clip deep greys at 255, and thermal or medical images use a small part of their range."""
    # Depth maps mark gaps with NaN or infinity.
    values = np.nan_to_num(np.asarray(strip, dtype=np.float32), nan=low, posinf=high, neginf=low)
    return Image.fromarray((32 + (values - low) / (high - low or 1) * 192).astype(np.uint8))
