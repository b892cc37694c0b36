"""The confidence that meets a goal, for each class at once."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from boxlens.core.class_settings import ClassValues
from boxlens.core.errors import InputError
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.metrics.counts import Counts
from boxlens.engine.metrics.curves import curve, simplest_conf

FEWEST_OBJECTS = 20
"""With fewer, one object moves recall by over five points, and the best confidence is mostly luck."""


@dataclass(frozen=True)
class Goal:
    """The best F1, unless a precision or a recall is required."""

    min_precision: float | None = None
    min_recall: float | None = None

    def __post_init__(self) -> None:
        required = [least for least in (self.min_precision, self.min_recall) if least is not None]
        if len(required) > 1 or not all(isinstance(least, Real) and 0 <= float(least) <= 1 for least in required):
            raise InputError("Require either a precision or a recall, from 0 to 1.")


@dataclass(frozen=True)
class WorkingPoint:
    conf: float
    counts: Counts


@dataclass(frozen=True)
class ClassPoint:
    name: str
    objects: int
    point: WorkingPoint | None
    """None where no confidence reaches the goal."""

    @property
    def has_few_objects(self) -> bool:
        return self.objects < FEWEST_OBJECTS


def working_point(evaluation: Evaluation, goal: Goal, class_index: int | None = None) -> WorkingPoint | None:
    """For one class, or one confidence for all. The evaluation's own confidences play no part."""
    points = curve(evaluation, class_index)
    best = points.best_point(goal.min_precision, goal.min_recall)
    if best is None:
        return None
    return WorkingPoint(simplest_conf(evaluation, points.conf[best], class_index), points.counts(best))


def class_points(evaluation: Evaluation, goal: Goal) -> list[ClassPoint]:
    """For each class that has objects."""
    data = evaluation.data
    objects = np.bincount(data.gt.class_index[~data.gt.ignored], minlength=len(data.classes))
    return [
        ClassPoint(data.classes[index], objects.item(index), working_point(evaluation, goal, index))
        for index in np.flatnonzero(objects).tolist()
    ]


def class_conf_of(points: list[ClassPoint]) -> ClassValues:
    return tuple((each.name, each.point.conf) for each in points if each.point)
