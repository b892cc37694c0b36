"""Each check repairs, asks or warns, with its evidence; and sound data sets none off."""

from functools import partial

import numpy as np
import pytest

import boxlens
from benchmarks.checks import bad_detectors, counts_of, detected, seeded_labels
from boxlens.core.errors import QuestionError
from boxlens.core.geometry import from_xyxy
from boxlens.core.notices import Notice
from boxlens.io.loading import open_run, source_from
from boxlens.io.pairing.classes import COCO_IDS
from boxlens.io.source import AnnotationSource
from tests.io import examples
from tests.io.support import counts, only_warning, photo, rows
from tests.support import indoor_flags, real, tp_fp_fn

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


def asked(scene, sides, *words, **options):
    """The question that stops these sources, which taking them as written does not."""
    with pytest.raises(QuestionError) as raised:
        scene(**sides, **options)
    assert [word for word in words if word not in str(raised.value)] == []
    question = raised.value.question
    as_written = scene(**sides, **options | {f"{question.roles[-1]}_fix": "as-written"})
    assert "taken as written" in as_written.warnings[0]
    assert any(question.evidence[-40:] in warning for warning in as_written.warnings)
    return Notice(question.evidence, next(iter(question.fixes), None))


@pytest.mark.parametrize(
    ("name", "change", "flag"),
    [
        ("pred", lambda boxes: from_xyxy(boxes, "ltwh"), "--pred-box ltwh"),
        ("pred", lambda boxes: from_xyxy(boxes, "cxcywh"), "--pred-box cxcywh"),
        ("gt", lambda boxes: from_xyxy(boxes, "ltwh"), "--gt-box ltwh"),
        ("pred", lambda boxes: boxes / SIZE, "--pred-fix fractions"),
        ("gt", lambda boxes: boxes / SIZE, "--gt-fix fractions"),
        ("pred", lambda boxes: boxes[:, [2, 3, 0, 1]], "--pred-fix sort-corners"),
        ("gt", lambda boxes: boxes[:, [0, 3, 2, 1]], "--gt-fix sort-corners"),
    ],
)
def test_what_the_format_leaves_open_is_read_as_the_evidence_says(scene, name, change, flag):
    data = scene(**{name: side(change)})
    undo = only_warning(data, "12 predictions match instead of 0", flag)
    assert counts(data) == ALL_FOUND
    assert np.allclose(getattr(data, name).xyxy, BOXES.reshape(-1, 4))
    assert counts(scene(**{name: side(change)}, **fixed(undo))) == (0, 12, 12)


@pytest.mark.parametrize(
    ("change", "flag"),
    [
        (lambda boxes: boxes[:, [1, 0, 3, 2]], "--pred-fix swap-xy"),
        (lambda boxes: boxes / SIZE * 640, "--pred-fix resized=640x640"),
        (lambda boxes: boxes / SIZE * 1000, "--pred-fix resized=1000x1000"),
        (lambda boxes: boxes * 1.6 + [0, 160, 0, 160], "--pred-fix letterbox=640x640"),
        (lambda boxes: boxes * 2.56, "--pred-fix longest-side=1024"),
        (lambda boxes: boxes / 2, "--pred-fix scale=2"),
    ],
)
def test_what_may_be_a_fault_of_the_pipeline_is_asked_about(scene, change, flag):
    sides = {"pred": side(change)}
    data = assert_repaired(scene, sides, asked(scene, sides, "12 predictions match instead of 0", flag))
    assert np.allclose(data.pred.xyxy, BOXES.reshape(-1, 4))


