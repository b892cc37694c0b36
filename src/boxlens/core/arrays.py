"""Array types, and vectorised operations on groups of adjacent rows with equal keys."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice, pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Flags = NDArray[np.bool_]
Item = TypeVar("Item")
Answer = TypeVar("Answer")
_CHUNK = 100_000
_MAX_THREADS = 4


def in_parallel(work: Callable[[Item], Answer], items: Iterable[Item], heavy: bool = False) -> Iterator[Answer]:
    """`map`, on a few threads: NumPy releases the GIL while it works on large arrays.

    It runs only a few items ahead of its reader. `heavy` items need so much memory that they are taken one at a time.
    """
    items, threads = iter(items), min(_MAX_THREADS, os.cpu_count() or 1)
    first = [] if heavy else list(islice(items, 2))
    if len(first) < 2:
        yield from map(work, chain(first, items))
        return
    pool, started = ThreadPoolExecutor(threads), deque[Future[Answer]]()
    try:
        for item in chain(first, items):
            started.append(pool.submit(work, item))
            if len(started) > 2 * threads:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def group_starts(*keys: NDArray[Any]) -> Flags:
    """True at the first row of each group: where any of the `(N,)` keys differs from the row before."""
    starts = np.zeros(len(keys[0]), dtype=bool)
    starts[:1] = True
    for key in keys:
        starts[1:] |= key[1:] != key[:-1]
    return starts


def position_in_group(*keys: NDArray[Any]) -> Ints:
    """0, 1, 2, ... counted from the start of each group of equal keys."""
    index = np.arange(len(keys[0]))
    return index - np.maximum.accumulate(np.where(group_starts(*keys), index, 0))


def running_max_before(group: Ints, values: Floats) -> Floats:
    """For rows sorted by `group`: the largest earlier value in the same group, or -inf."""
    distinct, rank = np.unique(values, return_inverse=True)
    offset = group.astype(np.intp, copy=False) * len(distinct)
    running = distinct[np.maximum.accumulate(offset + rank) - offset]
    return np.where(group_starts(group), -np.inf, np.roll(running, 1))


def expand_ranges(first: Ints, count: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Pairs each row with every integer of a range, a bounded number of pairs at a time.

    Args:
        first, count: `(N,)`: where each row's range starts, and its length.

    Yields:
        The rows and the integers, as two arrays of one length.
    """
    count = np.maximum(count, 0)
    ends = np.cumsum(count)
    cuts = np.searchsorted(ends, np.arange(_CHUNK, ends[-1] if len(ends) else 0, _CHUNK))
    for start, stop in pairwise([0, *sorted({*cuts.tolist()} - {0}), len(count)]):
        counts, before = count[start:stop], ends[start - 1] if start else 0
        integers = np.repeat(first[start:stop] + counts - ends[start:stop], counts)
        integers += np.arange(before, before + len(integers))
        yield np.repeat(np.arange(start, stop), counts), integers


def argsort_desc(values: NDArray[Any]) -> Ints:
    """Rows from the largest value down, ties in row order. Two of NumPy's quick sorts beat one stable one."""
    order = np.argsort(-values)
    tie_group = np.cumsum(group_starts(values[order]))
    return np.sort(tie_group << 32 | order) & 0xFFFFFFFF


def sorted_by(order: Ints, key: Ints) -> Ints:
    """`order`, stably sorted by a key from 0 up. NumPy sorts narrow integers in linear time."""
    return order[np.argsort(key.astype(np.min_scalar_type(key.max(initial=0)))[order], kind="stable")]
