"""One plain sentence for each finding."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from boxlens.core.arrays import Ints
from boxlens.core.boxes import Boxes
from boxlens.core.dataset import Dataset
from boxlens.core.nms_settings import LOWEST_SCORE
from boxlens.core.wording import precise_text, score_text, threshold_text
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.overlaps import overlap
from boxlens.engine.reasons import NEAR, REASONS, Findings, Reason
from boxlens.engine.suppression.neighbours import nms_overlap

TITLES = {
    Reason.MATCHED: "Correct",
    Reason.DUPLICATE: "Duplicate",
    Reason.WRONG_CLASS: "Wrong class",
    Reason.LOOSE: "Too loose",
    Reason.LOOSE_WRONG_CLASS: "Loose and wrong class",
    Reason.BACKGROUND: "Background",
    Reason.IN_CROWD: "Ignored",
    Reason.ON_DIFFICULT: "Ignored",
    Reason.BELOW_CONF: "Not counted",
    Reason.SUPPRESSED: "Suppressed",
    Reason.FOUND: "Found",
    Reason.MISS_BELOW_CONF: "Missed, below the confidence",
    Reason.MISS_NEIGHBOUR: "Missed, its box went to a neighbour",
    Reason.MISS_WRONG_CLASS: "Missed, found under another class",
    Reason.MISS_LOOSE: "Missed, nearest box too loose",
    Reason.MISS_NOTHING_NEAR: "Missed, nothing near",
    Reason.CROWD: "Ignored",
    Reason.DIFFICULT: "Ignored",
}

# {own} is the box's class. {partner} is the box on the other side, and {other} that one's class.
_BODIES = {
    Reason.MATCHED: "this box takes {other} {partner} with IoU {iou}, at or above the threshold {threshold}.",
    Reason.WRONG_CLASS: "this box says {own}, but it fits {partner} (IoU {iou}), which is labelled {other}.",
    Reason.LOOSE: "its IoU with {other} {partner} is {iou}, below the threshold {threshold}.",
    Reason.LOOSE_WRONG_CLASS: (
        "this box says {own}, but the nearest object, {partner}, is labelled {other}, "
        "and their IoU of {iou} is below the threshold {threshold}."
    ),
    Reason.BACKGROUND: "no labelled object fits this box; the nearest, {other} {partner}, has IoU {iou}.",
    Reason.IN_CROWD: "{share} of this box lies in the {other} crowd {partner}, so it is neither right nor wrong.",
    Reason.ON_DIFFICULT: "it fits {partner} (IoU {iou}), which is marked difficult, so it is neither right nor wrong.",
    Reason.BELOW_CONF: "its score {score} is below the confidence threshold {conf}.",
    Reason.FOUND: "{partner} takes this {own} with IoU {iou}, at or above the threshold {threshold}.",
    Reason.MISS_BELOW_CONF: (
        "{partner_id} found this {own} (IoU {iou}), but its score {score} is below the confidence threshold {conf}."
    ),
    Reason.MISS_NEIGHBOUR: (
        "{partner} fits this {own} (IoU {iou}) but went to {rival} (IoU {rival_iou}), and a box counts only once."
    ),
    Reason.MISS_WRONG_CLASS: "{partner} fits this {own} (IoU {iou}) but calls it {other}.",
    Reason.MISS_LOOSE: "{partner} reaches IoU {iou} with this {own}, below the threshold {threshold}.",
    Reason.MISS_NOTHING_NEAR: "no kept {own} box comes near; the closest box, {other} {partner}, has IoU {iou}.",
    Reason.CROWD: "a {own} crowd is never a miss, and the {own} boxes left over inside it are not counted.",
    Reason.DIFFICULT: "this {own} is marked difficult, so it is never a miss and boxes on it are not counted.",
}
_RIGHT_ELSEWHERE = "no kept {own} box comes near; {partner} covers it (IoU {iou}), but is right about {other} {rival}."
_ALONE = {
    Reason.BACKGROUND: "this {own} box touches no labelled object (IoU 0).",
    Reason.MISS_NOTHING_NEAR: "no kept box touches this {own} (IoU 0).",
}


def prediction_text(pred: Boxes, row: int) -> str:
    return f"P{pred.number.item(row)} ({score_text(pred.score.item(row))})"


def suppression_sentences(data: Dataset, rows: slice | Ints) -> Iterator[str]:
    """For some of the boxes that suppression took out."""
    if not (gone := data.suppressed):
        return
    setting, by = gone.setting, gone.by[rows]
    outcome = (
        f"which lowered its score below {LOWEST_SCORE:g}"
        if setting.method.decay
        else f"above the NMS threshold {threshold_text(setting.threshold)}"
    )
    overlaps = nms_overlap(setting, gone.boxes, np.arange(len(gone.boxes))[rows], data.pred, by)
    for winner, measured in zip(by.tolist(), overlaps.tolist(), strict=True):
        yield f"Suppressed: it overlaps {prediction_text(data.pred, winner)} by {precise_text(measured)}, {outcome}."


class _Finding(NamedTuple):
    box: int
    reason: Reason
    partner: int
    iou: float
    rival: int
    rival_iou: float


class SentenceWriter:
    """Words findings. The thresholds can be given as placeholders, for a reader that fills them in later."""

    def __init__(self, evaluation: Evaluation, threshold: str | None = None, conf: str | None = None) -> None:
        self._evaluation = evaluation
        self._data = evaluation.data
        self._threshold = threshold or threshold_text(evaluation.iou)
        self._conf = conf

    def sentences(self, findings: Findings) -> Iterator[str]:
        columns = (getattr(findings, name).tolist() for name in _Finding._fields)
        for box, code, *rest in zip(*columns, strict=True):
            found = _Finding(box, REASONS[code], *rest)
            body = self._duplicate(found) if found.reason == Reason.DUPLICATE else self._body(found)
            yield f"{TITLES[found.reason]}: {body}{self._suppressed_box(found) if found.reason.verdict == 'fn' else ''}"

    def _suppressed_box(self, found: _Finding) -> str:
        """A missed object's best box may be one that never reached the matcher."""
        if not (gone := self._data.suppressed):
            return ""
        gt, span = self._data.gt, gone.boxes.span(int(self._data.gt.image[found.box]))
        own_class = gone.boxes.class_index[span] == gt.class_index[found.box]
        fits = overlap(gone.boxes, np.arange(span.start, span.stop), gt, found.box) * own_class
        if fits.max(initial=0) < NEAR or (found.reason == Reason.MISS_LOOSE and fits.max() <= found.iou):
            return ""
        row = span.start + int(fits.argmax())
        return (
            f" {prediction_text(gone.boxes, row)} has IoU {precise_text(fits.max())} with it, "
            f"but was suppressed by {self._prediction(int(gone.by[row]))}."
        )

    def _prediction(self, row: int) -> str:
        return prediction_text(self._data.pred, row)

    def _object(self, row: int) -> str:
        return f"G{self._data.gt.number.item(row)}"

    def _body(self, found: _Finding) -> str:
        # `item` gives Python's own numbers, which are written several times as fast as NumPy's.
        data, of_object, body = self._data, found.reason.of_object, _BODIES[found.reason]
        own, other = (data.gt, data.pred) if of_object else (data.pred, data.gt)
        class_index = own.class_index.item(found.box)
        words = {"own": data.classes[class_index], "threshold": self._threshold}
        if "{score}" in body:
            words["conf"] = self._conf or threshold_text(self._evaluation.confidence.by_class.item(class_index))
            pred = found.partner if of_object else found.box
            words["score"], words["partner_id"] = precise_text(data.pred.score[pred]), f"P{data.pred.number.item(pred)}"
        if found.partner < 0 or found.reason == Reason.BELOW_CONF:
            return _ALONE.get(found.reason, body).format_map(words)
        if found.rival >= 0:
            words["rival"], words["rival_iou"] = self._object(found.rival), precise_text(found.rival_iou)
            body = _RIGHT_ELSEWHERE if found.reason == Reason.MISS_NOTHING_NEAR else body
        if found.reason == Reason.IN_CROWD:
            words["share"] = f"{found.iou:.0%}"
        words["partner"] = self._prediction(found.partner) if of_object else self._object(found.partner)
        words["other"], words["iou"] = data.classes[other.class_index.item(found.partner)], precise_text(found.iou)
        return body.format_map(words)

    def _duplicate(self, found: _Finding) -> str:
        pred, rule = self._data.pred, self._evaluation.protocol.rule
        took = f"{self._prediction(found.rival)} took this {self._data.classes[pred.class_index[found.box]]}"
        overlaps = f"IoU {precise_text(found.iou)} against {precise_text(found.rival_iou)}"
        if rule.priority not in ("score", "file"):
            return f"{took} under the rule {rule.name}. This box fits too ({overlaps}), but an object counts once."
        tied = rule.by_score and pred.score[found.rival] == pred.score[found.box]
        took += " first, being earlier in the file." if tied or not rule.by_score else " first."
        if found.iou <= found.rival_iou:
            return f"{took} This box fits too ({overlaps}), but an object confirms only one box."
        # Once the winner drops out, another box may still choose first, so the bar is the best of them all.
        bar = self._evaluation.overlap_index.earlier_iou[found.box]
        if bar < found.iou:
            return f"{took} This box fits better ({overlaps}) and would win at a threshold above {precise_text(bar)}."
        return f"{took} This box fits better ({overlaps}), but other boxes choose before it."
