"""Each check gives its evidence, its fix repairs the fault, and sound data sets none off."""

import numpy as np
import pytest

import boxlens
from boxlens.core.geometry import from_xyxy
from boxlens.io.loading import open_run, source_from
from boxlens.io.pairing.classes import COCO_IDS
from boxlens.io.source import AnnotationSource
from tests.io import examples
from tests.io.support import counts, only_warning, photo, rows
from tests.support import indoor_flags, real

SIZE = np.array([400, 200, 400, 200])
PHOTOS = {f"{number}.jpg": photo(400, 200) for number in range(4)}
_CORNERS = np.array([[[x + 3 * n, y + 5 * n] for x, y in ((110, 30), (220, 120), (330, 60))] for n in range(4)])
BOXES = np.concatenate([_CORNERS, _CORNERS + np.array([30, 24])], axis=2).astype(float)
ALL_FOUND = (12, 0, 0)


def side(change=lambda boxes: boxes, labels=(1, 2, 3), scores=(0.9, 0.8, 0.7)):
    return {
        name: {"boxes": change(b), "labels": labels, "scores": scores} for name, b in zip(PHOTOS, BOXES, strict=True)
    }


def fixed(notice):
    return {f"{name}_{notice.fix.option}": notice.fix.value for name in notice.fix.roles}


@pytest.fixture
def scene(folder_of):
    """Twelve objects and twelve exact predictions, unless a side is replaced."""
    photos = folder_of(PHOTOS)
    return lambda gt=None, pred=None, **options: boxlens.load(
        gt or side(scores=None), pred or side(), photos, **options
    )


def assert_repaired(scene, sides, notice, **options):
    data = scene(**sides, **options, **fixed(notice))
    assert (counts(data), data.warnings) == (ALL_FOUND, [])
    return data


@pytest.mark.parametrize(
    ("name", "change", "flag"),
    [
        ("pred", lambda boxes: from_xyxy(boxes, "ltwh"), "--pred-box ltwh"),
        ("pred", lambda boxes: from_xyxy(boxes, "cxcywh"), "--pred-box cxcywh"),
        ("gt", lambda boxes: from_xyxy(boxes, "ltwh"), "--gt-box ltwh"),
        ("pred", lambda boxes: boxes / SIZE, "--pred-fix fractions"),
        ("gt", lambda boxes: boxes / SIZE, "--gt-fix fractions"),
        ("pred", lambda boxes: boxes[:, [1, 0, 3, 2]], "--pred-fix swap-xy"),
        ("pred", lambda boxes: boxes / SIZE * 640, "--pred-fix resized=640x640"),
        ("pred", lambda boxes: boxes * 1.6 + [0, 160, 0, 160], "--pred-fix letterbox=640x640"),
        ("pred", lambda boxes: boxes * 2.56, "--pred-fix longest-side=1024"),
        ("pred", lambda boxes: boxes / 2, "--pred-fix scale=2"),
    ],
)
def test_misread_boxes(scene, name, change, flag):
    sides = {name: side(change)}
    notice = only_warning(scene(**sides), "12 predictions match instead of 0", flag)
    data = assert_repaired(scene, sides, notice)
    assert np.allclose(getattr(data, name).xyxy, BOXES.reshape(-1, 4))


def test_both_sides_in_the_wrong_convention(scene):
    sides = dict.fromkeys(("gt", "pred"), side(lambda boxes: from_xyxy(boxes, "ltwh")))
    notice = only_warning(scene(**sides), "24 boxes are inverted", "--gt-box ltwh --pred-box ltwh")
    assert_repaired(scene, sides, notice)


def test_pixels_in_a_format_of_fractions(load):
    sides = {"a.txt": "0 10 20 40 60"}, {"a.txt": "0 25 40 30 40 0.9"}, {"a.jpg": photo()}
    notice = only_warning(load(*sides, pred_format="yolo"), "read as pixels, 1 prediction matches instead of 0")
    assert counts(load(*sides, pred_format="yolo", **fixed(notice))) == (1, 0, 0)


def test_corners_taken_for_sizes_on_real_detections():
    paths = indoor_flags()[1::2]
    data = boxlens.load(*paths, pred_box="ltwh")
    assert "read as corners, 266 predictions match instead of 56" in data.warnings[0]
    assert counts(boxlens.load(*paths, **fixed(data.notices[0]))) == (266, 228, 420)


def test_real_data_sets_get_no_advice_to_read_them_otherwise():
    coco, worked = real("coco-100"), real("worked-example")
    loaded = [
        boxlens.load(*indoor_flags()[1::2]),
        boxlens.load(coco / "gt.json", coco / "pred.json"),
        boxlens.load(worked / "groundtruths", worked / "detections", gt_box="ltwh", pred_box="ltwh"),
    ]
    assert [warning for data in loaded for warning in data.warnings if "never labelled" not in warning] == []


