"""The totals that a slider looks up during a drag, which the browser fetches in blocks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from boxlens.app.state.answers import answer_url, withdraw_answer
from boxlens.core.dataset import Dataset
from boxlens.core.settings import DEFAULTS, Settings
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.metrics.counts import count, counts_in, population
from boxlens.engine.metrics.grid import count_grid
from boxlens.io.parsing.numbers import number_in

MOST_POSITIONS = 400
"""Of a slider."""
# One request matches about so many boxes and pairs, so that it never holds up a page for long.
_WORK_AT_ONCE = 1_500_000
_WORK_OF_ANY_MATCH = 10_000
_BLOCKS_KEPT = 256
_SLOTS = ("totals", "totals-of-b")


@dataclass(frozen=True)
class _Totals:
    """All that the totals depend on, but for the two thresholds. While they are equal, their address stays."""

    evaluator: Evaluator
    settings: Settings
    class_index: int | None

    @property
    def evaluation(self) -> Evaluation:
        return Evaluation(self.evaluator, self.settings)

    @property
    def matches_at_once(self) -> int:
        data, pairs = self.evaluator.data, self.evaluation.matcher.ranked
        return max(1, _WORK_AT_ONCE // (_WORK_OF_ANY_MATCH + len(data.gt) + len(data.pred) + len(pairs)))

    def __call__(self, query: Mapping[str, str]) -> msgspec.Raw:
        """The counts at each pair of the query's `iou` and `conf`, which may each be several with spaces between."""
        ious, confs = (
            tuple(number_in(text, low, high) for text in query.get(key, "").split(" "))
            for key, low, high in (("iou", 1e-300, 1), ("conf", -1e300, 1e300))
        )
        matches = len(ious) * (1 if self.evaluation.protocol.rule.by_score else len(confs))
        if matches > self.matches_at_once or len(confs) > 2 * MOST_POSITIONS:
            raise ValueError("too many thresholds at once")
        return msgspec.Raw(self.evaluator.recent(_BLOCKS_KEPT, _block, self.settings, self.class_index, ious, confs))


def undefined_rates(data: Dataset) -> list[str]:
    """Those that the slice does not allow, whatever the counts are."""
    some = counts_in(data.slice, 1, 1, 1)
    return [rate for rate in ("precision", "recall", "f1") if getattr(some, rate) is None]


def totals_payloads(evaluations: Sequence[Evaluation], class_index: int | None) -> list[dict[str, Any]]:
    """For each, the present counts and where to get others. Only this browser is told that address."""
    payloads = []
    for slot, evaluation in zip(_SLOTS, evaluations, strict=False):
        settings = replace(evaluation.settings, iou=DEFAULTS.iou, conf=DEFAULTS.conf)
        totals = _Totals(evaluation.evaluator, settings, class_index)
        payloads.append(
            {
                "url": answer_url(slot, totals),
                "byScore": evaluation.protocol.rule.by_score,
                "matchesAtOnce": totals.matches_at_once,
                "counts": _present(evaluation, class_index),
            }
        )
    for slot in _SLOTS[len(evaluations) :]:
        withdraw_answer(slot)
    return payloads


def _present(evaluation: Evaluation, class_index: int | None) -> list[int]:
    """TP, FP and FN; and without labels, where those are 0, the number of predictions that count."""
    counts = count(evaluation, class_index)
    return [counts.tp, counts.fp, counts.fn, *[counts.ignored] * (not evaluation.data.has_labels)]


def _block(
    evaluator: Evaluator, settings: Settings, class_index: int | None, ious: tuple[float, ...], confs: tuple[float, ...]
) -> bytes:
    evaluation = Evaluation(evaluator, settings)
    if not evaluator.data.has_labels:
        scores, _ = evaluator.cached(population, class_index)
        row = [[0, 0, 0, evaluation.at(conf=conf).confidence.total(scores, class_index)] for conf in confs]
        return msgspec.json.encode([row] * len(ious))
    return msgspec.json.encode(count_grid(evaluation, ious, confs, class_index).tolist())
