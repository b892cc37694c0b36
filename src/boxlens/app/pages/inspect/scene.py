"""One image as the viewer needs it: its boxes, and all that can be said of them at any thresholds."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

import msgspec
import numpy as np

from boxlens.core.dataset import Dataset
from boxlens.core.settings import Settings, Stage
from boxlens.core.wording import precise_text, score_text
from boxlens.engine.confidence import ALWAYS
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.lookup import IOU_STEPS, OWN_STEP, Lookup, cross_lookup, full_lookup, step_of
from boxlens.engine.reasons import Reason
from boxlens.render.drawing.marks import (
    ALL_STYLES,
    HIDDEN_AT_FIRST,
    Mark,
    class_style,
    for_stage,
    frame_of,
    marks,
    style_of,
    suppressed_marks,
)
from boxlens.render.sentences import CHOICE_SEPARATOR, TITLES, SentenceWriter, suppression_sentences

# Names are cleaned of control characters on load, so these cannot occur in users' text.
IOU_PLACEHOLDER, CONF_PLACEHOLDER = "\x01", "\x02"

VOCABULARY = {
    "styles": [asdict(style) for style in ALL_STYLES],
    "reasons": [
        {
            "verdict": reason.verdict,
            "key": reason.key,
            "title": TITLES[reason],
            "style": style_of(reason).key,
            "order": int(reason),
        }
        for reason in Reason
    ],
    "hiddenAtFirst": sorted(HIDDEN_AT_FIRST),
    "iouSteps": [IOU_STEPS[0], IOU_STEPS[-1]],
    "ownStep": OWN_STEP,
    "placeholders": [IOU_PLACEHOLDER, CONF_PLACEHOLDER, CHOICE_SEPARATOR],
}


def scene_settings(settings: Settings) -> Settings:
    """Those that a scene depends on. Under a rule that is ordered by score, it holds all along both sliders."""
    if not settings.effective_protocol.rule.by_score:
        return settings.of_stages(Stage.OVERLAP, Stage.MATCH, Stage.COUNT)
    stages = [Stage.OVERLAP, *([Stage.MATCH] if step_of(settings.iou) == OWN_STEP else [])]
    return replace(settings.of_stages(*stages), class_conf=settings.class_conf)


def scene_json(single: Dataset, settings: Settings) -> bytes:
    """`single` holds one image. Under other rules, the scene is exact only where one slider is at its setting."""
    evaluation = Evaluation(Evaluator(single), settings)
    at = None if evaluation.protocol.rule.by_score else (settings.iou, settings.conf)
    # Every score is a level, so the answer is exact wherever the slider stops.
    lookups = cross_lookup(evaluation, np.append(single.pred.score, np.inf)) if at else full_lookup(evaluation)
    writer = SentenceWriter(evaluation, IOU_PLACEHOLDER, CONF_PLACEHOLDER)
    boxes = [*_boxes(single, lookups[0], writer, "P"), *_suppressed(single)]
    boxes = [*sorted(boxes, key=lambda box: int(box["id"][1:])), *_boxes(single, lookups[1], writer, "G")]
    scene = {"frame": frame_of(single, 0), "boxes": boxes, "through": at, "iou": settings.iou}
    return msgspec.json.encode(scene | {"hasLabels": single.has_labels})


def _boxes(data: Dataset, lookup: Lookup, writer: SentenceWriter, letter: str) -> Iterator[dict[str, Any]]:
    found, boxes = lookup.findings, data.pred if letter == "P" else data.gt
    states: list[list[Any]] = [[] for _ in range(len(boxes))]
    mark_of_row: dict[int, Mark] = {}
    columns = (found.box, lookup.first_step, lookup.last_step, lookup.up_to, found.reason, found.iou)
    for box, first, last, up_to, reason, iou, mark, sentence in zip(
        *(column.tolist() for column in columns), marks(data, found), writer.sentences(found), strict=True
    ):
        if up_to == -ALWAYS:
            continue
        limit, overlap = None if up_to >= ALWAYS else up_to, precise_text(iou) if mark.related else ""
        states[box].append([first, last, limit, reason, mark.related, overlap, mark.caption, sentence])
        mark_of_row[box] = mark
    return (_box(data, mark_of_row[row], own_states) for row, own_states in enumerate(states))


def _suppressed(data: Dataset) -> Iterator[dict[str, Any]]:
    for mark, sentence in zip(suppressed_marks(data, 0), suppression_sentences(data, slice(None)), strict=True):
        state = [OWN_STEP, IOU_STEPS[-1], None, Reason.SUPPRESSED, mark.related, "", mark.caption, sentence]
        yield _box(data, mark, [state])


def _box(data: Dataset, mark: Mark, states: list[Any]) -> dict[str, Any]:
    return for_stage(mark) | {
        "label": mark.class_index,
        "name": data.classes[mark.class_index],
        **({} if data.has_labels else {"classStyle": class_style(mark.class_index).key}),
        "score": score_text(mark.rank) if mark.id[0] == "P" else "",
        "states": states,
    }
