"""What the engine asks of the code that opens photos."""

from collections.abc import Callable, Sequence
from typing import Protocol

from boxlens.core.arrays import Floats
from boxlens.core.file import File


class PhotoMeter(Protocol):
    def has_measured(self, photos: Sequence[File | None]) -> bool:
        """Whether `measure` would open no photo."""

    def measure(self, photos: Sequence[File | None], progress: Callable[[float], None] = ...) -> Floats:
        """`(N, 2)`: brightness and blur, each from 0 to 1. NaN for a photo that is absent or damaged."""
