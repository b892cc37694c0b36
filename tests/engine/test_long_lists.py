"""Long lists of pairs are narrower, and are taken in blocks. Here small data goes that way, and must not differ."""

from dataclasses import astuple

import numpy as np
import pytest

import boxlens
from boxlens.core import arrays
from boxlens.core.protocols import RULES
from boxlens.engine import assignment, lookup, overlaps
from tests.support import evaluated, random_data


def everything(data, rule):
    evaluation = evaluated(data, rule=rule, iou=0.3, conf=0.2)
    result = boxlens.evaluate(data, rule=rule, iou=0.3, conf=0.2)
    return result.to_dict(), result.trace().to_csv(), evaluation.overlap_index.earlier_iou.tolist()


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("many_choices", [0, 64])
def test_blocks_and_narrow_rows_change_no_result(monkeypatch, rule, many_choices):
    data = random_data(4, objects=14, predictions=30, classes=2)
    expected = everything(data, rule)
    for module, name, value in (
        (overlaps, "MANY_PAIRS", 0),
        (overlaps, "_BLOCK", 3),
        (assignment, "_BLOCK", 5),
        (assignment, "_MANY_CHOICES", many_choices),
        (arrays, "_CHUNK", 7),
    ):
        monkeypatch.setattr(module, name, value)
    assert evaluated(data).matcher.ranked.pred.dtype == np.int32
    assert everything(data, rule) == expected


def rows(table):
    columns = (*astuple(table.findings), table.first_step, table.last_step, table.up_to)
    return np.column_stack(columns).tolist()


def test_a_lookup_that_is_merged_on_the_way_is_the_same_up_to_its_limit(monkeypatch):
    evaluation = evaluated(random_data(4, objects=14, predictions=30)).on_image(0)
    expected = [*map(rows, lookup.full_lookup(evaluation))]
    monkeypatch.setattr(lookup, "MAX_LOOKUP_ROWS", max(map(len, expected)))
    monkeypatch.setattr(lookup, "_MAX_COPIED", 0)
    assert [*map(rows, lookup.full_lookup(evaluation))] == expected
    monkeypatch.setattr(lookup, "MAX_LOOKUP_ROWS", lookup.MAX_LOOKUP_ROWS - 1)
    with pytest.raises(boxlens.InputError, match="different verdicts"):
        lookup.full_lookup(evaluation)


@pytest.mark.parametrize("conf", [0.0, 0.35, 0.5])
@pytest.mark.parametrize("most_rejudged", [0, 10**9])
def test_a_cross_lookup_is_exact_where_the_confidence_slider_stops(monkeypatch, conf, most_rejudged):
    monkeypatch.setattr(lookup, "_MAX_REJUDGED", most_rejudged)
    present = evaluated(random_data(4, objects=14, predictions=30), rule="optimal_count", conf=conf).on_image(0)
    tables = lookup.cross_lookup(present, np.append(present.data.pred.score, np.inf))
    for level in np.arange(0, 101, 5) / 100:
        for table, expected in zip(tables, (present.at(conf=level).pred, present.at(conf=level).gt), strict=True):
            found = table.findings[(table.first_step <= 50) & (table.last_step >= 50) & (table.up_to >= level)]
            found = found[arrays.group_starts(found.box)]
            assert np.array_equal(astuple(found), astuple(expected))
