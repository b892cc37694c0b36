"""What the Data page makes of files that are dropped on it."""

import pytest

from boxlens.core.errors import AmbiguousInputError
from boxlens.io.uploads.upload_set import BOTH, LABELS, NEITHER, PREDICTIONS
from tests.io import examples
from tests.io.examples import COUNTS, PHOTOS, WRITERS
from tests.io.support import counts, open_upload_set, photo, refused, under, upload_set_of, zipped

LABEL, SCORED = "cow 10 20 40 60", "cow 0.9 10 20 40 60"
YOLO_LABELS = {name: text for name, text in examples.yolo(examples.LABELS).items() if name != "classes.txt"}
YOLO_RUN = {name: text for name, text in examples.yolo(examples.PREDICTIONS).items() if name != "classes.txt"}
YAML = "names: [cat, dog, traffic light]"
(TABLE,) = examples.csv(examples.PREDICTIONS).values()


def roles(files):
    return {part.name: part.role for part in upload_set_of(files).parts}


def assert_clean_runs(files, number=1, expected=COUNTS):
    runs = open_upload_set(upload_set_of(files))
    assert [(counts(run.data), run.data.warnings) for run in runs] == [(expected, [])] * number
    assert all(image.photo for run in runs for image in run.data.images)
    return runs


@pytest.mark.parametrize("folder", ["", "farm/"])
@pytest.mark.parametrize(
    ("labels", "predictions"),
    [
        ({"z.txt": LABEL}, {"a.txt": SCORED}),
        ({"labels.txt": LABEL + " difficult"}, {"test.txt": SCORED}),
        ({"labels.txt": "label,x1,y1,x2,y2\ncow,10,20,40,60"}, {"a.txt": SCORED}),
        ({"z.txt": LABEL + " 0"}, {"a.txt": SCORED}),
        ({"cow.txt": ""}, {"a.txt": SCORED}),
        ({"a.txt": LABEL}, {"b.txt": LABEL}),
        ({"truth.txt": LABEL}, {"model.txt": LABEL}),
        ({"z.txt": LABEL}, {"detections.txt": ""}),
        ({"cow.xml": examples.voc_file("")}, {"cow.txt": SCORED}),
        ({"cow.txt": LABEL}, {"run.csv": "image,class,score,x,y,w,h\ncow,cow,0.9,10,20,30,40"}),
        ({"cow.txt": LABEL}, {"a.csv": "cow.jpg,cow,0.9,10,20,30,40"}),
        ({"cow.txt": LABEL}, {"a.json": '[{"image_id": 1,'}),
        ({"z.csv": "image,class,x,y,w,h\ncow,cow,10,20,30,40"}, {"a.txt": SCORED}),
    ],
)
def test_one_photo_and_two_small_files(labels, predictions, folder):
    files = {folder + name: content for name, content in {"cow.jpg": photo(), **labels, **predictions}.items()}
    assert roles(files) == {folder + next(iter(labels)): LABELS, folder + next(iter(predictions)): PREDICTIONS}


def test_an_ambiguous_table_is_asked_about_as_the_predictions():
    with pytest.raises(AmbiguousInputError) as raised:
        open_upload_set(
            upload_set_of({"cow.txt": LABEL, "run.csv": "image,class,score,x,y,w,h\ncow,cow,0.9,10,20,30,40"})
        )
    assert raised.value.role == "pred"


def test_one_photo_and_several_small_runs():
    assert_clean_runs({"cow.jpg": photo(), "gt.txt": LABEL, "old.txt": SCORED, "new.txt": SCORED}, 2, (1, 0, 0))


@pytest.mark.parametrize("gt", WRITERS)
@pytest.mark.parametrize("pred", WRITERS)
def test_two_zips_of_any_formats(gt, pred):
    assert_clean_runs({"b.zip": zipped(gt(examples.LABELS)), "a.zip": zipped(pred(examples.PREDICTIONS)), **PHOTOS})


def test_two_exports_that_bring_the_same_photos_show_them():
    def exports(second_photos):
        labels, run = examples.coco(examples.LABELS), examples.coco(examples.PREDICTIONS)
        return {"a.zip": zipped(labels | under("one", PHOTOS)), "b.zip": zipped(run), "c.zip": zipped(second_photos)}

    assert_clean_runs(exports(under("two", PHOTOS)))
    (run,) = open_upload_set(upload_set_of(exports(under("two", dict.fromkeys(PHOTOS, photo(9, 9))))))
    assert "shown without a photo" in run.data.warnings[0]


def test_loose_files_of_several_images():
    assert_clean_runs(examples.voc(examples.LABELS) | examples.txt(examples.PREDICTIONS) | PHOTOS)


