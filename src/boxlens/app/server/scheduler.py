"""Visitors' scripts run one after another. Side by side they fight for the interpreter, and all finish late."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import ClassVar

# A script that has run longer than this is reading files, or resampling, and the next one starts beside it.
_LONG_SECONDS = 0.3
# So many scripts at once, running or in line, are more than one person's.
_CROWD = 4
_CROWD_SECONDS = 60


class _Turn:
    lock = threading.Lock()
    """Held by the one script that is next. The others queue for it, so that a busy server is not stormed by all."""
    has_ended = threading.Event()
    until = 0.0
    crowded_until = -math.inf
    scripts: ClassVar[dict[int, threading.Event]] = {}
    """By thread: what lets the next one start."""


@contextmanager
def scheduled() -> Iterator[None]:
    if (me := threading.get_ident()) in _Turn.scripts:
        yield
        return
    has_ended = _Turn.scripts[me] = threading.Event()
    if len(_Turn.scripts) >= _CROWD:
        _Turn.crowded_until = time.monotonic() + _CROWD_SECONDS
    with _Turn.lock:
        _Turn.has_ended.wait(_Turn.until - time.monotonic())
        _Turn.has_ended, _Turn.until = has_ended, time.monotonic() + _LONG_SECONDS
    try:
        yield
    finally:
        _Turn.scripts.pop(me).set()


def release_turn() -> None:
    """Lets the next script start, while this one waits for something else than the interpreter."""
    if has_ended := _Turn.scripts.get(threading.get_ident()):
        has_ended.set()


def is_crowded() -> bool:
    return time.monotonic() < _Turn.crowded_until
