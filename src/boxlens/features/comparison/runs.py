"""Two runs judged under one protocol and one IoU threshold, each at a confidence of its own."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from boxlens.core.arrays import Ints, argsort_desc
from boxlens.core.boxes import Boxes
from boxlens.core.dataset import Dataset
from boxlens.core.settings import Settings
from boxlens.core.wording import number_of, threshold_text
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.metrics.curves import curve, simplest_conf
from boxlens.features.comparison.alignment import align_runs
from boxlens.features.comparison.changes import KINDS, find_changes

LETTERS = ("A", "B")


@dataclass(frozen=True)
class ComparedRun:
    name: str
    evaluator: Evaluator
    settings: Settings
    """Two runs may differ in their confidence and their suppression."""

    @property
    def title(self) -> str:
        return f"{self.name} after {self.settings.nms}" if self.settings.nms else self.name


@dataclass(frozen=True, eq=False)
class Comparison:
    compared_runs: tuple[ComparedRun, ComparedRun]
    runs: tuple[Evaluation, Evaluation]
    """A and B, on the same images, objects and classes."""
    coverage: tuple[str, ...]

    @property
    def data(self) -> Dataset:
        """For the images, objects and classes, which both runs share."""
        return self.runs[0].data

    @property
    def caption(self) -> str:
        a, b = self.runs
        confs = f"{threshold_text(a.conf)} for A and {threshold_text(b.conf)} for B"
        shared = f"Protocol: {a.protocol.title} · IoU ≥ {threshold_text(a.iou)}"
        return f"{shared} · confidence ≥ {confs} · {number_of(len(self.data.images), 'image')}"

    @cached_property
    def _changes(self) -> dict[str, Ints]:
        return find_changes(*self.runs)

    def boxes_of(self, kind: str) -> Boxes:
        """The table that `changed` indexes."""
        data = self.runs[KINDS[kind].run_index].data
        return data.gt if KINDS[kind].of_objects else data.pred

    def changed(self, kind: str, class_index: int | None = None) -> Ints:
        rows = self._changes[kind]
        return rows if class_index is None else rows[self.boxes_of(kind).class_index[rows] == class_index]

    def changes_by_image(self, class_index: int | None = None) -> dict[str, Ints]:
        images = len(self.data.images)
        return {k: np.bincount(self.boxes_of(k).image[self.changed(k, class_index)], minlength=images) for k in KINDS}

    def most_changed_images(self, class_index: int | None = None) -> Ints:
        """All images: by objects fixed and broken, then by false positives gone and new."""
        changes = self.changes_by_image(class_index)
        order = argsort_desc(changes["fp_gone"] + changes["fp_new"])
        return order[argsort_desc((changes["fixed"] + changes["broken"])[order])]

    def best_confidences(self, class_index: int | None = None) -> list[float]:
        """Where each run's F1 peaks. A run that finds nothing keeps its own."""
        found = []
        for run in self.runs:
            points = curve(run, class_index)
            best = points.best_point()
            found.append(run.conf if best is None else simplest_conf(run, points.conf[best]))
        return found


def compare_runs(a: ComparedRun, b: ComparedRun) -> Comparison:
    return a.evaluator.recent(4, _compare, a, b)


def _compare(first: Evaluator, a: ComparedRun, b: ComparedRun) -> Comparison:
    left, right, notes = first.cached(_aligned, b.evaluator)
    return Comparison((a, b), (left.evaluate(a.settings), right.evaluate(b.settings)), notes)


def _aligned(a: Evaluator, b: Evaluator) -> tuple[Evaluator, Evaluator, tuple[str, ...]]:
    """A run that needs no aligning keeps its evaluator, and so what has been computed for it."""
    aligned = align_runs(a.data, b.data)
    left, right = (own if data is own.data else Evaluator(data) for own, data in ((a, aligned.a), (b, aligned.b)))
    return left, right, aligned.notes
