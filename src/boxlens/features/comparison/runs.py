"""Two runs evaluated under one protocol and one IoU threshold, each at its own confidence."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from boxlens.core.arrays import Ints, argsort_desc
from boxlens.core.boxes import Boxes
from boxlens.core.conditions import where_text
from boxlens.core.dataset import Dataset
from boxlens.core.errors import InputError
from boxlens.core.settings import CLASS_SETTINGS, FIELD_SETTINGS, Settings
from boxlens.core.wording import number_of, threshold_text
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.iou_types import chosen_iou_type
from boxlens.engine.metrics.curves import curve, simplest_conf
from boxlens.features.comparison.alignment import align_runs
from boxlens.features.comparison.changes import DISAGREEMENTS, KINDS, ChangeKind, find_changes, find_disagreements

LETTERS = ("A", "B")


@dataclass(frozen=True)
class ComparedRun:
    name: str
    evaluator: Evaluator
    settings: Settings
    """Two runs may differ in their confidence and their suppression, but not in their class settings."""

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
        shared = " · ".join([f"Protocol: {a.protocol.title}", *a.settings.captions("max_dets", "iou")])
        images = number_of(int(self.data.images_in_slice().sum()), "image")
        others = a.settings.captions("class_conf", "labels", "iou_type", *CLASS_SETTINGS, *FIELD_SETTINGS)
        return " · ".join([shared if self.data.has_labels else "No labels", f"confidence ≥ {confs}", *others, images])

    @property
    def warnings(self) -> list[str]:
        """About the images and boxes that are compared. One that holds for a single run says which."""
        of_run = [evaluation.data.warnings for evaluation in self.evaluations]
        return list(
            dict.fromkeys(
                text if all(text in other for other in of_run) else f"{letter}: {text}"
                for letter, own in zip(LETTERS, of_run, strict=True)
                for text in own
            )
        )

    @cached_property
    def shared_classes(self) -> tuple[str, ...] | None:
        """The classes that both runs predict. None if they predict the same ones, or if one predicts nothing."""
        a, b = (evaluation.data.class_facts.predicted for evaluation in self.evaluations)
        boxes = (self.data.gt, *(evaluation.data.pred for evaluation in self.evaluations))
        present = frozenset[str]().union(*map(self.data.classes_of, boxes))
        if not (a and b and (a ^ b) & present):
            return None
        return tuple(name for name in self.data.classes if name in a and name in b and name in present)

    @property
    def shares_confidence(self) -> bool:
        """Whether two models, whose scores need not mean the same, are held to one confidence threshold."""
        (a, b), (of_a, of_b) = self.compared_runs, self.evaluations
        is_shared = a.settings.conf == b.settings.conf or of_a.conf == of_b.conf
        return is_shared and a.evaluator is not b.evaluator and (of_a.data.has_scores or of_b.data.has_scores)

    def on_classes(self, classes: tuple[str, ...]) -> "Comparison":
        """The same boxes, after any suppression, of only these classes."""
        chosen = Settings(classes=classes, iou_type=self.data.iou_type)
        a, b = (Evaluation(each.evaluator.with_classes(chosen), each.settings) for each in self.evaluations)
        return replace(self, evaluations=(a, b))

    def at_best_confidences(self, class_index: int | None = None) -> "Comparison":
        a, b = map(Evaluation.at_confidence, self.evaluations, self.best_confidences(class_index))
        return replace(self, evaluations=(a, b))

    @property
    def kinds(self) -> dict[str, ChangeKind]:
        """The ways in which these runs can be told to differ."""
        return KINDS if self.data.has_labels else DISAGREEMENTS

    @cached_property
    def _changes(self) -> dict[str, Ints]:
        return (find_changes if self.data.has_labels else find_disagreements)(*self.evaluations)

    def boxes_of(self, kind: str) -> Boxes:
        """The table that `changed` indexes."""
        data = self.evaluations[self.kinds[kind].run_index].data
        return data.gt if self.kinds[kind].of_objects else data.pred

    def changed(self, kind: str, class_index: int | None = None) -> Ints:
        """The rows of `boxes_of(kind)` with this change, where `kind` is a key of `kinds`."""
        rows = self._changes[kind]
        return rows if class_index is None else rows[self.boxes_of(kind).class_index[rows] == class_index]

    def changes_by_image(self, class_index: int | None = None) -> dict[str, Ints]:
        """For each key of `kinds`, the `(images,)` number of such changes."""
        images = len(self.data.images)
        return {
            k: np.bincount(self.boxes_of(k).image[self.changed(k, class_index)], minlength=images) for k in self.kinds
        }

    def most_changed_images(self, class_index: int | None = None) -> Ints:
        """All image indices, sorted by objects fixed and broken, then by false positives gone and new."""
        changes = self.changes_by_image(class_index)
        if not self.data.has_labels:
            return argsort_desc(np.sum(list(changes.values()), axis=0))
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
    # Both are judged by one overlap, which is that of upright boxes where their defaults differ.
    own = {chosen_iou_type(run.evaluator.data, run.settings.iou_type) for run in (a, b)}
    of_a, of_b = (replace(run.settings, iou_type=min(own) if len(own) == 1 else "bbox") for run in (a, b))
    left, right, notes = first.with_classes(of_a).cached(_aligned, b.evaluator.with_classes(of_b))
    evaluations = left.evaluate(of_a), right.evaluate(of_b)
    _require_one_slice(*evaluations)
    return Comparison((a, b), evaluations, notes)


def _require_one_slice(a: Evaluation, b: Evaluation) -> None:
    """A run that lacks a field, such as one of the photos, would seem to find nothing."""
    if not (conditions := (*a.settings.where, *a.settings.ignore)):
        return
    of_a, of_b = a.data.images.outside, b.data.images.outside
    images_differ = of_a is not None and of_b is not None and (of_a != of_b).any()
    if images_differ or (a.data.gt.ignored != b.data.gt.ignored).any():
        raise InputError(
            f"{where_text(conditions)} does not choose the same labels and images in both runs. "
            "Open both with the same photos and the same table of fields."
        )


def _aligned(a: Evaluator, b: Evaluator) -> tuple[Evaluator, Evaluator, tuple[str, ...]]:
    """A run that needs no aligning keeps its evaluator, and so what has been computed for it."""
    aligned = align_runs(a.data, b.data)
    left, right = (
        evaluator if data is evaluator.data else Evaluator(data) for evaluator, data in ((a, aligned.a), (b, aligned.b))
    )
    return left, right, aligned.notes