def test_several_runs_as_files_and_as_folders():
    run = examples.txt(examples.PREDICTIONS)
    files = examples.coco(examples.LABELS) | PHOTOS | {"a.csv": TABLE} | under("runs/b", run) | under("runs/c", run)
    assert [run.pred.shown for run in assert_clean_runs(files, 3)] == ["a.csv", "runs/b", "runs/c"]


def test_a_run_without_scores_does_not_join_the_labels():
    files = under("gt", examples.txt(examples.LABELS)) | under("predictions", examples.txt(examples.LABELS))
    assert roles(files | {"run.csv": TABLE}) == {"gt": LABELS, "predictions": PREDICTIONS, "run.csv": PREDICTIONS}


def test_a_folder_with_a_table_for_each_image_is_one_run():
    tables = {f"run/{name}.csv": "label,score,x1,y1,x2,y2\ncat,0.9,1,2,3,4" for name in ("porch", "yard")}
    assert roles(examples.coco(examples.LABELS) | tables) == {"boxes.json": LABELS, "run": PREDICTIONS}


def roboflow(layout):
    files = {"README.roboflow.txt": "Exported on May 1, 2024 at 10:15 AM\n* Resize to 640x640"}
    for split, image in (("train", "porch.jpg"), ("valid", "yard.jpg")):
        boxes, name = [row for row in examples.LABELS if row[0] == image], image.replace("jpg", "txt")
        own = {
            "yolo": {f"images/{image}": PHOTOS[image], f"labels/{name}": YOLO_LABELS[name]},
            "darknet": {image: PHOTOS[image], name: YOLO_LABELS[name], "_darknet.labels": "cat\ndog\ntraffic light"},
            "coco": {image: PHOTOS[image], "_annotations.coco.json": examples.coco(boxes)["boxes.json"]},
            "tensorflow": {image: PHOTOS[image], "_annotations.csv": examples.tensorflow(boxes)["boxes.csv"]},
            "voc": {image: PHOTOS[image], **examples.voc(boxes)},
        }
        files |= under(split, own[layout])
    return {"Pet detection.v1i.zip": zipped(files | ({"data.yaml": YAML} if layout == "yolo" else {}))}


@pytest.mark.parametrize("layout", ["yolo", "darknet", "coco", "tensorflow", "voc"])
def test_a_roboflow_export_is_labels_and_waits_for_the_runs(layout):
    assert set(roles(roboflow(layout)).values()) == {LABELS}
    run = examples.txt(examples.PREDICTIONS)
    assert_clean_runs(roboflow(layout) | {"a.csv": TABLE} | under("runs/b", run) | under("runs/c", run), 3)


def test_an_ultralytics_project_with_its_training_logs_drawn_copies_and_crops():
    data_set = {"data.yaml": YAML, **under("images/val", PHOTOS), **under("labels/val", YOLO_LABELS)}
    drawn = dict.fromkeys([*PHOTOS, "crops/cat/yard.jpg"], photo(9, 9))
    log = "epoch,time,train/box_loss,train/cls_loss,metrics/mAP50(B),val/box_loss,lr/pg0\n1,9.5,1.5,2.5,0.3,1.4,0.01"
    runs = under("train", {"args.yaml": "task: detect", "results.csv": log, "weights/best.pt": b"PK\xff"})
    for name in ("predict", "predict2"):
        runs |= under(name, drawn | under("labels", YOLO_RUN))
    files = under("work/datasets/pets", data_set | {"labels/val.cache": b"\x93\xff"}) | under("work/runs/detect", runs)
    assert roles(files)["work/runs/detect/train/results.csv"] == NEITHER
    for run in assert_clean_runs(files, 2):
        assert run.data.classes == ("cat", "dog", "traffic light")
        assert all("datasets" in image.photo.name for image in run.data.images)


@pytest.mark.parametrize("other_runs", [{}, {"run.csv": TABLE}])
def test_a_label_studio_export_with_predictions_is_both_sides(other_runs):
    labelled, predicted = (
        examples.label_studio(rows)["boxes.json"] for rows in (examples.LABELS, examples.PREDICTIONS)
    )
    files = {"export.json": [a | b for a, b in zip(labelled, predicted, strict=True)], **other_runs, **PHOTOS}
    assert roles(files)["export.json"] == BOTH
    assert_clean_runs(files, 1 + len(other_runs))


@pytest.mark.parametrize(("name", "advice"), [("run.xlsx", "CSV UTF-8"), ("run.rar", "Unpack"), ("a.heic", "JPEG")])
def test_a_file_that_cannot_be_opened_is_shown_with_advice(name, advice):
    (_, part) = upload_set_of({"cow.txt": LABEL, name: b"\xff"}).parts
    assert (part.name, part.role, advice in part.problem) == (name, NEITHER, True)


def test_a_damaged_zip_is_named():
    with refused("run.zip: cannot be read"):
        upload_set_of({"run.zip": b"PK\x03\x04"})
