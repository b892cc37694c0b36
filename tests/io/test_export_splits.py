"""Written paths mirror the photos, and splits stay splits."""

import json

import pytest
import yaml

from boxlens.io.writers.registry import WRITERS, export
from tests.io import examples
from tests.io.support import labels_at, photo, rows
from tests.io.test_export import by_stem

ROW = "0 0.3 0.3 0.4 0.4\n"
XML = examples.voc_file(examples.voc_object("cat", 20, 10, 100, 50))


def coco(name):
    return examples.coco([(name, "cat", 20, 10, 100, 50)])["boxes.json"]


def with_photos(files, *paths):
    return files | dict.fromkeys(paths, photo(200, 100))


ROBOFLOW = with_photos(
    {"train/labels/a.txt": ROW, "valid/labels/b.txt": ROW, "data.yaml": "names: [cat]"},
    *("train/images/a.jpg", "valid/images/b.jpg"),
)
ULTRALYTICS = with_photos(
    {"labels/train/a.txt": ROW, "labels/val/b.txt": ROW, "data.yaml": "names: [cat]"},
    *("images/train/a.jpg", "images/val/b.jpg"),
)
COCO = {"annotations/instances_train.json": coco("a.jpg"), "annotations/instances_val.json": coco("b.jpg")}
VOC = with_photos(
    {"train/Annotations/a.xml": XML, "val/Annotations/b.xml": XML}, "train/JPEGImages/a.jpg", "val/JPEGImages/b.jpg"
)
ROBOFLOW_COCO = {"train/_annotations.coco.json": coco("a.jpg"), "valid/_annotations.coco.json": coco("b.jpg")}
SOURCES = [ROBOFLOW, ULTRALYTICS, COCO, VOC, ROBOFLOW_COCO]


@pytest.fixture
def written(folder_of):
    return lambda files, format_name: export(labels_at(folder_of(files)), format_name)


@pytest.mark.parametrize(
    ("source", "train", "val"),
    [
        (ROBOFLOW, "train/images", "valid/images"),
        (ULTRALYTICS, "images/train", "images/val"),
        (COCO, "images/train", "images/val"),
        (VOC, "images/train", "images/val"),
        (ROBOFLOW_COCO, "images/train", "images/valid"),
    ],
)
def test_yolo_files_mirror_the_folders_that_data_yaml_names(written, source, train, val):
    files = written(source, "yolo").files
    assert yaml.safe_load(files["data.yaml"]) == {"train": train, "val": val, "nc": 1, "names": {0: "cat"}}
    mirrored = {path.replace("images", "labels") for path in (f"{train}/a.txt", f"{val}/b.txt")}
    assert files.keys() == {*mirrored, "data.yaml", "classes.txt"}


def test_without_splits_data_yaml_has_both_keys_and_says_that_they_are_one(written):
    text = written(examples.coco(examples.LABELS), "yolo").files["data.yaml"]
    assert [yaml.safe_load(text)[key] for key in ("train", "val")] == ["images", "images"]
    assert text.startswith(b"# train and val name the same photos")


def test_a_missing_split_and_photos_in_none_are_said(written):
    result = written(examples.coco([(name, "cat", 1, 1, 9, 9) for name in ("train/a.jpg", "more/b.jpg")]), "yolo")
    assert [words in " ".join(result.notes) for words in ("no val split", "in no split")] == [True, True]


def test_photos_that_would_share_a_label_file_do_not(written):
    result = written(examples.coco([(name, "cat", 1, 1, 9, 9) for name in ("a.jpg", "images/a.jpg")]), "yolo")
    assert {"labels/a.txt", "labels/a-2.txt"} < result.files.keys()


@pytest.mark.parametrize(
    ("source", "names"),
    [
        (ROBOFLOW, ["train/images/a.jpg", "valid/images/b.jpg"]),
        (VOC, ["train/JPEGImages/a.jpg", "val/JPEGImages/b.jpg"]),
        (
            with_photos({"train/labels/a.txt": ROW, "val/labels/b.txt": ROW}, "train/a.jpg", "val/b.jpg"),
            ["train/a.jpg", "val/b.jpg"],
        ),
    ],
)
def test_coco_names_the_photos_and_not_the_label_files(written, source, names):
    assert [image["file_name"] for image in json.loads(written(source, "coco").files["labels.json"])["images"]] == names


def test_a_table_does_not_put_photos_in_cocos_annotations_folder(written):
    assert b"annotations/" not in written(COCO, "csv").files["labels.csv"]


@pytest.mark.parametrize("format_name", WRITERS)
@pytest.mark.parametrize("source", SOURCES)
def test_splits_come_back(written, read, source, format_name):
    data = read(with_photos(dict(written(source, format_name).files), "a.jpg", "b.jpg"))
    assert by_stem(rows(data)) == [(stem, "cat", 20, 10, 100, 50) for stem in "ab"]
