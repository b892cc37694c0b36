"""Which images are judged, where the labels and the predictions cover different ones."""

import json

import pytest

import boxlens
from boxlens.core.errors import QuestionError
from boxlens.io.loading import open_run, source_from
from boxlens.io.source import NO_PREDICTIONS
from boxlens.io.writers.registry import export
from tests.io import examples
from tests.io.support import counts, only_warning, refused, under
from tests.support import real, tp_fp_fn

BOX = (10, 10, 50, 50)


def labels(names, class_name="cat"):
    return [(f"{name}.jpg", class_name, *BOX) for name in names]


def predictions(names, class_name="cat"):
    return [(*row, 0.9) for row in labels(names, class_name)]


def numbered(start, stop):
    return [f"{number:03}" for number in range(start, stop)]


@pytest.mark.parametrize("writer", [examples.coco, examples.cvat, examples.label_studio])
def test_images_that_a_list_of_images_lacks_are_not_judged(load, writer):
    sources = writer(labels("a")), examples.csv(predictions("abc"))
    undo = only_warning(data := load(*sources), "Nobody has labelled 2 of 3 images (b.jpg, c.jpg)")
    assert (counts(data), len(data.images)) == ((1, 0, 0), 1)
    assert counts(load(*sources, gt_fix=undo.fix.value)) == (1, 2, 0)


def test_unannotated_tasks_are_not_exported_as_background(folder_of):
    tasks = examples.label_studio(labels("a"))["boxes.json"]
    tasks += [
        {"data": {"image": "empty.jpg"}, "annotations": [{"result": []}]},
        {"data": {"image": "skipped.jpg"}, "annotations": [{"result": [], "was_cancelled": True}]},
        {"data": {"image": "untouched.jpg"}, "annotations": []},
    ]
    run = open_run(source_from("gt", folder_of({"tasks.json": tasks})), NO_PREDICTIONS, [])
    documents = [name for name in export(run.labels, "voc").files if name.endswith(".xml")]
    assert documents == ["Annotations/a.xml", "Annotations/empty.xml"]


def test_missing_label_files_are_background_unless_there_are_many(load):
    gt = examples.txt(labels("abcdefg"))
    assert counts(load(gt, examples.csv(predictions("abcdefgxy")))) == (7, 2, 0)
    pred = examples.csv(predictions("abcdefguvwxy"))
    with refused("does not mention 5 of 12 images", "--gt-fix only-label-files", "--pred-fix keep-unpaired"):
        load(gt, pred)
    assert [counts(load(gt, pred, gt_fix=fix)) for fix in ("only-label-files", "as-written")] == [(7, 0, 0), (7, 5, 0)]


SPLITS = {
    "folders": lambda train, val: under("train", examples.txt(train)) | under("val", examples.txt(val)),
    "files": lambda train, val: {
        "instances_train2017.csv": examples.csv(train)["boxes.csv"],
        "instances_val2017.csv": examples.csv(val)["boxes.csv"],
    },
}


@pytest.mark.parametrize("layout", SPLITS)
def test_predictions_for_one_split_are_judged_on_it_and_all_the_labels_are_still_written(folder_of, layout):
    gt = source_from("gt", folder_of(SPLITS[layout](labels(numbered(0, 30)), labels(numbered(30, 40)))))
    run = open_run(gt, source_from("pred", folder_of(examples.csv(predictions(numbered(31, 40))))), [])
    only_warning(run.data, "all of val", "30 of 40 images", "--gt-fix split=val")
    assert (counts(run.data), len(run.labels.boxes)) == ((9, 0, 1), 40)


def test_a_timid_detector_is_not_taken_for_one_of_a_split(load):
    gt = SPLITS["folders"](labels(numbered(0, 30)), labels(numbered(30, 40)))
    assert counts(load(gt, examples.csv(predictions(["003", "017", "021"])))) == (3, 0, 37)


