"""The totals that a slider looks up during a drag, and the route from which the browser fetches them in blocks."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from weakref import WeakValueDictionary

import msgspec
import streamlit as st
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from boxlens.app.server.media import under_prefix
from boxlens.app.server.scheduler import scheduled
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


@dataclass(frozen=True)
class _Source:
    """All that the totals depend on, but for the two thresholds."""

    evaluator: Evaluator
    settings: Settings
    class_index: int | None
    token: str = field(default_factory=lambda: secrets.token_hex(16), compare=False)

    @property
    def evaluation(self) -> Evaluation:
        return Evaluation(self.evaluator, self.settings)

    @property
    def matches_at_once(self) -> int:
        data, pairs = self.evaluator.data, self.evaluation.matcher.ranked
        return max(1, _WORK_AT_ONCE // (_WORK_OF_ANY_MATCH + len(data.gt) + len(data.pred) + len(pairs)))


# Each is held by its browser's state, and goes with it.
_sources: WeakValueDictionary[str, _Source] = WeakValueDictionary()


def undefined_rates(data: Dataset) -> list[str]:
    """Those that the slice does not allow, whatever the counts are."""
    some = counts_in(data.slice, 1, 1, 1)
    return [rate for rate in ("precision", "recall", "f1") if getattr(some, rate) is None]


def totals_payloads(evaluations: Sequence[Evaluation], class_index: int | None) -> list[dict[str, Any]]:
    """For each, the present counts and where to get others. Only this browser is told that address."""
    known = {source: source for source in st.session_state.get("totals-sources", ())}
    wanted = (
        _Source(each.evaluator, replace(each.settings, iou=DEFAULTS.iou, conf=DEFAULTS.conf), class_index)
        for each in evaluations
    )
    sources = st.session_state["totals-sources"] = [known.get(source, source) for source in wanted]
    _sources.update({source.token: source for source in sources})
    return [
        {
            "url": under_prefix(f"/totals/{source.token}"),
            "byScore": evaluation.protocol.rule.by_score,
            "matchesAtOnce": source.matches_at_once,
            "counts": _present(evaluation, class_index),
        }
        for source, evaluation in zip(sources, evaluations, strict=True)
    ]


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


def _totals(request: Request) -> Response:
    if not (source := _sources.get(request.path_params["token"])):
        return PlainTextResponse("This page is no longer open.", 404)
    try:
        ious, confs = (
            tuple(number_in(text, low, high) for text in request.query_params.get(key, "").split(" "))
            for key, low, high in (("iou", 1e-300, 1), ("conf", -1e300, 1e300))
        )
    except ValueError:
        return PlainTextResponse("Give an iou and a conf, or several of each with spaces between them.", 400)
    matches = len(ious) * (1 if source.evaluation.protocol.rule.by_score else len(confs))
    if matches > source.matches_at_once or len(confs) > 2 * MOST_POSITIONS:
        return PlainTextResponse("Ask for fewer thresholds at once.", 400)
    with scheduled():
        block = source.evaluator.recent(_BLOCKS_KEPT, _block, source.settings, source.class_index, ious, confs)
    return Response(block, headers={"Cache-Control": "no-store"}, media_type="application/json")


TOTALS_ROUTE = Route("/{prefix:path}totals/{token}", _totals)
