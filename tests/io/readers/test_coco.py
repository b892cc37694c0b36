import pytest

import boxlens
from boxlens.io.pairing.classes import COCO_IDS
from tests.io.support import counts, only_warning, photo, refused, rows

BOX = [10, 20, 30, 40]


def record(image=1, category=1, bbox=BOX, **more):
    return {"image_id": image, "category_id": category, "bbox": bbox, **more}


def data_set(*records, images=None, categories=None):
    images, categories = images or {1: "a.jpg"}, categories or {1: "cat", 2: "dog"}
    content = {
        "images": [{"id": key, "file_name": name, "width": 200, "height": 100} for key, name in images.items()],
        "categories": [{"id": key, "name": name} for key, name in categories.items()],
        "annotations": list(records),
    }
    return {"gt.json": content}


def results(*records):
    return {"predictions.json": [{"score": 0.9} | each for each in records]}


def test_bbox_is_left_top_width_height_in_float_pixels_from_zero(read):
    data = read(data_set(record(bbox=[0, 0.5, 10.25, 20], area=77, segmentation=[[0, 0, 99, 0, 99, 99]])))
    assert rows(data) == [("a.jpg", "cat", 0, 0.5, 10.25, 20.5)]
    assert (data.images[0].size, data.gt.size_area.tolist()) == ((200, 100), [77])


def test_results_borrow_the_names_of_images_and_classes(load):
    data = load(data_set(record(category=2)), results(record(category=2)))
    assert rows(data, "pred") == [("a.jpg", "dog", 10, 20, 40, 60, 0.9)]


def test_results_may_be_empty(load):
    data = load(data_set(record()), results())
    assert (counts(data), data.warnings) == ((0, 0, 1), [])


def test_a_crowd_is_never_a_miss_and_predictions_inside_it_are_ignored(load):
    crowds = [record(bbox=box, iscrowd=1) for box in ([0, 0, 100, 100], [150, 0, 50, 50])]
    result = boxlens.evaluate(
        load(data_set(*crowds), results(record(), record(bbox=[1, 1, 5, 5])), gt_fix="as-written")
    )
    assert (result.counts.fp, result.counts.fn, result.counts.ignored) == (0, 0, 2)


@pytest.mark.parametrize(
    ("more", "crowd"),
    [({}, False), *(({"iscrowd": v}, False) for v in (None, 0, "0")), *(({"iscrowd": v}, True) for v in ("1", True))],
)
def test_iscrowd_may_be_absent_null_or_quoted(read, more, crowd):
    assert read(data_set(record(**more))).gt.crowd.tolist() == [crowd]


@pytest.mark.parametrize("key", [0, "0", "a7f", 2**70])
def test_ids_may_be_zero_or_text(load, key):
    gt = data_set(record(key, key, id=key), images={key: "a.jpg"}, categories={key: "cat"})
    data = load(gt, results(record(key, key)))
    assert (rows(data, "pred")[0][:2], counts(data), data.warnings) == (("a.jpg", "cat"), (1, 0, 0), [])


def test_annotation_ids_may_repeat(read):
    assert len(read(data_set(record(id=1), record(category=2, id=1))).gt) == 2


@pytest.mark.parametrize(
    ("key", "noun", "field"), [("images", "image", "file_name"), ("categories", "category", "name")]
)
def test_one_id_for_two_things_is_refused(read, key, noun, field):
    files = data_set(record())
    files["gt.json"][key].append({"id": 1, field: "other"})
    with refused("gt.json", f"{noun} id 1 is used twice"):
        read(files)


def test_numbers_may_be_quoted(load):
    data = load(data_set(record()), results(record("1", "1", ["10", "20.0", "3e1", "40"], score="0.5")))
    assert rows(data, "pred") == [("a.jpg", "cat", 10, 20, 40, 60, 0.5)]


def test_boxes_on_an_unlisted_image_are_kept_aloud(read):
    data = read(data_set(record(), record(image=7)))
    assert len(data.gt) == 2
    only_warning(data, "1 image id that it does not list (7)")


def test_ids_0_to_79_meet_the_official_ids(load):
    gt = data_set(record(category=1), record(category=90), categories={key: f"c{key}" for key in COCO_IDS})
    data = load(gt, results(record(category=0), record(category=79)))
    assert counts(data) == (2, 0, 0)
    only_warning(data, "the class id 0 is not in the class list (1 to 90)", "0 is c1")


def test_official_ids_meet_a_list_of_80(load):
    gt = {"1.txt": "79 10 20 40 60", "classes.txt": "\n".join(f"c{number}" for number in range(80))}
    data = load(gt, results(record(category=90)))
    assert counts(data) == (1, 0, 0)
    only_warning(data, "COCO's official ids", "90 is c79")


def test_roboflows_parent_category_is_no_class(load):
    gt = data_set(record(category=1), categories={0: "pets", 1: "cat", 2: "dog"})
    data = load(gt, {"a.txt": "0 0.125 0.4 0.15 0.4 0.9", "data.yaml": "names: [cat, dog]"})
    assert (data.classes, counts(data), data.warnings) == (("cat",), (1, 0, 0), [])


@pytest.mark.parametrize(("name", "stem"), [("yard.jpg", "yard"), ("0042.jpg", 42), ("val/clip.v2.png", "clip.v2")])
def test_ultralytics_image_id_is_the_file_stem(load, name, stem):
    data = load(data_set(record(), images={1: name, 2: "b.jpg"}), results(record(stem), record("b")))
    assert [row[0] for row in rows(data, "pred")] == [name, "b.jpg"]


def test_ultralytics_file_name_tells_equal_stems_apart(load):
    gt = data_set(record(), images={1: "7.png", 7: "7.jpg"})
    assert rows(load(gt, results(record(7, file_name="7.png"))), "pred")[0][0] == "7.png"


@pytest.mark.parametrize(("labelled", "predicted"), [((0, 1), (1, 2)), ((1, 2), (0, 1))])
def test_ultralytics_categories_count_from_one_or_from_zero(load, labelled, predicted):
    gt = data_set(*(record(category=key) for key in labelled), categories=dict(zip(labelled, "ab", strict=True)))
    data = load(gt, results(*(record(category=key) for key in predicted)))
    assert counts(data) == (2, 0, 0)
    only_warning(data, "is not in the class list", "--pred-fix keep-ids")


def test_splits_with_a_file_each_keep_their_own_ids(read):
    train, valid = data_set(record()), data_set(record(), categories={1: "dog"})
    files = {"train/_a.json": train["gt.json"], "valid/_a.json": valid["gt.json"]}
    data = read(files | {"train/a.jpg": photo(), "valid/a.jpg": photo()})
    assert [row[:2] for row in rows(data)] == [("train/a.jpg", "cat"), ("valid/a.jpg", "dog")]
    assert [image.photo.name for image in data.images] == ["train/a.jpg", "valid/a.jpg"]
