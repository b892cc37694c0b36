"""Which images and classes of the two sides are the same."""

import pytest

from tests.io import examples
from tests.io.support import counts, only_warning, photo, read_alone, refused, rows, under, zipped

LABEL, PREDICTION = "cat 10 20 40 60", "cat 0.9 10 20 40 60"


def table(*images):
    return examples.csv([(image, "cat", 10, 20, 40, 60) for image in images])


def predicted_images(data):
    return [row[0] for row in rows(data, "pred")]


@pytest.mark.parametrize(
    ("name", "stem"),
    [
        ("clip.v2.jpg", "clip.v2"),
        ("C:\\photos\\yard.jpg", "yard"),
        ("/home/ann/yard.JPG", "yard"),
        ("Yard.jpg", "yard"),
        ("42", "0042"),
        ("cafe\u0301.jpg", "caf\xe9"),
        ("yard_jpg.rf.0a1b2c3d.jpg", "yard"),
        ("license_plate_1.jpg", "license_plate_1"),
        ("license.jpg", "license"),
        ("readme2.jpg", "readme2"),
        ("test.jpg", "test"),
        ("street_names.jpg", "street_names"),
    ],
)
def test_a_name_finds_its_file(load, name, stem):
    data = load(table(name, "clip.jpg"), {f"{stem}.txt": PREDICTION, "clip.txt": ""})
    assert (counts(data), len(data.images), data.warnings) == ((1, 0, 1), 2, [])
    assert predicted_images(data) != ["clip.jpg"]


def test_folders_tell_repeated_names_apart(load):
    data = load(table("day\\1.jpg", "night/1.jpg"), {"run/night/1.txt": PREDICTION, "run/day/1.txt": ""})
    assert predicted_images(data) == ["night/1.jpg"]


def test_extensions_tell_repeated_stems_apart(load):
    pred = examples.csv([("a.png", "cat", 1, 2, 3, 4, 0.9)])
    assert predicted_images(load(table("a.jpg", "a.png"), pred)) == ["a.png"]


def test_a_name_that_fits_two_images_is_refused(load):
    with refused("1 could be paired with day/1.jpg, night/1.jpg"):
        load(table("day/1.jpg", "night/1.jpg"), {"1.txt": PREDICTION})


def test_two_data_sets_pair_by_name_and_not_by_id(load):
    data = load(examples.coco(examples.LABELS), examples.coco(examples.PREDICTIONS[::-1]))
    assert counts(data) == examples.COUNTS


def test_two_small_files_are_of_the_one_photo_whatever_their_names(load):
    data = load({"labels.txt": LABEL}, {"predictions.txt": PREDICTION}, {"cow.jpg": photo()})
    assert (predicted_images(data), counts(data), data.warnings) == (["cow.jpg"], (1, 0, 0), [])


def test_two_files_named_after_different_images_are_paired_aloud(load):
    only_warning(load({"01.txt": LABEL}, {"02.txt": PREDICTION}), "01 and 02 were taken to be one image")


@pytest.mark.parametrize("as_zip", [False, True])
def test_clutter_and_notes_are_skipped(folder_of, as_zip):
    junk = ["__MACOSX/a.txt", "._a.txt", ".DS_Store", "Thumbs.db", "README.roboflow.txt", "LICENSE.txt"]
    files = {"a.txt": LABEL, "train.txt": "images/a.jpg", **dict.fromkeys(junk, b"\x00\x05\x16\x07\xff")}
    folder = folder_of({"all.zip": zipped(files), **under("all", files)})
    data = read_alone("gt", folder / ("all.zip" if as_zip else "all"))
    assert (rows(data), data.warnings) == ([("a", "cat", 10, 20, 40, 60)], [])


def test_classes_pair_by_name_whatever_their_numbers(load):
    gt = {"a.txt": "0 10 20 40 60", "classes.txt": "cat\ndog"}
    assert counts(load(gt, {"a.txt": "1 0.9 10 20 40 60", "classes.txt": "dog\ncat"})) == (1, 0, 0)


def test_a_side_without_names_borrows_the_others(load):
    data = load({"a.txt": "1 10 20 40 60"}, {"a.txt": "1 0.9 10 20 40 60", "classes.txt": "cat\ndog"})
    assert (data.classes, counts(data)) == (("dog",), (1, 0, 0))


def test_classes_whose_names_are_digits_stay_names(load):
    gt = examples.coco([("a.jpg", "1", 0, 0, 5, 5), ("a.jpg", "0", 10, 20, 40, 60)])
    assert counts(load(gt, {"a.txt": "1 0.9 0 0 5 5"})) == (1, 0, 1)
    assert counts(load(gt, {"a.txt": "1 0.9 10 20 40 60"}, pred_fix="keep-ids")) == (1, 0, 1)


def test_numbers_against_names_ask_for_a_list(load):
    with refused("its classes are numbers (0)", "names (cat)", "--pred-names"):
        load({"a.txt": LABEL}, {"a.txt": "0 0.9 10 20 40 60"})
