"""Two runs judged under one protocol and one IoU threshold, each at a confidence of its own."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from boxlens.core.arrays import Ints, argsort_desc
from boxlens.core.dataset import Boxes, Dataset
from boxlens.core.nms_settings import Suppression
from boxlens.core.protocols import Protocol
from boxlens.core.wording import counted, threshold_text
from boxlens.engine.matcher import matcher_for
from boxlens.engine.metrics.curves import curve, simplest_conf
from boxlens.engine.reasons import Evaluation
from boxlens.engine.suppression.stage import suppress
from boxlens.features.comparison.alignment import align_runs
from boxlens.features.comparison.changes import KINDS, find_changes

LETTERS = ("A", "B")


@dataclass(frozen=True)
class ComparedRun:
    name: str
    data: Dataset
    conf: float
    suppression: Suppression | None = None

    @property
    def title(self) -> str:
        return f"{self.name} after {self.suppression}" if self.suppression else self.name


@dataclass(frozen=True, eq=False)
class Comparison:
    compared_runs: tuple[ComparedRun, ComparedRun]
    runs: tuple[Evaluation, Evaluation]
    """A and B, on a common footing."""
    coverage: tuple[str, ...]

    @property
    def data(self) -> Dataset:
        """For the images, objects and classes, which both runs share."""
        return self.runs[0].data

    @property
    def settings(self) -> str:
        a, b = self.runs
        confs = f"{threshold_text(a.conf)} for A and {threshold_text(b.conf)} for B"
        shared = f"Protocol: {a.matcher.protocol.title} · IoU ≥ {threshold_text(a.iou)}"
        return f"{shared} · confidence ≥ {confs} · {counted(len(self.data.images), 'image')}"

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
            points = curve(run.matcher, run.iou, class_index)
            best = points.best_point()
            found.append(run.conf if best is None else simplest_conf(run.data, points.conf[best]))
        return found


def compare_runs(a: ComparedRun, b: ComparedRun, protocol: Protocol, iou: float) -> Comparison:
    return a.data.recent(4, _compare, a, b, protocol, iou)


def _compare(first: Dataset, a: ComparedRun, b: ComparedRun, protocol: Protocol, iou: float) -> Comparison:
    aligned = first.derived(align_runs, b.data)

    def judged(compared_run: ComparedRun, data: Dataset) -> Evaluation:
        left = suppress(data, compared_run.suppression) if compared_run.suppression else data
        return Evaluation(matcher_for(left, protocol), iou, compared_run.conf)

    return Comparison((a, b), (judged(a, aligned.a), judged(b, aligned.b)), aligned.notes)
