"""The photos that were decoded last, within one budget of memory for all data sets, settings and visitors."""

import threading
import weakref
from contextlib import nullcontext

from cachetools import LRUCache
from PIL import Image

from boxlens.core.errors import InputError
from boxlens.core.file import File
from boxlens.io import photos

LARGEST_SIDE = 8192
_SIDES = tuple(1 << power for power in range(7, LARGEST_SIDE.bit_length()))
"""Few, so that views of similar size share one decoding."""
_MOST_PIXELS = LARGEST_SIDE**2 + 4096**2
_LEAST_PIXELS = 256**2
"""What an entry counts for at least, which bounds their number."""

Decoded = Image.Image | InputError
# By file, so that a visitor's photos go when their data does.
_decoded: weakref.WeakKeyDictionary[File, dict[int, Decoded]] = weakref.WeakKeyDictionary()
_Key = tuple[weakref.ref[File], int]


class _Budget(LRUCache[_Key, int]):
    """The pixels of each decoded photo."""

    def __delitem__(self, key: _Key) -> None:
        super().__delitem__(key)
        if file := key[0]():
            _decoded[file].pop(key[1], None)


_budget = _Budget(_MOST_PIXELS, lambda pixels: max(pixels, _LEAST_PIXELS))
_lock, _decoding_largest = threading.Lock(), threading.Lock()


def decoded_photo(file: File, longest: float) -> Decoded:
    """At least `longest` pixels long, unless the file is smaller; or why it cannot be shown. Never draw on it."""
    side = next((side for side in _SIDES if side >= longest), LARGEST_SIDE)
    key = weakref.ref(file), side
    with _decoding_largest if side == LARGEST_SIDE else nullcontext():
        with _lock:
            if _budget.get(key) is not None:
                return _decoded[file][side]
            if side == LARGEST_SIDE:
                # Room is made beforehand, or two of these would be in memory beside the whole photo.
                for other in [other for other in _budget if other[1] == side]:
                    del _budget[other]
        decoded = _decode(file, side)
        with _lock:
            _budget[key] = 0 if isinstance(decoded, InputError) else decoded.width * decoded.height
            _decoded.setdefault(file, {})[side] = decoded
        return decoded


def _decode(file: File, side: int) -> Decoded:
    try:
        return photos.decode(file, side)
    except InputError as error:
        # Without the traceback, which holds the file.
        return InputError(str(error))
