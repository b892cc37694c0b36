"""Visitors' scripts run one after another. Side by side they fight for the interpreter, and all finish late."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

# Nobody waits for a script that has run longer than this: it is reading files, or resampling.
_LONG_SECONDS = 0.3


class _Turn:
    lock = threading.RLock()
    since = 0.0


@contextmanager
def in_turn() -> Iterator[None]:
    def patience() -> float:
        return max(0.0, _Turn.since + _LONG_SECONDS - time.monotonic())

    while not (has_turn := _Turn.lock.acquire(timeout=patience())) and patience():
        pass
    if has_turn:
        _Turn.since = time.monotonic()
    try:
        yield
    finally:
        if has_turn:
            _Turn.lock.release()
