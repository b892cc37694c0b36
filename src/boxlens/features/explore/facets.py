"""What can be filtered by, and how many boxes each value has under all the other filters."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from boxlens.core.arrays import Flags, Floats, Ints, argsort_desc
from boxlens.core.conditions import Conditions
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.reasons import ERRORS, Reason
from boxlens.engine.slices.grouping import Grouping, grouping
from boxlens.engine.slices.marking import slice_of
from boxlens.features.explore.judged import Verdict, in_slice
from boxlens.features.explore.selection import Selection
from boxlens.features.slices.clustering import IDS
from boxlens.render.sentences import TITLES

VERDICT_TITLES = {
    Verdict.TP: "Correct",
    Verdict.FP: "Wrong",
    Verdict.FN: "Missed",
    Verdict.IGNORED: "Ignored",
    Verdict.BELOW_CONF: "Below the confidence",
    Verdict.IGNORED_LABEL: "Ignored labels",
    Verdict.UNJUDGED: "Without labels",
}
FIELD = "field:"
"""A field's facet has this and its name as its key."""
_SCORE_RANGES = 10
_IN_OWN_ORDER = 8
"""More values than this are listed by their counts."""
_MOST_VALUES = 2000


@dataclass(frozen=True)
class FacetValue:
    index: int
    """The verdict, the reason, the class, the range of scores or the field's group."""
    title: str
    counts: list[int]
    """By verdict."""
    is_chosen: bool
    is_range: bool = False
    """Ranges are chosen as one span, without gaps."""


@dataclass(frozen=True)
class Facet:
    key: str
    title: str
    help: str
    values: list[FacetValue]
    is_main: bool = False
    takes_one: bool = False


def facets_of(selection: Selection) -> list[Facet]:
    """The main ones first. One that could not narrow the selection is left out, unless it is in use."""
    facets = [
        facet
        for facet in (*_of_verdicts(selection), _of_class(selection), *_of_score(selection), *_of_fields(selection))
        if facet.values
    ]
    return sorted(facets, key=lambda facet: not facet.is_main)


def _counts(selection: Selection, boxes: Ints, group: Ints, groups: int) -> Ints:
    """`(groups, verdicts)`, given the group of each of these boxes, or -1 for none."""
    cells = (group.astype(np.intp) + 1) * len(Verdict) + selection.judged.verdict[boxes]
    return np.bincount(cells, minlength=(groups + 1) * len(Verdict)).reshape(-1, len(Verdict))[1:]


def _counts_by(selection: Selection, facet: str, column: Ints, groups: int) -> Ints:
    boxes = np.flatnonzero(selection.passing(but=facet))
    return _counts(selection, boxes, column[boxes], groups)


def _values(titles: Mapping[int, str], counts: Ints, chosen: Sequence[int], ranges: int = 0) -> list[FacetValue]:
    return [
        FacetValue(int(index), title, counts[index].tolist(), index in chosen, index < ranges)
        for index, title in titles.items()
    ]


def _listed(counts: Ints, chosen: Sequence[int], present: Flags) -> list[int]:
    """Of few values all that the data has, so that none moves. Of many, those with boxes, the commonest first."""
    is_chosen = np.isin(np.arange(len(counts)), chosen)
    if present.sum() <= _IN_OWN_ORDER:
        return list(np.flatnonzero(present | is_chosen).tolist()) if present.sum() > 1 or len(chosen) else []
    totals = counts.sum(axis=1)
    order = argsort_desc(totals)
    return list(order[((totals[order] > 0) & (np.arange(len(order)) < _MOST_VALUES)) | is_chosen[order]].tolist())


def _of_verdicts(selection: Selection) -> Iterator[Facet]:
    judged, filters = selection.judged, selection.filters
    if judged.has_both_sides or filters.verdicts:
        counts = _counts_by(selection, "verdict", judged.verdict, len(Verdict))
        # A 0 for errors that the slice cannot hold would read as a perfect score.
        chosen = selection.evaluation.data.slice
        always = [Verdict.TP, *[Verdict.FP] * chosen.has_precision, *[Verdict.FN] * chosen.has_recall]
        shown = {
            int(verdict): title
            for verdict, title in VERDICT_TITLES.items()
            if verdict in (*always, *filters.verdicts) or counts[verdict].any()
        }
        about = "With none chosen, the boxes that the totals count are shown."
        yield Facet("verdict", "Verdict", about, _values(shown, counts, filters.verdicts), is_main=True)
    if judged.has_both_sides or filters.reasons:
        counts = _counts_by(selection, "reason", judged.reason, len(Reason))
        shown = {int(each): TITLES[each] for each in ERRORS if counts[each].any() or each in filters.reasons}
        yield Facet("reason", "Reason", "Why a box is wrong or missed", _values(shown, counts, filters.reasons))


