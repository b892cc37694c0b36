"""Labels written in each format: read back here, opened by other tools, and honest about what is lost."""

import copy
import json

import globox
import numpy as np
import pandas as pd
import pytest
from pycocotools.coco import COCO

import boxlens
from boxlens.io.pairing.image_names import split_suffix
from boxlens.io.writers.registry import WRITERS, export
from tests.io import examples
from tests.io.support import counts, labels_at, photo, read_alone, refused, rows, under, write
from tests.support import real

each_format = pytest.mark.parametrize("format_name", WRITERS)
AWKWARD = [
    ("café 1.jpg", 'a "b", <c> & d', 0, 0, 200, 100),
    ("café 1.jpg", "no", 0.125, 1, 2.5, 3),
    ("clip.v2.jpg", "007", 10, 10, 20, 20),
    ("猫.png", "猫: #1", 5, 5, 50, 50),
]


def by_stem(boxes):
    return sorted((split_suffix(image.rpartition("/")[2])[0], *rest) for image, *rest in boxes)


def as_spelled(boxes, format_name):
    """In DOTA, a class is one word and no number."""
    dota = {"traffic light": "traffic-light", 'a "b", <c> & d': 'a-"b"-<c>-&-d', "007": "class-007", "猫: #1": "猫:-#1"}
    return by_stem(
        (image, dota.get(name, name) if format_name == "dota" else name, *box) for image, name, *box in boxes
    )


@pytest.fixture
def written(folder_of):
    def convert(files, format_name, photos=None, **options):
        return export(labels_at(folder_of(files), photos and folder_of(photos), **options), format_name)

    return convert


@each_format
@pytest.mark.parametrize("source", examples.WRITERS)
def test_every_source_comes_back_from_every_writer(written, read, source, format_name):
    result = written(source(examples.LABELS), format_name, examples.PHOTOS)
    data = read(dict(result.files) | examples.PHOTOS)
    assert by_stem(rows(data)) == as_spelled(examples.LABELS, format_name)
    assert data.warnings == []


@each_format
def test_awkward_names_come_back(written, read, format_name):
    photos = {name: photo(kind="PNG" if name.endswith("png") else "JPEG") for name, *_ in AWKWARD}
    result = written(examples.coco(AWKWARD), format_name)
    assert by_stem(rows(read(dict(result.files) | photos))) == as_spelled(AWKWARD, format_name)
    assert ("spelled otherwise" in " ".join(result.notes)) == (format_name == "dota")


@each_format
def test_the_indoor_labels_come_back_and_give_the_known_counts(tmp_path, format_name):
    folder = real("indoor")
    write(tmp_path, export(labels_at(folder / "ground-truth", folder / "images"), format_name).files)
    before, after = (read_alone("gt", path, folder / "images") for path in (folder / "ground-truth", tmp_path))
    assert by_stem(rows(after)) == by_stem(rows(before))
    assert counts(boxlens.load(tmp_path, folder / "detection-results", folder / "images")) == (266, 228, 420)


@pytest.mark.parametrize("formats", [["dota"], ["coco", "dota"], ["yolo", "dota"], ["csv"]], ids=" then ".join)
def test_the_aerial_labels_keep_their_counts(tmp_path, formats):
    folder, path = real("aerial"), real("aerial") / "labelTxt"
    for number, format_name in enumerate(formats):
        path = write(tmp_path / str(number), export(labels_at(path, folder / "images"), format_name).files)
    result = boxlens.evaluate(boxlens.load(path, folder / "results", folder / "images"), protocol="voc07").counts
    # YOLO has no `difficult`, so those six objects count too.
    expected = (449, 239, 151, 0) if "yolo" in formats else (445, 239, 149, 4)
    assert (result.tp, result.fp, result.fn, result.ignored) == expected


@pytest.mark.parametrize("format_name", ["coco", "yolo", "voc", "open-images"])
def test_globox_opens_it(written, folder_of, format_name):
    out = folder_of(written(examples.csv(examples.LABELS), format_name, examples.PHOTOS).files)
    photos, sets = folder_of(examples.PHOTOS), globox.AnnotationSet
    found = {
        "coco": lambda: sets.from_coco(out / "labels.json"),
        "voc": lambda: sets.from_pascal_voc(out / "Annotations"),
        "open-images": lambda: sets.from_openimage(out / "labels.csv", image_folder=photos),
        "yolo": lambda: sets.from_yolo_v5(out / "labels", image_folder=photos).map_labels(
            sets.parse_names_file(out / "classes.txt")
        ),
    }[format_name]()
    boxes = ((entry.image_id, box.label, *np.round(box.ltrb, 4)) for entry in found for box in entry.boxes)
    assert sorted(boxes) == examples.LABELS


