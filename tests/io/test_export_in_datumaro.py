"""What boxlens writes, opened by Datumaro, the library that CVAT imports with."""

import logging

import numpy as np
import pytest

from boxlens.core.settings import Settings
from boxlens.io.loading import open_run, source_from
from boxlens.io.writers.pre_annotations import pre_annotations
from boxlens.io.writers.registry import export
from tests.io import examples
from tests.io import shapes_of_every_kind as every
from tests.io.edits import edited, with_added
from tests.io.support import labels_at, photo, under

datumaro = pytest.importorskip(
    "datumaro", reason="Datumaro is heavy, so it has its own extra: pip install '.[datumaro]'"
)

BOXES = sorted((image.removesuffix(".jpg"), *rest) for image, *rest in examples.LABELS)
HEADER = "image,width,height,label,x1,y1,x2,y2,crowd,difficult\n"
FLAGS = {
    "gt.csv": HEADER
    + "".join(f"a.jpg,200,100,cat,1,2,{x},40,{flags}\n" for x, flags in [(10, "0,0"), (20, "1,0"), (30, "0,1")])
}
SPLIT_PHOTOS = {"train/images/a.jpg": photo(200, 100), "valid/images/b.jpg": photo(200, 100)}
SPLIT_LABELS = {"train/labels/a.txt": "0 0.3 0.3 0.4 0.4", "valid/labels/b.txt": "1 0.3 0.3 0.4 0.4"}
ROBOFLOW = SPLIT_LABELS | SPLIT_PHOTOS | {"data.yaml": "names: [cat, ox]"}


@pytest.fixture
def written(folder_of):
    return lambda files, format_name: dict(export(labels_at(folder_of(files)), format_name).files)


@pytest.fixture
def opened(folder_of, written):
    """Converts the files, lays them out beside the photos as docs/formats.md says, and imports them."""

    def call(source, format_name, photos=examples.PHOTOS):
        files = written(source | photos, format_name)
        if format_name == "coco":
            files = {"annotations/instances_default.json": files["labels.json"]}
        folder = folder_of(files | under("JPEGImages" if format_name == "voc" else "images", photos))
        return datumaro.Dataset.import_from(str(folder), {"coco": "coco_instances"}.get(format_name, format_name))

    return call


def boxes_of(data):
    names = data.categories()[datumaro.AnnotationType.label]
    return sorted(
        (item.id, names[box.label].name, *(round(float(number), 3) for number in box.points))
        for item in data
        for box in item.annotations
    )


def attribute(data, name):
    boxes = sorted((box for item in data for box in item.annotations), key=lambda box: box.w)
    return [box.attributes.get(name, False) for box in boxes]


@pytest.mark.parametrize("format_name", ["coco", "voc", "yolo", "cvat"])
@pytest.mark.parametrize("source", [examples.csv, examples.voc, examples.labelme])
def test_it_opens_with_no_warning(opened, caplog, source, format_name):
    """A missing `segmentation` is a warning in Datumaro, and an error in CVAT."""
    with caplog.at_level(logging.WARNING):
        assert boxes_of(opened(source(examples.LABELS), format_name)) == BOXES
    assert caplog.messages == []


@pytest.mark.parametrize("format_name", ["coco", "voc", "yolo", "cvat"])
def test_an_image_without_boxes_is_there(opened, format_name):
    source = {"gt.csv": HEADER + "porch.jpg,200,100,cat,1,2,30,40,0,0\nyard.jpg,200,100,,,,,,,\n"}
    assert {item.id: len(item.annotations) for item in opened(source, format_name)} == {"porch": 1, "yard": 0}


def test_coco_keeps_crowds_and_difficult_objects(opened):
    data = opened(FLAGS, "coco", {"a.jpg": photo(200, 100)})
    assert (attribute(data, "is_crowd"), attribute(data, "difficult")) == ([False, True, True], [False, False, True])


def test_voc_marks_all_that_is_ignored(opened):
    assert attribute(opened(FLAGS, "voc", {"a.jpg": photo(200, 100)}), "difficult") == [False, True, True]


def test_classes_that_count_from_0_keep_their_names(opened):
    assert boxes_of(opened(examples.yolo(examples.LABELS), "coco")) == BOXES


def test_voc_keeps_the_splits(opened):
    data = opened(ROBOFLOW, "voc", {})
    assert sorted((item.subset, item.id) for item in data) == [("train", "train/a"), ("val", "valid/b")]
    assert [box[1] for box in boxes_of(data)] == ["cat", "ox"]


