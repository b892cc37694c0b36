"""One set of labels under review, with the runs or the second set that speak against it."""

from collections import defaultdict
from collections.abc import Container, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import PurePath

import numpy as np

from boxlens.core.errors import InputError
from boxlens.core.images import ImageInfo
from boxlens.core.names import folded
from boxlens.core.wording import listed, number_of
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.reasons import NEAR, Reason
from boxlens.features.review import pooling
from boxlens.features.review.agreement import Agreement
from boxlens.features.review.anchors import LabelIndex
from boxlens.features.review.fingerprint import Fingerprint, fingerprint_of
from boxlens.features.review.released_shapes import ReleasedShapes
from boxlens.features.review.suspects import Shape, Subject, Suspect, SuspectKind
from boxlens.io.loading import Run
from boxlens.io.pairing.image_names import pair_by_name
from boxlens.io.raw_annotations import ImageRef
from boxlens.io.readers.reading import read_source
from boxlens.io.writers.labels import Labels


def _told_apart(*sources: str) -> list[str]:
    """Tools give every export the same file name, and then the zip or the folder is what people know it by."""
    paths = [PurePath(source).parts for source in sources]
    while all(len(parts) > 1 for parts in paths) and len({parts[-1] for parts in paths}) == 1:
        paths = [parts[:-1] for parts in paths]
    ends = [parts[-1] if parts else "." for parts in paths]
    return ends if len(set(ends)) == len(ends) else list(sources)


def _fingerprint_of_second_set(run: Run) -> Fingerprint | None:
    """As it would be under review itself. None for a run without scores that cannot be read as labels."""
    source, data = replace(run.pred, role="gt", as_labels=False), run.data
    try:
        raw = read_source(source)
    except InputError:
        return None
    return fingerprint_of(Labels(data.pred, tuple(data.images), data.classes, raw.names, source, raw), run)


