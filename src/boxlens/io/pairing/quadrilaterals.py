"""Makes the corners of rotated boxes into convex quadrilaterals, which is what their overlap takes."""

from typing import NamedTuple

import numpy as np

from boxlens.core.arrays import Flags, Floats

# As a share of the square of a box's extent. Rounding bends a straight line by less.
_STRAIGHT = 1e-12


class Repaired(NamedTuple):
    corners: Floats
    crossed: Flags
    """Two sides crossed, and the corners were put in order."""
    dented: Flags
    """One corner lay between the other three, and was moved out to the side of their triangle."""
    flat: Flags
    """All corners lie on one line. There is no repair for that."""


def repaired(corners: Floats) -> Repaired:
    """`corners` is `(N, 4, 2)`, with NaN for an upright box. It is not changed."""
    left, right = _turns(corners)
    flat = ~(left | right).any(axis=0) & ~np.isnan(corners[:, 0, 0])
    crossed, dented = np.zeros((2, len(corners)), bool)
    if len(rows := np.flatnonzero(left.any(axis=0) & right.any(axis=0))):
        offsets = corners[rows] - corners[rows].mean(axis=1, keepdims=True)
        angles = np.arctan2(offsets[..., 1], offsets[..., 0])
        # Once round the centre, from the first corner on.
        order = np.argsort((angles - angles[:, :1]) % (2 * np.pi), axis=1, kind="stable")
        ordered = np.take_along_axis(corners[rows], order[..., None], axis=1)
        is_inside = _turns(ordered)[1].T
        between = (np.roll(ordered, 1, axis=1) + np.roll(ordered, -1, axis=1)) / 2
        corners = corners.copy()
        corners[rows] = np.where(is_inside[..., None], between, ordered)
        dented[rows] = is_inside.any(axis=1)
        crossed[rows] = ~dented[rows]
    return Repaired(corners, crossed, dented, flat)


def _turns(corners: Floats) -> tuple[Flags, Flags]:
    """Two `(4, N)`: whether the outline turns one way at each corner, and whether the other."""
    x, y = np.ascontiguousarray(corners.T)
    dx, dy = x - np.roll(x, 1, axis=0), y - np.roll(y, 1, axis=0)
    turn = dx * np.roll(dy, -1, axis=0) - dy * np.roll(dx, -1, axis=0)
    least = _STRAIGHT * (dx * dx + dy * dy).max(axis=0)
    return turn > least, turn < -least