def test_yolo_keeps_roboflows_splits(written, folder_of):
    data = datumaro.Dataset.import_from(str(folder_of(written(ROBOFLOW, "yolo") | SPLIT_PHOTOS)), "roboflow_yolo")
    assert sorted(item.subset for item in data) == ["train", "valid"]
    assert boxes_of(data) == [("a", "cat", 20, 10, 100, 50), ("b", "ox", 20, 10, 100, 50)]


def test_open_images_opens_with_a_class_list_and_the_sizes(written, folder_of):
    files = {
        "annotations/train-annotations-bbox.csv": written(examples.coco(examples.LABELS), "open-images")["labels.csv"],
        "annotations/class-descriptions.csv": "".join(f"{n},{n}\n" for n in examples.classes_of(examples.LABELS)),
    }
    sizes = dict.fromkeys(examples.PHOTOS, (examples.HEIGHT, examples.WIDTH))
    data = datumaro.Dataset.import_from(str(folder_of(files)), "open_images", image_meta=sizes)
    assert boxes_of(data) == examples.LABELS


def test_the_table_opens_by_its_columns(written, folder_of):
    folder = folder_of(written(examples.coco(examples.LABELS), "csv") | examples.PHOTOS)
    corners = {"x1": "xmin", "y1": "ymin", "x2": "xmax", "y2": "ymax"}
    columns = {"media": "filename", "label": "class", "bbox": corners}
    data = datumaro.Dataset.import_from(
        str(folder), "kaggle_image_csv", ann_file=str(folder / "labels.csv"), columns=columns
    )
    assert boxes_of(data) == BOXES


def by_class(data):
    names = data.categories()[datumaro.AnnotationType.label]
    found = {}
    for shape in (shape for item in data for shape in item.annotations):
        found.setdefault(names[shape.label].name, []).append(shape)
    return found


def test_cvat_takes_every_shape(opened):
    shapes = by_class(opened({"gt.json": every.COCO}, "cvat", every.PHOTOS))
    assert shapes[every.NAME][0].points == [20.5, 10, 60, 50]
    assert shapes["crowd"][0].attributes["iscrowd"] is True
    assert shapes["turned"][0].points == pytest.approx([60, 50, 60, 20, 25])
    assert [(part.points, part.group) for part in shapes["parts"]] == [(every.TRIANGLE, 1), (every.SQUARE, 1)]
    assert np.array_equal(shapes["ring"][0].image, every.RING)


def test_cvat_takes_an_edited_file(written, folder_of):
    labels = labels_at(folder_of(written(every.FILES, "cvat")))
    labels = with_added(edited(labels, 0, "ox", [1, 2, 3, 4], crowd=True), 0, "yak", [5, 5, 9, 9])
    folder = folder_of(dict(export(labels, "cvat").files) | under("images", every.PHOTOS))
    shapes = by_class(datumaro.Dataset.import_from(str(folder), "cvat"))
    assert [(box.points, box.attributes.get("iscrowd")) for box in shapes["ox"] + shapes["yak"]] == [
        ([1, 2, 3, 4], True),
        ([5, 5, 9, 9], None),
    ]


def test_cvat_takes_predictions(folder_of):
    sides = (("gt", examples.coco(examples.LABELS)), ("pred", examples.csv(examples.PREDICTIONS)))
    run = open_run(*(source_from(role, folder_of(files)) for role, files in sides), [])
    files = dict(export(pre_annotations(run, Settings(), "tiny"), "cvat").files)
    data = datumaro.Dataset.import_from(str(folder_of(files | under("images", examples.PHOTOS))), "cvat")
    assert boxes_of(data) == [row[:6] for row in examples.by_stem(examples.PREDICTIONS)]
    assert [box.attributes["score"] for item in data for box in item.annotations] == ["0.75", "0.9", "0.25"]


def test_dota_opens(written, folder_of):
    folder = folder_of(under("train", written(every.FILES, "dota") | under("images", every.PHOTOS)))
    shapes = by_class(datumaro.Dataset.import_from(str(folder), "dota"))
    assert (len(shapes), shapes["crowd"][0].attributes) == (6, {"difficulty": 1})
    assert shapes["turned"][0].points == pytest.approx([60, 50, 60, 20, 25], abs=0.01)


def test_new_coco_keeps_the_masks(opened, written):
    shapes = by_class(opened(written(every.FILES, "cvat"), "coco", every.PHOTOS))
    assert shapes["triangle"][0].points == every.TRIANGLE
    assert np.array_equal(shapes["ring"][0].image, every.RING)
