"""The brightness and the blur of photos. Each photo is opened once, and only when one of them is asked for."""

from collections.abc import Callable, Sequence
from weakref import WeakKeyDictionary

import numpy as np

from boxlens.core.arrays import Floats, in_parallel
from boxlens.core.errors import InputError
from boxlens.core.file import File
from boxlens.io.photos import decode

# All photos are measured at one size, so that blur does not depend on the camera's resolution.
_SIDE = 512
_SMOOTHED_PIXELS = 9
_UNKNOWN = (np.nan, np.nan)
_measured: WeakKeyDictionary[File, tuple[float, float]] = WeakKeyDictionary()


class CachedPhotoMeter:
    """A `PhotoMeter` that remembers a photo for as long as any run has it open."""

    def has_measured(self, photos: Sequence[File | None]) -> bool:
        return all(photo is None or photo in _measured for photo in photos)

    def measure(self, photos: Sequence[File | None], progress: Callable[[float], None] = lambda share: None) -> Floats:
        new = [photo for photo in photos if photo and photo not in _measured]
        for done, (photo, measures) in enumerate(zip(new, in_parallel(_measure, new), strict=True), 1):
            _measured[photo] = measures
            if done % (len(new) // 100 + 1) == 0:
                progress(done / len(new))
        return np.array([_measured[photo] if photo else _UNKNOWN for photo in photos], float).reshape(-1, 2)


def _measure(photo: File) -> tuple[float, float]:
    try:
        grey = np.asarray(decode(photo, _SIDE).convert("L"), np.float32) / 255
    except InputError:
        return _UNKNOWN
    return round(float(grey.mean()), 4), round(max(_blur_along_rows(grey), _blur_along_rows(grey.T)), 4)


def _blur_along_rows(grey: Floats) -> float:
    """The share of the contrast between neighbouring pixels that survives smoothing. Darkness does not change it."""
    width = _SMOOTHED_PIXELS
    # The step between two neighbouring means of `width` pixels is the difference of their outer ends, over `width`.
    smoothed = np.abs(grey[:, width:] - grey[:, :-width]) / width
    steps = np.abs(np.diff(grey, axis=1))[:, width // 2 :][:, : smoothed.shape[1]]
    return float(np.minimum(steps, smoothed).sum() / total) if (total := steps.sum()) else 1.0
