"""One plain sentence for each finding."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

from boxlens.core.arrays import Ints
from boxlens.core.boxes import Boxes
from boxlens.core.conditions import where_text
from boxlens.core.dataset import Dataset
from boxlens.core.nms_settings import LOWEST_SCORE
from boxlens.core.wording import number_of, precise_text, score_text, threshold_text
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.matcher import reaches
from boxlens.engine.metrics.counts import count, defined_counts
from boxlens.engine.overlaps import overlap
from boxlens.engine.reasons import NEAR, REASONS, Findings, Reason
from boxlens.engine.suppression.neighbours import nms_overlap
from boxlens.render.shape_hints import Hint, shape_hints

TITLES = {
    Reason.MATCHED: "Correct",
    Reason.DUPLICATE: "Duplicate",
    Reason.WRONG_CLASS: "Wrong class",
    Reason.LOOSE: "Too loose",
    Reason.LOOSE_WRONG_CLASS: "Loose and wrong class",
    Reason.BACKGROUND: "Background",
    Reason.IN_CROWD: "Ignored",
    Reason.ON_DIFFICULT: "Ignored",
    Reason.UNCHECKED: "Ignored",
    Reason.NOT_EXHAUSTIVE: "Ignored",
    Reason.UNJUDGED: "Predicted",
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
    Reason.OUTSIDE: "Outside the slice",
    Reason.OBJECT_OUTSIDE: "Outside the slice",
}

# {own} is the box's class. {partner} is a prediction's label or a label's prediction, and {other} is its class.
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
    Reason.UNCHECKED: "nobody checked this image for the class {own}, so this box is neither right nor wrong.",
    Reason.NOT_EXHAUSTIVE: (
        "this box takes no object, but not every {own} on this image is labelled, so it is neither right nor wrong."
    ),
    Reason.UNJUDGED: "this box says {own}, and its score {score} is at or above the confidence threshold {conf}.",
    Reason.BELOW_CONF: "its score {score} is below the confidence threshold {conf}.",
    Reason.OUTSIDE: "this box is matched like any other, but is not counted.",
    Reason.OBJECT_OUTSIDE: "this {own} is matched like any other, but is not counted.",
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
_LEFT_OUT = "this protocol leaves out crowds and difficult objects, so this {own} is no miss, and excuses no box."
_RIGHT_ELSEWHERE = "no kept {own} box comes near; {partner} covers it (IoU {iou}), but is right about {other} {rival}."
_ALONE = {
    Reason.BACKGROUND: "this {own} box touches no labelled object (IoU 0).",
    Reason.MISS_NOTHING_NEAR: "no kept box touches this {own} (IoU 0).",
}
_TOO_LITTLE_OVERLAP = (Reason.LOOSE, Reason.BACKGROUND, Reason.MISS_LOOSE, Reason.MISS_NOTHING_NEAR)
# Names are cleaned of control characters on load, so this cannot occur in users' text.
CHOICE_SEPARATOR = "\x03"


@cache
def _about(noun: str, template: str) -> str:
    """The template with "mask" for "box", if that is the noun."""
    return template if noun == "box" else template.replace("boxes", f"{noun}s").replace("box", noun)


def prediction_text(pred: Boxes, row: int) -> str:
    """A prediction's id and score, such as "P3 (0.91)"."""
    return f"P{pred.number.item(row)} ({score_text(pred.score.item(row))})"


def tally(evaluation: Evaluation, class_index: int | None = None) -> str:
    """As in "TP 4 · FP 2 · FN 1" or, without labels, "6 predictions"."""
    counts = count(evaluation, class_index)
    if not evaluation.data.has_labels:
        return number_of(counts.ignored, "prediction")
    return " · ".join(f"{title} {number:,}" for title, number in defined_counts(counts).items() if number is not None)


def slice_sentence(data: Dataset) -> str:
    """How much of the data its slice holds, and why some figures are missing, if any are."""
    if data.slice.has_recall and data.has_labels:
        own, total, noun = ~data.gt.ignored, ~data.gt.crowd_or_difficult, "object"
    else:
        own, total, noun = data.pred.inside, np.ones(len(data.pred), bool), "prediction"
    images = f"{int(data.images_in_slice().sum()):,} of {number_of(len(data.images), 'image')}"
    share = f"{int(own.sum()):,} of {number_of(int(total.sum()), noun)}"
    return f"The slice where {where_text(data.slice.where)} has {share}, on {images}. {data.slice.note or ''}".rstrip()