class ReviewTask:
    """With `iou`, the one run is a second set of labels that is matched at that threshold."""

    def __init__(self, runs: Mapping[str, Run], iou: float | None = None) -> None:
        self.runs = {name: run.data for name, run in runs.items()}
        self.evaluators = {name: run.evaluator for name, run in runs.items()}
        self.first_run = next(iter(runs.values()))
        self.labels = self.first_run.labels
        self.index = LabelIndex(self.labels)
        self._iou = iou
        self._names = _told_apart(self.labels.source.shown, self.first_run.pred.shown)
        self._by_name = {image.name: image for image in self.labels.images}
        self._places: dict[ImageInfo, tuple[Evaluator, int]] = {}
        for evaluator in self.evaluators.values():
            data = evaluator.data
            self._learn_names([image for image in data.images if image.origin is None])
            for index, image in enumerate(data.images):
                self._places.setdefault(self.shared(image), (evaluator, index))

    def of_run(self, run: Run) -> "ReviewTask":
        """The same kind of task, for `first_run` read again."""
        return ReviewTask({next(iter(self.runs)): run}, self._iou)

    @cached_property
    def fingerprints(self) -> tuple[Fingerprint, Fingerprint | None]:
        """Of the labels, and of the second set if there is one that differs."""
        own = fingerprint_of(self.labels, self.first_run)
        other = None if self._iou is None else _fingerprint_of_second_set(self.first_run)
        return own, other if other and other.digest != own.digest else None

    @cached_property
    def released(self) -> ReleasedShapes:
        return ReleasedShapes(self.labels, self.index, self.first_run.photos)

    @property
    def image_names(self) -> Container[str]:
        return self._by_name

    @property
    def second_set(self) -> str | None:
        return None if self._iou is None else self._names[1]

    @property
    def name(self) -> str:
        return self._names[0]

    @property
    def is_alone(self) -> bool:
        """Whether there is nothing to hold the labels against."""
        return not any(len(data.pred) for data in self.runs.values())

    @cached_property
    def agreement(self) -> Agreement | None:
        return None if self._iou is None else Agreement(next(iter(self.runs.values())), self._iou)

    @cached_property
    def suspects(self) -> list[Suspect]:
        if not self.agreement:
            return pooling.pooled(self.evaluators, self.shared)
        return pooling.queued(pooling.on_shared(self.agreement.disagreements(str(self.second_set)), self.shared))

    @cached_property
    def by_subject(self) -> dict[Subject, Suspect]:
        return {suspect.subject: suspect for suspect in self.suspects}

    @cached_property
    def places(self) -> dict[str, list[Suspect]]:
        """By image name, the suspects that have no label."""
        places = defaultdict(list)
        for suspect in self.suspects:
            if suspect.label is None:
                places[suspect.image.name].append(suspect)
        return dict(places)

    @cached_property
    def notices(self) -> list[str]:
        if self.is_alone:
            return ["Without predictions, only double labels are suspected. Choose “Every label” to check by eye."]
        if not self.agreement:
            return list(pooling.notices(self.evaluators))
        data = self.agreement.data
        sides = ((data.gt, data.pred, "These labels have"), (data.pred, data.gt, f"{self.second_set} has"))
        return [
            f"{whose} no box on {number_of(len(empty), 'image')} where the other set has some "
            f"({listed(data.images.name[image] for image in empty)}). Those come last in the queue."
            for own, other, whose in sides
            if len(empty := np.setdiff1d(other.image, own.image))
        ]

    def _learn_names(self, images: list[ImageInfo]) -> None:
        """Each source spells the images that the labels do not mention in its own way."""
        new = [image for image in images if image.name not in self._by_name]
        if not new:
            return
        spoken_for = {self._by_name.get(image.name) for image in images}
        known = [image for image in dict.fromkeys(self._by_name.values()) if image not in spoken_for]
        partner = pair_by_name(*([ImageRef(image.name) for image in side] for side in (new, known))).partner
        self._by_name |= {image.name: known[partner[i]] if i in partner else image for i, image in enumerate(new)}

    def shared(self, image: ImageInfo) -> ImageInfo:
        """The one description that stands for this image in all runs."""
        return self._by_name[image.name] if image.origin is None else self.index.images[image.origin]

    def image_named(self, name: str, size: tuple[float, float] | None) -> ImageInfo:
        """For a stored name. An image that is not open today is still known by it."""
        if self.labels.raw.anonymous and len(self.labels.images) == 1:
            return self.labels.images[0]
        self._learn_names([ImageInfo(name, size)])
        return self._by_name[name]

    def class_named(self, name: str) -> str:
        """For a stored name. The labels may have been read without their class list then, or in another spelling."""
        if name in self.labels.classes:
            return name
        name = self.labels.class_list.get(name, name)
        return name if name in self.labels.classes else self._by_folded_name.get(folded(name), name)

    @cached_property
    def _by_folded_name(self) -> dict[str, str]:
        return {folded(name): name for name in reversed(self.labels.classes)}

    def place_of(self, image: ImageInfo) -> tuple[Evaluator, int] | None:
        """The evaluator of a run that shows the image, and its index there."""
        return self._places.get(image)

    def index_of(self, row: int | None) -> int | None:
        """Among the labels' boxes. None also for a label that the way of reading has left out."""
        return None if row is None else self.index.box_index(row)

    def label(self, row: int | None) -> Shape | None:
        index = self.index_of(row)
        return None if index is None else Shape.of(self.labels, self.labels.boxes, index)

    def by_eye(self, row: int) -> Suspect:
        text = f"Is G{self.labels.boxes.number[self.index_of(row)]} in the right place, and of the right class?"
        return Suspect(SuspectKind.CHECKED, self.index.image_of(row), row, None, text)

    @cached_property
    def every_label(self) -> list[Suspect]:
        """Image by image."""
        return [self.by_subject.get(row) or self.by_eye(row) for row in self.labels.boxes.row.tolist()]

    def suspect_for(self, single: Evaluation, box_id: str) -> Suspect | None:
        """For a box that a person picked on one image. A prediction brings along the label that it aims at."""
        data, is_label = single.data, box_id.startswith("G")
        boxes, findings = (data.gt, single.gt) if is_label else (data.pred, single.pred)
        image, evidence = self.shared(data.images[0]), f"{box_id} was sent here from Inspect."
        if not len(rows := np.flatnonzero(box_id == np.char.add(box_id[:1], boxes.number.astype(str)))):
            gone = data.suppressed.boxes if data.suppressed and not is_label else boxes[:0]
            rows = np.flatnonzero(box_id == np.char.add("P", gone.number.astype(str)))
            return (
                Suspect(SuspectKind.SENT, image, None, Shape.of(data, gone, rows[0]), evidence) if len(rows) else None
            )
        found = findings[rows]
        partner = int(found.partner[0])
        aims = found.iou[0] >= NEAR and found.reason[0] not in (Reason.LOOSE_WRONG_CLASS, Reason.MISS_NOTHING_NEAR)
        # A box on a crowd, or loosely on an object that another box has found, may be an object of its own.
        if aims and not is_label:
            taken = single.gt.reason[partner] == Reason.FOUND and found.iou[0] < single.iou
            aims = not (data.gt.crowd[partner] or taken)
        label, pred = (int(rows[0]), partner if aims else None)[:: 1 if is_label else -1]
        offered = None if pred is None else Shape.of(data, data.pred, pred)
        return Suspect(SuspectKind.SENT, image, None if label is None else int(data.gt.row[label]), offered, evidence)
