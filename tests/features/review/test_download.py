"""A source that changes on disk during a review: the download holds both the edit and the fixes."""

import json
import os
from pathlib import Path

import pytest

from boxlens.features.review.download import SourceWatcher
from boxlens.features.review.shape import Shape
from boxlens.io.writers.registry import WRITERS
from tests.features.review.support import (
    GT,
    alone,
    corrected_rows,
    fix_all,
    fix_label,
    label_rows,
    log_of,
    statuses,
    task_of,
    write_labels,
)
from tests.features.review.test_edits import Browser, unlabelled
from tests.features.review.test_placement import CAT, CAT_AS_DOG, DOG, OTHERS, OX, moved
from tests.io import examples
from tests.io.support import photo, write, zipped
from tests.support import ROOT


def download_of(log):
    return SourceWatcher(log.task).download(log)


def read_back(folder, download, format_name):
    photos = {image.name: photo() for image in download.log.task.labels.images}
    return label_rows(alone(write(folder, dict(download.export(format_name).files) | photos)).labels)


@pytest.fixture
def source(tmp_path):
    return write(tmp_path, {"labels.json": GT.read_bytes()}) / "labels.json"


@pytest.mark.parametrize("format_name", WRITERS)
def test_edits_to_a_coco_source_and_the_fixes_are_both_written_in_every_format(tmp_path, source, format_name):
    log = fix_all(tmp_path, task_of(source))
    expected, content = corrected_rows(log), json.loads(GT.read_text())
    first, second, _, *rest = content["annotations"]
    added = {"id": 119, "image_id": 11, "category_id": 7, "bbox": [150, 5, 20, 20]}
    content["annotations"] = [added, *rest, first | {"category_id": 7}, second | {"bbox": [61, 10, 40, 40]}]
    source.write_text(json.dumps(content))
    gone = [("right1", "cat", 10, 10, 50, 50), ("right1", "dog", 60, 10, 100, 50), ("right2", "cat", 10, 10, 50, 50)]
    new = [("right1", "dog", 10, 10, 50, 50), ("right1", "dog", 61, 10, 101, 50), ("right2", "dog", 150, 5, 170, 25)]
    download = download_of(log)
    assert (download.has_changed, statuses(download.log)) == (True, ["applied"] * 5)
    assert read_back(tmp_path / "out", download, format_name) == sorted({*expected, *new} - {*gone})


def test_a_changed_class_is_kept_even_if_the_files_size_and_date_are_not_changed(tmp_path, source):
    log, before = fix_all(tmp_path, task_of(source)), source.stat()
    source.write_text(GT.read_text().replace('"category_id": 3', '"category_id": 7', 1).replace("Made-up", "Altered"))
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
    written = json.loads(download_of(log).export("coco").files["labels.json"])
    assert written["info"] == {"description": "Altered boxes"}
    assert [written["annotations"][index]["category_id"] for index in (0, 14)] == [7, 7]


@pytest.mark.parametrize("packed", [False, True], ids=["folder", "zip"])
@pytest.mark.parametrize("writer", examples.WRITERS)
def test_any_source_is_read_again_and_a_fix_of_a_changed_label_is_named_and_not_applied(tmp_path, writer, packed):
    def save(rows):
        folder = write(write_labels(tmp_path / "set", rows, writer), {f"{row[0]}.jpg": photo() for row in rows})
        (tmp_path / "set.zip").write_bytes(zipped({file.name: file.read_bytes() for file in folder.iterdir()}))
        return tmp_path / "set.zip" if packed else folder

    task = alone(save([*OTHERS, CAT, DOG]))
    for old, new in ((CAT, CAT_AS_DOG), (DOG, None), (None, OX)):
        fix_label(tmp_path, task, old, new)
    log = log_of(tmp_path, task)
    assert not download_of(log).has_changed
    edited = [*OTHERS[1:], ("new", "ant", 5, 5, 25, 25), moved(DOG)]
    save([*edited, CAT])
    download = download_of(log)
    assert statuses(download.log) == ["applied", "label changed", "applied"]
    assert corrected_rows(download.log) == sorted([*edited, CAT_AS_DOG, OX])


@pytest.mark.parametrize("format_name", WRITERS)
@pytest.mark.parametrize("content", [None, '{"annotations": ['], ids=["deleted", "half written"])
def test_a_source_that_cannot_be_read_again_still_gives_the_fixes(tmp_path, source, content, format_name):
    log = fix_all(tmp_path, task_of(source))
    source.write_text(content) if content else source.unlink()
    download = download_of(log)
    assert "labels.json" in download.unreadable
    assert read_back(tmp_path / "out", download, format_name) == corrected_rows(log)
    assert "Only images, classes and boxes" in download.export(format_name).notes[0]


@pytest.mark.parametrize("format_name", WRITERS)
@pytest.mark.parametrize("name", ["bdd100k", "createml", "hf-parquet", "ultralytics-ndjson"])
def test_fixes_to_json_records_are_downloaded_in_every_format(tmp_path, name, format_name):
    case = ROOT / "tests/cases" / name
    gt = case / json.loads((case / "case.json").read_text())["gt"]
    images = task_of(gt, case / "pred.csv").labels.images
    photos = {f"{Path(image.name).stem}.jpg": photo(*map(int, image.size or (640, 480))) for image in images}
    task = task_of(gt, case / "pred.csv", images=write(tmp_path / "photos", photos))
    gone, renamed, *others = label_rows(task.labels)
    new = (renamed[0], "ox", 1, 2, 30, 40)
    fix_label(tmp_path, task, gone)
    fix_label(tmp_path, task, renamed, new)
    files = dict(download_of(log_of(tmp_path, task)).export(format_name).files)
    assert label_rows(alone(write(tmp_path / "out", files | photos)).labels) == sorted([new, *others])


@pytest.mark.parametrize("format_name", WRITERS)
def test_labels_drawn_where_there_were_none_are_downloaded(tmp_path, format_name):
    photos = {f"{image.name.removesuffix('.jpg')}.jpg": photo() for image in task_of().labels.images}
    browser = Browser(tmp_path, unlabelled(images=write(tmp_path / "photos", photos)))
    image = next(iter(browser.task.runs.values())).images[0].name
    browser.put(image, "new", Shape("ox", (1.0, 2.0, 30.0, 40.0)))
    files = dict(download_of(browser.log).export(format_name).files)
    assert label_rows(alone(write(tmp_path / "out", files | photos)).labels) == [(Path(image).stem, "ox", 1, 2, 30, 40)]


def test_an_unrelated_set_saved_over_the_source_gets_no_fix(tmp_path):
    task = alone(write_labels(tmp_path / "set", [*OTHERS, CAT]))
    fix_label(tmp_path, task, None, OX)
    log = log_of(tmp_path, task)
    write_labels(tmp_path / "set", rows := [moved(row, 70) for row in (CAT, *OTHERS)])
    download = download_of(log)
    assert (corrected_rows(download.log), statuses(download.log)) == (rows, ["label changed"])