def test_a_split_that_is_not_there(load):
    with refused("no split called test. Its splits: train, val"):
        load(SPLITS["folders"](labels("a"), labels("b")), examples.csv(predictions("a")), gt_fix="split=test")


def test_a_run_that_was_cut_short(load):
    sources = examples.coco(labels(numbered(0, 40))), examples.csv(predictions(numbered(0, 9) + numbered(10, 20)))
    with refused("stop after 20 of 40 images", "--gt-fix drop-unreached", "keep-unreached", "--pred-fix as-written"):
        load(*sources)
    assert counts(load(*sources, gt_fix="drop-unreached")) == (19, 0, 1)
    assert counts(load(*sources, pred_fix="as-written")) == (19, 0, 21)


@pytest.mark.parametrize(
    ("writer", "predicted", "fix", "expected"),
    [
        (examples.coco, numbered(0, 20), "keep-unreached", (20, 0, 20)),
        (examples.txt, numbered(0, 70), "keep-unpaired", (40, 30, 0)),
        (examples.coco, numbered(0, 70), "keep-unpaired", (40, 30, 0)),
    ],
)
def test_judging_all_images_leaves_the_other_repairs_on(load, writer, predicted, fix, expected):
    sources = writer(labels(numbered(0, 40), "Cat")), examples.csv(predictions(predicted))
    assert counts(load(*sources, pred_fix=fix)) == expected


def test_a_model_of_one_class_is_not_cut_short_where_the_other_class_comes_last(load):
    gt = examples.coco(labels(numbered(0, 20)) + labels(numbered(20, 40), "dog"))
    result = boxlens.evaluate(load(gt, examples.csv(predictions(numbered(0, 20)))))
    assert (tp_fp_fn(result), result.to_dict()["images"]) == (
        (20, 0, 20),
        {"judged": 40, "labelled": 40, "predicted": 20},
    )


def test_labels_marked_ignore_are_ignored_on_real_data():
    data = boxlens.load(real("kaist") / "gt.json", real("kaist") / "pred.json")
    assert counts(data) == (2875, 1942, 515)
    as_written = boxlens.load(real("kaist") / "gt.json", real("kaist") / "pred.json", gt_fix="as-written")
    assert counts(as_written) == (3333, 2606, 921)
    assert boxlens.evaluate(data).coco == boxlens.evaluate(as_written).coco
    assert "864 labels that are marked ignore" in boxlens.evaluate(data).to_dict()["coco_notes"][0]


def submission(*boxes, **more):
    return {"result": [examples.rectangle("cat", *box) for box in boxes], **more}


def test_annotators_who_disagree_are_asked_about(load):
    def tasks(second, **more):
        annotations = [submission(BOX, completed_by=1, **more), submission(*second, completed_by={"id": 2})]
        return {"tasks.json": [{"data": {"image": "a.jpg"}, "annotations": annotations}]}

    pred, far = examples.csv(predictions("a")), [(100, 10, 150, 50)]
    with pytest.raises(QuestionError, match=r"disagree on 1 task \(a.jpg\).*annotator=1.*annotator=2"):
        load(tasks(far), pred)
    assert [counts(load(tasks(far), pred, gt_fix=f"annotator={who}")) for who in (1, 2)] == [(1, 0, 0), (0, 1, 1)]
    assert (
        counts(load(tasks(far, ground_truth=True), pred)) == counts(load(tasks([(11, 10, 50, 50)]), pred)) == (1, 0, 0)
    )


def test_several_models_in_one_export_are_asked_about(load):
    models = [submission((*BOX, 0.9), model_version="first try"), submission(model_version="second")]
    export = {
        "t.json": json.dumps([{"data": {"image": "a.jpg"}, "annotations": [submission(BOX)], "predictions": models}])
    }
    with refused("2 models", "--pred-fix 'model=first try'", "--pred-fix model=second"):
        load(export, export)
    assert [counts(load(export, export, pred_fix=f"model={name}")) for name in ("first try", "second")] == [
        (1, 0, 0),
        (0, 0, 1),
    ]
