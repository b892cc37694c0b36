"""Each metric of A and of B, their difference, and how far the choice of images alone could move it."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from math import isnan

import numpy as np

from boxlens.core.arrays import Floats, Ints
from boxlens.core.wording import ap_name
from boxlens.engine.metrics.breakdown import Group, by_class
from boxlens.engine.metrics.counts import Counts, counts_in
from boxlens.engine.metrics.methods import Method
from boxlens.engine.metrics.official import OfficialFigures, gate_name, official_figures
from boxlens.features.comparison.bootstrap import RESAMPLES, SEED
from boxlens.features.comparison.changes import KINDS, duplicates_of
from boxlens.features.comparison.difference import FEWEST_IMAGES, LEVEL, ClassDifference, Difference
from boxlens.features.comparison.intervals import ap_intervals, rate_intervals
from boxlens.features.comparison.runs import Comparison
from boxlens.features.comparison.verdict import SecondLook, verdict
from boxlens.features.slices.worse import WorseSlice, worse_slices

QUICK_UP_TO = 5000
"""With more labels than this, the official AP gets an interval only on request, since it takes ten bootstraps."""
METHOD = (
    f"Each interval holds the middle {LEVEL:.0%} of B − A over {RESAMPLES:,} resamples of the images, the same for "
    f"both runs (seed {SEED}). It shows the luck of the choice of images, not that of training."
)
_COUNTS = {"tp": "Correct (TP)", "fp": "Wrong (FP)", "fn": "Missed (FN)", "duplicates": "Duplicates (in FP)"}
_RATES = {"precision": "Precision", "recall": "Recall", "f1": "F1"}


class Differences:
    """The metrics of both runs, with paired bootstrap intervals for B - A.

    Args:
        comparison: The two runs.
        progress: Called with the share of the resampling that is done, from 0 to 1. That is the slow part.
        thorough: Give the official AP an interval even with more than `QUICK_UP_TO` labels.
        with_official: Include the protocol's official figures, if it has any.
    """

    def __init__(
        self,
        comparison: Comparison,
        progress: Callable[[float], None] = lambda share: None,
        thorough: bool = False,
        with_official: bool = True,
    ) -> None:
        self.comparison = comparison
        self._groups = [by_class(evaluation) for evaluation in comparison.evaluations]
        self.resamples_official = thorough or len(comparison.data.gt) <= QUICK_UP_TO
        a, b = comparison.evaluations
        official = [each for each in map(official_figures, comparison.evaluations) if each and with_official]
        first = 0.1 if official and self.resamples_official else 1
        self._aps = ap_intervals(a, b, Method(a.protocol, "ap", (a.iou,)), lambda share: progress(first * share))
        self.tool = official[0].tool if official else None
        self.official = (
            self._official(official, lambda share: progress(first + (1 - first) * share)) if official else {}
        )
        """The figures of that tool, by the names that gates take."""
        self._at_best: dict[int | None, SecondLook] = {}

    def tables(self) -> dict[str, dict[str, Difference]]:
        """By title: the overall figures, and the official ones if there are any."""
        return {"Overall": self.overall(), **({self.tool.title: self.official} if self.tool else {})}

    @cached_property
    def _images_of_class(self) -> Ints:
        data = self.comparison.data
        held = np.unique((data.gt.class_index * len(data.images) + data.gt.image)[~data.gt.ignored])
        return np.bincount(held // len(data.images), minlength=len(data.classes))

    def _images(self, class_index: int | None) -> int:
        gt = self.comparison.data.gt
        return len(np.unique(gt.image[~gt.ignored])) if class_index is None else int(self._images_of_class[class_index])

    @cached_property
    def _overall_rates(self) -> Floats:
        return rate_intervals(*self.comparison.evaluations, None)[:, 0]

    @cached_property
    def _class_rates(self) -> Floats:
        """`(3, classes, 2)`. Classes on too few images get no interval, so they are not resampled."""
        classes = np.flatnonzero(self._images_of_class >= FEWEST_IMAGES)
        found = np.full((len(_RATES), len(self._images_of_class), 2), np.nan)
        found[:, classes] = rate_intervals(*self.comparison.evaluations, classes)
        return found

    def rates(self, class_index: int | None) -> dict[str, Difference]:
        """Precision, recall, F1 and mAP, over all classes or for one."""
        if class_index is None:
            a, b = (_total(self.comparison, groups) for groups in self._groups)
            ap_a, ap_b = map(_mean_ap, self._groups)
            of_rates, of_ap = self._overall_rates, self._aps.mean
        else:
            (a, ap_a), (b, ap_b) = ((groups[class_index].counts, groups[class_index].ap) for groups in self._groups)
            of_rates, of_ap = self._class_rates[:, class_index], self._aps.by_class[class_index]
        images = self._images(class_index)
        found = {
            key: _with_interval(title, getattr(a, key), getattr(b, key), ends, images)
            for (key, title), ends in zip(_RATES.items(), of_rates, strict=True)
        }
        return found | {"map": _with_interval(ap_name(class_index), ap_a, ap_b, of_ap, images)}

    def overall(self, class_index: int | None = None) -> dict[str, Difference]:
        """The rates and counts over all classes or for one, under the keys of `eval --json`."""
        numbers = []
        for evaluation, groups in zip(self.comparison.evaluations, self._groups, strict=True):
            counts = _total(self.comparison, groups) if class_index is None else groups[class_index].counts
            duplicate_classes = evaluation.data.pred.class_index[duplicates_of(evaluation)]
            duplicates = (
                len(duplicate_classes) if class_index is None else int((duplicate_classes == class_index).sum())
            )
            numbers.append((counts.tp, counts.fp, counts.fn, duplicates))
        rows = zip(_COUNTS.items(), *numbers, strict=True)
        return self.rates(class_index) | {key: Difference(title, a, b, is_count=True) for (key, title), a, b in rows}

    def _official(self, runs: list[OfficialFigures], progress: Callable[[float], None]) -> dict[str, Difference]:
        a, b = runs
        found = {key: Difference(title, a.values[key], b.values[key]) for key, title in a.titles.items()}
        if self.resamples_official:
            ends, key = ap_intervals(a.evaluation, b.evaluation, a.headline, progress).mean, a.tool.headline
            found[key] = _with_interval(a.titles[key], a.values[key], b.values[key], ends, self._images(None))
        return {gate_name(a.evaluation.protocol, key): each for key, each in found.items()}

    @cached_property
    def classes(self) -> list[ClassDifference]:
        """Each class that has a box: AP losses first, largest first; then gains, largest first; then the rest."""
        found, data = [], self.comparison.data
        changed = (data.gt.class_index[self.comparison.changed(kind)] for kind in ("fixed", "broken"))
        amounts = (np.bincount(each, minlength=len(data.classes)).tolist() for each in changed)
        for group, other, fixed, broken in zip(*self._groups, *amounts, strict=True):
            if not any(each.tp or each.fp or each.fn or each.ignored for each in (group.counts, other.counts)):
                continue
            metrics, objects = self.rates(group.index), group.counts.tp + group.counts.fn
            found.append(
                ClassDifference(group.index, group.name, objects, fixed, broken, metrics["f1"], metrics["map"])
            )
        return sorted(found, key=lambda row: _losses_first(row.ap.change or 0, row.objects))

    def largest_moves(self, most: int) -> list[ClassDifference]:
        """The classes whose AP moves most, from the largest loss to the largest gain."""
        moved = sorted((row for row in self.classes if row.ap.change), key=lambda row: -abs(row.ap.change or 0))
        return sorted(moved[:most], key=lambda row: row.ap.change or 0)

    def verdict(self, class_index: int | None = None) -> str:
        changed = {kind: len(self.comparison.changed(kind, class_index)) for kind in KINDS}
        shared = self.on_shared_classes if class_index is None else None
        text = verdict(self.overall(class_index), changed, self._images(class_index), self.at_best(class_index), shared)
        if class_index is None and not shared and self.comparison.shared_classes is not None:
            text += " No labelled class is predicted by both runs. If they name classes differently, map them."
        return f"{text} {self.comparison.data.slice.note or ''}".rstrip()

    def at_best(self, class_index: int | None = None) -> SecondLook | None:
        """Each run at the confidence of its best F1, where the comparison holds two models to one confidence."""
        if self.comparison.shares_confidence and class_index not in self._at_best:
            self._at_best[class_index] = _second_look(self.comparison, True, class_index)
        return self._at_best.get(class_index)

    @cached_property
    def on_shared_classes(self) -> SecondLook | None:
        """Where the runs predict different classes, and those that both predict have objects."""
        comparison, gt = self.comparison, self.comparison.data.gt
        if not (classes := comparison.shared_classes) or comparison.data.classes_of(gt[~gt.ignored]).isdisjoint(
            classes
        ):
            return None
        return replace(_second_look(comparison.on_classes(classes), comparison.shares_confidence), classes=classes)

    @cached_property
    def worse_slices(self) -> list[WorseSlice]:
        return worse_slices(self.comparison)

    def second_looks(self, class_index: int | None = None) -> list[SecondLook]:
        return list(filter(None, (self.at_best(class_index), self.on_shared_classes if class_index is None else None)))

    def to_dict(self) -> dict[str, object]:
        def number(kind: str) -> int:
            return len(self.comparison.changed(kind))

        return {
            "objects": {"fixed": number("fixed"), "broken": number("broken")},
            "false_positives": {"new": number("fp_new"), "gone": number("fp_gone")},
            "duplicates": {"new": number("duplicates_new"), "gone": number("duplicates_gone")},
            "differences": {key: each.to_dict() for key, each in (self.overall() | self.official).items()},
            "classes": {
                row.name: {"objects": row.objects, "fixed": row.fixed, "broken": row.broken}
                | {"f1": row.f1.to_dict(), "ap": row.ap.to_dict()}
                for row in self.classes
            },
            "at_best_f1": best.to_dict() if (best := self.at_best()) else None,
            "shared_classes": self.on_shared_classes.to_dict() if self.on_shared_classes else None,
            "worse_slices": [each.to_dict() for each in self.worse_slices],
            "bootstrap": {"resamples": RESAMPLES, "seed": SEED, "level": LEVEL},
            "verdict": self.verdict(),
        }


def _with_interval(title: str, a: float | None, b: float | None, ends: Floats, images: int) -> Difference:
    low, high = ends.tolist()
    if a is None or b is None:
        return Difference(title, a, b)
    if images < FEWEST_IMAGES or isnan(low):
        return Difference(title, a, b, too_few_images=True)
    return Difference(title, a, b, (low, high))


def _second_look(comparison: Comparison, at_best: bool, class_index: int | None = None) -> SecondLook:
    comparison = comparison.at_best_confidences(class_index) if at_best else comparison
    a, b = comparison.evaluations
    return SecondLook(Differences(comparison, with_official=False).rates(class_index), (a.conf, b.conf), at_best)


def _losses_first(change: float, objects: int) -> tuple[bool, float, int]:
    return change >= 0, -abs(change), -objects


def _total(comparison: Comparison, groups: list[Group]) -> Counts:
    totals = (sum(getattr(group.counts, key) for group in groups) for key in ("tp", "fp", "fn"))
    return counts_in(comparison.data.slice, *totals)


def _mean_ap(groups: list[Group]) -> float | None:
    known = [group.ap for group in groups if group.ap is not None]
    return float(np.mean(known)) if known else None
