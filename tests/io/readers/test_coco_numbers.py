"""The fast way through plain records gives what the general reader gives, or steps aside."""

import json

import msgspec
import numpy as np
import pytest

from boxlens.io.raw_annotations import indexed
from boxlens.io.readers import coco_numbers
from boxlens.io.readers.coco_columns import Columns
from boxlens.io.readers.coco_numbers import columns_of_list


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(coco_numbers, "_BATCH_BYTES", 300)


def records(seed, count=60, **further):
    rng = np.random.default_rng(seed)
    return [
        {"score": rng.random(), "image_id": int(rng.integers(-3, 2**40)), "category_id": int(rng.integers(5))}
        | {"bbox": [int(rng.integers(500)), *(rng.random(3) * 10.0 ** rng.integers(-8, 8)).tolist()], **further}
        for _ in range(count)
    ]


@pytest.mark.parametrize("style", [{}, {"indent": 2}, {"separators": (",", ":")}])
@pytest.mark.parametrize("further", [{}, {"id": 7, "area": 2.5, "iscrowd": 1, "segmentation": []}])
@pytest.mark.parametrize("count", [1, 60])
def test_the_columns_are_those_of_the_general_reader(style, further, count):
    text = f" {json.dumps(records(count, count, **further), **style)}\r\n".encode()
    general = Columns(msgspec.json.decode(text, type=list[msgspec.Raw]))
    fast = Columns.of_numbers(columns_of_list(memoryview(text)))
    for name in ("bbox", "score", "area", "mask_area", "image_ids", "category_ids"):
        np.testing.assert_array_equal(getattr(fast, name), getattr(general, name))
    assert list(fast.further.get("iscrowd", ())) == general.further.get("iscrowd", [])


def test_there_is_room_for_a_list_of_the_shortest_records():
    text = json.dumps([{"image_id": 1, "category_id": 1, "bbox": [0, 0, 1, 1]}] * 500, separators=(",", ":"))
    assert columns_of_list(memoryview(text.encode()))["bbox"].tolist() == [[0, 0, 1, 1]] * 500


@pytest.mark.parametrize("row", [0, 31, 59])
@pytest.mark.parametrize(
    "odd",
    [
        {"image_id": "7"},
        {"image_id": 2**53 + 1},
        {"category_id": 1.5},
        {"category_id": True},
        {"score": None},
        {"bbox": [1, 2, 3]},
        {"segmentation": [[1, 2, 3, 4, 5, 6]]},
        {"note": "}, {" * 200},
    ],
)
def test_one_other_record_leaves_the_file_to_the_general_reader(row, odd):
    content = records(0)
    content[row] |= odd
    assert columns_of_list(memoryview(json.dumps(content).encode())) is None


@pytest.mark.parametrize("ending", ["", ",]", "] []", ", 5]"])
def test_a_list_that_does_not_end_well_is_not_taken(ending):
    assert columns_of_list(memoryview((json.dumps(records(0))[:-1] + ending).encode())) is None


@pytest.mark.parametrize("span", [5, 300, 2**50])
def test_an_array_of_ids_is_numbered_as_a_list_is(span):
    ids = np.random.default_rng(0).integers(-2, span, 200)
    (distinct, index), (wanted, wanted_index) = indexed(ids), indexed(ids.tolist())
    assert (distinct, index.tolist()) == (wanted, wanted_index.tolist())
    assert {*map(type, distinct)} == {int}