def _of_class(selection: Selection) -> Facet:
    classes, wanted = selection.judged.data.classes, selection.filters.class_index
    counts = _counts_by(selection, "class", selection.judged.class_index, len(classes))
    chosen = [] if wanted is None else [wanted]
    titles = {index: classes[index] for index in _listed(counts, chosen, np.ones(len(classes), bool))}
    return Facet("class", "Class", "The class filter of every page", _values(titles, counts, chosen), True, True)


def score_edges(evaluator: Evaluator) -> Floats:
    return np.linspace(*evaluator.score_range(), _SCORE_RANGES + 1).round(6)


def _score_ranges(evaluator: Evaluator) -> Ints:
    data = evaluator.data
    ranges = np.searchsorted(score_edges(evaluator)[1:-1], data.pred.score, "right")
    return np.append(ranges, np.full(len(data.gt), -1))


def _of_score(selection: Selection) -> Iterator[Facet]:
    evaluator, filters = selection.evaluation.evaluator.whole, selection.filters
    if not (evaluator.data.has_scores and len(evaluator.data.pred)):
        return
    counts = _counts_by(selection, "score", evaluator.cached(_score_ranges), _SCORE_RANGES)
    ranges = dict(enumerate(pairwise(score_edges(evaluator).tolist())))
    chosen = [
        index
        for index, (low, high) in ranges.items()
        if filters.has_scores
        and (filters.min_score is None or high > filters.min_score)
        and (filters.score_below is None or low < filters.score_below)
    ]
    titles = {index: f"{low:g} to {high:g}" for index, (low, high) in ranges.items()}
    about = "The prediction's confidence. A missed object has none."
    yield Facet("score", "Score", about, _values(titles, counts, chosen, _SCORE_RANGES))


def field_groups(evaluator: Evaluator, name: str) -> Grouping:
    return evaluator.whole.cached(_grouping, name)


def _grouping(evaluator: Evaluator, name: str) -> Grouping:
    return grouping(evaluator.fields[name], each_number=name in IDS)


def _box_groups(evaluator: Evaluator, name: str) -> tuple[Ints, Flags]:
    """The group of each judged box, or -1 if it cannot have the field; and which groups have any box."""
    groups, data = field_groups(evaluator, name), evaluator.data
    parts = [
        groups.of_boxes(data, role) if groups.field.describes(role) else np.full(len(getattr(data, role)), -1)
        for role in ("pred", "gt")
    ]
    column = np.concatenate(parts)
    return column, np.bincount(column + 1, minlength=len(groups.groups) + 1)[1:] > 0


def _of_fields(selection: Selection) -> Iterator[Facet]:
    fields = selection.evaluation.evaluator.fields
    in_use = [each.field for each in selection.where if each.field in fields]
    # These two have filters of their own, which leave recall and precision defined.
    names = [field.name for field in fields.varied() if fields.computed_as(field.name) not in ("class", "score")]
    others_pass: dict[tuple[Conditions, bool], Ints] = {}
    for name in dict.fromkeys([*names, *in_use]):
        others = tuple(each for each in selection.where if each.field != name)
        by_label = slice_of(selection.judged.data, fields, others).has_recall and fields[name].describes("gt")
        if (others, by_label) not in others_pass:
            inside = in_slice(selection.evaluation, () if selection.figure else others, by_label)
            others_pass[others, by_label] = np.flatnonzero(selection.passing(but="slice") & inside)
        yield _of_field(selection, name, others_pass[others, by_label], by_label)


def _of_field(selection: Selection, name: str, boxes: Ints, by_label: bool) -> Facet:
    evaluator = selection.evaluation.evaluator.whole
    groups, (column, present) = field_groups(evaluator, name), evaluator.cached(_box_groups, name)
    asked = selection.judged.counted_as[boxes] if by_label else boxes
    counts, chosen = _counts(selection, boxes, column[asked], len(groups.groups)), []
    if own := tuple(each for each in selection.where if each.field == name):
        chosen = np.unique(column[in_slice(selection.evaluation, own, by_label=False)]).tolist()
    ranges = sum(each.where[0].operator != "=" for each in groups.groups)
    is_ordered = groups.field.texts is None and name not in IDS
    listed = np.flatnonzero(present).tolist() if is_ordered else _listed(counts, chosen, present)
    values = _values({index: groups.groups[index].title for index in listed}, counts, chosen, ranges)
    title = name.replace("_", " ")
    is_main = evaluator.fields.computed_as(name) == "size"
    return Facet(FIELD + name, title[0].upper() + title[1:], groups.field.help, values, is_main)


def with_groups(where: Conditions, groups: Grouping, chosen: Sequence[int]) -> Conditions:
    """The slice with its conditions on one field replaced by those for these groups. Ranges become one span."""
    picked = [groups.groups[index].where for index in sorted(chosen)]
    ranges = [each for each in picked if each[0].operator != "="]
    if ranges:
        own = [each for each in ranges[0] if each.operator == ">="] + [c for c in ranges[-1] if c.operator == "<"]
    else:
        own = [condition for each in picked for condition in each]
    return (*(each for each in where if each.field != groups.field.name), *own)
