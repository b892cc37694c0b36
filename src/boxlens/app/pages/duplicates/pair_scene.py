"""What the before-and-after component draws. Boxes are numbered as one list: predictions, then objects."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import lru_cache
from typing import Any

import msgspec
import numpy as np

from boxlens.core.arrays import Ints, argsort_desc
from boxlens.core.nms_settings import Suppression
from boxlens.core.settings import Settings
from boxlens.core.wording import number_of
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.metrics.counts import count
from boxlens.engine.reasons import Reason
from boxlens.engine.suppression.neighbours import Neighbours
from boxlens.features.duplicates.clusters import ExtraBoxKind, find_clusters
from boxlens.features.duplicates.pictures import UNJUDGED_EXTRAS
from boxlens.features.duplicates.preview import SuppressionPreview
from boxlens.render.drawing.marks import STYLES, UNJUDGED, Mark, for_stage, frame_of, marks, marks_on, style_of
from boxlens.render.sentences import prediction_text, tally

LOWEST_STEP = 0.05
_LISTED = 50
LISTED_IN_SIGHT = 10
"""Enough during a drag, when nobody scrolls. Writing and laying out the rest would take a frame."""
_STYLES = (UNJUDGED, *STYLES.values(), *UNJUDGED_EXTRAS)
_CODES = {style.key: code for code, style in enumerate(_STYLES)}
_CODE_OF_REASON = np.array([_CODES[style_of(reason).key] for reason in Reason])
STYLE_LIST = [asdict(style) for style in _STYLES]


class PairScenes:
    """Get one with `evaluator.cached(PairScenes)`. The settings are those from before suppression."""

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self.before = lru_cache(maxsize=16)(self._before)
        self._evaluation = lru_cache(maxsize=16)(self._evaluate)
        self._marks = lru_cache(maxsize=4)(self._mark)
        self._neighbours = lru_cache(maxsize=4)(self._find_neighbours)

    def _evaluate(self, image: int, settings: Settings) -> Evaluation:
        return self._evaluator.evaluate(settings).on_image(image)

    def _mark(self, image: int, settings: Settings) -> dict[str, Mark]:
        return {mark.id: mark for mark in marks_on(self._evaluation(image, settings), 0)}

    def _find_neighbours(self, image: int, setting: Suppression) -> Neighbours:
        return Neighbours(self._evaluator.on_image(image).data.pred, setting)

    def _before(self, image: int, settings: Settings, class_index: int | None) -> bytes:
        before = self._evaluation(image, settings)
        data = before.data
        boxes = [
            for_stage(mark) | {"text": _text(mark), "wanted": class_index in (None, mark.class_index)}
            for mark in self._marks(image, settings).values()
        ]
        styles = np.concatenate(_style_codes(before)).tolist()
        return msgspec.json.encode(
            {"frame": frame_of(data, 0), "boxes": boxes, "styles": styles, "tally": _tally(before, class_index)}
        )

    def after(
        self,
        image: int,
        settings: Settings,
        class_index: int | None,
        setting: Suppression,
        selected: str | None,
        most_listed: int = _LISTED,
    ) -> dict[str, Any]:
        before, harshest = self._evaluation(image, settings), min(LOWEST_STEP, setting.threshold)
        preview = SuppressionPreview(before, setting, self._neighbours(image, replace(setting, threshold=harshest)))
        pred, gt = before.data.pred, before.data.gt
        styles, (kept, objects) = np.full(len(pred), _CODES["below"]), _style_codes(preview.after)
        styles[preview.kept_rows], styles[preview.removed] = kept, _CODES["suppressed"]

        def note(index: int) -> tuple[int, str, str]:
            if index < len(pred):
                return index, prediction_text(pred, index), preview.about_prediction(index)
            return index, f"G{gt.number[index - len(pred)]}", preview.about_object(index - len(pred))

        def listed(indices: Ints) -> dict[str, Any]:
            if class_index is not None:
                indices = indices[np.concatenate([pred.class_index, gt.class_index])[indices] == class_index]
            return {"total": len(indices), "notes": [note(index) for index in indices[:most_listed].tolist()]}

        removed = np.flatnonzero(preview.removed)
        ids = {"P": range(len(pred)), "G": range(len(pred), len(pred) + len(gt))}.get((selected or " ")[0], range(0))
        number = int(selected[1:]) if selected and selected[1:].isdecimal() else 0
        return {
            "shows": setting.threshold,
            "afterTitle": f"After {setting}",
            "afterStyles": np.concatenate([styles, objects]).tolist(),
            "pointsTo": preview.points_to.tolist(),
            "newTexts": _new_texts(preview, self._marks(image, settings)),
            "tally": _tally(preview.after, class_index),
            "lists": {
                "lost": listed(preview.lost + len(pred)),
                "survivors": listed(preview.survivors.extra),
                "removed": listed(removed[argsort_desc(pred.score[removed])]),
            },
            "selected": [note(index) for index in ids[number - 1 : number]],
        }


def _new_texts(preview: SuppressionPreview, known: Mapping[str, Mark]) -> dict[str, str]:
    """By id, the captions that differ afterwards: Soft-NMS lowers scores, and any NMS can make or end a mix-up."""
    before, after, kept = preview.before, preview.after, preview.kept_rows
    is_lowered = after.data.pred.score != before.data.pred.score[kept]
    is_mixed_up = (after.pred.reason == Reason.WRONG_CLASS) | (before.pred.reason[kept] == Reason.WRONG_CLASS)
    changed = after.pred[np.flatnonzero((is_lowered | is_mixed_up) & before.counted[kept])]
    texts = {mark.id: _text(mark) for found in (changed, after.gt) for mark in marks(after.data, found)}
    return {box_id: text for box_id, text in texts.items() if text != _text(known[box_id])}


def _text(mark: Mark) -> str:
    """The caption without its prefix, which the browser takes from the style that the box has at the time."""
    return mark.caption.removeprefix(mark.style.prefix or "")


def _style_codes(evaluation: Evaluation) -> tuple[Ints, Ints]:
    """For predictions and for objects. Without labels, only extra boxes can be told from the rest."""
    codes = _CODE_OF_REASON[evaluation.pred.reason]
    if not evaluation.data.has_labels:
        clusters = find_clusters(evaluation)
        codes[clusters.extra] = np.where(clusters.kind == ExtraBoxKind.DUPLICATE, _CODES["twice"], _CODES["extra"])
    return codes, _CODE_OF_REASON[evaluation.gt.reason]


def _tally(evaluation: Evaluation, class_index: int | None) -> str:
    counts = count(evaluation, class_index)
    boxes = number_of(counts.tp + counts.fp + counts.ignored, "box", "boxes")
    return f"{boxes} · {tally(evaluation, class_index)}" if evaluation.data.has_labels else boxes
