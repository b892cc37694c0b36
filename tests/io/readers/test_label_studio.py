import pytest

from tests.io.examples import rectangle
from tests.io.support import counts, only_warning, photo, refused, rows

BOX = (20, 10, 60, 30)
CAT, DOG = ({"result": [rectangle(name, *BOX)]} for name in ("cat", "dog"))
GUESS = {"result": [rectangle("dog", *BOX, 0.8)]}


def export(data=None, **submissions):
    return {"export.json": [{"data": data or {"image": "a.jpg"}, **(submissions or {"annotations": [CAT]})}]}


def test_values_are_percentages_of_the_size_on_the_result(read):
    value = {"x": 10, "y": 20, "width": 30, "height": 40, "rectanglelabels": ["cat"]}
    result = {"type": "rectanglelabels", "original_width": 50, "original_height": 400, "value": value}
    assert rows(read(export(annotations=[{"result": [result]}]))) == [("a.jpg", "cat", 5, 80, 20, 240)]


@pytest.mark.parametrize("data", [{"img": "a.jpg"}, {"note": "sunny", "n": 3, "photo": "a.jpg"}])
def test_the_key_of_the_image_depends_on_the_project(read, data):
    assert rows(read(export(data))) == [("a.jpg", "cat", *BOX)]


def test_one_export_gives_both_sides(load):
    files = export(annotations=[CAT], predictions=[GUESS])
    data = load(files, files)
    assert (rows(data), rows(data, "pred")) == ([("a.jpg", "cat", *BOX)], [("a.jpg", "dog", *BOX, 0.8)])


def test_an_empty_task_has_no_size_until_a_photo_gives_it(read):
    files = export(annotations=[{"result": []}])
    assert [read(files | photos).images[0].size for photos in ({}, {"a.jpg": photo(30, 40)})] == [None, (30, 40)]


def test_rotation_is_clockwise_about_the_corner_and_in_pixels(read):
    turned = {"result": [rectangle("cat", *BOX, rotation=90)]}
    assert rows(read(export(annotations=[turned]))) == [("a.jpg", "cat", 0, 10, 20, 50)]


@pytest.mark.parametrize(
    "results",
    [
        [{"type": "polygonlabels", "value": {"points": [[10, 20], [30, 10], [20, 30]], "polygonlabels": ["cat"]}}],
        [
            {
                "type": "ellipselabels",
                "value": {"x": 20, "y": 20, "radiusX": 10, "radiusY": 10, "ellipselabels": ["cat"]},
            }
        ],
        [
            {"id": "k", "type": "rectangle", "value": {"x": 10, "y": 10, "width": 20, "height": 20}},
            {"id": "k", "type": "labels", "value": {"labels": ["cat"]}},
        ],
    ],
)
def test_other_shapes_give_their_enclosing_box(read, results):
    assert rows(read(export(annotations=[{"result": results}]) | {"a.jpg": photo()})) == [("a.jpg", "cat", *BOX)]


def test_cancelled_annotations_are_skipped(read):
    data = read(export(annotations=[CAT, DOG | {"was_cancelled": True}]))
    assert (data.classes, data.warnings) == (("cat",), [])


@pytest.mark.parametrize("annotations", [[CAT, CAT], [CAT | {"ground_truth": True}, DOG]])
def test_of_several_annotations_that_agree_or_with_one_marked_as_true_one_is_used_aloud(read, annotations):
    data = read(export(annotations=annotations))
    assert (data.classes, len(data.gt)) == (("cat",), 1)
    only_warning(data, "several submissions on 1 task (a.jpg)")


def test_old_exports_call_them_completions(read):
    assert rows(read(export(completions=[CAT]))) == [("a.jpg", "cat", *BOX)]


@pytest.mark.parametrize(
    ("address", "stem"),
    [
        ("/data/upload/3/0a1b2c3d-yard.jpg", "yard"),
        ("/data/upload/3/0a1b2c3d-20240105-yard.jpg", "20240105-yard"),
        ("/data/upload/yard_Xk3Pq9Z.jpg", "yard"),
        ("/data/local-files/?d=pets/my%20yard.jpg", "my yard"),
        ("/data/local-files/?d=pets%5Cyard.jpg", "yard"),
        ("/data/local-files/?d=cats&dogs #1.jpg", "cats&dogs #1"),
        ("s3://bucket/pets/yard.jpg?signature=1&d2=x", "yard"),
    ],
)
def test_addresses_pair_with_the_original_names(load, address, stem):
    data = load(export({"image": address}), {f"{stem}.txt": "cat 0.9 20 10 60 30", "other.txt": ""})
    assert counts(data) == (1, 0, 0)


def test_predictions_that_are_only_ids(read):
    files = export(annotations=[CAT], predictions=[12, 13])
    assert len(read(files).gt) == 1
    with refused("export.json", "its predictions are only ids"):
        read(files, "pred")


VIDEO = {"result": [{"type": "videorectangle", "value": {"sequence": [{"frame": 1, "x": 1}], "labels": ["cat"]}}]}


@pytest.mark.parametrize(
    ("data", "annotation", "words"),
    [
        ({"n": 3}, CAT, "expected one image under data, found 0"),
        ({"left": "b.jpg", "right": "c.jpg"}, CAT, "expected one image under data, found 2"),
        ({"video": "b.mp4"}, VIDEO, "holds the tracks of a video"),
    ],
)
def test_a_task_without_one_image_is_left_out_and_located(read, data, annotation, words):
    odd = export(data, annotations=[annotation])
    loaded = read({"export.json": odd["export.json"] + export()["export.json"]})
    assert (rows(loaded), len(loaded.images)) == ([("a.jpg", "cat", *BOX)], 1)
    assert only_warning(loaded, "left out 1 task", f"task 1: {words}").unreadable
    with refused(words):
        read(odd)


def test_of_two_images_the_one_that_is_drawn_on_is_the_tasks(read):
    drawn = {"result": [rectangle("cat", *BOX) | {"to_name": "after"}]}
    assert rows(read(export({"before": "a.jpg", "after": "b.jpg"}, annotations=[drawn]))) == [("b.jpg", "cat", *BOX)]
