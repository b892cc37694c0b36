import pytest

import boxlens
from boxlens.core.protocols import PROTOCOLS
from boxlens.core.settings import DEFAULTS
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.metrics.methods import figure
from boxlens.features.other_tools.figures import matching, method_at, nearest, tool_figures, under_other_settings
from boxlens.features.other_tools.typed import parse_figure
from boxlens.features.other_tools.walk import boxes_of_step, size_of_step, steps
from tests.oracle import write_lvis
from tests.support import evaluated, indoor, random_sides, real, scene

BOX, FAR = [0, 0, 10, 10], [20, 0, 30, 10]


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        *((text, "0.485") for text in ("0.485", " ,485", "0,485", "48.5", "48,5 %", "mAP50: 0.485", "mAP=48.5%.")),
        ("all  85  686  0.609  0.359  0.485  0.239", "0.239"),
        (" Average Precision  (AP) @[ IoU=0.50:0.95 | area=   all | maxDets=100 ] = 0.149", "0.149"),
        ("0.5%", "0.005"),
        ("31", "0.31"),
        ("1", "1.000"),
    ],
)
def test_what_people_type(text, meant):
    assert str(parse_figure(text)) == meant


@pytest.mark.parametrize("text", ["high", "mAP50", "-1.000", "-0.4", "485", "8.3.0", "1e-3", "nan", "9" * 400])
def test_what_is_no_figure(text):
    with pytest.raises(boxlens.InputError, match=r"such as 0\.485"):
        parse_figure(text)


def titles(ours, text):
    return [each.title for each in matching(tool_figures(ours), parse_figure(text))]


def test_the_tool_and_its_version_are_named():
    ours = evaluated(indoor())
    assert titles(ours, "0.485") == ["mAP50 of Ultralytics up to 8.4.36"]
    assert titles(ours, "0.1476") == ["mAP50-95 of Ultralytics from 8.4.37"]
    assert titles(ours, "0.609") == ["Precision of Ultralytics, any version"]
    assert titles(ours, "31.05%") == ["mAP at IoU 0.50 of VOC"]
    assert titles(ours, "0.1493") == ["AP of COCO"]
    assert titles(ours, "0.49") == ["mAP50 of Ultralytics up to 8.4.36"]
    assert titles(ours, "0.487") == []
    assert nearest(tool_figures(ours), parse_figure("0.487")).title == "mAP50 of Ultralytics up to 8.4.36"


def walked(ours, address):
    """By the key of each step that matters: its size, and its predictions and objects."""
    found = {
        step.key: (size_of_step(ours, step, None)[1], *(rows.tolist() for rows in boxes_of_step(ours, step, None)))
        for step in steps(ours, method_at(ours, address))
    }
    return {key: each for key, each in found.items() if any(each)}


def test_the_slope_credits_the_missed_object():
    found = walked(evaluated(scene([BOX, FAR], [(BOX, 0.9)])), "ultralytics@8.3.0:map50")
    assert found == {
        "slopes_to_zero": (pytest.approx(0.495 - 0.75), [], [1]),
        "trapezoids": (pytest.approx(51 / 101 - 0.495), [], []),
    }


def test_each_rule_names_its_own_boxes():
    objects = [BOX, [2, 0, 12, 10], [40, 0, 43, 3], [60, 0, 70, 10]]
    guesses = [(BOX, 0.9), ([0.5, 0, 10.5, 10], 0.8), ([41.2, 0, 44.2, 3], 0.7), (objects[3], 0.95)]
    ours = evaluated(scene(objects, guesses, iscrowd=[0, 0, 0, 1]))
    boxes = {key: each[1:] for key, each in walked(ours, "voc:map-0.5").items() if any(each[1:])}
    assert boxes == {"plus_one": ([2], [2]), "rule": ([1], [1])}
    assert walked(ours, "ultralytics:map50")["has_regions"][1:] == ([3], [])
    assert walked(ours, "coco:ar1")["cap"][1:] == ([0, 1], [0, 1])


@pytest.mark.parametrize(
    ("seed", "settings"),
    [*enumerate({"protocol": name} for name in list(PROTOCOLS)[::2]), (9, {"rule": "optimal_count", "max_dets": 0})],
)
def test_every_walk_adds_up_to_the_figure_that_the_pages_show(seed, settings, tmp_path):
    data = boxlens.load(*write_lvis(tmp_path, *random_sides(seed, images=6, classes=5, difficult=False), seed))
    settings |= {"iou": 0.6, "conf": 0.35}
    ours, result = Evaluator(data).evaluate(DEFAULTS.updated(**settings)), boxlens.evaluate(data, **settings)
    for start in tool_figures(ours):
        shown, walk = (
            getattr(result, "map" if start.method.metric == "ap" else start.method.metric),
            steps(ours, start.method),
        )
        assert figure(ours, method_at(ours, start.address)) == start.value
        assert start.value + sum(size_of_step(ours, step, None)[1] for step in walk) == pytest.approx(shown, abs=1e-9)
        for step in (
            step for step in walk if step.key in ("cap", "marks", "thresholds", "rule", "federated", "plus_one")
        ):
            assert sum(map(len, boxes_of_step(ours, step, None))) or not size_of_step(ours, step, None)[1], step.key


def test_a_class_has_its_own_figures():
    ours = evaluated(indoor())
    chair = boxlens.evaluate(ours.data, protocol="ultralytics@8.3.0").ultralytics_classes["chair"]["map50"]
    (found,) = matching(tool_figures(ours, ours.data.classes.index("chair")), parse_figure(f"{chair:.6f}"))
    assert found.title == "mAP50 of Ultralytics up to 8.4.36"


def test_a_setting_that_the_tool_lacked_is_named():
    evaluator, typed = Evaluator(indoor()), parse_figure("0.485157")
    ours = evaluator.evaluate(DEFAULTS.updated(nms="greedy_0.3"))
    assert not matching(tool_figures(ours), typed)
    change, found = under_other_settings(evaluator, ours, typed, None)
    assert (change.startswith('without "after'), found.protocol) == (True, "ultralytics@8.4.36")


def test_from_cocos_rules_to_lvis():
    ours = evaluated(boxlens.load(real("lvis-100") / "gt.json", real("lvis-100") / "pred-boxes.json"))
    assert titles(ours, "0.376221") == ["AP of COCO"]
    size, ignored, _ = walked(ours, "coco:ap")["federated"]
    assert (size > 0, len(ignored)) == (True, len(ours.matches.on_ignored))
