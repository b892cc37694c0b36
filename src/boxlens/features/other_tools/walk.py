"""From another tool's figure to ours, one rule at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from boxlens.core.arrays import Flags, Ints
from boxlens.core.protocols import Cap, Protocol
from boxlens.core.wording import threshold_text
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.metrics.average_precision import of_size, ranking_of, wanted_objects
from boxlens.engine.metrics.methods import Method, evaluator_for, figure, of_frequency, peak_of, under


@dataclass(frozen=True, eq=False)
class Step:
    key: str
    topic: str
    """As in "the matching rule"."""
    theirs: str
    ours: str
    """What each does, as a sentence."""
    before: Method
    after: Method


def our_method(ours: Evaluation, theirs: Method) -> Method:
    """That of the same kind of figure, as every page shows it."""
    method = Method(ours.protocol, theirs.metric, (ours.iou,))
    return method if theirs.metric == "ap" else replace(method, scores="counted", pooled=True)


def steps(ours: Evaluation, start: Method) -> list[Step]:
    """Each rule in which the two differ, whether or not it matters on this data. The last ends at `our_method`."""
    end, method, found = our_method(ours, start), start, list[Step]()

    def take(key: str, topic: str, theirs: str, own: str, after: Method) -> None:
        nonlocal method
        if after != method:
            found.append(Step(key, topic, theirs, own, method, method := after))

    def change(field: str, topic: str, theirs: str, own: str) -> None:
        take(field, topic, theirs, own, replace(method, **{field: getattr(end, field)}))

    change("size", "object size", f"Only {start.size} objects count.", "Objects of every size count.")
    change("frequency", "class frequency", f"Only {start.frequency} classes count.", "All classes count.")
    top = Cap(start.top, by_class=True) if start.top else start.cap
    take("cap", "the cap", f"At most {top} count.", "All predictions count.", replace(method, top=None, cap=None))
    marks = "Labels marked ignore are objects." if start.marks == "coco" else "No label is a crowd region."
    change("marks", "marked labels", marks, "Labels marked ignore or iscrowd are crowd regions.")
    change("thresholds", "the IoU threshold", _thresholds(start), _thresholds(end))
    for (key, *others), topic in _TOPICS.items():
        mixed = replace(method.protocol, **{name: getattr(end.protocol, name) for name in (key, *others)})
        if start.metric == "ap" or key not in _OF_AP_ALONE:
            take(key, topic, _rule(key, start.protocol), _rule(key, end.protocol), replace(method, protocol=mixed))
    scores = "All scores count."
    if start.scores == "peak":
        scores = f"Confidence {peak_of(ours, method).conf:.3f}, where the smoothed mean F1 peaks."
    change("scores", "the confidence", scores, "The confidence that you have set.")
    change("pooled", "the mean over classes", "Each class weighs the same.", "Each box weighs the same.")
    return found


# The fields of a protocol that change together, in the order of the walk.
_TOPICS = {
    ("slopes_to_zero",): "the end of the curve",
    ("trapezoids", "recall_points"): "the area under the curve",
    ("plus_one",): "the extra pixel",
    ("rule",): "the matching rule",
    ("has_regions",): "crowds and difficult objects",
    ("federated",): "LVIS's lists",
    ("ties_in_file_order",): "equal scores",
}
_OF_AP_ALONE = ("slopes_to_zero", "trapezoids", "ties_in_file_order")
# Where the field is off, and where it is on.
_SWITCHES = {
    "slopes_to_zero": (
        "Precision is 0 past the last recall that is reached.",
        "Past the last recall, precision slopes down to recall 1, so missed objects earn area too.",
    ),
    "plus_one": ("A box is as wide as its corners say.", "Each side of a box is one pixel longer."),
    "has_regions": (
        "A prediction on a crowd or a difficult object is wrong.",
        "A prediction on a crowd or a difficult object is ignored.",
    ),
    "federated": (
        "Every prediction without an object is wrong.",
        "A prediction of a class that its image was not fully labelled for is never wrong.",
    ),
    "ties_in_file_order": ("Equal scores rank by image.", "Equal scores rank in file order."),
}


def _rule(key: str, protocol: Protocol) -> str:
    if key == "rule":
        return protocol.rule.summary
    if key != "trapezoids":
        return _SWITCHES[key][getattr(protocol, key)]
    if protocol.trapezoids:
        return f"Trapezoids between {protocol.recall_points} recalls, so a perfect run scores 0.995."
    return f"The mean precision at {protocol.recall_points} recalls." if protocol.recall_points else "The exact area."


def _thresholds(method: Method) -> str:
    first, last = (threshold_text(round(method.thresholds[end], 9)) for end in (0, -1))
    return f"IoU {first}." if first == last else f"The mean over IoU {first} to {last}."


def size_of_step(ours: Evaluation, step: Step, class_index: int | None) -> tuple[float | None, float | None]:
    """The figure after the step, and by how much the step changes it."""
    before, after = (figure(ours, method, class_index) for method in (step.before, step.after))
    return after, None if before is None or after is None else round(after - before, 12)


def boxes_of_step(ours: Evaluation, step: Step, class_index: int | None) -> tuple[Ints, Ints]:
    """The predictions and the objects that count differently after it. For the slope: the misses that it credits."""
    data, differs = ours.data, [np.zeros(len(boxes), bool) for boxes in (ours.data.pred, ours.data.gt)]
    before, after = (list(_outcomes(ours, method)) for method in (step.before, step.after))
    # After the step of the thresholds, one outcome stands against each of those before it.
    for theirs, own in zip(before, after * (len(before) // len(after)), strict=True):
        for flags, old, new in zip(differs, theirs, own, strict=True):
            flags |= old != new
    if step.key == "slopes_to_zero":
        differs[1] = (after[0][1] == _Outcome.WRONG) & np.isin(data.gt.class_index, _classes_found(ours, after[0][1]))
    pred, gt = (
        np.flatnonzero(flags & (class_index is None or boxes.class_index == class_index))
        for flags, boxes in zip(differs, (data.pred, data.gt), strict=True)
    )
    return pred, gt


class _Outcome(IntEnum):
    LEFT_OUT = 0
    RIGHT = 1
    WRONG = 2


def _classes_found(ours: Evaluation, gt_outcomes: Ints) -> Ints:
    """The curve of a class with no object found ends at precision 0, and so has no slope."""
    return ours.data.gt.class_index[np.flatnonzero(gt_outcomes == _Outcome.RIGHT)]


def _outcomes(ours: Evaluation, method: Method) -> Iterator[tuple[Ints, Ints]]:
    """At each of the method's thresholds: how each prediction and each object counts."""
    evaluator, protocol = evaluator_for(ours, method), method.protocol
    data, ranking = evaluator.data, ranking_of(evaluator, protocol)
    of_classes, wanted = of_frequency(data, method.frequency), wanted_objects(data, method.size)
    kept = ranking.within(method.cap) & ranking.within(Cap(method.top, by_class=True) if method.top else None)
    kept &= of_classes[data.pred.class_index]
    if method.scores == "counted":
        kept, matched = ours.counted, [under(ours, method).matches]
    else:
        if method.scores == "peak":
            kept &= ours.at_confidence(peak_of(ours, method).conf).counted
        matched = evaluator.matcher(protocol).match_within(np.array(method.thresholds), kept, wanted)
    for matches in matched:
        wrong, missed = matches.errors(data, kept & of_size(data.pred, method.size))
        missed &= wanted & of_classes[data.gt.class_index]
        # A false positive changes no recall.
        yield _coded(wrong & (method.metric != "recall"), matches.hits.pred), _coded(missed, matches.hits.gt)


def _coded(wrong: Flags, right: Ints) -> Ints:
    outcomes = np.where(wrong, int(_Outcome.WRONG), int(_Outcome.LEFT_OUT))
    outcomes[right] = _Outcome.RIGHT
    return outcomes
