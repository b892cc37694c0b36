"""One image before and after suppression, with what became of each box in words."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from boxlens.core.arrays import Flags, Ints
from boxlens.core.dataset import Dataset
from boxlens.core.nms_settings import Suppression
from boxlens.core.wording import precise_text, score_text, threshold_text
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.suppression.neighbours import Neighbours, nms_overlap
from boxlens.engine.suppression.passes import run_pass
from boxlens.engine.suppression.stage import with_outcome
from boxlens.features.duplicates.clusters import DuplicateClusters, find_clusters
from boxlens.render.sentences import SentenceWriter, prediction_text, suppression_sentences


def survival(after: Dataset, extra: int, winner: int) -> str:
    """Why suppression left an extra box beside its winner. `extra` and `winner` are rows of `after.pred`."""
    assert after.suppressed
    setting, pred, winner_text = after.suppressed.setting, after.pred, prediction_text(after.pred, winner)
    if pred.class_index[extra] != pred.class_index[winner] and not setting.agnostic:
        return f"Survives: the winner {winner_text} is of another class, and classes are suppressed apart."
    overlap = nms_overlap(setting, pred, extra, pred, winner)
    text = f"Survives: it overlaps the winner {winner_text} by {precise_text(float(overlap))}"
    if setting.acts_on(overlap):
        return f"{text}, but Soft-NMS only lowers scores, and {score_text(pred.score[extra])} is still kept."
    return f"{text}, {'below' if overlap < setting.reach else 'not above'} {threshold_text(setting.reach)}."


class SuppressionPreview:
    """The effect of one suppression setting on one image. All rows are those of `before`.

    Args:
        before: The evaluation of a single image, without suppression.
        setting: The suppression to apply.
        neighbours: The overlaps between its predictions, if they have been computed already.
    """

    def __init__(self, before: Evaluation, setting: Suppression, neighbours: Neighbours | None = None) -> None:
        self.before = before
        self.outcome = run_pass(neighbours or Neighbours(before.data.pred, setting), setting)
        remaining = with_outcome(before.data, setting, self.outcome)
        self.after = Evaluation(Evaluator(remaining), replace(before.settings, nms=setting))
        self.kept_rows = np.flatnonzero(self.outcome.kept)
        self.removed: Flags = before.counted.copy()
        """Counted before and not after: suppressed, or lowered below the confidence."""
        self.removed[self.kept_rows[self.after.counted]] = False

    @cached_property
    def survivors(self) -> DuplicateClusters:
        """The extra boxes that are left after suppression."""
        clusters = find_clusters(self.after)
        return DuplicateClusters(
            self.kept_rows[clusters.extra], clusters.kind, self.kept_rows[clusters.winner], clusters.gt
        )

    @cached_property
    def points_to(self) -> Ints:
        """For each prediction: its suppressor if it was removed, its winner if it survives as an extra box, or -1."""
        target = np.where(self.removed, self.outcome.by, -1)
        target[self.survivors.extra] = self.survivors.winner
        return target

    @cached_property
    def lost(self) -> Ints:
        """The rows of the labels that are found before suppression and missed after it."""
        return np.setdiff1d(self.before.matches.hits.gt, self.after.matches.hits.gt)

    def _row_after(self, row: int) -> int:
        return int(np.searchsorted(self.kept_rows, row))

    def about_prediction(self, row: int) -> str:
        remaining, row_after, target = self.after.data, self._row_after(row), self._row_after(int(self.points_to[row]))
        if not self.outcome.kept[row]:
            return next(suppression_sentences(remaining, np.array([row - row_after])))
        if self.removed[row]:
            conf = self.after.conf_of(self.before.data.pred.class_index.item(row))
            scores = f"from {score_text(self.before.data.pred.score[row])} to {precise_text(self.outcome.score[row])}"
            return (
                f"Lowered {scores}, most of all by {prediction_text(remaining.pred, target)}, "
                f"and so below the confidence threshold {threshold_text(conf)}."
            )
        if self.points_to[row] >= 0:
            return survival(remaining, row_after, target)
        return next(SentenceWriter(self.after).sentences(self.after.pred[row_after : row_after + 1]))

    def about_object(self, row: int) -> str:
        data, finder = self.before.data, int(self.before.gt.partner[row])
        if row in self.lost and self.removed[finder]:
            found = f"{prediction_text(data.pred, finder)} had found this {data.classes[data.gt.class_index[row]]}"
            return f"Lost: {found}. {self.about_prediction(finder)}"
        return next(SentenceWriter(self.after).sentences(self.after.gt[row : row + 1]))
