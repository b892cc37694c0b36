"""Ctrl-C and requests to terminate, as an exception that lets a command clean up."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Windows has no SIGHUP.
_STOPS = [stop for stop in signal.Signals if stop.name in ("SIGINT", "SIGTERM", "SIGHUP")]


class Interrupted(BaseException):
    def __init__(self, number: int) -> None:
        self.status = 128 + number
        """The exit status that shells give a process which this signal ended."""


@contextmanager
def _handled_by(handler: Callable[[int], None]) -> Iterator[None]:
    # Only the main thread gets signals. One that is ignored, as under nohup, stays ignored.
    is_main = threading.current_thread() is threading.main_thread()
    stops = [stop for stop in _STOPS if is_main and signal.getsignal(stop) != signal.SIG_IGN]
    before = {stop: signal.signal(stop, lambda number, frame: handler(number)) for stop in stops}
    try:
        yield
    finally:
        for stop, previous in before.items():
            signal.signal(stop, previous)


@contextmanager
def interruptible() -> Iterator[None]:
    """A signal raises `Interrupted`, unless the command is already cleaning up after one."""

    def interrupt(number: int) -> None:
        if not isinstance(sys.exception(), Interrupted):
            raise Interrupted(number)

    with _handled_by(interrupt):
        yield


@contextmanager
def uninterrupted() -> Iterator[None]:
    """A signal takes effect only after the block."""
    received: list[int] = []
    try:
        with _handled_by(received.append):
            yield
    finally:
        if received:
            signal.raise_signal(received[0])
