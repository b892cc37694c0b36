"""Counts, precision and recall for each value or range of one field."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from boxlens.core.arrays import Floats, Ints, argsort_desc
from boxlens.core.conditions import Conditions, Slice
from boxlens.core.geometry import ratio
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.metrics.counts import Counts, counts_in
from boxlens.engine.slices.grouping import Group, grouping
from boxlens.engine.slices.marking import slice_of
from boxlens.features.slices.clustering import IDS
from boxlens.features.slices.trials import METRICS, Trials, trials_of
from boxlens.render.charts.by_field import Estimate

INTERVALS = "The 95% intervals in brackets allow for errors that come together in one image or video."
_Z = 1.96
Interval = tuple[float, float]


@dataclass(frozen=True)
class FieldGroup:
    group: Group
    counts: Counts
    recall_interval: Interval | None
    precision_interval: Interval | None

    @property
    def objects(self) -> int:
        return self.counts.tp + self.counts.fn

    @property
    def numbers(self) -> dict[str, int]:
        return {"Objects": self.objects, "TP": self.counts.tp, "FP": self.counts.fp, "FN": self.counts.fn}

    @property
    def estimates(self) -> dict[str, Estimate | None]:
        """The value and the ends of its interval."""
        rates = {
            "Recall": (self.counts.recall, self.recall_interval),
            "Precision": (self.counts.precision, self.precision_interval),
        }
        return {title: (value or 0.0, *ends) if ends else None for title, (value, ends) in rates.items()}

    @cached_property
    def cells(self) -> dict[str, str]:
        return {title: f"{number:,}" for title, number in self.numbers.items()} | {
            title: "{:.3f} ({:.2f}–{:.2f})".format(*each) if each else "–" for title, each in self.estimates.items()
        }

    def to_dict(self) -> dict[str, Any]:
        return {
            "value": self.group.value,
            "where": list(map(str, self.group.where)),
            "objects": self.objects,
            "counts": asdict(self.counts),
            "precision": self.counts.precision,
            "recall": self.counts.recall,
            "precision_interval": self.precision_interval and list(self.precision_interval),
            "recall_interval": self.recall_interval and list(self.recall_interval),
        }


@dataclass(frozen=True)
class Breakdown:
    field: str
    groups: list[FieldGroup]
    """Those that hold a box, in the order of their values."""
    slice: Slice
    """Says which figures the groups have, and why."""

    def to_dict(self) -> dict[str, Any]:
        note = {"slice_note": self.slice.note} if self.slice.note else {}
        return {"by": self.field, "groups": [group.to_dict() for group in self.groups], **note}

    @property
    def columns(self) -> list[str]:
        """The keys of a group's `cells`, without those that the groups cannot have."""
        lacking = ("FP", "Precision") * (not self.slice.has_precision)
        lacking += ("Objects", "FN", "Recall") * (not self.slice.has_recall)
        return [title for title in ("Objects", "TP", "FP", "FN", "Precision", "Recall") if title not in lacking]

    def largest(self, most: int) -> list[int]:
        """The positions, in order, of the groups with most boxes."""
        boxes = np.array([each.objects + each.counts.fp for each in self.groups])
        return sorted(argsort_desc(boxes)[:most].tolist())

    def estimates(self, rows: Sequence[int]) -> dict[str, list[Estimate | None]]:
        titles = (title for title in ("Recall", "Precision") if title in self.columns)
        return {title: [self.groups[row].estimates[title] for row in rows] for title in titles}


def by_field(evaluation: Evaluation, name: str, class_index: int | None = None) -> Breakdown:
    """Within the evaluation's slice. Each group has the counts that adding its `where` to that slice gives."""
    data, fields = evaluation.data, evaluation.evaluator.fields
    groups = grouping(fields[name], each_number=name in IDS)
    size, allowed = len(groups.groups), slice_of(data, fields, (*data.slice.where, *groups.groups[-1].where))
    tp, ignored, errors = np.zeros(size, np.intp), np.zeros(size, np.intp), np.zeros((2, size), np.intp)
    intervals = np.full((2, size, 2), np.nan)
    for index, metric in enumerate(METRICS):
        trials = trials_of(evaluation, metric, class_index)
        if trials.can_group_by(groups.field) and len(trials):
            member = trials.groups(groups)
            tp, errors[index] = (np.bincount(part, minlength=size) for part in np.split(member, [len(trials.hit_gt)]))
            intervals[index] = _intervals(trials, member, size)
    if allowed.has_precision:
        rows = evaluation.matches.on_ignored.pred
        rows = rows if class_index is None else rows[data.pred.class_index[rows] == class_index]
        ignored = np.bincount(groups.of_boxes(data, "pred")[rows], minlength=size)
    table = np.column_stack([tp, errors[1], errors[0], ignored])
    return Breakdown(
        name,
        [
            FieldGroup(
                groups.groups[row],
                counts_in(allowed, *table[row].tolist()),
                *(None if np.isnan(low) else (low, high) for low, high in intervals[:, row].tolist()),
            )
            for row in np.flatnonzero(table.any(axis=1))
        ],
        allowed,
    )


def narrowed(where: Conditions, added: Conditions) -> Conditions:
    """The part of a slice that also meets `added`. Left beside an earlier `=` on its field, one would widen it."""
    chosen = {each.field for each in added if each.operator == "="}
    return tuple(dict.fromkeys((*(each for each in where if each.field not in chosen), *added)))


def _intervals(trials: Trials, member: Ints, size: int) -> Floats:
    """`(size, 2)`: Wilson's interval, for as many independent trials as would be equally informative."""
    total = np.bincount(member, minlength=size)
    rate = ratio(np.bincount(member[: len(trials.hit_gt)], minlength=size), total, np.nan)
    residual, effective = ~trials.is_error - rate[member], total.astype(float)
    for ids in (each for each in (trials.stretch, trials.track) if each is not None):
        cells, cell = np.unique(member * (ids.max() + 1) + ids, return_inverse=True)
        group = cells // (ids.max() + 1)
        clusters = np.bincount(group, minlength=size)
        spread = np.bincount(group, np.bincount(cell, residual) ** 2, size) * ratio(clusters, clusters - 1)
        # Where all are right, or all wrong, nothing shows how alike a cluster's trials are, so each counts as one.
        informative = np.where(spread > 1e-9, ratio(rate * (1 - rate) * total**2, spread), clusters)
        effective = np.minimum(effective, np.maximum(informative, 1))
    centre, half = rate * effective + _Z**2 / 2, _Z * np.sqrt(rate * (1 - rate) * effective + _Z**2 / 4)
    bounds = np.column_stack([centre - half, centre + half]) / (effective + _Z**2)[:, None]
    return np.column_stack([np.clip(bounds[:, 0], 0, rate), np.clip(bounds[:, 1], rate, 1)])
