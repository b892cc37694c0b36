"""Array types, and vectorised operations on groups of adjacent rows with equal keys."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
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


def in_parallel(work: Callable[[Item], Answer], items: Sequence[Item], heavy: bool = False) -> Iterator[Answer]:
    """`map`, on a few threads: NumPy releases the GIL while it works on large arrays.

    `heavy` items need so much memory that they are taken one at a time.
    """
    if heavy or len(items) < 2:
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(min(_MAX_THREADS, os.cpu_count() or 1))
    try:
        yield from pool.map(work, items)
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
    for rows in np.split(np.arange(len(first)), np.flatnonzero(np.diff(np.cumsum(count) // _CHUNK)) + 1):
        counts = count[rows]
        start = first[rows] - (np.cumsum(counts) - counts)
        yield np.repeat(rows, counts), np.repeat(start, counts) + np.arange(counts.sum())


def argsort_desc(values: NDArray[Any]) -> Ints:
    """Rows from the largest value down, ties in row order. Two of NumPy's quick sorts beat one stable one."""
    order = np.argsort(-values)
    tie_group = np.cumsum(group_starts(values[order]))
    return np.sort(tie_group << 32 | order) & 0xFFFFFFFF


def sorted_by(order: Ints, key: Ints) -> Ints:
    """`order`, stably sorted by a key from 0 up. NumPy sorts narrow integers in linear time."""
    return order[np.argsort(key.astype(np.min_scalar_type(key.max(initial=0)))[order], kind="stable")]