def test_pandas_opens_the_table_in_pixels_which_globox_has_no_reader_for(written, folder_of):
    table = pd.read_csv(folder_of(written(examples.coco(examples.LABELS), "csv").files) / "labels.csv")
    assert list(table.drop(columns=["width", "height"]).itertuples(index=False)) == examples.LABELS


def test_pycocotools_opens_new_coco(written, folder_of):
    truth = COCO(folder_of(written(examples.voc(examples.LABELS), "coco").files) / "labels.json")
    assert [image["file_name"] for image in truth.imgs.values()] == ["porch.jpg", "yard.jpg"]
    (cat,) = truth.loadAnns(truth.getAnnIds(catIds=truth.getCatIds(catNms=["cat"]), areaRng=[1579, 1581], iscrowd=0))
    assert cat["bbox"] == [20.5, 10, 39.5, 40]
    assert len(truth.loadRes([{"image_id": 2, "category_id": 1, "bbox": [1, 1, 2, 2], "score": 1}]).anns) == 1


RICH = {
    "info": {"year": 2020, "nested": [1, {"a": None}]},
    "images": [
        {"id": "a7", "file_name": "x/one.jpg", "width": 200, "height": 100, "license": 3},
        {"id": 9, "file_name": "x/empty.jpg", "width": 200, "height": 100},
    ],
    "categories": [{"id": 0, "name": "cat"}, {"id": 17, "name": "cat", "supercategory": "é"}, {"id": 90, "name": "ox"}],
    "annotations": [
        {"id": 2**70, "image_id": "a7", "category_id": 17, "bbox": [0.1, 0.2, 30.7, 40], "segmentation": [[1, 2, 3]]},
        {"id": 5, "image_id": "a7", "category_id": "17", "bbox": ["50", 0, 90, 90], "iscrowd": 1, "own": {"k": [1]}},
        {"id": 6, "image_id": "a7", "category_id": 17, "bbox": [None, 0, 1, 1]},
    ],
}


def test_coco_to_coco_changes_nothing(written):
    result = written({"gt.json": RICH}, "coco")
    assert ({name: json.loads(text) for name, text in result.files.items()}, result.notes) == ({"gt.json": RICH}, [])


def test_coco_files_of_several_splits_stay_apart(written):
    files = under("train", {"a.json": RICH}) | under("valid", {"a.json": next(iter(examples.coco(AWKWARD).values()))})
    assert {name: json.loads(text) for name, text in written(files, "coco").files.items()} == files


def test_a_repair_on_reading_reaches_the_coco_file(written):
    content = copy.deepcopy(RICH)
    content["annotations"][1]["bbox"] = [150, 0, 90, 90]
    after = json.loads(written({"gt.json": content}, "coco", fixes="clip").files["gt.json"])
    assert after["annotations"][1] == content["annotations"][1] | {"bbox": [150, 0, 50, 90], "area": 4500}


def test_a_coco_file_that_changed_since_it_was_opened_is_refused(folder_of):
    labels = labels_at(folder := folder_of({"gt.json": RICH}))
    write(folder, {"gt.json": RICH | {"annotations": RICH["annotations"][::-1]}})
    with refused("has changed since it was opened"):
        export(labels, "coco")


@pytest.mark.parametrize(
    ("format_name", "words"),
    [
        ("yolo", ("segmentation (masks)", "own", "1 crowd region is left out", "ids change", "1 box has a missing")),
        ("voc", ("segmentation (masks)", "1 crowd region is marked “difficult”", "between pixels")),
        ("csv", ("segmentation (masks)", "classes without a box are left out (ox)")),
        ("open-images", ("segmentation (masks)", "1 image has no box")),
    ],
)
def test_what_a_format_cannot_hold_is_said(written, format_name, words):
    notes = " ".join(written({"gt.json": RICH}, format_name).notes)
    assert [word for word in words if word not in notes] == []


