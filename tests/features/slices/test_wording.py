"""Conditions in plain words, and slices that only stand in for a class."""

import pytest

import boxlens
from boxlens.core.conditions import parse_conditions
from boxlens.engine.slices.fields import Fields
from boxlens.features.slices.wording import where_in_words
from boxlens.io.workspace import samples
from tests.support import real


@pytest.mark.parametrize(
    ("where", "words"),
    [
        (["crowding<0.15"], "a label overlaps its closest neighbour by less than 15% (crowding<0.15)"),
        (
            ["class=cat", "area>=100", "area<1024"],
            "class = cat and a box covers 10 × 10 to 32 × 32 pixels (area>=100, area<1024)",
        ),
        (["aspect_ratio>=2"], "a box's width is at least 200% of its height (aspect_ratio>=2)"),
        (["aspect_ratio>=12"], "a box's width is at least 1200% of its height (aspect_ratio>=12)"),
        (["edge_distance=(missing)"], "edge_distance = (missing)"),
    ],
)
def test_a_computed_field_is_said_in_words_beside_its_condition(where, words):
    assert where_in_words(parse_conditions(where), Fields(next(iter(samples().runs.values())).data)) == words


def test_a_slice_that_is_weak_only_for_its_classes_is_not_reported():
    data = boxlens.load(real("indoor") / "ground-truth", real("indoor") / "detection-results")
    alone, close = (boxlens.evaluate(data, where=where).recall for where in ("crowding<0.15", "crowding>=0.15"))
    assert alone < close - 0.15
    found = [each["where"] for each in boxlens.evaluate(data).weak_slices()]
    assert found[0] == ["area<7000"]
    assert "crowding" not in str(found)


def test_crowding_is_reported_where_it_matters_within_a_class():
    data = boxlens.load(real("tud-campus") / "gt.txt", real("tud-campus") / "det.txt")
    assert boxlens.evaluate(data).weak_slices()[0]["where"] == ["area<18000", "crowding>=0.08"]
