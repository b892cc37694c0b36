"""The boxes that one ratio is taken over, each a success or an error, and how sure a difference between them is."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from boxlens.core.arrays import Flags, Floats, Ints
from boxlens.core.dataset import Dataset
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.slices.field import Field
from boxlens.engine.slices.grouping import Grouping
from boxlens.features.slices.clustering import image_clusters

Metric = Literal["recall", "precision"]
METRICS: tuple[Metric, ...] = ("recall", "precision")
_NONE = np.empty(0, np.intp)


@dataclass(frozen=True, eq=False)
class Trials:
    """For recall, the objects. For precision, the true and the false positives. The successes come first."""

    metric: Metric
    data: Dataset
    hit_gt: Ints
    hit_pred: Ints
    errors: Ints
    """Rows of the missed labels, or of the wrong predictions."""
    stretch: Ints
    sequence: Ints | None
    track: Ints | None
    """For each trial, the clusters that it is in."""

    def __len__(self) -> int:
        return len(self.stretch)

    @property
    def role(self) -> str:
        """The table that `errors` are rows of."""
        return "gt" if self.metric == "recall" else "pred"

    @property
    def is_error(self) -> Flags:
        return np.arange(len(self)) >= len(self.hit_gt)

    def can_group_by(self, field: Field) -> bool:
        return field.describes(self.role)

    def groups(self, grouping: Grouping) -> Ints:
        """Each trial's group. A true positive is in its object's, as in any slice that objects can be in."""
        of_errors = grouping.of_boxes(self.data, self.role)
        if not (grouping.field.describes("gt") and self.data.slice.has_recall):
            return np.concatenate([of_errors[self.hit_pred], of_errors[self.errors]])
        of_objects = of_errors if self.role == "gt" else grouping.of_boxes(self.data, "gt")
        return np.concatenate([of_objects[self.hit_gt], of_errors[self.errors]])


def trials_of(evaluation: Evaluation, metric: Metric, class_index: int | None = None) -> Trials:
    """None at all where the evaluation's slice does not allow this metric."""
    data, hits = evaluation.data, evaluation.matches.hits
    wrong, missed = evaluation.errors()
    boxes, errors = (data.gt, np.flatnonzero(missed)) if metric == "recall" else (data.pred, np.flatnonzero(wrong))
    if class_index is not None:
        hits, errors = (
            hits[data.gt.class_index[hits.gt] == class_index],
            errors[boxes.class_index[errors] == class_index],
        )
    if not (data.slice.has_recall if metric == "recall" else data.slice.has_precision):
        hits, errors = hits[:0], _NONE
    return trials_among(evaluation, metric, hits.gt, hits.pred, errors)


def trials_among(evaluation: Evaluation, metric: Metric, hit_gt: Ints, hit_pred: Ints, errors: Ints) -> Trials:
    """With these rows as the successes and the errors."""
    data, clusters = evaluation.data, image_clusters(evaluation.evaluator)
    image = np.concatenate([data.gt.image[hit_gt], (data.gt if metric == "recall" else data.pred).image[errors]])
    sequence = None if clusters.sequence is None else clusters.sequence[image]
    found = Trials(metric, data, hit_gt, hit_pred, errors, clusters.stretch[image], sequence, None)
    if metric == "precision" or data.gt.track is None or sequence is None:
        return found
    track = data.gt.track[np.concatenate([hit_gt, errors])]
    keys = np.where(track < 0, -1 - np.arange(len(track)), track).astype(complex) + 1j * sequence
    return replace(found, track=np.unique(keys, return_inverse=True)[1])


class ClusteredTest:
    """Whether some trials have more errors than the others, allowing for errors that come in clusters.

    The statistic is the excess of errors over its standard deviation if the slice made no difference. That is estimated
    from the clusters' own sums, which holds where errors are rare, and from their correlation, which holds where they
    are common. The larger estimate counts, so a slice of k clusters never gets more than the root of k.
    """

    def __init__(self, trials: Trials, among: Flags) -> None:
        self._rows = np.flatnonzero(among)
        error = trials.is_error[self._rows]
        self._rate = float(error.mean()) if len(error) else 0.0
        self._residual: Floats = error.astype(float) - self._rate
        self._stretch, self._track, self._sequence = (
            None if ids is None else _Clusters(ids[self._rows], self._residual)
            for ids in (trials.stretch, trials.track, trials.sequence)
        )

    def z(self, inside: Flags) -> float:
        """`inside` has an entry for each trial, also for those that the test is not among."""
        members = np.flatnonzero(inside[self._rows])
        if not (0 < len(members) < len(self._rows) and 0 < self._rate < 1):
            return 0.0
        variance = max(each.variance(members) for each in (self._stretch, self._track) if each)
        if self._sequence:
            variance = max(variance, self._sequence.variance_between(members))
        return float(self._residual[members].sum() / np.sqrt(variance))


class _Clusters:
    def __init__(self, ids: Ints, residual: Floats) -> None:
        self._ids, self._residual = ids, residual
        self._sizes, self._sums = np.bincount(ids).astype(float), np.bincount(ids, residual)
        squares, pairs = float(residual @ residual), float(self._sizes @ (self._sizes - 1))
        self._own = squares / max(len(ids), 1)
        # The covariance of two trials of one cluster.
        self._shared = float(np.clip((self._sums @ self._sums - squares) / max(pairs, 1), 0, self._own))

    def _surplus(self, members: Ints) -> tuple[float, Floats]:
        """The slice's share of all trials, and how many members each cluster has beyond that share."""
        share = len(members) / len(self._ids)
        return share, np.bincount(self._ids[members], minlength=len(self._sizes)) - share * self._sizes

    def _modelled(self, members: Ints, share: float, surplus: Floats) -> float:
        return (self._own - self._shared) * len(members) * (1 - share) + self._shared * float(surplus @ surplus)

    def variance(self, members: Ints) -> float:
        share, surplus = self._surplus(members)
        sums = np.bincount(self._ids[members], self._residual[members], len(self._sizes)) - share * self._sums
        return max(float(sums @ sums), self._modelled(members, share, surplus))

    def variance_between(self, members: Ints) -> float:
        """From each cluster's error rate alone. A difference that shows within the clusters adds nothing to it."""
        share, surplus = self._surplus(members)
        sums = surplus * self._sums / np.maximum(self._sizes, 1)
        return max(float(sums @ sums), self._modelled(members, share, surplus))