def suppression_sentences(data: Dataset, rows: slice | Ints) -> Iterator[str]:
    """One sentence for each of the given rows of `data.suppressed.boxes`, saying what suppressed it."""
    if not (suppressed := data.suppressed):
        return
    setting, by = suppressed.setting, suppressed.by[rows]
    overlaps = nms_overlap(setting, suppressed.boxes, np.arange(len(suppressed.boxes))[rows], data.pred, by)
    for winner, measured in zip(by.tolist(), overlaps.tolist(), strict=True):
        threshold = setting.threshold_of(data.classes[data.pred.class_index.item(winner)])
        outcome = (
            f"which lowered its score below {LOWEST_SCORE:g}"
            if setting.method.decay
            else f"above the NMS threshold {threshold_text(threshold)}"
        )
        yield f"Suppressed: it overlaps {prediction_text(data.pred, winner)} by {precise_text(measured)}, {outcome}."


class _Finding(NamedTuple):
    box: int
    reason: Reason
    partner: int
    iou: float
    rival: int
    rival_iou: float


class SentenceWriter:
    """Explains an evaluation's findings in words.

    Args:
        evaluation: Where the findings come from.
        threshold: Text to write in place of the IoU threshold, such as a placeholder that is filled in later.
            A sentence whose wording depends on the threshold then comes as `limit, wording, limit, wording, ...,
            wording`, joined by `CHOICE_SEPARATOR`: the first holds whose limit the threshold does not exceed.
        conf: The same for the confidence threshold.
    """

    wordings_at_zero: Mapping[Reason, str] = _ALONE
    """For a box whose IoU with every box of the other side is 0."""

    def __init__(self, evaluation: Evaluation, threshold: str | None = None, conf: str | None = None) -> None:
        self._evaluation = evaluation
        self._data = evaluation.data
        self._threshold = threshold or threshold_text(evaluation.iou)
        self._is_threshold_known = threshold is None
        self._conf = conf
        self._noun = "mask" if self._data.iou_type == "segm" else "box"

    def sentences(self, findings: Findings) -> Iterator[str]:
        """One sentence for each finding, in the same order."""
        columns = (getattr(findings, name).tolist() for name in _Finding._fields)
        hints = self._hints(findings)
        for index, (box, code, *rest) in enumerate(zip(*columns, strict=True)):
            finding = _Finding(box, REASONS[code], *rest)
            body = self._duplicate(finding) if finding.reason == Reason.DUPLICATE else self._body(finding)
            is_miss = finding.reason.verdict == "fn"
            addition = self._never_predicted(finding) + self._suppressed_box(finding) if is_miss else ""
            start = f"{TITLES[finding.reason]}: {body}"
            yield self._with_hint(start, hints[index], addition) if index in hints else start + addition

    def _hints(self, findings: Findings) -> dict[int, list[Hint]]:
        """By position: what may be said of a shape that overlaps one of its own class too little."""
        data = self._data
        if data.iou_type == "bbox":
            return {}
        rows = np.flatnonzero(np.isin(findings.reason, _TOO_LITTLE_OVERLAP) & (findings.partner >= 0))
        found = findings[rows]
        pred, gt = np.where(found.reason >= Reason.FOUND, (found.partner, found.box), (found.box, found.partner))
        alike = (data.pred.class_index[pred] == data.gt.class_index[gt]) & ~data.gt.crowd[gt]
        if not alike.any():
            return {}
        hints = shape_hints(data, pred[alike], gt[alike], found.iou[alike])
        # Of two shapes that are far apart, it is no news that their boxes are too.
        return {
            row: [hint for hint in own if iou >= NEAR or hint[0] <= 1]
            for row, own, iou in zip(rows[alike].tolist(), hints, found.iou[alike].tolist(), strict=True)
        }

    def _with_hint(self, start: str, hints: list[Hint], addition: str) -> str:
        choices = [(limit, f"{start.removesuffix('.')}; {clause}.{addition}") for limit, clause in hints]
        if self._is_threshold_known:
            true = (text for limit, text in choices if reaches(np.array(limit), self._evaluation.iou))
            return next(true, start + addition)
        parts = [part for limit, text in choices for part in (repr(min(limit, 1.0)), text)]
        return CHOICE_SEPARATOR.join([*parts, start + addition])

    def _never_predicted(self, finding: _Finding) -> str:
        """An extra sentence for a missed object that no threshold would find, or ""."""
        name, facts = self._data.classes[self._data.gt.class_index.item(finding.box)], self._data.class_facts
        return f" This run never predicts {name}." if facts.never_predicts(name) and not facts.pred_is_labels else ""

    def _suppressed_box(self, finding: _Finding) -> str:
        """An extra sentence for a missed object whose best prediction was suppressed before matching, or ""."""
        if not (suppressed := self._data.suppressed):
            return ""
        gt, span = self._data.gt, suppressed.boxes.span(int(self._data.gt.image[finding.box]))
        same_class = suppressed.boxes.class_index[span] == gt.class_index[finding.box]
        ious = overlap(suppressed.boxes, np.arange(span.start, span.stop), gt, finding.box) * same_class
        if ious.max(initial=0) < NEAR or (finding.reason == Reason.MISS_LOOSE and ious.max() <= finding.iou):
            return ""
        row = span.start + int(ious.argmax())
        return (
            f" {prediction_text(suppressed.boxes, row)} has IoU {precise_text(ious.max())} with it, "
            f"but was suppressed by {self._prediction(int(suppressed.by[row]))}."
        )

    def _confidence_of(self, class_index: int) -> str:
        confidence = self._evaluation.confidence
        text = threshold_text(confidence.by_class.item(class_index))
        return f"{text} of its class" if confidence.has_own[class_index] else self._conf or text

    def _prediction(self, row: int) -> str:
        return prediction_text(self._data.pred, row)

    def _object(self, row: int) -> str:
        return f"G{self._data.gt.number.item(row)}"

    def _body(self, finding: _Finding) -> str:
        # `item` gives Python's own numbers, which are written several times as fast as NumPy's.
        data, of_object, body = self._data, finding.reason.of_object, _BODIES[finding.reason]
        boxes, partners = (data.gt, data.pred) if of_object else (data.pred, data.gt)
        class_index = boxes.class_index.item(finding.box)
        words = {"own": data.classes[class_index], "threshold": self._threshold}
        if of_object and finding.reason.verdict == "ignored" and not self._evaluation.protocol.has_regions:
            body = _LEFT_OUT if data.gt.marked_in_file[finding.box] else body
        if "{score}" in body:
            words["conf"] = self._confidence_of(class_index)
            pred = finding.partner if of_object else finding.box
            words["score"], words["partner_id"] = precise_text(data.pred.score[pred]), f"P{data.pred.number.item(pred)}"
        if finding.partner < 0 or finding.reason == Reason.BELOW_CONF:
            return _about(self._noun, self.wordings_at_zero.get(finding.reason, body)).format_map(words)
        if finding.rival >= 0:
            words["rival"], words["rival_iou"] = self._object(finding.rival), precise_text(finding.rival_iou)
            body = _RIGHT_ELSEWHERE if finding.reason == Reason.MISS_NOTHING_NEAR else body
        if finding.reason == Reason.IN_CROWD:
            words["share"] = f"{finding.iou:.0%}"
        words["partner"] = self._prediction(finding.partner) if of_object else self._object(finding.partner)
        words["other"], words["iou"] = (
            data.classes[partners.class_index.item(finding.partner)],
            precise_text(finding.iou),
        )
        return _about(self._noun, body).format_map(words)

    def _duplicate(self, finding: _Finding) -> str:
        pred, rule, noun = self._data.pred, self._evaluation.protocol.rule, self._noun
        took = f"{self._prediction(finding.rival)} took this {self._data.classes[pred.class_index[finding.box]]}"
        overlaps = f"IoU {precise_text(finding.iou)} against {precise_text(finding.rival_iou)}"
        if rule.priority not in ("score", "file"):
            return f"{took} under the rule {rule.name}. This {noun} fits too ({overlaps}), but an object counts once."
        tied = rule.by_score and pred.score[finding.rival] == pred.score[finding.box]
        took += " first, being earlier in the file." if tied or not rule.by_score else " first."
        if finding.iou <= finding.rival_iou:
            return f"{took} This {noun} fits too ({overlaps}), but an object confirms only one {noun}."
        # At a threshold that the rival fails, another earlier box may still take the object, so the threshold has to
        # exceed the IoU of them all.
        earlier_iou = self._evaluation.overlap_index.earlier_iou[finding.box]
        if earlier_iou < finding.iou:
            needed = precise_text(earlier_iou)
            return f"{took} This {noun} fits better ({overlaps}) and would win at a threshold above {needed}."
        return f"{took} This {noun} fits better ({overlaps}), but {_about(noun, 'other boxes')} choose before it."
