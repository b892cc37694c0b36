"""The open tables keep every column by name, and hold no cache."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

import boxlens
from boxlens.core.boxes import Boxes
from boxlens.core.images import ImageInfo, Images
from boxlens.core.nms_settings import Suppression
from boxlens.core.table import object_column
from tests.io.examples import COUNTS, LABELS, PHOTOS, PREDICTIONS, coco
from tests.io.support import write, zipped
from tests.support import evaluated, scene, tp_fp_fn

BOX = [0, 0, 10, 10]


def with_everything(boxes):
    rows = np.arange(len(boxes))
    return replace(
        boxes,
        corners=np.ones((len(rows), 4, 2)) * rows[:, None, None],
        mask=object_column([f"mask {row}" for row in rows]),
        track=rows + 7,
        fields={"occlusion": rows / 2, "colour": object_column([f"colour {row}" for row in rows])},
    )


def assert_are_rows(boxes, rows):
    assert boxes.corners[:, 0, 0].tolist() == rows
    assert boxes.mask.tolist() == [f"mask {row}" for row in rows]
    assert boxes.track.tolist() == [row + 7 for row in rows]
    assert boxes.fields["occlusion"].tolist() == [row / 2 for row in rows]
    assert boxes.fields["colour"].tolist() == [f"colour {row}" for row in rows]


@pytest.mark.parametrize("rows", [slice(1, None), np.array([1, 2]), np.array([False, True, True])], ids=str)
def test_selecting_rows_keeps_every_column(rows):
    assert_are_rows(with_everything(Boxes.from_xyxy([BOX] * 3, 0, 0))[rows], [1, 2])


def test_the_columns_pass_through_suppression():
    data = scene([BOX], [(BOX, 0.5), (BOX, 0.9), ([50, 50, 60, 60], 0.7)])
    after = evaluated(replace(data, pred=with_everything(data.pred)), nms=Suppression()).on_image(0).data
    assert_are_rows(after.pred, [1, 2])
    assert_are_rows(after.suppressed.boxes, [0])


def test_a_column_that_one_table_lacks_is_filled_with_missing_values():
    plain = Boxes.from_xyxy([BOX], 0, 0)
    full = with_everything(plain)
    full = replace(full, fields={**full.fields, "count": np.array([3]), "seen": np.array([True])})
    both = plain.followed_by(full)
    assert (both.track.tolist(), both.mask.tolist(), np.isnan(both.corners[0]).all()) == (
        [-1, 7],
        [None, "mask 0"],
        True,
    )
    assert [both.fields[name].tolist() for name in ("count", "seen")] == [[None, 3], [None, True]]
    assert np.isnan(both.fields["occlusion"]).tolist() == [True, False]


def test_numbers_stay_numbers_beside_text():
    plain = Boxes.from_xyxy([BOX], 0, 0)
    first, second = (replace(plain, fields={"level": np.array([value])}) for value in (2.5, "high"))
    assert first.followed_by(second).fields["level"].tolist() == [2.5, "high"]


def test_an_image_comes_back_as_it_went_in():
    rows = [ImageInfo("a"), ImageInfo("b.jpg", (4, 3), None, "7", True, 0, "clip", 0, {"light": "night"})]
    images = Images.from_rows(rows)
    assert list(images) == rows
    assert [dict(image.fields) for image in images.select(np.array([1, 0]))] == [{"light": "night"}, {"light": None}]
    assert images.find("b") == 1


def test_a_changed_copy_is_evaluated_afresh():
    data = scene([BOX], [(BOX, 0.9)])
    assert tp_fp_fn(boxlens.evaluate(data)) == (1, 0, 0)
    assert tp_fp_fn(boxlens.evaluate(replace(data, pred=data.pred[:0]))) == (0, 0, 1)


@pytest.mark.parametrize("photos", ["photos", "photos.zip"])
def test_an_evaluated_data_set_can_be_pickled_with_its_photos(tmp_path, photos):
    files = {"gt.json": coco(LABELS)["boxes.json"], "pred.json": coco(PREDICTIONS)["boxes.json"]}
    write(tmp_path, files | {"photos.zip": zipped(PHOTOS)} | {f"photos/{name}": each for name, each in PHOTOS.items()})
    data = boxlens.load(tmp_path / "gt.json", tmp_path / "pred.json", tmp_path / photos)
    picture = boxlens.evaluate(data).draw()
    again = boxlens.evaluate(pickle.loads(pickle.dumps(data)))
    assert (tp_fp_fn(again), again.draw().tobytes()) == (COUNTS, picture.tobytes())


def test_a_data_set_with_warnings_can_be_pickled():
    data = boxlens.load([BOX] * 3, [[*BOX, 0.5]] * 3)
    assert pickle.loads(pickle.dumps(data)).warnings == data.warnings != []
