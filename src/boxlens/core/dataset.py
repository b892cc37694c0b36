"""The loaded data: labels, predictions, and the images and classes that they refer to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from boxlens.core.arrays import Flags, Ints, position_in_group
from boxlens.core.boxes import Boxes
from boxlens.core.class_settings import ClassMap
from boxlens.core.conditions import Conditions, Slice
from boxlens.core.geometry import IouType
from boxlens.core.images import Images
from boxlens.core.nms_settings import Suppression
from boxlens.core.notices import Notice, Question
from boxlens.core.photo_meter import PhotoMeter


@dataclass(frozen=True, eq=False)
class Suppressed:
    """The predictions that suppression took out of a data set."""

    setting: Suppression
    boxes: Boxes
    by: Ints
    """Each one's suppressor, as a row of the predictions that are left."""


@dataclass(frozen=True, eq=False)
class ClassFacts:
    """What holds for the classes of a whole run. A part of the run, such as one image, keeps them unchanged."""

    predicted: frozenset[str] = frozenset()
    """The classes that the run predicts on any image, at any score. Empty for boxes that were not loaded."""
    declared: frozenset[str] = frozenset()
    """The labels' class list, whether or not a label has each class."""
    respelled: Mapping[str, str] = field(default_factory=dict)
    """For a name in the files that loading read as another, such as couch: that other, such as sofa."""
    dropped: frozenset[str] = frozenset()
    """The classes whose predictions the fix `drop-unlabelled` left out."""
    pred_is_labels: bool = False
    question: Question | None = None
    """Why the two sides can have no class in common. It is asked unless a class map gives them one."""
    frequencies: Mapping[str, str] = field(default_factory=dict)
    """For LVIS's classes: one of `protocols.FREQUENCIES`."""
    applied: tuple[ClassMap, tuple[str, ...]] = ((), ())
    """The settings `class_map` and `classes` that the data has been through."""

    def never_predicts(self, class_name: str) -> bool:
        """False for a run with no predictions at all, where the class is not the cause."""
        return bool(self.predicted) and class_name not in self.predicted


def names_of(boxes: Boxes, classes: Sequence[str]) -> frozenset[str]:
    """The classes that have a box in this table."""
    return frozenset(classes[index] for index in np.flatnonzero(np.bincount(boxes.class_index)).tolist())


@dataclass(frozen=True, eq=False)
class Dataset:
    """Labels and one run's predictions, paired by image and class. Make one with `boxlens.load`.

    It holds data alone. What is computed from it is kept by an `Evaluator`.
    """

    gt: Boxes
    pred: Boxes
    images: Images
    classes: tuple[str, ...]
    notices: tuple[Notice, ...] = ()
    suppressed: Suppressed | None = None
    labels_given: bool = True
    """If not, only the images on which somebody has since drawn labels are judged. An empty file is labels too."""
    has_scores: bool = True
    """If not, each prediction's score is 1, and whatever ranks predictions is undefined."""
    scores_were_percent: bool = False
    """They have been divided by 100, so a confidence threshold above 1 is taken as a percentage too."""
    from_ultralytics: bool = False
    """The files look like those of an Ultralytics run."""
    class_facts: ClassFacts = field(default_factory=ClassFacts)
    corrections: int | None = None
    """How many fixes the labels hold. None where the review has not been looked at."""
    ignored_by: Conditions = ()
    """The setting `ignore` that the data has been through."""
    slice: Slice = field(default_factory=Slice)
    photo_meter: PhotoMeter | None = None

    def __repr__(self) -> str:
        return f"<Dataset: {len(self.images)} images, {len(self.gt)} objects, {len(self.pred)} predictions>"

    @property
    def warnings(self) -> list[str]:
        return [str(notice) for notice in self.notices]

    @property
    def has_labels(self) -> bool:
        """If not, nothing is correct, wrong or missed. Ask this; a data set with no object may still have labels."""
        return self.labels_given or bool(self.images.labelled.any())

    @property
    def unjudged(self) -> Flags:
        """The predictions that no labels judge."""
        return np.zeros(len(self.pred), bool) if self.labels_given else ~self.images.labelled[self.pred.image]

    @property
    def has_ap(self) -> bool:
        """AP needs scores to rank by, and a slice that both kinds of error can be in."""
        return self.has_scores and self.slice.has_precision and self.slice.has_recall

    @property
    def has_class_lists(self) -> bool:
        """Whether the labels say, as LVIS's do, which classes each image was labelled for."""
        return self.pred.unlisted is not None

    @property
    def default_protocol(self) -> str:
        return "lvis" if self.has_class_lists else "coco"

    @property
    def iou_type(self) -> IouType:
        return self.pred.iou_type

    @property
    def has_shapes(self) -> bool:
        return self.gt.has_shapes or self.pred.has_shapes

    @property
    def suppression(self) -> str | None:
        return str(self.suppressed.setting) if self.suppressed else None

    def classes_of(self, boxes: Boxes) -> frozenset[str]:
        return names_of(boxes, self.classes)

    def images_in_slice(self) -> Flags:
        """Those that meet its conditions and, if any is on a field of boxes, have a box in it. All without a slice."""
        chosen = np.ones(len(self.images), bool) if self.images.outside is None else ~self.images.outside
        if self.slice.names_boxes:
            with_boxes = np.concatenate([boxes.image[boxes.inside] for boxes in (self.gt, self.pred)])
            chosen &= np.bincount(with_boxes, minlength=len(chosen)) > 0
        return chosen

    def on_image(self, image: int) -> "Dataset":
        """One image as a data set of its own. Its boxes keep their numbers."""
        if suppressed := self.suppressed:
            by = suppressed.by[suppressed.boxes.span(image)] - self.pred.span(image).start
            suppressed = Suppressed(suppressed.setting, suppressed.boxes.on_image(image), by)
        images = self.images.select(np.array([image]))
        gt, pred = self.gt.on_image(image), self.pred.on_image(image)
        return replace(self, gt=gt, pred=pred, images=images, notices=(), suppressed=suppressed)

    def on_images(self, images: Ints) -> "Dataset":
        """Some images, in this order, as a data set of their own, without what suppression took out."""

        def part(boxes: Boxes) -> Boxes:
            starts, stops = np.searchsorted(boxes.image, [images, images + 1])
            image = np.repeat(np.arange(len(images)), stops - starts)
            return replace(boxes[starts[image] + position_in_group(image)], image=image)

        return replace(self, gt=part(self.gt), pred=part(self.pred), images=self.images.select(images), suppressed=None)
