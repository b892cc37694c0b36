"""JSON, JSON Lines and Parquet that hold the same records under other keys. tests/cases has a file of each layout."""

import io
import json
import shutil
from types import SimpleNamespace

import numpy as np
import pyarrow
import pyarrow.parquet
import pytest

import boxlens
from boxlens.cli import main
from tests.features.review.support import corrected_rows, fix_label, log_of, task_of
from tests.io.support import counts, only_warning, open_upload_set, photo, refused, rows, upload_set_of
from tests.support import ROOT, real, tp_fp_fn

CASES = ROOT / "tests/cases"
GT = {"gt.csv": "filename,width,height,class,xmin,ymin,xmax,ymax\na.jpg,200,100,cat,10,10,50,50\nb.jpg,200,100,,,,,\n"}
CAT = {"score": 0.9, "label": "cat", "box": {"xmin": 10, "ymin": 10, "xmax": 50, "ymax": 50}}
GEMINI_CAT = {"box_2d": [100, 50, 500, 250], "label": "cat"}


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def parquet(records, **options):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), stream := io.BytesIO(), **options)
    return stream.getvalue()


@pytest.mark.parametrize("in_memory", [False, True])
@pytest.mark.parametrize(("name", "expected"), [("pipeline", (94, 820, 139)), ("post_process", (95, 819, 138))])
def test_detr_gives_its_known_results(folder_of, name, expected, in_memory):
    detr, labels = real("indoor-detr"), sorted((real("indoor") / "ground-truth").glob("*.txt"))[:30]
    gt, path = folder_of({file.name: file.read_bytes() for file in labels}), detr / f"{name}.json"
    pred = json.loads(path.read_text()) if in_memory else path
    data = boxlens.load(gt, pred, pred_names=detr / "id2label.json" if name == "post_process" else None)
    assert (counts(data), len(data.images)) == (expected, 30)


@pytest.mark.parametrize(
    "files",
    [
        {"a.json": [CAT], "b.json": []},
        {"a.json": {"predictions": [CAT]}, "b.json": {"predictions": []}},
        {"all.json": {"b.jpg": [], "a.jpg": [CAT]}},
        {"all.json": [{"image": "b.jpg", "detections": []}, {"image": "a.jpg", "detections": [CAT]}]},
        {"all.jsonl": lines({"image": "b.jpg", "detections": []}, {"image": "a.jpg", "detections": [CAT]})},
        {"a.json": {"predictions": [{"labels": ["cat"], "scores": [0.9], "bboxes": [[10, 10, 50, 50]]}]}}
        | {"b.json": {"labels": [], "scores": [], "bboxes": []}},
        {"a.json": {"predictions": [{"x": 30, "y": 30, "width": 40, "height": 40, "class": "cat", "confidence": 0.9}]}}
        | {"b.json": {"predictions": []}},
    ],
)
def test_an_image_without_predictions_is_covered(load, files):
    dropped = upload_set_of(GT | {f"run/{name}": content for name, content in files.items()})
    for data in (load(GT, files), *(run.data for run in open_upload_set(dropped))):
        assert rows(data, "pred") == [("a.jpg", "cat", 10, 10, 50, 50, 0.9)]
        assert data.images.predicted.all()
    assert len(dropped.parts) == 2


def test_a_flat_list_is_not_taken_for_one_image(read):
    named = read({"p.json": [CAT | {"image": "a.jpg"}, CAT | {"image": "b.jpg"}]}, "pred")
    assert [row[0] for row in rows(named, "pred")] == ["a.jpg", "b.jpg"]
    box = {"x_min": 1, "y_min": 1, "x_max": 9, "y_max": 9, "class_id": 0, "class_name": "", "confidence": 0.5}
    video = read({"p.json": [box | {"frame_index": frame, "tracker_id": 7} for frame in (0, 1)]}, "pred")
    assert ([image.frame for image in video.images], video.pred.track.tolist()) == ([0, 1], [7, 7])


def test_several_images_without_names_are_refused(read):
    with refused("p.json: holds the boxes of several images, but does not name them"):
        read({"p.json": [[CAT], [CAT]]}, "pred")


