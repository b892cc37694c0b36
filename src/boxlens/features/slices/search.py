"""The search through single fields and pairs for where errors gather.

Each field and each pair has one table of counts, which gives all its candidates. The one that explains the errors best
is tested with their clustering in mind. If it passes, its trials are taken out and the search repeats, so that no two
findings are the same boxes under two descriptions.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import NormalDist

import numpy as np

from boxlens.core.arrays import Flags, Floats, Ints
from boxlens.core.conditions import Condition, Conditions
from boxlens.core.geometry import ratio
from boxlens.engine.slices.field import Field
from boxlens.engine.slices.grouping import Grouping, grouping
from boxlens.features.slices.clustering import IDS
from boxlens.features.slices.trials import ClusteredTest, Trials

FALSE_ALARMS = 0.05
"""At most this share of the data sets that have no weak slice may report one."""
# It is split evenly between recall and precision, and within each between single fields and pairs.
_SHARE_OF_ALARMS = FALSE_ALARMS / 4
_RANGES = 8
_MOST_VALUES = 200
_MOST_PAIRED_FIELDS = 20
_MOST_ROUNDS = 6
_MOST_TESTED = 40
_MOST_TESTED_OF_ONE_TABLE = 3
_LEAST_TRIALS = 10
_LEAST_LOST = 5
# A slice with more of the trials than this is the usual case, and its rest is a strong spot.
_LARGEST_SHARE = 0.8
# A slice is well below the rest by this much, or by the smaller gap if it also has twice the share of errors.
_GAP, _GAP_IF_DOUBLED = 0.1, 0.03
# A second condition is kept only if it matters this surely within the first.
_NEEDED_Z = 3.0
# A description must explain more to be chosen: by this factor for each condition, and by the other for each limit.
_PER_CONDITION, _PER_LIMIT = 0.93, 0.95


class _Axis:
    """One field: each trial's group, and the conditions to try, each a set of groups."""

    def __init__(self, groups: Grouping, member: Ints) -> None:
        self.name, counts = groups.field.name, np.bincount(member, minlength=len(groups.groups))
        options = list(_options(groups, counts))
        self.where = [where for where, _ in options]
        # Groups that no condition names share one column, so that a pair's table stays small.
        named = np.unique(np.concatenate([np.empty(0, np.intp), *(own for _, own in options)]))
        column = np.full(len(counts), len(named), np.min_scalar_type(len(named)))
        column[named] = np.arange(len(named))
        self.member, self.size = column[member], len(named) + 1
        self.sets = np.zeros((len(options), self.size))
        for row, (_, own) in enumerate(options):
            self.sets[row, column[own]] = 1
        limits = np.array([sum(each.operator != "=" for each in where) for where in self.where])
        self.plainness: Floats = _PER_CONDITION ** np.array([len(where) for where in self.where]) * _PER_LIMIT**limits
        self.pairable = np.flatnonzero(limits < 2)

    def inside(self, option: int) -> Flags:
        inside: Flags = (self.sets[option] > 0)[self.member]
        return inside


def _options(groups: Grouping, counts: Ints) -> Iterator[tuple[Conditions, Ints]]:
    """Each common value; and for numbers, each range of neighbouring groups. None is all trials, or very few."""
    total, last = counts.sum(), len(counts) - 1
    for index in np.sort(np.argsort(-counts, kind="stable")[:_MOST_VALUES]).tolist():
        if _LEAST_TRIALS <= counts[index] <= total - _LEAST_TRIALS:
            yield groups.groups[index].where, np.array([index])
    if groups.edges is None or groups.field.name in IDS:
        return
    name, limits = groups.field.name, [None, *map(groups.field.text_of, groups.edges), None]
    for start, stop in combinations(range(last + 1), 2):
        is_new = stop - start > 1 and counts[start] and counts[stop - 1] and stop - start < last
        if is_new and _LEAST_TRIALS <= counts[start:stop].sum() <= total - _LEAST_TRIALS:
            bounds = ((">=", limits[start]), ("<", limits[stop]))
            yield tuple(Condition(name, sign, limit) for sign, limit in bounds if limit), np.arange(start, stop)


