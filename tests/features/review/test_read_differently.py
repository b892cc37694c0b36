"""Reviews of files that version 0.1.0 read differently. That version made the database, on these very files."""

import json
import shutil

import pytest

from boxlens.features.review.changes import changes
from boxlens.features.review.corrections import corrected_labels
from boxlens.io.writers.registry import export
from tests.features.review.support import FIXTURE, alone, corrected_rows, fix_label, label_rows, log_of
from tests.io.readers.test_coco import data_set, record
from tests.io.support import write

FOLDER = FIXTURE.with_name("schema-1-shapes")
BIRD = ("a", "bird", 150, 10, 190, 50)


@pytest.mark.parametrize(
    ("name", "statuses", "others"),
    [
        # On a part that spans its group, on `__ignore__`, and on a plain label after them.
        ("labelme", ["label changed", "already done", "applied"], [("a", "cat", 10, 10, 90, 60)]),
        # On a part of a group, and on a crowd.
        ("cvat", ["label changed", "applied"], [("a", "cat", 10, 10, 90, 60)]),
        # On a label after an object with two boxes.
        ("voc", ["applied"], [("a", "cat", 10, 10, 40, 60), ("a", "cat", 60, 10, 90, 60)]),
        # On a rotated box, which is then deleted, and on one whose `bbox` holds corners.
        ("coco", ["applied", "applied"], []),
        # On a label after a box in a `labels` result, and a box added to an image that was named in base64.
        ("label-studio", ["applied", "applied"], [("a", "cat", 10, 10, 40, 60), ("a", "owl", 1, 2, 8, 9)]),
    ],
)
def test_old_decisions_are_shown_and_change_only_their_own_label(tmp_path, name, statuses, others):
    shutil.copyfile(FOLDER / "reviews.sqlite", tmp_path / "reviews.sqlite")
    for _ in ("carried over", "read again"):
        log = log_of(tmp_path, alone(FOLDER / name))
        assert [change.status for change in changes(log)] == statuses
        assert corrected_rows(log) == [BIRD, *others]


@pytest.mark.parametrize("format_name", ["coco", "voc", "csv"])
def test_a_merged_object_is_corrected_and_written_as_one(tmp_path, format_name):
    task = alone(FOLDER / "labelme")
    fix_label(tmp_path, task, ("a", "cat", 10, 10, 90, 60), ("a", "lynx", 10, 10, 95, 60))
    written = export(corrected_labels(log_of(tmp_path, task)), format_name)
    again = alone(write(tmp_path / "out", written.files))
    assert label_rows(again.labels) == [("a", "dog", 150, 10, 190, 50), ("a", "lynx", 10, 10, 95, 60)]


def test_moved_coco_boxes_read_back_as_they_were_drawn(tmp_path):
    turned, odd = record(attributes={"rotation": 90}), {"image_id": 1, "bbox": []}
    files = data_set(turned, record(category=2, bbox_mode=0), odd, turned | {"bbox": [110, 20, 30, 40]})
    task = alone(write(tmp_path / "gt", files))
    fix_label(tmp_path, task, ("a", "cat", 5, 25, 45, 55), ("a", "cat", 5, 25, 50, 55))
    fix_label(tmp_path, task, ("a", "dog", 10, 20, 30, 40), ("a", "dog", 10, 20, 35, 40))
    log = log_of(tmp_path, task)
    written = export(corrected_labels(log), "coco").files
    assert label_rows(alone(write(tmp_path / "out", written)).labels) == corrected_rows(log)
    assert json.loads(written["gt.json"])["annotations"][2:] == files["gt.json"]["annotations"][2:]


@pytest.mark.parametrize(
    ("name", "statuses", "kept"),
    [
        # The second has no area, and the third crosses itself.
        ("rotated", ["applied", "left out", "applied"], []),
        ("polygons", ["applied", "applied"], []),
        # The brush mask before the box was not read then.
        ("brush", ["applied"], [("a", "cat", 10, 20, 14, 23)]),
        # A mask, an ellipse, and a rotated box with no area.
        ("cvat", ["applied", "applied", "left out"], []),
    ],
)
def test_old_deletions_of_every_shape_are_shown(tmp_path, name, statuses, kept):
    folder = FIXTURE.with_name("schema-1-masks")
    shutil.copyfile(folder / "reviews.sqlite", tmp_path / "reviews.sqlite")
    log = log_of(tmp_path, alone(folder / name))
    assert ([change.status for change in changes(log)], corrected_rows(log)) == (statuses, kept)