@pytest.mark.parametrize("name", ["a.json", "a.txt", "a.md"])
def test_a_reply_is_read_from_its_markdown_fence(load, name):
    reply = f"Here are the boxes:\r\n```json\r\n{json.dumps([GEMINI_CAT])}\r\n```\r\nAnything else?"
    assert counts(load(GT, {name: reply, "b.json": []} if name != "a.md" else {name: reply, "b.md": "[]"})) == (1, 0, 0)


def test_qwen_in_pixels_is_told_by_the_matches(load):
    data = load(GT, {"a.json": [{"bbox_2d": [10, 10, 50, 50], "label": "cat"}], "b.json": []})
    assert rows(data, "pred") == [("a.jpg", "cat", 10, 10, 50, 50, 1)]
    assert "read as pixels" in " ".join(data.warnings)


def test_odd_records_are_counted_and_located(read):
    odd = [CAT, CAT | {"label": None}, CAT | {"box": {}}, "text"]
    data = read({"p.json": {"a.jpg": odd, "b.jpg": "timed out"}})
    assert len(data.gt) == 1
    only_warning(
        data, "left out 4 shapes that cannot be read (no box: 2, no class: 1, not a record: 1)", "a.jpg, object 2"
    )
    assert data.notices[0].unreadable


def test_lists_of_different_lengths_are_not_paired_by_guess(read):
    good = {"boxes": [[1, 1, 9, 9]], "labels": ["cat"]}
    data = read({"p.json": {"a.jpg": good, "b.jpg": good | {"labels": ["cat", "dog"]}}})
    assert len(data.gt) == 1
    only_warning(data, "lists of different lengths: 1", "b.jpg")


@pytest.mark.parametrize("note", ["cut \ud83d", "\ud83d\ude00 \udc80", "\\ud83d \ud83d"])
def test_a_lone_surrogate_is_no_obstacle(read, note):
    record = {"note": note, "image_id": 1, "category_id": 1, "bbox": [1, 1, 8, 8]}
    for content in ([record], {"info": note, "annotations": [record]}, [CAT | {"note": note}]):
        assert len(read({"a.json": json.dumps(content)}).gt) == 1


def test_bdd100k_keeps_attributes_tracks_and_frames(read):
    car = {"id": "0042", "category": "car", "box2d": {"x1": 1, "y1": 1, "x2": 9, "y2": 9}}
    labels = [car | {"attributes": {"occluded": True, "crowd": True}}, {"category": "lane", "poly2d": []}]
    frame = {"name": "v-1.jpg", "videoName": "v", "frameIndex": 1, "attributes": {"weather": "rainy"}}
    data = read({"l.json": {"frames": [frame | {"labels": [*labels, car | {"id": "7"}]}, {"name": "empty.jpg"}]}})
    assert (data.gt.track.tolist(), data.gt.crowd.tolist()) == ([42, 7], [True, False])
    assert data.gt.fields["occluded"].tolist() == [True, None]
    assert [(image.sequence, image.frame) for image in data.images] == [(None, None), ("v", 1)]
    assert data.images[1].fields == {"weather": "rainy"}
    only_warning(data, "without a box (area or line: 1)", "record 1, object 2")
    assert not data.notices[0].unreadable


def test_detectron2s_box_modes(read):
    boxes = {
        0: [20, 10, 60, 30],
        1: [20, 10, 40, 20],
        "BoxMode.XYXY_REL": [0.1, 0.1, 0.3, 0.3],
        4: [40, 20, 20, 40, 90],
    }
    objects = [{"bbox": box, "bbox_mode": mode, "category_id": 0} for mode, box in boxes.items()]
    data = read({"d.json": [{"file_name": "a.jpg", "width": 200, "height": 100, "annotations": objects}]})
    assert data.gt.xyxy.round(6).tolist() == [[20, 10, 60, 30]] * 4
    # A quarter turn anticlockwise takes the top left corner to the bottom left.
    assert data.gt.corners[3, 0].tolist() == [20, 30]


def test_rotated_boxes_keep_their_corners(read):
    diamond = [30, 10, 50, 30, 30, 50, 10, 30]
    box = dict(zip(["x1", "y1", "x2", "y2", "x3", "y3", "x4", "y4"], diamond, strict=True))
    image = {"type": "image", "file": "a.jpg", "width": 100, "height": 100}
    for files in (
        {"a.json": [{"name": "ship", "class": 0, "box": box}]},
        {"p.json": [{"image_id": "a", "category_id": 0, "rbox": [30, 30, 28, 28, 0.79], "poly": diamond}]},
        {"d.ndjson": lines({"type": "dataset"}, image | {"annotations": {"obb": [[0, *(v / 100 for v in diamond)]]}})},
    ):
        boxes = read(files).gt
        assert (boxes.xyxy.tolist(), boxes.corners.ravel().tolist()) == ([[10, 10, 50, 50]], diamond)


