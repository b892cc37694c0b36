"""The slices in which run B has lost recall or precision against run A."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from boxlens.core.arrays import Floats, Ints
from boxlens.core.conditions import Conditions
from boxlens.core.wording import number_of
from boxlens.features.comparison.runs import Comparison
from boxlens.features.slices.by_field import narrowed
from boxlens.features.slices.search import Search
from boxlens.features.slices.stand_ins import stands_in
from boxlens.features.slices.trials import METRICS, Metric, Trials, trials_among, trials_of
from boxlens.features.slices.weak import can_search, searched_fields, spread_examples
from boxlens.features.slices.wording import where_in_words

CHANGE_OF_METRIC = {"recall": "broken", "precision": "fp_new"}
_LEAST_DROP = 0.03
_LEAST_Z = 3.0


@dataclass(frozen=True, eq=False)
class WorseSlice:
    where: Conditions
    in_words: str
    metric: Metric
    a: float
    b: float
    rest_a: float
    rest_b: float
    boxes: int
    """What `b` is a share of."""
    examples: Ints
    """Labels that only A finds, or false positives that only B has."""

    @property
    def lost(self) -> float:
        return self.boxes * (self.a - self.b)

    @property
    def sentence(self) -> str:
        boxes = number_of(self.boxes, "object" if self.metric == "recall" else "prediction")
        before, after = f"{self.rest_a:.0%}", f"{self.rest_b:.0%}"
        rest = f"stays at {before}" if before == after else f"goes from {before} to {after}"
        return (
            f"Where {self.in_words}: {self.metric} falls from {self.a:.0%} to {self.b:.0%}, over {boxes}. "
            f"On the rest it {rest}."
        )

    def to_dict(self) -> dict[str, Any]:
        keys = ("metric", "a", "b", "rest_a", "rest_b", "boxes", "sentence")
        return {"where": list(map(str, self.where)), **{key: getattr(self, key) for key in keys}}


def worse_slices(comparison: Comparison) -> list[WorseSlice]:
    """The greatest loss first.

    The search is for where B's new errors gather. B may have mended as many there, so the net change is then tested.
    """
    a, b = comparison.evaluations
    by_where: dict[Conditions, WorseSlice] = {}
    for metric in METRICS if can_search(a.data) or can_search(b.data) else ():
        whole = trials_of(a, metric), trials_of(b, metric)
        if not all(map(len, whole)):
            continue
        new_errors = np.sort(comparison.changed(CHANGE_OF_METRIC[metric]))
        if metric == "recall":
            others = np.setdiff1d(np.flatnonzero(~b.data.gt.ignored), new_errors)
            trials = trials_among(b, metric, others, np.empty(0, np.intp), new_errors)
        else:
            trials = trials_among(b, metric, whole[1].hit_gt, whole[1].hit_pred, new_errors)
        # A field of predictions need not mean the same in both runs.
        fields = [each for each in searched_fields(b.evaluator, metric) if each.describes("gt")]
        for found in Search(trials, fields).found:
            if stands_in(found, trials, b.evaluator.fields):
                continue
            where = narrowed(b.settings.where, found.where)
            inside = trials_of(a.within(where), metric), trials_of(b.within(where), metric)
            if figures := _sure_drop(inside, whole):
                examples = spread_examples(trials, new_errors[found.inside[len(trials.hit_gt) :]])
                in_words = where_in_words(found.where, b.evaluator.fields)
                worse = WorseSlice(found.where, in_words, metric, *figures, len(inside[1]), examples)
                by_where.setdefault(found.where, worse)
    return sorted(by_where.values(), key=lambda each: -each.lost)


def _sure_drop(inside: tuple[Trials, Trials], whole: tuple[Trials, Trials]) -> tuple[float, float, float, float] | None:
    """A's and B's figure in the slice and on the rest, if B's falls beyond noise, and further than on the rest."""
    if not all(0 < len(part) < len(each) for part, each in zip(inside, whole, strict=True)):
        return None
    a, b = (len(part.hit_gt) / len(part) for part in inside)
    rest_a, rest_b = (
        (len(each.hit_gt) - len(part.hit_gt)) / (len(each) - len(part))
        for part, each in zip(inside, whole, strict=True)
    )
    stretches = max(int(part.stretch.max()) for part in inside) + 1

    def shares(part: Trials) -> Floats:
        """What each stretch adds to the figure's distance from the mean of both."""
        return np.bincount(part.stretch, ~part.is_error - (a + b) / 2, stretches) / len(part)

    noise = float(np.linalg.norm(shares(inside[0]) - shares(inside[1])))
    is_sure = a - b >= max(_LEAST_Z * noise, _LEAST_DROP + max(rest_a - rest_b, 0))
    return (a, b, rest_a, rest_b) if is_sure else None
