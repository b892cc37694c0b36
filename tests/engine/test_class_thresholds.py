"""A confidence and an NMS threshold for each class."""

import pytest

import boxlens
from boxlens.core.nms_settings import METHODS, OFF, Suppression
from boxlens.engine.metrics.counts import count
from boxlens.features.duplicates.advice import recommended_by_class, setting_by_class
from boxlens.features.duplicates.sweep import Sweep
from boxlens.features.working_points import Goal, class_conf_of, class_points
from tests.support import evaluated, random_data, scene, tp_fp_fn

BOX, OTHER = [0, 0, 10, 10], [20, 0, 30, 10]


def pets():
    return scene([(BOX, "cat"), (OTHER, "a=b, c")], [(BOX, 0.4, "cat"), (OTHER, 0.6, "a=b, c")])


@pytest.mark.parametrize("given", [{"cat": 0.3, "a=b, c": 0.7}, ["cat=0.3", "a=b, c = .7"]])
def test_a_class_has_its_own_confidence_above_or_below_the_shared_one(given):
    trace = boxlens.evaluate(pets(), conf=0.5, class_conf=given).trace()
    assert trace.verdict.tolist() == ["tp", "below_conf", "tp", "fn"]
    assert trace.conf_threshold.tolist() == [0.3, 0.7, 0.3, 0.7]
    assert "threshold 0.70 of its class" in trace.sentence[1]


def test_a_class_goes_by_its_name_after_the_map():
    assert tp_fp_fn(boxlens.evaluate(pets(), class_map="cat=pet", class_conf="pet=0.5")) == (1, 0, 1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"class_conf": "cats=0.3"}, 'confidence of "cats", which is no class of this data. Did you mean "cat"'),
        ({"class_conf": "cat=0.3", "class_map": "cat=pet"}, 'Choose "pet"'),
        ({"class_conf": ["cat=0.3", "cat=0.4"]}, "given twice"),
        *(({"class_conf": bad}, "NAME=VALUE") for bad in ("cat", "cat=", "=0.3", "cat=nan", {"cat": None}, 0.3)),
        ({"nms": "greedy_0.5,cats=0.3"}, 'NMS threshold of "cats"'),
        ({"nms": "greedy_0.5,cat=2"}, "from 0 to 1"),
        ({"nms": "greedy_0.5,cat"}, "NAME=VALUE"),
        ({"nms": "greedy_off"}, "from 0 to 1"),
        ({"nms": "greedy_0.5_agnostic,cat=0.3"}, "across classes has one threshold"),
    ],
)
def test_what_cannot_be_meant_is_refused(settings, message):
    with pytest.raises(boxlens.InputError, match=message):
        boxlens.evaluate(pets(), **settings)


def test_the_key_of_a_suppression_holds_any_name():
    setting = Suppression(METHODS["diou"], OFF, by_class=(("a=b, c", 0.25), ("tv,radio", OFF), ("x_agnostic", 1e-5)))
    assert Suppression.from_key(setting.key) == setting


@pytest.mark.parametrize("method", METHODS)
def test_each_class_is_suppressed_as_if_alone(method):
    data, columns = random_data(5, images=10), ["id", "score", "verdict", "suppressed_by"]
    mixed = boxlens.evaluate(data, nms=f"{method}_0.6,1=0.2,2=off").trace()
    for name, nms in (("1", f"{method}_0.2"), ("2", None), ("3", f"{method}_0.6")):
        alone = boxlens.evaluate(data, nms=nms).trace()
        assert mixed[mixed.label == name][columns].astype(str).equals(alone[alone.label == name][columns].astype(str))
    if method == "greedy":
        assert mixed[(mixed.label == "1") & (mixed.verdict == "suppressed")].sentence.str.endswith("0.20.").all()


def test_the_recommended_thresholds_do_what_the_sweep_said():
    data = random_data(5, images=10)
    best = recommended_by_class(Sweep(evaluated(data), Suppression()))
    after = evaluated(data, nms=setting_by_class(best))
    assert [count(after, index) for index in range(3)] == [point.counts for point in best.values()]


@pytest.mark.parametrize("goal", [Goal(), Goal(min_precision=0.3), Goal(min_recall=0.2)])
def test_no_other_confidence_meets_a_class_goal_better(goal):
    data = random_data(7, images=15)
    points = class_points(evaluated(data, conf=0.9, class_conf=(("1", 0.9),)), goal)
    applied = evaluated(data, class_conf=class_conf_of(points))

    def merit(counts):
        if goal.min_precision:
            return counts.recall if (counts.precision or 0) >= goal.min_precision else 0
        return (counts.precision if counts.recall >= goal.min_recall else 0) if goal.min_recall else counts.f1

    assert any(each.point for each in points)
    for index, each in enumerate(points):
        best = max(merit(count(evaluated(data, conf=step / 10), index)) for step in range(1, 11))
        assert (merit(count(applied, index)) if each.point else 0) == best
