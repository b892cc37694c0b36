import csv
import io
import json

import pytest
from pycocotools.coco import COCO

import boxlens
from boxlens.features.review.changes import change_list
from boxlens.features.review.corrections import corrected_data, corrected_labels
from boxlens.features.review.decision_log import Entry, Reviewer
from boxlens.features.review.shape import Shape
from boxlens.features.review.suspects import Suspect, SuspectKind, Verdict
from boxlens.io.writers.registry import WRITERS, export
from tests.features.review.support import FIRST, GT, PRED, decide, fix_all, log_of, task_of
from tests.io.support import photo, write
from tests.support import tp_fp_fn


def test_the_fixes_change_the_figures_but_not_what_was_loaded(tmp_path):
    log = fix_all(tmp_path)
    (data,) = log.task.runs.values()
    assert tp_fp_fn(boxlens.evaluate(corrected_data(log, data), iou=0.9)) == (18, 2, 0)
    assert tp_fp_fn(boxlens.evaluate(data, iou=0.9)) == (15, 5, 4)


@pytest.mark.parametrize("format_name", WRITERS)
def test_corrected_labels_leave_no_suspect_in_any_format(tmp_path, format_name):
    labels = corrected_labels(fix_all(tmp_path))
    photos = {image.name: photo() for image in labels.images}
    task = task_of(write(tmp_path / "out", dict(export(labels, format_name).files) | photos))
    assert (task.suspects, len(task.labels.boxes)) == ([], 18)


def test_coco_keeps_everything_that_was_not_touched(tmp_path):
    written = export(corrected_labels(fix_all(tmp_path)), "coco")
    before, after = json.loads(GT.read_text()), json.loads(written.files["labels.json"])
    *untouched, renamed, moved, twin, _, _ = before["annotations"]
    added = {"id": 119, "image_id": 12, "category_id": 3, "bbox": [120, 40, 60, 50], "area": 3000, "iscrowd": 0}
    resized = moved | {"bbox": [120, 40, 60, 50], "area": 3000, "segmentation": []}
    changed = [renamed | {"category_id": 7}, resized, twin, added | {"segmentation": []}]
    assert after == before | {"annotations": untouched + changed}
    assert written.notes == [
        "1 edited box loses its mask, which no longer fits and has to be drawn again.",
        "1 added box has no mask, unlike others in the file.",
    ]
    assert len(COCO(write(tmp_path, written.files) / "labels.json").anns) == 18


def test_a_new_class_on_a_new_image_gets_ids_of_its_own_even_when_that_image_is_not_open(tmp_path):
    (tmp_path / "p.csv").write_text(PRED.read_text() + "new.jpg,cat,0.9,1,1,50,50\n")
    log = log_of(tmp_path, task_of(GT, tmp_path / "p.csv", fixes="as-written"))
    place = Suspect(SuspectKind.SENT, log.task.labels.images[-1], None, shape := Shape("ox", (1, 1, 50, 50)), "")
    log.decide(Entry(place), Verdict.LABEL_WRONG, shape, FIRST)
    after = json.loads(export(corrected_labels(log_of(tmp_path)), "coco").files["labels.json"])
    assert (after["images"][-1], after["categories"][-1]) == (
        {"id": 17, "file_name": "new.jpg"},
        {"id": 8, "name": "ox"},
    )
    assert (after["annotations"][-1]["image_id"], after["annotations"][-1]["category_id"]) == (17, 8)


def test_images_that_were_left_out_of_the_evaluation_are_still_written(tmp_path):
    (tmp_path / "p.csv").write_text("".join(PRED.read_text().splitlines(keepends=True)[:3]))
    labels = corrected_labels(log_of(tmp_path, task_of(GT, tmp_path / "p.csv", fixes="drop-unpaired")))
    assert json.loads(export(labels, "coco").files["labels.json"]) == json.loads(GT.read_text())


def test_the_change_list_has_old_and_new_and_keeps_names_as_text(tmp_path):
    decide(tmp_path, SuspectKind.WRONG_CLASS, reviewer=Reviewer("=cmd()", "b"))
    decide(tmp_path, SuspectKind.MISSING, Verdict.LABEL_RIGHT)
    rows = list(csv.DictReader(io.StringIO(change_list(log_of(tmp_path)).decode("utf-8-sig"))))
    columns = ("image", "id", "change", "status", "old_label", "new_label", "new_x2", "verdict", "reviewer")
    assert [[row[column] for column in columns] for row in rows] == [
        ["class.jpg", "G3", "class", "applied", "cat", "dog", "180", "label_wrong", "'=cmd()"],
        ["missing.jpg", "", "none", "noted", "", "", "", "label_right", "first"],
    ]
