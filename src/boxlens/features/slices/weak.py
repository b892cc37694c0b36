"""Where recall or precision is well below the rest."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from boxlens.core.arrays import Ints, position_in_group
from boxlens.core.conditions import Conditions
from boxlens.core.dataset import Dataset
from boxlens.core.settings import Settings
from boxlens.core.wording import number_of
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.slices.field import Field
from boxlens.engine.slices.marking import meeting
from boxlens.features.slices.search import Found, Search, is_well_below
from boxlens.features.slices.stand_ins import stands_in
from boxlens.features.slices.trials import METRICS, Metric, Trials, trials_of
from boxlens.features.slices.wording import where_in_words

_EXAMPLES = 4
_FEWEST_IMAGES = 16
# Low scores are less precise by design, and so are images with few objects. The others name things and explain nothing.
_NOT_SEARCHED = {"recall": {"track", "frame"}, "precision": {"track", "frame", "score", "objects_in_image"}}


@dataclass(frozen=True, eq=False)
class WeakSlice:
    where: Conditions
    in_words: str
    metric: Metric
    value: float
    rest: float
    """The metric in the slice, and on all else that was searched."""
    boxes: int
    """What `value` is a share of: objects for recall, and true and false positives for precision."""
    objects: int
    examples: Ints
    """Missed labels for recall, and wrong predictions for precision, from as many images as there are."""

    @property
    def lost(self) -> float:
        """The errors beyond those that the rest's rate would give."""
        return self.boxes * (self.rest - self.value)

    @property
    def sentence(self) -> str:
        share = f"Where {self.in_words}: {self.value:.0%} of"
        if self.metric == "recall":
            figures, lost = (
                f"{number_of(self.boxes, 'object')} are found",
                number_of(round(self.lost), "miss", "misses"),
            )
        else:
            figures = f"{number_of(self.boxes, 'prediction')} are correct"
            lost = number_of(round(self.lost), "false positive")
        return f"{share} {figures}, against {self.rest:.0%} of the rest. That costs about {lost}."

    def example_boxes(self, data: Dataset) -> list[tuple[int, str]]:
        """Each one's image, and its id, such as G3."""
        letter, boxes = ("G", data.gt) if self.metric == "recall" else ("P", data.pred)
        return [(int(boxes.image[row]), f"{letter}{boxes.number[row]}") for row in self.examples]

    def to_dict(self) -> dict[str, Any]:
        return {
            "where": list(map(str, self.where)),
            **{key: getattr(self, key) for key in ("metric", "value", "rest", "objects", "boxes", "lost", "sentence")},
        }


@dataclass(frozen=True)
class WeakSlices:
    slices: list[WeakSlice]
    """The greatest loss first."""
    tried: int
    fields: tuple[str, ...]

    @property
    def summary(self) -> str:
        searched = f"{number_of(self.tried, 'slice')} of {number_of(len(self.fields), 'field')}"
        if self.slices:
            verb = "stands" if len(self.slices) == 1 else "stand"
            return f"Of {searched}, {len(self.slices)} {verb} out by more than chance explains."
        if not self.tried:
            return "Nothing stands out: there are too few images or errors to tell slices apart."
        return f"Nothing stands out: none of {searched} is further below the rest than chance explains."

    def to_dict(self) -> dict[str, Any]:
        return {"weak": [each.to_dict() for each in self.slices], "tried": self.tried, "fields": list(self.fields)}


def can_search(data: Dataset) -> bool:
    """With fewer images, no slice could be told from chance."""
    return bool(len(data.gt) and len(data.pred)) and len(data.images) >= _FEWEST_IMAGES


def weak_slices(evaluation: Evaluation) -> WeakSlices:
    """Within the evaluation's own slice, if it has one. The last few results are kept."""
    evaluator = evaluation.evaluator
    if not can_search(evaluation.data):
        return WeakSlices([], 0, ())
    return evaluator.recent(16, _weak_slices, evaluation.settings, evaluator.fields.needs_measuring)


def searched_fields(evaluator: Evaluator, metric: Metric) -> list[Field]:
    fields = evaluator.fields
    return [each for each in fields.varied() if fields.computed_as(each.name) not in _NOT_SEARCHED[metric]]


def _weak_slices(evaluator: Evaluator, settings: Settings, without_photos: bool) -> WeakSlices:
    evaluation, tried, names, found = Evaluation(evaluator, settings), 0, dict[str, None](), list[WeakSlice]()
    for metric in METRICS:
        trials = trials_of(evaluation, metric)
        fields = [each for each in searched_fields(evaluator, metric) if trials.can_group_by(each)]
        search = Search(trials, fields)
        tried, names = tried + search.tried, names | dict.fromkeys(each.name for each in fields)
        own = (each for each in search.found if not stands_in(each, trials, evaluator.fields))
        found += [_described(evaluation, trials, each) for each in own]
    by_where: dict[Conditions, WeakSlice] = {}
    for each in sorted(found, key=lambda each: -each.lost):
        # A later finding was weighed without the earlier ones, and must also stand out in the figures that are shown.
        if is_well_below(1 - np.array(each.value), 1 - np.array(each.rest)):
            by_where.setdefault(each.where, each)
    return WeakSlices(list(by_where.values()), tried, tuple(names))


def _described(evaluation: Evaluation, trials: Trials, found: Found) -> WeakSlice:
    data, is_right = evaluation.data, ~trials.is_error
    inside = found.inside
    if trials.metric == "recall":
        objects = int(inside.sum())
    else:
        objects = int((meeting(data, evaluation.evaluator.fields, found.where, "gt") & ~data.gt.ignored).sum())
    value, rest = float(is_right[inside].mean()), float(is_right[~inside].mean())
    examples = spread_examples(trials, trials.errors[inside[len(trials.hit_gt) :]])
    in_words = where_in_words(found.where, evaluation.evaluator.fields)
    return WeakSlice(found.where, in_words, trials.metric, value, rest, int(inside.sum()), objects, examples)


def spread_examples(trials: Trials, rows: Ints) -> Ints:
    """A few of these errors, evenly spread, and one an image where there are enough images."""
    firsts = rows[position_in_group(getattr(trials.data, trials.role).image[rows]) == 0]
    pool = firsts if len(firsts) >= _EXAMPLES else rows
    return pool[np.linspace(0, len(pool) - 1, min(len(pool), _EXAMPLES)).astype(np.intp)]
