"""What holds for all formats alike: sides, containers, mixes and the flags that override recognition."""

import pytest

import boxlens
from boxlens.io.loading import open_run, source_from
from boxlens.io.source import AnnotationSource
from tests.io import examples
from tests.io.examples import COUNTS, LABELS, PHOTOS, PREDICTIONS, WRITERS, by_stem
from tests.io.support import counts, read_alone, refused, rows, under, zipped

each_format = pytest.mark.parametrize("writer", WRITERS)
each_side = pytest.mark.parametrize(("side", "boxes"), [("gt", LABELS), ("pred", PREDICTIONS)])


@each_format
@each_side
@pytest.mark.parametrize("container", ["file", "folder", "zip"])
def test_the_boxes_are_read_without_a_warning(folder_of, writer, side, boxes, container):
    boxes = boxes[:1] if container == "file" else boxes
    files = writer(boxes)
    folder = folder_of(under("folder", files) | {"all.zip": zipped(under("export", files))})
    path = folder / {"file": f"folder/{next(iter(files))}", "folder": "folder", "zip": "all.zip"}[container]
    data = read_alone(side, path, folder_of(PHOTOS))
    assert [(image.removeprefix("export/"), *rest) for image, *rest in by_stem(rows(data, side))] == by_stem(boxes)
    assert all(image.photo for image in data.images)
    assert data.warnings == []


@pytest.mark.parametrize("gt", WRITERS)
@pytest.mark.parametrize("pred", WRITERS)
def test_any_mix_of_formats(load, gt, pred):
    data = load(gt(LABELS), pred(PREDICTIONS), PHOTOS)
    assert (counts(data), len(data.images), data.warnings) == (COUNTS, 2, [])


@pytest.mark.parametrize("writer", [writer for writer in WRITERS if writer is not examples.yolo])
@pytest.mark.parametrize("suffix", [".txt", ".dat"])
def test_the_content_and_not_the_extension_tells_the_format(read, writer, suffix):
    (content,) = writer(LABELS[:2]).values()
    assert by_stem(rows(read({f"porch{suffix}": content, **PHOTOS}))) == by_stem(LABELS[:2])


def test_the_format_flag_overrides_the_content(read):
    files = {"yard.txt": "0 0.1 0.2 0.3 0.4", **PHOTOS}
    assert rows(read(files))[0][2:] == (-10, 0, 50, 40)
    assert rows(read(files, format_name="txt"))[0][2:] == (20, 20, 60, 40)


def test_two_formats_in_a_folder_are_asked_about(read):
    files = examples.voc(LABELS[:1]) | examples.coco(LABELS)
    with refused("holds both COCO JSON and Pascal VOC XML", "--gt-format coco or voc"):
        read(files)
    assert [len(read(files, format_name=name).gt) for name in ("voc", "coco")] == [1, 3]


@pytest.mark.parametrize("name", ["coco", "voc", "cvat", "label-studio", "labelme", "yolo", "txt", "csv"])
def test_a_wrong_format_flag_names_the_file(read, name):
    with refused("boxes.", "xpected"):
        read(examples.coco(LABELS) if name == "csv" else examples.csv(LABELS), format_name=name)


@pytest.mark.parametrize(
    ("box", "corners"), [("xyxy", (30, 40, 50, 60)), ("ltwh", (30, 40, 80, 100)), ("cxcywh", (5, 10, 55, 70))]
)
@pytest.mark.parametrize(
    "files",
    [
        {"a.txt": "cat 30 40 50 60"},
        {"a.csv": "label,x1,y1,x2,y2\ncat,30,40,50,60"},
        {"a.json": [{"image_id": 1, "category_id": 1, "bbox": [30, 40, 50, 60]}]},
    ],
)
def test_the_box_flag_overrides_the_convention(read, files, box, corners):
    assert rows(read(files, box=box))[0][2:] == corners


def test_each_side_may_have_its_own_names_file(load, folder_of):
    lists = folder_of({"a.names": "cat\ndog", "b.yaml": "names: [dog, cat]"})
    gt, pred = {"a.txt": "0 10 10 50 50"}, {"a.txt": "1 0.9 10 10 50 50"}
    data = load(gt, pred, gt_names=lists / "a.names", pred_names=lists / "b.yaml")
    assert (counts(data), data.classes) == ((1, 0, 0), ("cat",))


@pytest.mark.parametrize("names", [["cat", "dog"], {1: "dog"}, {"1": "dog"}])
def test_names_from_python_outrank_a_list_among_the_files(read, names):
    assert read({"a.txt": "1 10 10 50 50", "classes.txt": "x\ny"}, names=names).classes == ("dog",)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"gt_format": "kitty"}, ("--gt-format", "kitty", "coco")),
        ({"pred_box": "xywh"}, ("--pred-box", "xywh", "ltwh")),
        ({"pred_fix": "resized=640"}, ("resized=640", "resized=WxH")),
        ({"gt_names": "nowhere.txt"}, ("nowhere.txt", "cannot be read")),
    ],
)
def test_a_bad_option_says_what_is_allowed(load, options, words):
    with refused(*words):
        load(examples.txt(LABELS), examples.txt(PREDICTIONS), **options)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"a.xlsx": b"PK\x03\x04\xff"}, ("a.xlsx", "CSV UTF-8")),
        ({"a.7z": b"7z\xbc\xaf"}, ("a.7z", "Unpack it")),
        ({"a.zip": zipped({})}, ("a.zip", "Unpack it")),
        ({"a.json": {"epochs": 3}}, ("a.json", "expected COCO")),
        ({"a.xml": "<svg/>"}, ("a.xml", "found <svg>")),
        ({"a.csv": ""}, ("a.csv", "is empty")),
        (PHOTOS, ("holds no labels",)),
    ],
)
def test_files_that_hold_no_boxes_are_refused_with_the_cause(read, files, words):
    with refused(*words):
        read(files)


@pytest.mark.parametrize("stray", [{"args.json": {"epochs": 3}}, {"results.csv": "epoch,loss\n1,0.5"}])
def test_a_stray_file_is_skipped_aloud(read, stray):
    data = read(examples.voc(LABELS) | stray)
    assert len(data.gt) == 3
    assert f"skipped 1 file of no known format ({next(iter(stray))})" in data.warnings[0]


def test_a_missing_path_is_named(tmp_path):
    with refused("nowhere", "no such file"):
        boxlens.load(tmp_path / "nowhere", [])


def test_what_was_understood_and_the_ids_that_the_files_gave(folder_of):
    gt, pred = folder_of(examples.coco(LABELS)), folder_of(examples.txt(PREDICTIONS))
    run = open_run(source_from("gt", gt), source_from("pred", pred), [])
    assert run.descriptions == {
        "gt": "COCO JSON; left, top, width, height (ltwh) in pixels",
        "pred": "Plain text; corners (xyxy) in pixels",
    }
    assert (run.paired_images, run.class_ids) == (2, {"cat": "1", "dog": "2", "traffic light": "3"})
    assert [image.id for image in run.data.images] == ["1", "2"]


def test_typed_boxes_are_not_called_arrays():
    gt, pred = (AnnotationSource(name, "the typed boxes", arrays={"boxes": [[0, 0, 9, 9]]}) for name in ("gt", "pred"))
    assert open_run(gt, pred, []).descriptions["gt"] == "Corners (xyxy) in pixels"
