"""The boxes and images that pass some filters, in a chosen order."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from boxlens.core.arrays import Flags, Floats, Ints, argsort_desc
from boxlens.core.conditions import Conditions
from boxlens.core.names import natural_key
from boxlens.core.wording import number_of
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.reasons import Reason
from boxlens.features.explore.figures import FigureBoxes
from boxlens.features.explore.judged import COUNTED, JudgedBoxes, Verdict, in_slice, judged_boxes

ORDERS = {
    "errors": "Most errors first",
    "score": "Highest score first",
    "low-score": "Lowest score first",
    "iou": "Highest IoU first",
    "low-iou": "Lowest IoU first",
    "size": "Largest first",
    "low-size": "Smallest first",
    "name": "By name",
}


@dataclass(frozen=True)
class Filters:
    """Those beside the slice. One that is empty or None lets every box pass."""

    verdicts: tuple[Verdict, ...] = ()
    reasons: tuple[Reason, ...] = ()
    class_index: int | None = None
    min_score: float | None = None
    score_below: float | None = None

    @property
    def has_scores(self) -> bool:
        return self.min_score is not None or self.score_below is not None


def orders_for(evaluation: Evaluation) -> list[str]:
    """The keys of `ORDERS` that mean something for this data, the default first."""
    data = evaluation.data
    lacking = ("errors", "iou") * (not (data.has_labels and len(data.pred)))
    lacking += ("score",) * (not (len(data.pred) and data.has_scores))
    orders = [order for order in ORDERS if order.removeprefix("low-") not in lacking]
    return orders if "errors" in orders else ["name", *orders[:-1]]


def images_by_name(evaluator: Evaluator) -> list[int]:
    """Get it through `evaluator.cached`."""
    names = evaluator.data.images.name.tolist()
    return sorted(range(len(names)), key=lambda image: natural_key(names[image]))


@dataclass(frozen=True, eq=False)
class Selection:
    """Within the evaluation's slice. A true positive is one box, its prediction, so the counts equal the totals."""

    evaluation: Evaluation
    filters: Filters = Filters()
    order: str = "errors"
    figure: FigureBoxes | None = None
    """The boxes behind a figure on another page. The filters then choose among those alone."""

    @cached_property
    def judged(self) -> JudgedBoxes:
        return judged_boxes(self.evaluation)

    @property
    def where(self) -> Conditions:
        return self.evaluation.data.slice.where

    @property
    def usual_verdicts(self) -> tuple[Verdict, ...]:
        """Those that pass while none is chosen."""
        if self.figure:
            return tuple(Verdict)
        return COUNTED if self.judged.first_label else (*COUNTED, Verdict.IGNORED_LABEL)

    @cached_property
    def _tests(self) -> dict[str, Flags]:
        judged, filters = self.judged, self.filters
        verdicts = np.isin(list(Verdict), filters.verdicts or self.usual_verdicts)
        tests = {"verdict": verdicts[judged.verdict]}
        tests["listed"] = self.figure.boxes if self.figure else judged.reason != Reason.FOUND
        if filters.reasons:
            tests["reason"] = np.isin(list(Reason), filters.reasons)[judged.reason]
        if filters.class_index is not None:
            tests["class"] = judged.class_index == filters.class_index
        if filters.has_scores:
            low = -np.inf if filters.min_score is None else filters.min_score
            high = np.inf if filters.score_below is None else filters.score_below
            tests["score"] = (judged.score >= low) & (judged.score < high)
            tests["score"][judged.first_label :] = False
        # A figure's boxes are those of the slice already, and may bring along a partner from outside it.
        if self.where and not self.figure:
            tests["slice"] = in_slice(self.evaluation, self.where, self.evaluation.data.slice.has_recall)
        return tests

    def passing(self, but: str = "") -> Flags:
        """The boxes that pass every filter but one: "verdict", "reason", "class", "score" or "slice"."""
        flags: Flags = np.logical_and.reduce([each for name, each in self._tests.items() if name != but])
        return flags

    @cached_property
    def chosen(self) -> Flags:
        return self.passing()

    @cached_property
    def chosen_images(self) -> Flags:
        """Those with a chosen box or, while nothing asks about boxes, all those of the slice."""
        data = self.evaluation.data
        if self.filters == Filters() and not (self.figure or data.slice.names_boxes):
            return data.images_in_slice()
        return np.bincount(self.judged.image[self.chosen], minlength=len(data.images)) > 0

    @property
    def summary(self) -> str:
        boxes, images = int(self.chosen.sum()), int(self.chosen_images.sum())
        return f"{number_of(boxes, 'box', 'boxes')} on {number_of(images, 'image')}"

    @cached_property
    def boxes(self) -> Ints:
        """The chosen ones, in order. By errors, those come first, and the most confident first among each."""
        judged, boxes = self.judged, np.flatnonzero(self.chosen)
        if self.order == "name":
            return boxes[np.argsort(np.argsort(self._by_name)[judged.image[boxes]], kind="stable")]
        key = self._measure()[boxes] * (-1 if self.order.startswith("low-") else 1)
        boxes = boxes[argsort_desc(np.where(np.isnan(key), -np.inf, key))]
        return boxes[np.argsort(~judged.is_error[boxes], kind="stable")] if self.order == "errors" else boxes

    def _measure(self) -> Floats:
        if self.order.endswith("size"):
            return self.judged.column("size_area")
        return self.judged.iou if self.order.endswith("iou") else self.judged.score

    @property
    def _by_name(self) -> Ints:
        return self.evaluation.evaluator.whole.uncorrected.cached(_order_by_name)

    @cached_property
    def images(self) -> Ints:
        """The chosen ones, in order: by their number of chosen errors, or else as their first boxes come."""
        judged, images = self.judged, self._by_name[self.chosen_images[self._by_name]]
        if self.order == "errors":
            errors = np.bincount(judged.image[self.chosen & judged.is_error], minlength=len(self.chosen_images))
            return images[argsort_desc(errors[images])]
        return images if self.order == "name" else self.as_boxes_come(images)

    def as_boxes_come(self, images: Ints) -> Ints:
        """These images in the order of their first chosen boxes. Any without one come last."""
        return images[np.argsort(self._first_places[images], kind="stable")]

    @cached_property
    def _first_places(self) -> Ints:
        places = np.full(len(self.chosen_images), len(self.boxes))
        np.minimum.at(places, self.judged.image[self.boxes], np.arange(len(self.boxes)))
        return places


def _order_by_name(evaluator: Evaluator) -> Ints:
    return np.array(evaluator.cached(images_by_name), np.intp)
