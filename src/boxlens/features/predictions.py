"""What can be said of a run without labels: how many boxes it gives each class, and with which scores."""

from dataclasses import dataclass

import numpy as np

from boxlens.core.arrays import Floats, Ints, argsort_desc, group_starts
from boxlens.core.wording import score_text
from boxlens.engine.evaluation import Evaluation

NEEDS_LABELS = "No labels are open, so no box is correct or wrong. Precision, recall and AP need them."
COLUMNS = ("Class", "Predictions", "Images", "Lowest score", "Median score", "Highest score")


@dataclass(frozen=True)
class PredictedClass:
    name: str
    predictions: int
    images: int
    lowest_score: float
    median_score: float
    highest_score: float

    @property
    def cells(self) -> tuple[str, ...]:
        scores = (self.lowest_score, self.median_score, self.highest_score)
        return self.name, f"{self.predictions:,}", f"{self.images:,}", *map(score_text, scores)


def kept_rows(evaluation: Evaluation) -> Ints:
    """The slice's predictions that reach the confidence."""
    return np.flatnonzero(evaluation.counted & evaluation.data.pred.inside)


def predicted_classes(evaluation: Evaluation) -> list[PredictedClass]:
    """Those with a kept prediction, the commonest first."""
    data, rows = evaluation.data, kept_rows(evaluation)
    rows = rows[np.argsort(data.pred.class_index[rows], kind="stable")]
    groups = np.split(rows, np.flatnonzero(group_starts(data.pred.class_index[rows])))[1:]
    found = [
        PredictedClass(
            data.classes[data.pred.class_index[own[0]]],
            len(own),
            len(np.unique(data.pred.image[own])),
            *np.quantile(data.pred.score[own], [0, 0.5, 1]).tolist(),
        )
        for own in groups
    ]
    return sorted(found, key=lambda each: -each.predictions)


def busiest_images(evaluation: Evaluation) -> tuple[Ints, Ints]:
    """All images, those with most kept predictions first; and that number, by image."""
    data = evaluation.data
    amounts = np.bincount(data.pred.image[kept_rows(evaluation)], minlength=len(data.images))
    return argsort_desc(amounts), amounts


def all_scores(evaluation: Evaluation, class_index: int | None = None) -> Floats:
    """Of the slice's predictions, whatever the confidence."""
    pred = evaluation.data.pred
    return pred.score[pred.inside & (class_index is None or pred.class_index == class_index)]