@each_format
def test_flags_and_empty_images_come_back_or_are_named(written, read, format_name):
    table = "image,width,height,label,x1,y1,x2,y2,crowd,difficult\na.jpg,200,100,cat,1,2,30,40,1,0\n"
    result = written({"gt.csv": table + "a.jpg,200,100,cat,5,6,70,80,0,1\nb.jpg,200,100,,,,,,,\n"}, format_name)
    data, notes = read(dict(result.files) | {"a.jpg": photo(), "b.jpg": photo()}), " ".join(result.notes)
    assert data.gt.crowd.any() != ("crowd region" in notes)
    assert data.gt.ignored[-1] != ("loses its mark" in notes)
    assert (len(data.images) == 2) != ("no box" in notes)


def test_yolo_keeps_its_numbers_and_its_polygons_and_needs_no_photos(written):
    result = written({"a.txt": "3 0.5 0.5 0.2 0.2\n0 0.1 0.1 0.3 0.1 0.3 0.5\n", "b.txt": ""}, "yolo")
    assert result.files["labels/a.txt"] == b"3 0.5 0.5 0.2 0.2\n0 0.1 0.1 0.3 0.1 0.3 0.5\n"
    assert (result.files["labels/b.txt"], result.files["classes.txt"]) == (b"", b"0\n1\n2\n3\n")
    assert result.notes == []


@pytest.mark.parametrize(("source", "format_name"), [("yolo", "coco"), ("yolo", "voc"), ("txt", "yolo")])
def test_a_size_is_never_made_up(written, source, format_name):
    with refused("Add the photos"):
        written(getattr(examples, source)(examples.LABELS), format_name)


def test_fractions_without_a_size_stay_fractions_in_a_table(written):
    result = written({"a.txt": "0 0.5 0.5 0.2 0.2\n", "b.txt": ""}, "csv")
    assert result.files["labels.csv"].decode().splitlines()[1] == "a,,,0,0.4,0.4,0.6,0.6"


@pytest.mark.parametrize("format_name", ["yolo", "voc"])
def test_image_names_neither_collide_nor_lead_out(written, format_name):
    boxes = [(name, "cat", 1, 1, 9, 9) for name in ("../../a.jpg", "a.png", "/etc/b.jpg")]
    result = written(examples.coco(boxes), format_name)
    label_files = [name for name in result.files if "/" in name and name != "ImageSets/Main/default.txt"]
    assert sorted(name.split("/", 1)[1][:-4] for name in label_files) == ["a", "a-2", "etc/b"]
    assert "Not every file can be named after its photo" in result.notes[-1]


def test_formulas_stay_text_in_a_table(written):
    result = written(examples.coco([("a.jpg", "=1+1", 1, 1, 9, 9)]), "csv")
    assert b",'=1+1," in result.files["labels.csv"]
    assert "apostrophe" in result.notes[-1]


def test_new_coco_has_what_cvat_needs_and_keeps_stated_areas_and_text_ids(written):
    records = [{"image_id": "07", "category_id": "1", "bbox": [1, 1, 9, 9], "area": area} for area in (0, 40)]
    content = json.loads(written({"gt.json": records}, "coco").files["labels.json"])
    assert content["annotations"] == [
        record | {"id": number, "iscrowd": 0, "segmentation": []} for number, record in enumerate(records, 1)
    ]


def test_vocs_lists_are_not_read_as_boxes(written, read):
    boxes = [("Scan 2024 05 01 10.jpg", "size 1 2 3 4 5", 1, 1, 9, 9)]
    files = dict(written(examples.coco(boxes), "voc").files)
    assert files["ImageSets/Main/default.txt"] == b"Scan 2024 05 01 10\n"
    assert (by_stem(rows(data := read(files))), data.warnings) == (by_stem(boxes), [])


def test_a_difficult_object_comes_back_from_coco_as_difficult(written, read):
    table = "image,label,x1,y1,x2,y2,crowd,difficult\na.jpg,cat,1,2,30,40,1,0\na.jpg,cat,5,6,70,80,0,1\n"
    labels = read(dict(written({"gt.csv": table}, "coco").files)).gt
    assert (labels.crowd.tolist(), labels.difficult.tolist()) == ([True, False], [False, True])
