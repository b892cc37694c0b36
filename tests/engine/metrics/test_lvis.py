import json

import pytest

import boxlens
from tests.support import real, rows_by_id, scene, tp_fp_fn

NAMES = ("cat", "dog", "owl", "yak")


@pytest.fixture
def files(tmp_path):
    """A cat and a dog are labelled, but not every dog. There is no owl, and nobody looked for a yak."""
    image = {"id": 1, "file_name": "a.jpg", "neg_category_ids": [3], "not_exhaustive_category_ids": [2]}
    labels = {
        "images": [image],
        "categories": [{"id": n, "name": name, "frequency": "fcrr"[n - 1]} for n, name in enumerate(NAMES, 1)],
        "annotations": [{"id": n, "image_id": 1, "category_id": n, "bbox": [20 * n, 0, 10, 10]} for n in (1, 2)],
    }
    results = [{"category_id": n, "bbox": [100, 0, 10, 10], "score": 0.9} for n in (1, 2, 3, 4)]
    results += [{"category_id": n, "bbox": [20 * n, 0, 10, 10], "score": 0.8} for n in (1, 2)]
    (tmp_path / "gt.json").write_text(json.dumps(labels))
    (tmp_path / "pred.json").write_text(json.dumps([each | {"image_id": 1} for each in results]))
    return tmp_path / "gt.json", tmp_path / "pred.json"


def test_its_lists_choose_the_protocol_and_an_ignored_prediction_says_why(files):
    data = boxlens.load(*files)
    result, rows = boxlens.evaluate(data), rows_by_id(data)
    assert (result.protocol, tp_fp_fn(result), result.counts.ignored) == ("lvis", (2, 2, 0), 2)
    assert [result.lvis[key] for key in ("ap_frequent", "ap_common", "ap_rare")] == [0.5, 1, None]
    assert [rows[f"P{n}"].reason for n in range(1, 5)] == ["background", "not_exhaustive", "background", "unchecked"]
    assert "not every dog on this image is labelled" in rows["P2"].sentence
    assert "nobody checked this image for the class yak" in rows["P4"].sentence
    assert tp_fp_fn(boxlens.evaluate(data, protocol="coco")) == (2, 4, 0)


@pytest.mark.parametrize(
    ("settings", "counts"),
    [
        ({"conf": 0.85}, (0, 2, 2, 2)),
        ({"rule": "optimal_count"}, (2, 2, 0, 2)),
        ({"classes": ["dog", "yak"]}, (1, 0, 0, 2)),
        ({"class_map": {"dog": "hound"}}, (2, 2, 0, 2)),
        ({"where": ["class=dog"]}, (1, 0, 0, 1)),
        ({"nms": "greedy_0.5"}, (2, 2, 0, 2)),
    ],
)
def test_the_lists_hold_under_other_settings(files, settings, counts):
    result = boxlens.evaluate(boxlens.load(*files), **settings)
    assert (*tp_fp_fn(result), result.counts.ignored) == counts


@pytest.mark.parametrize(("ignore", "ap"), [(0, 0.5), (1, None)])
def test_a_crowd_is_an_object_unless_it_is_also_marked_ignore(files, ignore, ap):
    labels = json.loads(files[0].read_text())
    labels["annotations"][0] |= {"iscrowd": 1, "ignore": ignore}
    files[0].write_text(json.dumps(labels))
    assert boxlens.evaluate(boxlens.load(*files)).lvis["ap_frequent"] == ap


def test_a_list_that_is_none_is_refused(files):
    files[0].write_text(files[0].read_text().replace('"neg_category_ids": [3]', '"neg_category_ids": "3"'))
    with pytest.raises(boxlens.InputError, match="list of category ids in neg_category_ids"):
        boxlens.load(*files)


def test_other_labels_count_as_complete():
    result = boxlens.evaluate(scene([[0, 0, 9, 9]], [([0, 0, 9, 9], 0.9), ([0, 0, 9, 9], 0.9, "dog")]), protocol="lvis")
    assert tp_fp_fn(result) == (1, 1, 0)
    assert "lack LVIS's lists" in result.to_dict()["lvis_notes"][0]


def test_a_hundred_lvis_images():
    boxes, masks = (
        boxlens.load(real("lvis-100") / "gt.json", real("lvis-100") / f"pred-{kind}.json")
        for kind in ("boxes", "masks")
    )
    found = boxlens.evaluate(boxes).lvis
    figures = [found[key] for key in ("ap", "ap50", "ap_common", "ap_frequent")]
    assert figures == pytest.approx([0.416338, 0.584263, 0.418942, 0.418466], abs=5e-7)
    assert boxlens.evaluate(masks).lvis["ap"] == pytest.approx(0.335397, abs=5e-7)
    by_coco = [boxlens.evaluate(data, protocol="coco").coco["ap"] for data in (boxes, masks)]
    assert by_coco == pytest.approx([0.376221, 0.301779], abs=5e-7)