def test_hugging_face_corners_are_told_from_sizes(load):
    objects = [{"bbox": [120, 50, 190, 90], "label": "cat"}, {"bbox": [100, 60, 150, 95], "label": "cat"}]
    gt = {"metadata.jsonl": lines({"file_name": "a.jpg", "objects": objects}), "a.jpg": photo()}
    assert counts(load(gt, {"a.txt": "cat 0.9 120 50 190 90"})) == (1, 0, 1)


def test_photos_inside_parquet_give_the_sizes_and_are_shown(read):
    objects = {"bbox": [[0.1, 0.1, 0.2, 0.4]], "category": ["cat"]}
    records = [{"image": {"bytes": photo(width), "path": None}, "objects": objects} for width in (100, 200, 300)]
    files = {"val.parquet": parquet(records, row_group_size=2)}
    data = read(files)
    assert [row[2] for row in rows(data)] == [10, 20, 30]
    assert [image.photo.read() for image in data.images] == [photo(width) for width in (100, 200, 300)]
    assert len(upload_set_of(files).photos) == 3


def test_other_record_files_are_named(read):
    with refused("a.parquet: expected a Parquet file"):
        read({"a.parquet": "version https://git-lfs"})
    with refused("a.parquet: expected a record for each image", "loss"):
        read({"a.parquet": parquet([{"loss": 1.0}])})
    with refused("a.jsonl, line 1: expected valid JSON"):
        read({"a.jsonl": '{"file_na'})
    only_warning(read(GT | {"log.jsonl": lines({"loss": 1}, {"loss": 0.5})}), "skipped 1 file", "log.jsonl")


def test_json_lines_as_people_save_them(read):
    record = {"file_name": "a.jpg", "objects": {"bbox": [[1, 1, 8, 8]], "category": ["cat"]}}
    for text in (json.dumps([record]), json.dumps(record, indent=2), f"\ufeff\r\n{json.dumps(record)},\r\n"):
        assert rows(read({"a.jsonl": text})) == [("a.jpg", "cat", 1, 1, 9, 9)]
    only_warning(read({"a.jsonl": lines(record) + '{"file_na'}), "left out 1 shape", "a.jsonl, record 2")


class Instances:
    """The part of Detectron2's class that is used."""

    def get_fields(self):
        boxes = SimpleNamespace(tensor=np.array([[10.0, 10, 50, 50]]))
        return {"pred_boxes": boxes, "scores": np.array([0.9]), "pred_classes": np.array([1])}


TENSORFLOW = {
    "num_detections": np.array([1.0]),
    "detection_boxes": np.array([[[0.1, 0.05, 0.5, 0.25], [0, 0, 0, 0]]]),
    "detection_classes": np.array([[1.0, 1.0]]),
    "detection_scores": np.array([[0.9, 0]]),
}
MMDETECTION = {"bboxes": np.array([[10, 10, 50, 50]]), "labels": np.array([1]), "scores": np.array([0.9])}


@pytest.mark.parametrize(
    "reply",
    [
        [CAT],
        {"instances": Instances()},
        TENSORFLOW,
        MMDETECTION,
        SimpleNamespace(pred_instances=MMDETECTION),
        {"boxes": [[10, 10, 50, 50]], "scores": [0.9], "text_labels": ["cat"]},
    ],
)
def test_what_models_return_is_read_in_memory(folder_of, reply):
    data = boxlens.load(folder_of(GT), {"a.jpg": reply}, pred_names={1: "cat"})
    assert rows(data, "pred") == [("a.jpg", "cat", 10, 10, 50, 50, 0.9)]


def test_replies_in_memory_pair_by_position():
    cat, nothing = {"boxes": [[10, 10, 50, 50]], "labels": ["cat"]}, {"boxes": []}
    assert counts(boxlens.load([nothing, cat], [[], [CAT]])) == (1, 0, 0)
    assert counts(boxlens.load([nothing, cat], (reply for reply in ([CAT], [])))) == (0, 1, 1)
    assert counts(boxlens.load(cat, [CAT])) == (1, 0, 0)