_Parts = tuple[tuple[_Axis, int], ...]
"""A candidate: for each of its one or two fields, which of the conditions."""


class _Table:
    """The successes and the errors in each group of one field, or in each combination of the groups of two."""

    def __init__(self, axes: Sequence[_Axis], successes: int) -> None:
        self.axes, self._successes = axes, successes
        self._options = [axis.pairable if len(axes) > 1 else np.arange(len(axis.where)) for axis in axes]
        self._cells = self._counted(slice(successes), slice(successes, None))

    def __len__(self) -> int:
        return int(np.prod([len(each) for each in self._options]))

    def _counted(self, *parts: slice | Ints) -> Floats:
        shape = [axis.size for axis in self.axes]

        def cell(rows: slice | Ints) -> Ints:
            first, *second = (axis.member[rows] for axis in self.axes)
            return first.astype(np.uint16) * np.uint16(shape[1]) + second[0] if second else first

        return np.array([np.bincount(cell(rows), minlength=np.prod(shape)).reshape(shape) for rows in parts], float)

    def take_out(self, rows: Ints) -> None:
        self._cells -= self._counted(*np.split(rows, [np.searchsorted(rows, self._successes)]))

    def _candidates(self) -> tuple[Floats, Floats, Floats]:
        """For each: its successes, its errors, and their excess in standard deviations if errors did not cluster."""
        sets = [axis.sets[options] for axis, options in zip(self.axes, self._options, strict=True)]
        right, wrong = self._cells @ sets[0].T if len(sets) == 1 else sets[0] @ self._cells @ sets[1].T
        inside, total = right + wrong, self._cells.sum()
        overall = self._cells[1].sum() / total
        variance = overall * (1 - overall) * inside * (1 - inside / total)
        return right, wrong, ratio(wrong - inside * overall, np.sqrt(variance))

    def highest_z(self) -> float:
        return float(self._candidates()[2].max())

    def best(self, least_z: float) -> Iterator[tuple[float, _Parts]]:
        """The few candidates with most merit, of those that would pass if errors did not cluster."""
        (right, wrong, z), (all_right, all_wrong) = self._candidates(), self._cells.reshape(2, -1).sum(axis=1)
        inside, total = right + wrong, all_right + all_wrong
        rate, rest = ratio(wrong, inside), ratio(all_wrong - wrong, total - inside)
        large = (np.minimum(inside, total - inside) >= _LEAST_TRIALS) & (inside * (rate - rest) >= _LEAST_LOST)
        cells = np.nonzero(large & (inside <= _LARGEST_SHARE * total) & (z >= least_z) & is_well_below(rate, rest))
        right, wrong = right[cells], wrong[cells]
        merit = _likelihood(right, wrong) + _likelihood(all_right - right, all_wrong - wrong)
        merit -= _likelihood(all_right, all_wrong)
        chosen = [options[cell] for options, cell in zip(self._options, cells, strict=True)]
        for axis, options in zip(self.axes, chosen, strict=True):
            merit *= axis.plainness[options]
        for row in np.argsort(-merit, kind="stable")[:_MOST_TESTED_OF_ONE_TABLE]:
            yield float(merit[row]), tuple((axis, int(own[row])) for axis, own in zip(self.axes, chosen, strict=True))


def _likelihood(right: Floats, wrong: Floats) -> Floats:
    """Its logarithm, for these counts under their own error rate."""
    of_right, of_wrong, of_both = (each * np.log(np.maximum(each, 1)) for each in (right, wrong, right + wrong))
    logarithm: Floats = of_right + of_wrong - of_both
    return logarithm


def is_well_below(errors: Floats, errors_of_rest: Floats) -> Flags:
    """Both are shares of the trials."""
    gap = errors - errors_of_rest
    return (gap >= _GAP) | ((gap >= _GAP_IF_DOUBLED) & (errors >= 2 * errors_of_rest))


