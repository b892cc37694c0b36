"""The boxes behind those figures of the Metrics page that no plain filter selects. An address can name each."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from types import GenericAlias
from typing import get_type_hints

import msgspec
import numpy as np

from boxlens.core.arrays import Flags, Ints
from boxlens.core.conditions import parse_conditions, where_text
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.metrics.alternatives import alternatives
from boxlens.engine.metrics.breakdown import SIZE_TITLES, size_of
from boxlens.engine.metrics.calibration import score_bins
from boxlens.engine.metrics.confusion import BACKGROUND, OTHER_CLASSES, confusion, most_confused
from boxlens.engine.metrics.error_costs import FIXES, MISSED
from boxlens.engine.reasons import Reason
from boxlens.engine.slices.checking import checked_conditions
from boxlens.features.explore.judged import COUNTED, Verdict, in_slice, judged_boxes
from boxlens.features.other_tools.figures import method_at
from boxlens.features.other_tools.walk import boxes_of_step, steps
from boxlens.features.slices.by_field import narrowed
from boxlens.render.sentences import TITLES

_NONE = np.empty(0, np.intp)


@dataclass(frozen=True, eq=False)
class FigureBoxes:
    title: str
    evaluation: Evaluation
    """The one that the figure is of. A figure over all scores has a lower confidence than the slider."""
    boxes: Flags
    """For each of the evaluation's judged boxes."""
    also_under: Evaluation | None = None
    """The same boxes under another protocol, whose verdict is given too."""


def _counted(evaluation: Evaluation) -> Flags:
    """The boxes that make up the totals."""
    judged, chosen = judged_boxes(evaluation), evaluation.data.slice
    is_counted: Flags = np.isin(judged.verdict, COUNTED) & (judged.reason != Reason.FOUND)
    return is_counted & in_slice(evaluation, chosen.where, chosen.has_recall)


def _of_class(evaluation: Evaluation, name: str) -> FigureBoxes:
    of_class = judged_boxes(evaluation).class_index == evaluation.data.classes.index(name)
    return FigureBoxes(f"Class {name}", evaluation, _counted(evaluation) & of_class)


def _of_size(evaluation: Evaluation, index: int) -> FigureBoxes:
    sizes = np.concatenate([size_of(evaluation.data.pred), size_of(evaluation.data.gt)])
    of_size = sizes[judged_boxes(evaluation).counted_as] == index
    return FigureBoxes(SIZE_TITLES[index], evaluation, _counted(evaluation) & of_size)


def _of_slice(evaluation: Evaluation, conditions: list[str]) -> FigureBoxes:
    """A part of the applied slice."""
    added, evaluator = parse_conditions(conditions), evaluation.evaluator
    asked = replace(evaluation.settings, ignore=(), where=narrowed(evaluation.settings.where, added))
    where = checked_conditions(asked, [evaluator.whole.data]).where
    part = Evaluation(evaluator.within(where), replace(evaluation.settings, where=where))
    return FigureBoxes(f"Where {where_text(added)}", evaluation, _counted(part))


def _of_cell(evaluation: Evaluation, labelled: str, predicted: str, first: str | None, most: int) -> FigureBoxes:
    """`first` and `most` say which classes the matrix shows, and so which are the others."""
    entries, classes = confusion(evaluation), evaluation.data.classes

    def named(name: str, column: Ints) -> Flags:
        if name == OTHER_CLASSES:
            shown = most_confused(entries, None if first is None else classes.index(first), most)
            return ~np.isin(column, [*shown, entries.background])
        return np.equal(column, [*classes, BACKGROUND].index(name))

    rows = entries.boxes(named(labelled, entries.labelled) & named(predicted, entries.predicted))
    return FigureBoxes(f"Labelled {labelled}, predicted {predicted}", evaluation, judged_boxes(evaluation).flags(*rows))


def _of_bin(evaluation: Evaluation, class_name: str | None, index: int) -> FigureBoxes:
    bins = score_bins(evaluation, None if class_name is None else evaluation.data.classes.index(class_name))
    low, high = bins.edges[index : index + 2].tolist()
    # The plots are over all scores, so the bin is kept even where the slider would leave it out.
    conf = min(evaluation.conf, low) if evaluation.protocol.rule.by_score else float(bins.edges[0])
    lowered, rows = evaluation.at_confidence(conf), np.flatnonzero((bins.right | bins.wrong) & (bins.bin == index))
    return FigureBoxes(f"Scoring {low:g} to {high:g}", lowered, judged_boxes(lowered).flags(rows, _NONE))


def _of_cost(evaluation: Evaluation, key: str) -> FigureBoxes:
    all_scores = evaluation.at_confidence(evaluation.evaluator.score_range()[0])
    judged, counted = judged_boxes(all_scores), _counted(all_scores)
    if key != MISSED:
        reason = Reason[key.upper()]
        return FigureBoxes(TITLES[reason], all_scores, counted & (judged.reason == reason))
    aimed_at = all_scores.pred.partner[np.isin(all_scores.pred.reason, (Reason.WRONG_CLASS, Reason.LOOSE))]
    unnoticed = (judged.verdict == Verdict.FN) & ~judged.flags(_NONE, aimed_at)
    return FigureBoxes(FIXES[key], all_scores, counted & unnoticed)


def _of_protocol(evaluation: Evaluation, row: int) -> FigureBoxes:
    other = alternatives(evaluation, None)[row]
    changed = judged_boxes(evaluation).flags(other.changed_pred, other.changed_gt)
    return FigureBoxes(
        f"Another verdict under {other.evaluation.protocol.title}", evaluation, changed, other.evaluation
    )


def _of_step(evaluation: Evaluation, address: str, key: str, class_name: str | None) -> FigureBoxes:
    """A step of the walk from another tool's figure."""
    start = method_at(evaluation, address)
    step = {each.key: each for each in steps(evaluation, start)}[key]
    rows = boxes_of_step(evaluation, step, None if class_name is None else evaluation.data.classes.index(class_name))
    ours = (
        evaluation
        if step.after.scores == "counted"
        else evaluation.at_confidence(evaluation.evaluator.score_range()[0])
    )
    theirs = ours.at(protocol=start.protocol.name, rule=None) if step.before.protocol != step.after.protocol else None
    changed = theirs if key != "slopes_to_zero" else None
    return FigureBoxes(f"The boxes affected by {step.topic}", ours, judged_boxes(ours).flags(*rows), changed)


_FIGURES: dict[str, Callable[..., FigureBoxes]] = {
    "class": _of_class,
    "size": _of_size,
    "slice": _of_slice,
    "cell": _of_cell,
    "scores": _of_bin,
    "cost": _of_cost,
    "protocol": _of_protocol,
    "step": _of_step,
}


def figure_boxes(evaluation: Evaluation, name: str, arguments: str) -> FigureBoxes:
    """`arguments` is a JSON list. Raises `LookupError` or `ValueError` for a figure that the data does not have."""
    return _FIGURES[name](evaluation, *decoded_arguments(_FIGURES[name], arguments))


def decoded_arguments(function: Callable[..., object], text: str) -> tuple[object, ...]:
    """Those after the first, from a JSON list. Raises `ValueError` unless they fit the function's annotations."""
    _, *types, _ = get_type_hints(function).values()
    arguments: tuple[object, ...] = msgspec.json.decode(text, type=GenericAlias(tuple, tuple(types)))
    return arguments
