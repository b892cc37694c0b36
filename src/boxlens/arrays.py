"""Array types, and operations on runs of equal keys that stand in for loops over groups."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Flags = NDArray[np.bool_]


def run_starts(*keys: NDArray[Any]) -> Flags:
    """True where a row differs from the one before it in any key."""
    starts = np.zeros(len(keys[0]), dtype=bool)
    starts[:1] = True
    for key in keys:
        starts[1:] |= key[1:] != key[:-1]
    return starts


def position_in_run(*keys: NDArray[Any]) -> Ints:
    """0, 1, 2, ... counted afresh in each run of equal keys."""
    index = np.arange(len(keys[0]))
    return index - np.maximum.accumulate(np.where(run_starts(*keys), index, 0))


def best_before(group: Ints, values: Floats) -> Floats:
    """For rows sorted by `group`: the largest earlier value in the same group, or -inf."""
    distinct, rank = np.unique(values, return_inverse=True)
    offset = group * len(distinct)
    running = distinct[np.maximum.accumulate(offset + rank) - offset]
    return np.where(run_starts(group), -np.inf, np.roll(running, 1))
