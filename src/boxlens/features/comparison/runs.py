"""Two runs evaluated under one protocol and one IoU threshold, each at its own confidence."""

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
    evaluations: tuple[Evaluation, Evaluation]
    """A and B, on the same images, objects and classes."""
    coverage: tuple[str, ...]
    """Sentences on how the runs' images and classes differ. Empty if they do not."""

    @property
    def data(self) -> Dataset:
        """A's data set. Use it for the images, labels and classes, which both runs share."""
        return self.evaluations[0].data

    @property
    def caption(self) -> str:
        a, b = self.evaluations
        confs = f"{threshold_text(a.conf)} for A and {threshold_text(b.conf)} for B"
        shared = f"Protocol: {a.protocol.title} · IoU ≥ {threshold_text(a.iou)}"
        return f"{shared} · confidence ≥ {confs} · {number_of(len(self.data.images), 'image')}"

    @cached_property
    def _changes(self) -> dict[str, Ints]:
        return find_changes(*self.evaluations)

    def boxes_of(self, kind: str) -> Boxes:
        """The table that `changed` indexes."""
        data = self.evaluations[KINDS[kind].run_index].data
        return data.gt if KINDS[kind].of_objects else data.pred

    def changed(self, kind: str, class_index: int | None = None) -> Ints:
        """The rows of `boxes_of(kind)` with this change, where `kind` is a key of `KINDS`."""
        rows = self._changes[kind]
        return rows if class_index is None else rows[self.boxes_of(kind).class_index[rows] == class_index]

    def changes_by_image(self, class_index: int | None = None) -> dict[str, Ints]:
        """For each key of `KINDS`, the `(images,)` number of such changes."""
        images = len(self.data.images)
        return {k: np.bincount(self.boxes_of(k).image[self.changed(k, class_index)], minlength=images) for k in KINDS}

    def most_changed_images(self, class_index: int | None = None) -> Ints:
        """All image indices, sorted by objects fixed and broken, then by false positives gone and new."""
        changes = self.changes_by_image(class_index)
        order = argsort_desc(changes["fp_gone"] + changes["fp_new"])
        return order[argsort_desc((changes["fixed"] + changes["broken"])[order])]

    def best_confidences(self, class_index: int | None = None) -> list[float]:
        """The confidence at which each run's F1 peaks. A run that finds nothing keeps its current one."""
        found = []
        for evaluation in self.evaluations:
            points = curve(evaluation, class_index)
            best = points.best_point()
            found.append(evaluation.conf if best is None else simplest_conf(evaluation, points.conf[best]))
        return found


def compare_runs(a: ComparedRun, b: ComparedRun) -> Comparison:
    """Aligns and evaluates two runs, with a cache. Raises `InputError` if they have no image in common."""
    return a.evaluator.recent(4, _compare, a, b)


def _compare(first: Evaluator, a: ComparedRun, b: ComparedRun) -> Comparison:
    left, right, notes = first.cached(_aligned, b.evaluator)
    return Comparison((a, b), (left.evaluate(a.settings), right.evaluate(b.settings)), notes)


def _aligned(a: Evaluator, b: Evaluator) -> tuple[Evaluator, Evaluator, tuple[str, ...]]:
    """A run that needs no aligning keeps its evaluator, and so what has been computed for it."""
    aligned = align_runs(a.data, b.data)
    left, right = (
        evaluator if data is evaluator.data else Evaluator(data) for evaluator, data in ((a, aligned.a), (b, aligned.b))
    )
    return left, right, aligned.notes