@pytest.mark.parametrize(
    ("labelled", "predicted", "fix"),
    [
        ((1, 2, 3), (0, 1, 2), "shift=1"),
        ((1, 2, 3), (2, 3, 4), "shift=-1"),
        ((13, 44, 90), (11, 39, 79), "coco-80-to-91"),
        ((11, 39, 79), (13, 44, 90), "coco-91-to-80"),
    ],
)
def test_class_ids_in_another_numbering_are_not_remapped_without_a_list(scene, labelled, predicted, fix):
    sides = {"gt": side(labels=labelled), "pred": side(labels=predicted)}
    data = scene(**sides)
    assert counts(data) == (0, 12, 12)
    assert_repaired(scene, sides, only_warning(data, "12 predictions match instead of 0", f"--pred-fix {fix}"))


def test_class_ids_inside_the_known_set_are_not_remapped_unasked(scene):
    sides, names = {"gt": side(labels=(13, 44, 90)), "pred": side(labels=(11, 39, 79))}, {n: f"c{n}" for n in COCO_IDS}
    data = scene(**sides, gt_names=names)
    assert counts(data) == (0, 12, 12)
    assert_repaired(scene, sides, only_warning(data, "12 predictions match instead of 0"), gt_names=names)


def test_class_ids_outside_the_known_set_are_remapped_aloud_and_that_can_be_undone(scene):
    options = {"gt": side(labels=(0, 1, 2)), "gt_names": ["a", "b", "c"]}
    notice = only_warning(data := scene(**options), "the class id 3 is not in the class list (0 to 2)", "3 is c")
    assert counts(data) == ALL_FOUND
    assert [row[1] for row in rows(scene(**options, **fixed(notice)), "pred")[:3]] == ["b", "c", "3"]


def test_class_ids_that_two_conventions_explain_are_left_alone(scene):
    data = scene(pred=side(labels=(1, 1, 2)), gt=side(labels=(5, 7, 9)), gt_names={5: "a", 7: "b", 9: "c"})
    assert {row[1] for row in rows(data, "pred")} == {"1", "2"}
    assert any("no name for the id 1, 2" in warning for warning in data.warnings)


def test_names_that_differ_only_by_case_or_spaces(scene):
    sides = {"gt": side(labels=("cat", "hot dog", "ışık")), "pred": side(labels=("Cat", "hot_dog", "IŞIK"))}
    data = scene(**sides)
    notice = only_warning(data, '"Cat" and "cat"', '"hot dog" and "hot_dog"', "IŞIK", "--pred-fix fold-names")
    assert assert_repaired(scene, sides, notice).classes == ("cat", "hot dog", "ışık")


def with_extra(box, label=1, score=0.5):
    entries = side()
    entries["2.jpg"] = {"boxes": [*BOXES[2], box], "labels": (1, 2, 3, label), "scores": (0.9, 0.8, 0.7, score)}
    return entries


@pytest.mark.parametrize(
    ("sides", "evidence", "flag"),
    [
        ({"pred": with_extra([1, 1, 9, 9], 7)}, "1 class is predicted but never labelled (7)", "drop-unlabelled"),
        ({"pred": side() | {"x": [[1, 1, 9, 9, 0.5, 1]]}}, "labels do not mention 1 of 5 images (x)", "drop-unpaired"),
        ({"gt": with_extra([5, 5, 5, 9])}, "1 box empty (no area)", "drop-empty"),
        (
            {"gt": with_extra(BOXES[2, 0])},
            "1 box repeated exactly, the first at gt, image 2.jpg, box 4",
            "drop-repeats",
        ),
        ({"pred": side(scores=(90, 80, 7))}, "The scores run from 7 to 90", "percent"),
    ],
)
def test_faults_in_the_rows(sides, evidence, flag):
    def scene(**options):
        return boxlens.load(**{"gt": side(), "pred": side(), **options})

    data = assert_repaired(scene, sides, only_warning(scene(**sides), evidence, flag))
    assert data.pred.score.max() == 0.9


@pytest.mark.parametrize(
    ("box", "evidence", "repaired"),
    [
        ([9, 9, 1, 1], "1 box inverted", (1, 1, 9, 9)),
        ([390, 9, 450, 20], "1 box reaching far outside", (390, 9, 400, 20)),
    ],
)
@pytest.mark.parametrize("name", ["gt", "pred"])
def test_impossible_boxes(scene, name, box, evidence, repaired):
    notice = only_warning(scene(**{name: with_extra(box)}), evidence, "image 2.jpg, box 4", f"--{name}-fix")
    data = scene(**{name: with_extra(box)}, **fixed(notice))
    assert (rows(data, name)[9][2:6], data.warnings) == (repaired, [])


