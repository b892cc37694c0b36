"""The scenes on which established evaluators disagree."""

import json

import numpy as np
import pytest

import boxlens
from boxlens.core.protocols import RULES, Protocol
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.metrics.average_precision import averages
from boxlens.engine.metrics.error_costs import error_costs
from tests.support import SCENES, evaluated, tp_fp_fn

BY_ID = {scene["id"]: scene for scene in SCENES["protocol_scenes"]}


def load(scene, flag="iscrowd", inclusive=False):
    """With `inclusive`, continuous edges become VOC's pixel indices, which keeps every IoU."""

    def side(entries):
        boxes = [[x1 + inclusive, y1 + inclusive, x2, y2] for x1, y1, x2, y2 in (entry["box"] for entry in entries)]
        return {"boxes": boxes, "labels": [entry.get("class", 1) for entry in entries]}

    truth, predictions = scene["truth"], scene["predictions"]
    gt = side(truth) | {flag: [e.get("flagged", False) for e in truth], "area": [e.get("area", np.nan) for e in truth]}
    return boxlens.load(gt, side(predictions) | {"scores": [entry["score"] for entry in predictions]})


def matched(result):
    rows = result.trace().query("id.str.startswith('P')").itertuples()
    return [
        int(row.partner[1:]) - 1 if row.verdict == "tp" else {"ignored": "ignored"}.get(row.verdict) for row in rows
    ]


def measured(evaluator):
    found = {name: scene["measured"][evaluator] for name, scene in BY_ID.items() if evaluator in scene["measured"]}
    return pytest.mark.parametrize(("name", "expected"), found.items(), ids=list(found))


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("scene", SCENES["matching_scenes"], ids=lambda scene: scene["id"])
def test_each_rule(scene, rule):
    data, expected = load(scene), scene["expected"][rule]
    result = boxlens.evaluate(data, rule=rule)
    assert matched(result) == expected["match"]
    assert tp_fp_fn(result) == (expected["tp"], expected["fp"], expected["fn"])
    all_point = Protocol("", "", RULES[rule], plus_one=False, recall_points=None)
    ap = averages(Evaluator(data), all_point, np.array([0.5])).ap[0, 0]
    assert ap == pytest.approx(expected["ap_all_point"], abs=1e-6)
    assert boxlens.evaluate(data).map == pytest.approx(scene["pycocotools_ap50"], abs=1e-6)


@measured("pycocotools")
def test_coco(name, expected):
    # pycocotools' own answer for annotation id 0 is its bug.
    expected = BY_ID[name]["measured"].get("pycocotools_renumbered", expected)
    result = boxlens.evaluate(load(BY_ID[name]))
    numbers = {key: -1 if value is None else value for key, value in result.coco.items()}
    ours = numbers | vars(result.counts) | {"match": matched(result), "ar_at_1": numbers["ar1"]}
    for key, value in expected.items():
        assert ours[key] == pytest.approx(value, abs=1e-6), key


@measured("detectron2_voc")
def test_voc(name, expected):
    data = load(BY_ID[name], "difficult", inclusive=True)
    if devkit := BY_ID[name].get("derived", {}).get("voc_devkit"):
        # The Python ports refuse an IoU equal to the threshold; the devkit accepts it.
        expected = devkit | {"ap_all_point": 1, "ap_11_point": 1}
    voc, voc07 = (boxlens.evaluate(data, protocol=protocol) for protocol in ("voc", "voc07"))
    assert tp_fp_fn(voc) == tp_fp_fn(voc07) == (expected["tp"], expected["fp"], expected["fn"])
    assert (voc.map, voc07.map) == pytest.approx((expected["ap_all_point"], expected["ap_11_point"]), abs=1e-6)


def test_voc_counts_one_more_pixel():
    data = load(BY_ID["plus_one_pixel"])
    assert boxlens.evaluate(data, protocol="voc").trace().iou[0] == 9 / 16
    assert boxlens.evaluate(data).trace().iou[0] == 4 / 9


def test_annotation_id_zero_is_found_and_only_the_twelve_numbers_count_a_label_marked_ignore(tmp_path):
    record = {"image_id": 0, "category_id": 0, "bbox": [0, 0, 10, 10]}
    annotations = [record | {"id": 0}, record | {"id": 1, "bbox": [20, 0, 10, 10], "ignore": 1}]
    (tmp_path / "gt.json").write_text(json.dumps({"images": [{"id": 0}], "annotations": annotations}))
    (tmp_path / "pred.json").write_text(json.dumps([record | {"score": 0.9}]))
    result = boxlens.evaluate(boxlens.load(tmp_path / "gt.json", tmp_path / "pred.json"))
    assert (tp_fp_fn(result), result.map, result.coco["ar100"]) == ((1, 0, 0), 1, 0.5)


def test_the_six_errors_of_tide():
    scene = BY_ID["tide_six_errors"]
    names = {"Cls": "wrong_class", "Loc": "loose", "Both": "loose_wrong_class", "Dupe": "duplicate"}
    names |= {"Bkg": "background", "Miss": "missed", None: "matched"}
    data, tide = load(scene), scene["measured"]["tide"]
    assert list(boxlens.evaluate(data).trace().reason[:8]) == [names[error] for error in tide["error"]]
    expected = {names[error]: gain for error, gain in tide["dap"].items()}
    assert error_costs(evaluated(data)) == pytest.approx(expected, abs=1e-6)


def test_unlike_tide_a_duplicate_is_named_first():
    assert boxlens.evaluate(load(BY_ID["tide_duplicate_at_threshold"])).trace().reason[1] == "duplicate"


@pytest.mark.parametrize("protocol", ["coco", "voc", "voc07"])
def test_a_changed_rule_loses_the_official_name(protocol):
    report = boxlens.evaluate(load(BY_ID["equal_score"]), protocol=protocol, rule="max_iou_wins").to_dict()
    assert report["protocol"].startswith("custom (max_iou_wins")
    assert "coco" not in json.dumps(report).lower()
    assert "voc" not in json.dumps(report).lower()
