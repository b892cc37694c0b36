"""What Explore shows adds up to the figures that lead to it."""

import json
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.weak_sets import WeakSet
from boxlens.engine.metrics.breakdown import SIZE_TITLES, by_class, by_size
from boxlens.engine.metrics.confusion import BACKGROUND, confusion
from boxlens.engine.metrics.counts import count
from boxlens.features.explore.facets import FIELD, facets_of, field_groups, with_groups
from boxlens.features.explore.figures import figure_boxes
from boxlens.features.explore.judged import Verdict
from boxlens.features.explore.selection import Filters, Selection
from boxlens.features.slices.by_field import by_field
from tests.support import evaluated

DATA = WeakSet(0, images=60).run()
WHOLE = evaluated(DATA, conf=0.4)
SLICES = [(), "light=night", "occlusion=1", "score>0.8", ["size=small", "weather!=fog"]]


def sliced(where):
    return WHOLE.evaluator.evaluate(WHOLE.settings.updated(where=where))


def verdicts_of(selection):
    return np.bincount(selection.judged.verdict[selection.chosen], minlength=3)[:3].tolist()


def behind(evaluation, figure, *arguments):
    return Selection(evaluation, figure=figure_boxes(evaluation, figure, json.dumps(arguments)))


def as_list(counts):
    return [counts.tp, counts.fp, counts.fn]


@pytest.mark.parametrize("where", SLICES)
def test_each_number_of_metrics_opens_just_its_boxes(where):
    evaluation = sliced(where)
    assert verdicts_of(Selection(evaluation)) == as_list(count(evaluation))
    for group in by_class(evaluation):
        assert verdicts_of(behind(evaluation, "class", group.name)) == as_list(group.counts)
    for group in by_size(evaluation, None):
        assert verdicts_of(behind(evaluation, "size", SIZE_TITLES.index(group.name))) == as_list(group.counts)
    for row in by_field(evaluation, "aspect_ratio").groups:
        assert verdicts_of(behind(evaluation, "slice", list(map(str, row.group.where)))) == as_list(row.counts)
    entries = confusion(evaluation)
    in_cell = (entries.labelled == entries.background) & (entries.predicted == DATA.classes.index("car"))
    assert behind(evaluation, "cell", BACKGROUND, "car", None, 15).chosen.sum() == in_cell.sum()


@pytest.mark.parametrize("where", [(), "light=night", "size=small"])
@pytest.mark.parametrize("verdicts", [(), (Verdict.FN,)])
def test_the_count_beside_a_value_is_what_choosing_it_shows(where, verdicts):
    selection = Selection(evaluation := sliced(where), Filters(verdicts))
    facets = [facet for facet in facets_of(selection) if facet.key.startswith(FIELD)]
    assert {"Occlusion", "Light", "Size", "Speed", "Crowding"} <= {facet.title for facet in facets}
    for facet in facets:
        groups = field_groups(evaluation.evaluator, facet.key.removeprefix(FIELD))
        for value in facet.values:
            chosen = replace(selection, evaluation=sliced(with_groups(selection.where, groups, [value.index])))
            assert verdicts_of(chosen) == value.counts[:3], (facet.key, value.title)


@pytest.mark.parametrize(("where", "errors"), [("occlusion=1", {"Missed"}), ("score>0.8", {"Wrong"})])
def test_errors_that_a_slice_cannot_hold_are_not_offered(where, errors):
    (verdicts,) = (facet for facet in facets_of(Selection(sliced(where))) if facet.key == "verdict")
    assert {value.title for value in verdicts.values} & {"Wrong", "Missed"} == errors


@pytest.mark.parametrize("order", ["score", "low-score", "iou", "low-iou", "size", "low-size"])
def test_boxes_come_in_the_chosen_order_and_images_as_their_first_boxes(order):
    selection = Selection(sliced(()), Filters((Verdict.TP, Verdict.FP)), order)
    judged, measure = selection.judged, order.removeprefix("low-")
    values = {"score": judged.score, "iou": judged.iou, "size": judged.column("size_area")}[measure][selection.boxes]
    assert values.tolist() == sorted(values, reverse=order == measure)
    assert selection.images.tolist() == list(dict.fromkeys(judged.image[selection.boxes].tolist()))
