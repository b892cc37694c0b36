"""One set of labels under review, with the runs or the second set that speak against it."""

from collections import defaultdict
from collections.abc import Container, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import PurePath

import numpy as np

from boxlens.core.boxes import Boxes
from boxlens.core.class_settings import ClassMap, mapped_name, renames_of
from boxlens.core.dataset import Dataset
from boxlens.core.errors import InputError
from boxlens.core.images import ImageInfo
from boxlens.core.names import folded
from boxlens.core.settings import Settings
from boxlens.core.wording import listed, number_of
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.reasons import NEAR, Reason
from boxlens.features.review import pooling
from boxlens.features.review.agreement import Agreement
from boxlens.features.review.anchors import LabelIndex
from boxlens.features.review.fingerprint import Fingerprint, fingerprint_of
from boxlens.features.review.released_shapes import ReleasedShapes
from boxlens.features.review.shape import Shape
from boxlens.features.review.suspects import Subject, Suspect, SuspectKind
from boxlens.io.loading import Run
from boxlens.io.pairing.image_names import pair_by_name
from boxlens.io.raw_annotations import ImageRef
from boxlens.io.readers.reading import read_source
from boxlens.io.writers.labels import ADDED, Labels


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
    """With `iou`, the one run is a second set of labels that is matched at that threshold.

    Suspects are looked for under `class_map`, but they and all fixes have the names that the labels' files use.
    """

    def __init__(self, runs: Mapping[str, Run], iou: float | None = None, class_map: ClassMap = ()) -> None:
        self.runs = {name: run.data for name, run in runs.items()}
        self.evaluators = {name: run.evaluator for name, run in runs.items()}
        self.first_run = next(iter(runs.values()))
        self.labels = self.first_run.labels
        self.index = LabelIndex(self.labels)
        self._iou, self._class_map, self.renames = iou, class_map, renames_of(class_map)
        self._names = _told_apart(self.labels.source.shown, self.first_run.pred.shown)
        self._by_name = {image.name: image for image in self.labels.images}
        self._places: dict[ImageInfo, tuple[Evaluator, int]] = {}
        self._in_runs: dict[ImageInfo, list[tuple[Dataset, int]]] = defaultdict(list)
        for evaluator in self.evaluators.values():
            data = evaluator.data
            self._learn_names([image for image in data.images if image.origin is None])
            for index, image in enumerate(data.images):
                self._places.setdefault(shared := self.shared(image), (evaluator, index))
                self._in_runs[shared].append((data, index))

    def of_run(self, run: Run) -> "ReviewTask":
        """The same kind of task, for `first_run` read again."""
        return ReviewTask({next(iter(self.runs)): run}, self._iou, self._class_map)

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
    def _mapped(self) -> dict[str, Evaluator]:
        settings = Settings(class_map=self._class_map)
        return {name: each.evaluate(settings).evaluator for name, each in self.evaluators.items()}

    @cached_property
    def agreement(self) -> Agreement | None:
        return None if self._iou is None else Agreement(next(iter(self._mapped.values())).data, self._iou)

    @cached_property
    def suspects(self) -> list[Suspect]:
        if self.agreement:
            found = pooling.queued(pooling.on_shared(self.agreement.disagreements(str(self.second_set)), self.shared))
        else:
            found = pooling.pooled(self._mapped, self.shared)
        return list(map(self._unmapped, found)) if self.renames else found

    def _unmapped(self, suspect: Suspect) -> Suspect:
        if not (offered := suspect.offered):
            return suspect
        label = self.label(suspect.label)
        if label and mapped_name(label.name, self.renames) == offered.name:
            return replace(suspect, offered=replace(offered, name=label.name))
        written = (
            data.classes[class_index]
            for data, image in self._in_runs[suspect.image]
            for boxes in (data.pred[data.pred.span(image)], data.gt[data.gt.span(image)])
            for class_index in boxes.class_index[(boxes.xyxy == offered.box).all(axis=1)]
        )
        name = next((each for each in written if mapped_name(each, self.renames) == offered.name), offered.name)
        return replace(suspect, offered=replace(offered, name=self.label_name(name)))

    def label_name(self, predicted: str) -> str:
        """What the labels call a predicted class: the one of theirs that the class map pairs it with, if any."""
        own, mapped = self.labels.class_ids, mapped_name(predicted, self.renames)
        if predicted in own:
            return predicted
        paired = [name for name in own if mapped_name(name, self.renames) == mapped]
        return paired[0] if len(paired) == 1 else mapped if mapped in own else self.renames.get(predicted, predicted)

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
            return list(pooling.notices(self._mapped))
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

    def open_image(self, name: str) -> ImageInfo | None:
        return self._by_name.get(name)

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

    def index_in(self, data: Dataset, image: ImageInfo) -> int | None:
        """Among the images of one of the runs."""
        return next((index for each, index in self._in_runs.get(image, ()) if each is data), None)

    def index_of(self, row: int | None) -> int | None:
        """Among the labels' boxes. None also for a label that the way of reading has left out."""
        return None if row is None else self.index.box_index(row)

    def rows_on(self, image: ImageInfo) -> list[int]:
        """Of the labels that are loaded."""
        return [row for row in self.index.rows_on(image) if self.index_of(row) is not None]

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

    def offer(self, data: Dataset, predictions: Boxes, row: int) -> Shape:
        """The label that a prediction would be."""
        shape = Shape.of(data, predictions, row)
        return replace(shape, name=self.label_name(shape.name))

    def suspect_for(self, single: Evaluation, box_id: str) -> Suspect | None:
        """For a box that a person picked on one image. A prediction brings along the label that it aims at."""
        data, is_label = single.data, box_id.startswith("G")
        boxes, findings = (data.gt, single.gt) if is_label else (data.pred, single.pred)
        image, evidence = self.shared(data.images[0]), f"{box_id} was sent here from Inspect."
        if not len(rows := np.flatnonzero(box_id == np.char.add(box_id[:1], boxes.number.astype(str)))):
            gone = data.suppressed.boxes if data.suppressed and not is_label else boxes[:0]
            rows = np.flatnonzero(box_id == np.char.add("P", gone.number.astype(str)))
            return (
                Suspect(SuspectKind.SENT, image, None, self.offer(data, gone, rows[0]), evidence) if len(rows) else None
            )
        found = findings[rows]
        partner = int(found.partner[0])
        aims = found.iou[0] >= NEAR and found.reason[0] not in (Reason.LOOSE_WRONG_CLASS, Reason.MISS_NOTHING_NEAR)
        # A box on a crowd, or loosely on an object that another box has found, may be an object of its own.
        if aims and not is_label:
            taken = single.gt.reason[partner] == Reason.FOUND and found.iou[0] < single.iou
            aims = not (data.gt.crowd[partner] or taken)
        label, pred = (int(rows[0]), partner if aims else None)[:: 1 if is_label else -1]
        # A label that was added has no row to be asked about, so its place is.
        if label is not None and data.gt.row[label] == ADDED:
            return Suspect(SuspectKind.SENT, image, None, Shape.of(data, data.gt, label), evidence)
        offered = None if pred is None else self.offer(data, data.pred, pred)
        return Suspect(SuspectKind.SENT, image, None if label is None else int(data.gt.row[label]), offered, evidence)


def task_for(runs: Mapping[str, Run], shown: str, settings: Settings) -> ReviewTask:
    """The shown run alone if it is a second set of labels, and otherwise all the runs that have scores."""
    has_scores = runs[shown].has_scores
    used = {name: run for name, run in runs.items() if run.has_scores} if has_scores else {shown: runs[shown]}
    first = next(iter(used.values())).evaluator
    return first.recent(4, _task, tuple(used.items()), None if has_scores else settings.iou, settings.class_map)


def _task(first: Evaluator, runs: tuple[tuple[str, Run], ...], iou: float | None, class_map: ClassMap) -> ReviewTask:
    return ReviewTask(dict(runs), iou, class_map)
