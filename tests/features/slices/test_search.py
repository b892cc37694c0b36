"""The search finds what was planted, and nothing where errors only cluster."""

from dataclasses import replace

import numpy as np
import pytest

import boxlens
from benchmarks.slices import compared
from benchmarks.weak_sets import WeakSet
from boxlens.engine.evaluator import Evaluator
from boxlens.features.slices.worse import worse_slices


def weak(data, **settings):
    return boxlens.evaluate(data, **settings).weak_slices()


def halved(made, inside):
    made.chance = np.where(inside, made.chance / 2, made.chance)
    return made.run()


@pytest.mark.parametrize("seed", range(6))
def test_a_planted_pair_comes_first_with_figures_that_its_conditions_reproduce(seed):
    made = WeakSet(seed, images=1200)
    planted, data = made.plant(), made.run()
    first = weak(data)[0]
    assert (set(first["where"]), first["metric"]) == (planted, "recall")
    part, whole = (boxlens.evaluate(data, where=where).counts for where in (first["where"], ()))
    assert (first["value"], first["objects"]) == (part.recall, part.tp + part.fn)
    assert first["rest"] == pytest.approx((whole.tp - part.tp) / (whole.tp + whole.fn - first["objects"]))


@pytest.mark.slow
@pytest.mark.parametrize("videos", [False, True])
def test_clustered_errors_alone_raise_at_most_one_alarm_in_twenty(videos):
    assert sum(bool(weak(WeakSet(seed, videos).run())) for seed in range(1000, 1060)) <= 3


def test_one_field_is_described_by_that_field_alone_and_once():
    made = WeakSet(0, images=1200)
    made.of_images["copy_of_light"] = made.of_images["light"]
    found = weak(halved(made, made.of_images["light"][made.gt.image] == "night"))
    assert [each["where"] for each in found] == [["light=night"]]


def test_two_weaknesses_are_ranked_by_what_they_lose():
    made = WeakSet(0, images=1200)
    found = weak(halved(made, (made.gt.fields["occlusion"] == 1) | (made.gt.class_index == 1)))
    assert [each["where"] for each in found] == [["occlusion=1"], ["class=bus"]]


def test_false_positives_in_one_kind_of_image_lower_its_precision():
    made = WeakSet(0, images=1200)
    is_fog = made.of_images["weather"][made.wrong.image] == "fog"
    made.wrong = made.wrong[is_fog | (np.arange(len(is_fog)) % 5 == 0)]
    data = made.run()
    (found,) = weak(data)
    assert (found["where"], found["metric"]) == (["weather=fog"], "precision")
    assert found["value"] == boxlens.evaluate(data, where="weather=fog").precision


def test_a_missing_value_can_be_the_weak_one():
    made = WeakSet(0, images=1200)
    made.of_images["speed"][:300] = np.nan
    assert weak(halved(made, made.gt.image < 300))[0]["where"] == ["speed=(missing)"]


def test_a_small_strong_spot_does_not_make_all_the_rest_weak():
    made = WeakSet(0, images=1200)
    made.of_images["light"] = np.where(np.arange(1200) < 80, "studio", "day")
    made.chance = np.where(made.gt.image < 80, 1, 0.7)
    assert weak(made.run()) == []


def test_one_bad_video_does_not_condemn_its_weather():
    made = WeakSet(0, images=1200)
    made.of_images["weather"] = np.where(np.arange(1200) < 100, "fog", "clear")
    data = halved(made, made.gt.image < 100)
    assert weak(data)[0]["where"] == ["weather=fog"]
    videos = np.array([f"drive{row // 100}" for row in range(1200)], object)
    assert weak(replace(data, images=replace(data.images, sequence=videos))) == []


def test_a_run_that_is_better_overall_can_be_worse_in_a_slice():
    made = WeakSet(0, images=1200)
    a, is_night = made.run(), made.of_images["light"][made.gt.image] == "night"
    made.chance = np.where(is_night, 0.8 * made.chance, 1)
    runs = Evaluator(a), Evaluator(b := made.run())
    first = worse_slices(compared(*runs))[0]
    assert (list(map(str, first.where)), first.metric) == (["light=night"], "recall")
    assert (first.a, first.b) == tuple(boxlens.evaluate(data, where="light=night").recall for data in (a, b))
    assert first.rest_b > first.rest_a


def test_a_run_that_is_worse_everywhere_has_no_slice_to_blame():
    made = WeakSet(0, images=1200)
    assert worse_slices(compared(Evaluator(made.run()), Evaluator(halved(made, True)))) == []
