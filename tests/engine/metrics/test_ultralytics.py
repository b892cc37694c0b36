import json

import pytest

import boxlens
from boxlens.core.protocols import PROTOCOLS, named
from tests.support import indoor, scene, tp_fp_fn

BOX, FAR = [0, 0, 10, 10], [20, 0, 30, 10]


@pytest.mark.parametrize(
    ("version", "map50", "map50_95"),
    [
        ("@8.3.0", 0.485157, 0.239499),
        ("@8.4.36", 0.485157, 0.239499),
        ("@8.4.135", 0.309914, 0.147628),
        ("@8.4.190", 0.309914, 0.147628),
        ("", 0.309914, 0.147628),
    ],
)
def test_indoor(version, map50, map50_95):
    found = boxlens.evaluate(indoor(), protocol=f"ultralytics{version}").to_dict()
    expected = {"precision": 0.609296, "recall": 0.359026, "map50": map50, "map50_95": map50_95}
    assert found["ultralytics"] == pytest.approx(expected, abs=5e-7)
    assert found["map"] == pytest.approx(map50, abs=5e-7)
    by_class = found["ultralytics_classes"].values()
    assert sum(each["recall"] for each in by_class) / len(by_class) == pytest.approx(0.359026, abs=5e-7)


@pytest.mark.parametrize(("version", "one_of_two"), [("8.4.36", 0.75), ("8.4.37", 0.495)])
def test_the_end_of_the_curve(version, one_of_two):
    def map50(objects):
        return boxlens.evaluate(scene(objects, [(BOX, 0.9)]), protocol=f"ultralytics@{version}").ultralytics["map50"]

    assert (map50([BOX]), map50([BOX, FAR])) == pytest.approx((0.995, one_of_two))


@pytest.mark.parametrize(("version", "counts"), [("8.4.175", (1, 1, 1)), ("8.4.176", (2, 0, 0))])
def test_a_second_choice_of_object(version, counts):
    data = scene([BOX, [2, 0, 12, 10]], [(BOX, 0.9), ([0.5, 0, 10.5, 10], 0.8)])
    assert tp_fp_fn(boxlens.evaluate(data, protocol=f"ultralytics@{version}")) == counts


def test_versions_compare_as_numbers():
    assert named("ultralytics@8.4.4") == PROTOCOLS["ultralytics@8.4.36"]
    assert named("ultralytics@8.4.100") == PROTOCOLS["ultralytics@8.4.175"]
    assert named("ultralytics@8.10.0") == PROTOCOLS["ultralytics"]


@pytest.mark.parametrize("version", ["", "8", "11", "v8", "7.0.0", "latest", "8.3.0.1"])
def test_a_wrong_version_says_where_to_find_it(version):
    with pytest.raises(boxlens.InputError, match="yolo version"):
        named(f"ultralytics@{version}")


def test_a_crowd_is_left_out_and_excuses_nothing():
    data = scene([BOX, FAR], [(BOX, 0.9), (FAR, 0.8)], iscrowd=[0, 1])
    assert tp_fp_fn(boxlens.evaluate(data)) == (1, 0, 0)
    result = boxlens.evaluate(data, protocol="ultralytics")
    assert tp_fp_fn(result) == (1, 1, 0)
    assert "leaves out crowds" in result.trace().set_index("id").loc["G2", "sentence"]


@pytest.mark.parametrize(("max_dets", "map50"), [(None, 0.745), (0, 0.995), (200, 0.495)])
def test_the_cap_is_on_each_image(max_dets, map50):
    boxes = [[20 * n, 0, 20 * n + 10, 10] for n in range(400)]
    data = scene(boxes, [(box, 1 - n / 1000) for n, box in enumerate(boxes)])
    result = boxlens.evaluate(data, protocol="ultralytics", max_dets=max_dets)
    assert (result.ultralytics["map50"], result.counts.tp) == (pytest.approx(map50), 400)
    assert ("ultralytics_notes" in result.to_dict()) == (max_dets != 0)


def test_which_files_look_like_its_run(tmp_path):
    for folder, row in (("labels", "0 0.5 0.5 0.2 0.2"), ("predict", "0 0.5 0.5 0.2 0.2 0.9")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "porch.txt").write_text(row)
    assert boxlens.load(tmp_path / "labels", tmp_path / "predict").from_ultralytics

    record = {"category_id": 1, "bbox": [0, 0, 10, 10]}
    labels = {"images": [{"id": 7, "file_name": "porch.jpg"}], "categories": [{"id": 1, "name": "cat"}]}
    (tmp_path / "gt.json").write_text(json.dumps(labels | {"annotations": [record | {"id": 1, "image_id": 7}]}))
    for keys, expected in (({"image_id": 7}, False), ({"image_id": "porch", "file_name": "porch.jpg"}, True)):
        (tmp_path / "pred.json").write_text(json.dumps([record | keys | {"score": 0.9}]))
        assert boxlens.load(tmp_path / "gt.json", tmp_path / "pred.json").from_ultralytics == expected
