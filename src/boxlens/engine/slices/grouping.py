"""A field's values in groups: each value by itself, or ranges where there are many numbers."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from boxlens.core.arrays import Floats, Ints
from boxlens.core.conditions import MISSING, Condition, Conditions
from boxlens.core.dataset import Dataset
from boxlens.engine.slices.field import Field, number_text

MOST_SINGLE_NUMBERS = 12
_SAMPLE = 20_000


@dataclass(frozen=True)
class Group:
    value: str | float | None
    """Text, a number, a range in words, or None for missing."""
    title: str
    where: Conditions
    """Selects exactly this group."""


@dataclass(frozen=True, eq=False)
class Grouping:
    field: Field
    groups: list[Group]
    """In the order of the values. The last is for missing ones, and any may be empty."""
    edges: Floats | None
    """For numbers: the lowest value of each group but the first."""

    def of_rows(self, table: str) -> Ints:
        """The group of each row of one of the field's columns."""
        column = self.field.columns[table]
        if self.edges is None:
            return np.where(np.isnan(column), len(self.groups) - 1, column).astype(np.intp)
        if len(self.edges) > MOST_SINGLE_NUMBERS:
            group = np.searchsorted(self.edges, column, "right")
        else:
            # With so few edges, this is several times as fast as a binary search.
            group = sum((column >= edge for edge in self.edges), np.zeros(len(column), np.int8)).astype(np.intp)
        group[np.isnan(column)] = len(self.groups) - 1
        return group

    def of_boxes(self, data: Dataset, role: str) -> Ints:
        """The group of each label ("gt") or prediction ("pred"). The field must describe them."""
        return self.of_rows("images")[getattr(data, role).image] if self.field.of_images else self.of_rows(role)


def grouping(field: Field, ranges: int = 6, each_number: bool = False) -> Grouping:
    """Many numbers are cut into about `ranges` ranges of equal counts, at round values, unless they are ids."""
    name = field.name
    missing = Group(None, MISSING, (Condition(name, "=", MISSING),))
    if field.texts is not None:
        return Grouping(field, [*(Group(t, t, (Condition(name, "=", t),)) for t in field.texts), missing], None)
    known = field.reference[~np.isnan(field.reference)]
    sample = known if len(known) <= _SAMPLE else np.random.default_rng(0).choice(known, _SAMPLE)
    if each_number or len(np.unique(sample)) <= MOST_SINGLE_NUMBERS:
        values = np.unique(np.concatenate(list(field.columns.values())))
        values = values[~np.isnan(values)]
        is_few = len(values) <= MOST_SINGLE_NUMBERS and all(float(f"{each:.6g}") == each for each in values)
        if each_number or is_few:
            return Grouping(field, [*(_single(name, each) for each in values.tolist()), missing], values[1:])
    edges = _round_edges(sample, ranges)
    bounds = [None, *map(number_text, edges), None]
    return Grouping(field, [*(_range(name, low, high) for low, high in pairwise(bounds)), missing], edges)


def _single(name: str, value: float) -> Group:
    text = number_text(value)
    return Group(int(value) if value.is_integer() else value, text, (Condition(name, "=", text),))


def _range(name: str, low: str | None, high: str | None) -> Group:
    title = f"{low} to under {high}" if low and high else f"{low} or more" if low else f"under {high}"
    limits = ((">=", low), ("<", high))
    return Group(title, title, tuple(Condition(name, operator, limit) for operator, limit in limits if limit))


def _round_edges(values: Floats, ranges: int) -> Floats:
    """At least one. Each is the roundest number that leaves about the wanted share of the values below it."""
    values, edges = np.sort(values) if len(values) else np.zeros(1), set[float]()
    last, above_least = len(values) - 1, values[values > values[0]]
    for share in np.arange(1, ranges) / ranges:
        low, wanted, high = (values[round((share + slack / ranges) * last)] for slack in (-0.25, 0, 0.25))
        if low == values[0]:
            # Many rows share the least value, as with 0 for a box that overlaps none.
            low = wanted = max(wanted, above_least[0] if len(above_least) else wanted)
            high = max(high, values[min(last, len(values) - len(above_least) + last // (4 * ranges))])
        edges.add(_roundest(float(low), float(wanted), float(high)))
    return np.array(sorted(edges))


def _roundest(low: float, wanted: float, high: float) -> float:
    for digits in range(17):
        mantissa, exponent = f"{wanted:.{digits}e}".split("e")
        for step in (0, 1):
            rounded = float(f"{float(mantissa) + step * 10**-digits:.{digits}f}e{exponent}")
            if low <= rounded <= high:
                return rounded
    return wanted
