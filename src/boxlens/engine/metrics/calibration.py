"""How the scores of correct and wrong predictions are spread."""

from dataclasses import dataclass

import numpy as np

from boxlens.core.arrays import Flags, Floats, Ints
from boxlens.core.geometry import ratio
from boxlens.engine.evaluation import Evaluation

BINS = 20


@dataclass(frozen=True, eq=False)
class ScoreBins:
    """Over all scores. Each bin holds its lower edge, and the last one both."""

    edges: Floats
    bin: Ints
    right: Flags
    wrong: Flags
    """For each prediction."""
    score: Floats

    def histogram(self, preds: Flags, weights: Floats | None = None) -> Floats:
        return np.bincount(self.bin[preds], None if weights is None else weights[preds], BINS).astype(float)

    def reliability(self) -> tuple[Floats, Floats, Floats]:
        """For each bin: the mean score, the share that is correct, and the number of predictions."""
        judged = self.right | self.wrong
        total = self.histogram(judged)
        mean_score = ratio(self.histogram(judged, self.score), total, np.nan)
        return mean_score, ratio(self.histogram(self.right), total, np.nan), total


def score_bins(evaluation: Evaluation, class_index: int | None = None) -> ScoreBins:
    data, matches = evaluation.data, evaluation.matcher.match(evaluation.iou)
    score = data.pred.score
    edges = np.linspace(np.floor(score.min(initial=0)), np.ceil(score.max(initial=1)), BINS + 1, dtype=float).round(9)
    right, wrong = matches.right_and_wrong(data)
    if class_index is not None:
        right, wrong = right & (data.pred.class_index == class_index), wrong & (data.pred.class_index == class_index)
    return ScoreBins(edges, np.digitize(score, edges[1:-1]), right, wrong, score)