@dataclass(frozen=True, eq=False)
class Found:
    where: Conditions
    inside: Flags
    """For each trial."""


class Search:
    """`found` has the slices of the trials that have more errors than the rest, and `tried` how many were weighed."""

    def __init__(self, trials: Trials, fields: Sequence[Field]) -> None:
        self._trials, self._left = trials, np.ones(len(trials), bool)
        self.found, self.tried = list[Found](), 0
        if min(len(trials.errors), len(trials.hit_gt)) < _LEAST_LOST:
            return
        groupings = (grouping(each, _RANGES, each.name in IDS) for each in fields if trials.can_group_by(each))
        axes = [axis for each in groupings if (axis := _Axis(each, trials.groups(each))).where]
        singles = [_Table([axis], len(trials.hit_gt)) for axis in axes]
        pairs = (
            np.sum([len(axis.pairable) for axis in axes]) ** 2 - sum(len(axis.pairable) ** 2 for axis in axes)
        ) // 2
        tried = {1: sum(map(len, singles)), 2: int(pairs)}
        self.tried = sum(tried.values())
        self._least_z = {size: -NormalDist().inv_cdf(_SHARE_OF_ALARMS / max(n, 1)) for size, n in tried.items()}
        # Of very many fields, those that say most alone are paired. All pairs still count as tried.
        telling = sorted(singles, key=_Table.highest_z, reverse=True)[:_MOST_PAIRED_FIELDS]
        paired = [table.axes[0] for table in singles if table in telling]
        self._tables = singles + [_Table(pair, len(trials.hit_gt)) for pair in combinations(paired, 2)]
        for _ in range(_MOST_ROUNDS):
            if not (parts := self._next()):
                break
            self._take(parts)

    def _next(self) -> _Parts | None:
        candidates = [each for table in self._tables for each in table.best(self._least_z[len(table.axes)])]
        if not candidates:
            return None
        test = ClusteredTest(self._trials, self._left)
        ranked = [parts for _, parts in sorted(candidates, key=lambda each: -each[0])]
        # Single fields always get their turn, however many pairs of a few bad images rank above them.
        singles = [parts for parts in ranked[_MOST_TESTED:] if len(parts) == 1][:_MOST_TESTED]
        for parts in (*ranked[:_MOST_TESTED], *singles):
            if test.z(_inside(parts)) >= self._least_z[len(parts)]:
                return self._plainest(parts, test, singles=[each for each in ranked if len(each) == 1])
        return None

    def _plainest(self, parts: _Parts, test: ClusteredTest, singles: Sequence[_Parts]) -> _Parts:
        """One field of a pair alone, if that is weak too and the other makes no sure difference within it."""
        if len(parts) == 1:
            return parts
        for single in singles:
            for kept in parts:
                if single[0][0] is kept[0] and not (_inside((kept,)) & ~(wide := _inside(single))).any():
                    within = ClusteredTest(self._trials, self._left & wide)
                    if within.z(_inside(parts)) < _NEEDED_Z and test.z(wide) >= self._least_z[1]:
                        return single
        return parts

    def _take(self, parts: _Parts) -> None:
        where, inside = tuple(each for axis, option in parts for each in axis.where[option]), _inside(parts)
        rows = np.flatnonzero(inside & self._left)
        self._left[rows] = False
        for table in self._tables:
            table.take_out(rows)
        names = {each.field for each in where}
        # What is left over beside an earlier finding, for a limit that was a little too tight, is nothing new.
        for earlier in self.found:
            common = np.count_nonzero(earlier.inside & inside)
            if common > (0 if names == {each.field for each in earlier.where} else inside.sum() / 2):
                return
        self.found.append(Found(where, inside))


def _inside(parts: _Parts) -> Flags:
    inside: Flags = np.logical_and.reduce([axis.inside(option) for axis, option in parts])
    return inside