def test_a_few_unclipped_boxes_do_not_hide_a_resize():
    rng = np.random.default_rng(0)
    corners = rng.random((200, 2)) * (540, 380)
    labels = np.column_stack([np.arange(200) // 4, np.zeros(200), corners, corners + 40])
    pred = np.column_stack([labels[:, :2], labels[:, 2:] / (640, 480, 640, 480) * 416, np.full(200, 0.9)])
    pred[0, 5] = 470
    assert counts_of(labels, pred) is None
    assert counts_of(labels, pred, pred_fix="resized=416x416").tp == 199


def test_boxes_outside_their_images_are_asked_about_even_where_no_scale_explains_them(scene):
    assert asked(scene, {"pred": side(lambda boxes: boxes * 7.3)}, "12 of the 12 boxes", "outside").fix is None


def test_both_sides_in_a_notation_that_the_boxes_leave_open(scene):
    sides = dict.fromkeys(("gt", "pred"), side(lambda boxes: from_xyxy(boxes, "ltwh")))
    both = ("--gt-box ltwh --pred-box ltwh", "--gt-box cxcywh --pred-box cxcywh")
    assert_repaired(scene, sides, asked(scene, sides, "12 of the 12 boxes of the labels are inverted", *both))


def test_the_worked_example_needs_no_flags():
    folder = real("worked-example")
    data = boxlens.load(folder / "groundtruths", folder / "detections")
    result = boxlens.evaluate(data, 0.3, protocol="voc")
    assert (tp_fp_fn(result), round(result.map, 6)) == ((7, 17, 8), 0.245687)
    assert ["-box ltwh" in warning for warning in data.warnings] == [True, True]


def test_pixels_in_a_format_of_fractions(load):
    def scene(**options):
        return load({"a.txt": "0 10 20 40 60"}, {"a.txt": "0 25 40 30 40 0.9"}, {"a.jpg": photo()}, **options)

    notice = asked(scene, {"pred_format": "yolo"}, "read as pixels, 1 prediction matches instead of 0")
    assert counts(scene(pred_format="yolo", **fixed(notice))) == (1, 0, 0)


def test_a_notation_that_the_person_has_stated_is_never_overruled():
    paths = indoor_flags()[1::2]
    notice = asked(partial(boxlens.load, *paths), {"pred_box": "ltwh"}, "corners, 266 predictions match instead of 56")
    assert counts(boxlens.load(*paths, **fixed(notice))) == (266, 228, 420)


def lines_of(template):
    def rewrite(text):
        rows = [(name, float(score), *map(int, box)) for name, score, *box in map(str.split, text.splitlines())]
        return "".join(" ".join(map(str, template(*row))) + "\n" for row in rows)

    return rewrite


REWRITTEN = {
    "ltwh": lines_of(lambda n, s, x1, y1, x2, y2: (n, s, x1, y1, x2 - x1, y2 - y1)),
    "cxcywh": lines_of(lambda n, s, x1, y1, x2, y2: (n, s, (x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1)),
    "fractions": lines_of(lambda n, s, x1, y1, x2, y2: (n, s, x1 / 640, y1 / 480, x2 / 640, y2 / 480)),
    "far corner first": lines_of(lambda n, s, x1, y1, x2, y2: (n, s, x2, y2, x1, y1)),
    "bottom before top": lines_of(lambda n, s, x1, y1, x2, y2: (n, s, x1, y2, x2, y1)),
    "score last": lines_of(lambda n, s, *box: (n, *box, s)),
    "percent": lines_of(lambda n, s, *box: (n, round(s * 100, 6), *box)),
    "percent last": lines_of(lambda n, s, *box: (n, *box, round(s * 100, 6))),
    "upper case": lines_of(lambda n, *rest: (n.upper(), *rest)),
    "COCO's names": lambda text: text.replace("tvmonitor", "tv").replace("sofa", "couch").replace("potted", "potted_"),
    "appended": lambda text: (text.strip() + "\n") * 2,
    "appended twice, as sizes": lambda text: REWRITTEN["ltwh"](text) * 3,
}


@pytest.mark.parametrize("way", REWRITTEN)
def test_real_detections_rewritten_give_their_clean_counts(folder_of, way):
    gt, pred, photos = indoor_flags()[1::2]
    data = boxlens.load(gt, folder_of({path.name: REWRITTEN[way](path.read_text()) for path in pred.iterdir()}), photos)
    assert counts(data) == (266, 228, 420)
    assert tp_fp_fn(boxlens.evaluate(data, conf=0.5)) == (133, 52, 553)


@pytest.mark.parametrize("notation", ["ltwh", "cxcywh"])
def test_a_header_that_leaves_the_notation_open_is_settled_by_enough_matches(folder_of, notation):
    gt, pred, photos = indoor_flags()[1::2]
    lines = [
        f"{path.stem} {line}".replace(" ", ",")
        for path in pred.iterdir()
        for line in REWRITTEN[notation](path.read_text()).splitlines()
    ]
    data = boxlens.load(gt, folder_of({"p.csv": "\n".join(["image,label,score,x,y,w,h", *lines])}), photos)
    assert (counts(data), f"--pred-box {notation}" in data.warnings[0]) == ((266, 228, 420), True)


def test_ignore_is_heeded_in_tables_and_arrays(load):
    pred = {"a.txt": "cat .9 0 0 9 9"}
    assert counts(load({"gt.csv": "image,label,x1,y1,x2,y2,ignore\na,cat,0,0,9,9,0\na,cat,20,0,29,9,1"}, pred)) == (
        1,
        0,
        0,
    )
    gt = {"boxes": [[0, 0, 9, 9], [20, 0, 29, 9]], "ignore": [0, 1]}
    assert counts(boxlens.load(gt, [[0, 0, 9, 9, 0.9]])) == (1, 0, 0)


def test_a_confidence_above_one_is_a_percentage_where_the_scores_were(scene):
    data = scene(pred=side(scores=(90, 57, 7)))
    only_warning(data, "The scores run from 7 to 90", "--pred-fix percent")
    assert [boxlens.evaluate(data, conf=conf).counts.tp for conf in (0.5, 57, 57.5)] == [8, 8, 4]


@pytest.mark.parametrize(
    ("pred", "kept"),
    [
        ({"a.txt": "cat .9 0 0 9 9\ncat .9 0 0 9 9"}, 2),
        ({"a.txt": "cat .9 0 0 9 9\ncat .9 0 0 9 9\ncat .8 20 0 29 9\ncat .8 20 0 29 9"}, 4),
        ({"a.txt": "cat .9 0 0 9 9\ncat .8 20 0 29 9\n" * 2}, 2),
        ({"p.csv": "image,label,score,x1,y1,x2,y2\na,cat,.9,0,0,9,9\nb,cat,.8,0,0,9,9\n" * 2}, 2),
        ({"p.csv": "image,label,score,x1,y1,x2,y2\n" + "a,cat,.9,0,0,9,9\n" * 2 + "b,cat,.8,0,0,9,9\n" * 2}, 4),
    ],
)
def test_only_whole_files_twice_over_are_an_appended_run(load, pred, kept):
    assert len(load({"a.txt": "cat 0 0 9 9", "b.txt": "cat 0 0 9 9"}, pred).pred) == kept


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
    assert_repaired(scene, sides, asked(scene, sides, "12 predictions match instead of 0", f"--pred-fix {fix}"))


def test_class_ids_inside_the_known_set_are_not_remapped_unasked(scene):
    sides, names = {"gt": side(labels=(13, 44, 90)), "pred": side(labels=(11, 39, 79))}, {n: f"c{n}" for n in COCO_IDS}
    assert_repaired(
        scene, sides, asked(scene, sides, "12 predictions match instead of 0", gt_names=names), gt_names=names
    )


def test_class_ids_outside_the_known_set_are_remapped_aloud_and_that_can_be_undone(scene):
    options = {"gt": side(labels=(0, 1, 2)), "gt_names": ["a", "b", "c"]}
    notice = only_warning(data := scene(**options), "the class id 3 is not in the class list (0 to 2)", "3 is c")
    assert counts(data) == ALL_FOUND
    assert [row[1] for row in rows(scene(**options, pred_fix=[notice.fix.value, "as-written"]), "pred")[:3]] == [
        "b",
        "c",
        "3",
    ]


def test_class_ids_that_two_conventions_explain_are_left_alone(scene):
    data = scene(
        pred=side(labels=(1, 1, 2)), gt=side(labels=(5, 7, 9)), gt_names={5: "a", 7: "b", 9: "c"}, pred_fix="as-written"
    )
    assert {row[1] for row in rows(data, "pred")} == {"1", "2"}
    assert any("no name for the id 1, 2" in warning for warning in data.warnings)


def test_names_that_differ_only_by_case_or_spaces(scene):
    sides = {"gt": side(labels=("cat", "hot dog", "ışık")), "pred": side(labels=("Cat", "hot_dog", "IŞIK"))}
    data = scene(**sides)
    undo = only_warning(data, '"Cat" as "cat"', '"hot_dog" as "hot dog"', "IŞIK")
    assert (counts(data), data.classes) == (ALL_FOUND, ("cat", "hot dog", "ışık"))
    assert counts(scene(**sides, **fixed(undo))) == (0, 12, 12)


@pytest.mark.parametrize("both", [("cat", "Cat", "dog"), ("tv", "tvmonitor", "dog")])
@pytest.mark.parametrize("name", ["gt", "pred"])
def test_a_source_that_uses_two_spellings_means_two_classes(scene, name, both):
    one = side(labels=(both[0], both[0], "dog"))
    assert counts(scene(**{"gt": one, "pred": one, name: side(labels=both)})) == (8, 4, 4)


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
    ],
)
def test_faults_in_the_rows(sides, evidence, flag):
    def scene(**options):
        return boxlens.load(**{"gt": side(), "pred": side(), **options})

    data = assert_repaired(scene, sides, only_warning(scene(**sides), evidence, flag))
    assert data.pred.score.max() == 0.9


@pytest.mark.parametrize("name", ["gt", "pred"])
def test_a_box_that_was_drawn_backwards_is_put_in_order(scene, name):
    data = scene(**{name: with_extra([9, 9, 1, 1])})
    only_warning(data, "1 of the 13 boxes", "inverted", "image 2.jpg, box 4", f"--{name}-fix sort-corners")
    assert rows(data, name)[9][2:6] == (1, 1, 9, 9)


@pytest.mark.parametrize("name", ["gt", "pred"])
def test_a_box_over_the_edge(scene, name):
    sides = {name: with_extra([390, 9, 450, 20])}
    notice = only_warning(scene(**sides), "1 box reaching far outside", "image 2.jpg, box 4", f"--{name}-fix")
    data = scene(**sides, **fixed(notice))
    assert (rows(data, name)[9][2:6], data.warnings) == ((390, 9, 400, 20), [])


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
    only_warning(data := load(*sides), "3 predictions match instead of 0", "--pred-fix images-by-name")
    assert counts(data) == (3, 0, 0)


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
    [side(), with_extra([380, 9, 405, 20]), side(scores=(3.5, 1.2, -0.1)), dict(list(side().items())[1:])],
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


@pytest.mark.parametrize("seed", range(4))
def test_bad_detectors_get_their_true_figures(seed):
    """The benchmark `checks` gives the rates over many more seeds."""
    rng = np.random.default_rng(seed)
    labels = seeded_labels(rng)
    for name, pred in bad_detectors(labels, detected(labels, rng), rng):
        found = counts_of(labels, pred)
        assert found is not None, name
        assert found == counts_of(labels, pred, pred_fix="as-written"), name
