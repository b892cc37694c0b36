"""Every setting reaches the flags, Python and the link by being a field."""

import json

import pytest

import boxlens
from boxlens.cli import main
from boxlens.core.conditions import parse_conditions
from boxlens.core.nms_settings import METHODS, Suppression
from boxlens.core.settings import DEFAULTS, SETTINGS, Settings, Stage
from tests.support import SAMPLES

OTHER = Settings(
    protocol="voc",
    rule="best_free",
    max_dets=0,
    labels="original",
    iou_type="obb",
    iou=0.37,
    conf=0.125,
    class_conf=(("pet = friend", 0.8), ("person", 0.3)),
    class_map=(("car", "pet = friend"), ("horse", "pet = friend")),
    classes=("pet = friend", "person"),
    nms=Suppression(METHODS["diou"], 0.4, True),
    ignore=parse_conditions("crowding>=0.3"),
    where=parse_conditions(["size=medium", "size=large", "class!=pet = friend"]),
)


def test_the_example_changes_every_setting():
    """So a new setting must be added to `OTHER`, and the tests below then cover it."""
    assert [name for name in SETTINGS if getattr(OTHER, name) == getattr(DEFAULTS, name)] == []


@pytest.mark.parametrize("start", [DEFAULTS, OTHER])
@pytest.mark.parametrize("settings", [DEFAULTS, OTHER])
def test_a_link_gives_the_same_settings_whatever_the_app_was_started_with(settings, start):
    assert start.with_query(settings.to_query(start)) == (settings, [])


def test_a_link_leaves_the_defaults_out():
    assert Settings(protocol="voc").to_query(DEFAULTS) == {"protocol": "voc"}


def test_a_links_bad_values_are_named_and_the_rest_is_taken():
    query = {"iou": "high", "conf": "nan", "protocol": "yolo", "rule": "best_any", "nms": "greedy", "image": "a.jpg"}
    assert DEFAULTS.with_query(query) == (Settings(rule="best_any"), ["protocol", "iou", "conf", "nms"])


def test_the_flags_and_the_keywords_give_one_result(capsys):
    gt, pred = SAMPLES / "labels.json", SAMPLES / "detr-first-layer.csv"
    with pytest.raises(SystemExit):
        main(["eval", "--json", "--gt", str(gt), "--pred", str(pred), *OTHER.to_flags()])
    result = boxlens.evaluate(boxlens.load(gt, pred), **{name: getattr(OTHER, name) for name in SETTINGS})
    assert json.loads(capsys.readouterr().out) == result.to_dict()
    assert (result.iou, result.conf, result.to_dict()["suppression"]) == (0.37, 0.125, str(OTHER.nms))


def test_a_misspelt_keyword_is_refused():
    with pytest.raises(boxlens.InputError, match="Unknown setting 'confidence'; expected one of protocol"):
        DEFAULTS.updated(confidence=0.5)


def test_a_stage_is_keyed_on_its_own_settings():
    assert OTHER.of_stages(Stage.OVERLAP) == Settings(protocol="voc", rule="best_free")
    assert OTHER.of_stages(*Stage) == OTHER


def test_the_caption():
    assert str(Settings(conf=0, nms=Suppression())) == (
        "Protocol: COCO · IoU ≥ 0.50 · confidence ≥ 0.00 · after Greedy NMS at 0.50, by class"
    )