def run(*arguments):
    with pytest.raises(SystemExit) as stop:
        main([*map(str, arguments)])
    assert not stop.value.code


@pytest.mark.parametrize("name", ["darknet-json", "gemini-box-2d", "hf-pipeline-json", "tensorflow-detection-boxes"])
@pytest.mark.parametrize("out", ["kept.csv", "kept.json"])
def test_nms_writes_a_new_file_with_the_same_boxes(tmp_path, name, out):
    case = json.loads((CASES / name / "case.json").read_text())
    gt, pred = CASES / name / case["gt"], CASES / name / case["pred"]
    run("nms", "--gt", gt, "--pred", pred, "--nms-iou", 0.99, "--out", tmp_path / out)
    assert tp_fp_fn(boxlens.evaluate(boxlens.load(gt, tmp_path / out))) == (3, 1, 1)


@pytest.mark.parametrize("name", ["bdd100k", "createml", "hf-parquet", "ultralytics-ndjson"])
def test_data_sets_convert(tmp_path, name):
    gt = CASES / name / json.loads((CASES / name / "case.json").read_text())["gt"]
    run("convert", "--gt", gt, "--to", "csv", "--out", tmp_path / "labels.csv")
    assert counts(boxlens.load(tmp_path / "labels.csv", CASES / name / "pred.csv")) == (3, 1, 1)


@pytest.mark.parametrize("name", ["bdd100k", "createml", "hf-parquet", "ultralytics-ndjson"])
def test_data_sets_can_be_reviewed(tmp_path, name):
    task = task_of(CASES / name / json.loads((CASES / name / "case.json").read_text())["gt"], CASES / name / "pred.csv")
    wrong, *others = corrected_rows(log_of(tmp_path, task))
    fix_label(tmp_path, task, wrong)
    assert corrected_rows(log_of(tmp_path, task)) == others


def test_only_results_for_yolo_labels_count_from_one(load):
    pred = {"p.json": [{"image_id": "a", "file_name": "a.jpg", "category_id": 1, "score": 1, "bbox": [10, 10, 40, 40]}]}
    yolo = {"a.txt": "0 0.15 0.3 0.2 0.4", "classes.txt": "cat\ndog", "a.jpg": photo()}
    roboflow = {
        "images": [{"id": 0, "file_name": "a.jpg"}],
        "categories": [{"id": 0, "name": "pets"}, {"id": 1, "name": "cat"}],
        "annotations": [{"image_id": 0, "category_id": 1, "bbox": [10, 10, 40, 40]}],
    }
    assert counts(load(yolo, pred)) == counts(load({"l.json": roboflow}, pred)) == (1, 0, 0)
    assert counts(load(yolo, pred, pred_fix="keep-ids")) == (0, 1, 1)


def test_a_decision_made_before_the_results_were_renumbered_is_kept(tmp_path):
    """Version 0.1.0 took the cat's prediction for a dog, and the database holds a decision to relabel it so."""
    shutil.copy(ROOT / "tests/features/review/schema-1-renumbered/reviews.sqlite", tmp_path)
    case = CASES / "ultralytics-json-last-class-unpredicted"
    log = log_of(tmp_path, task_of(case / "ds/labels/val", case / "predictions.json"))
    assert corrected_rows(log) == [("a", "dog", 10, 10, 50, 50), ("a", "dog", 70, 70, 90, 90)]


def test_yolov5_and_megadetector(load):
    yolov5 = [CAT["box"] | {"confidence": 0.9, "class": 15, "name": "cat"}]
    images = [{"file": "a.jpg", "detections": [{"category": "1", "conf": 0.9, "bbox": [0.05, 0.1, 0.2, 0.4]}]}]
    megadetector = {"images": [*images, {"file": "b.jpg", "detections": []}], "detection_categories": {"1": "cat"}}
    for files in ({"a.json": yolov5, "b.json": []}, {"all.json": megadetector}):
        data = load(GT, files)
        assert (rows(data, "pred"), data.warnings) == ([("a.jpg", "cat", 10, 10, 50, 50, 0.9)], [])