def test_images_without_predictions(scene):
    pred = {"0.jpg": side()["0.jpg"]}
    notice = only_warning(scene(pred=pred), "predictions do not mention 3 of 4 images (1.jpg, 2.jpg, 3.jpg)")
    data = scene(pred=pred, **fixed(notice))
    assert (counts(data), len(data.images), data.warnings) == ((3, 0, 0), 1, [])


@pytest.mark.parametrize(
    "sides",
    [
        {"gt": with_extra([1, 1, np.nan, 9])},
        {"pred": with_extra([1, 1, np.inf, 9])},
        {"pred": with_extra([1, 1, 9, 9], score=np.nan)},
    ],
)
def test_nan_is_left_out_aloud(scene, sides):
    only_warning(data := scene(**sides), "Left out 1 box", "NaN", "image 2.jpg, box 4")
    assert counts(data) == ALL_FOUND


@pytest.mark.parametrize(
    ("pred", "evidence"),
    [
        (side(scores=None), "have no scores. Each counts as 1"),
        (side(scores=(2, 1, -0.5)), "4 scores are negative, down to -0.5"),
        (side(lambda boxes: boxes - [60, 0, 60, 0]), "No prediction matches any label"),
    ],
)
def test_faults_that_have_no_fix(scene, pred, evidence):
    assert only_warning(scene(pred=pred), evidence).fix is None


def test_swapped_sides(load):
    data = load(examples.csv(examples.PREDICTIONS), examples.csv(examples.LABELS))
    assert "Are the two swapped?" in data.warnings[-1]


def test_file_stems_that_pass_for_image_ids(load):
    boxes = [(f"{stem}.jpg", "cat", x, 0, x + 9, 9) for stem, x in ((2, 20), (3, 40), (1, 60))]
    results = [{"image_id": int(row[0][0]), "category_id": 1, "bbox": [row[2], 0, 9, 9], "score": 0.9} for row in boxes]
    sides = examples.coco(boxes), {"predictions.json": results}
    notice = only_warning(load(*sides), "3 predictions match instead of 0", "--pred-fix images-by-name")
    assert counts(load(*sides, **fixed(notice))) == (3, 0, 0)


@pytest.mark.parametrize(
    ("photos", "evidence"),
    [
        ({"porch.jpg": photo()}, "No photo for 1 of 2 images (yard.jpg)"),
        ({"porch.jpg": photo(), "yard.jpg": b"not a photo"}, "1 photo cannot be shown"),
        ({"porch.jpg": photo(), "yard.jpg": photo(100, 200)}, "yard.jpg is 100×200, not 200×100"),
    ],
)
def test_faults_in_the_photos(load, photos, evidence):
    only_warning(load(examples.coco(examples.LABELS), examples.csv(examples.PREDICTIONS), photos), evidence)


@pytest.mark.parametrize(("predicted", "warnings"), [(3, 0), (4, 1)])
def test_a_listed_class_without_labels_warns_from_a_third_of_the_predictions(scene, predicted, warnings):
    pred = side() | {name: side(labels=(1, 2, 0))[name] for name in list(PHOTOS)[:predicted]}
    data = scene(pred=pred, gt_names=["listed", "a", "b", "c"])
    assert ["never labelled (listed)" in warning for warning in data.warnings] == [True] * warnings


@pytest.mark.parametrize(
    "pred",
    [side(), with_extra([380, 9, 405, 20]), side(scores=(3.5, 1.2, 0.1)), dict(list(side().items())[1:])],
    ids=["exact", "a little over the edge", "margins", "one image without detections"],
)
def test_ordinary_predictions_set_off_nothing(scene, pred):
    assert scene(pred=pred).warnings == []


@pytest.mark.parametrize("seed", range(20))
def test_a_weak_detector_is_not_taken_for_a_misread_file(scene, seed):
    rng = np.random.default_rng(seed)
    pred = side(lambda boxes: boxes + np.tile(rng.normal(0, 7, (3, 2)), 2))
    assert [notice.text for notice in scene(pred=pred).notices if notice.fix] == []


@pytest.mark.parametrize("writer", examples.WRITERS)
def test_predictions_without_any_labels_set_off_nothing(folder_of, writer):
    pred = source_from("pred", folder_of(writer(examples.PREDICTIONS) | examples.PHOTOS))
    data = open_run(
        AnnotationSource("gt", "no labels", arrays=[]), pred, [f for f in pred.files if f.suffix == ".jpg"]
    ).data
    assert (counts(data), data.warnings) == ((0, 3, 0), [])
