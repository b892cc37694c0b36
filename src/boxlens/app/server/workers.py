"""Other processes for the work that each image needs, since the server's own Python runs on one core."""

import signal
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor
from typing import Any, TypeVar, cast

from cachetools import cached

from boxlens.app.server import scheduler

T = TypeVar("T")
_MOST = 3
_IDLE_SECONDS = 120


@cached({}, lock=threading.Lock())
def _pool() -> Executor:
    # Not multiprocessing, whose workers would run Streamlit's `__main__` again.
    import loky

    # Ctrl+C reaches the workers too, and the server ends them.
    options = {"timeout": _IDLE_SECONDS, "initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
    return cast("Executor", loky.ProcessPoolExecutor(max(1, min(_MOST, loky.cpu_count() - 1)), **options))


def run_in_worker(work: Callable[..., T], *arguments: Any) -> T:
    """`work(*arguments)`, in a worker while visitors queue. One person alone never starts one."""
    if scheduler.is_crowded():
        scheduler.release_turn()
        try:
            return _pool().submit(work, *arguments).result()
        except BrokenExecutor:
            # The system has ended a worker, for want of memory perhaps.
            _pool.cache_clear()
    return work(*arguments)
