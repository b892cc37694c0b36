"""Visitors' scripts run one after another. Side by side they fight for the interpreter, and all finish late."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import ClassVar

# A script that has run longer than this is reading files, or resampling, and the next one starts beside it.
_LONG_SECONDS = 0.3


class _Turn:
    lock = threading.Lock()
    """Held by the one script that is next. The others queue for it, so that a busy server is not stormed by all."""
    has_ended = threading.Event()
    until = 0.0
    holders: ClassVar[set[int]] = set()


@contextmanager
def in_turn() -> Iterator[None]:
    if (me := threading.get_ident()) in _Turn.holders:
        yield
        return
    with _Turn.lock:
        _Turn.has_ended.wait(_Turn.until - time.monotonic())
        has_ended = _Turn.has_ended = threading.Event()
        _Turn.until = time.monotonic() + _LONG_SECONDS
        _Turn.holders.add(me)
    try:
        yield
    finally:
        _Turn.holders.remove(me)
        has_ended.set()
