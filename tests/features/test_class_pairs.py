import pytest

import boxlens
from boxlens.engine.evaluator import Evaluator
from boxlens.features.class_pairs import likely_pairs, name_likeness, one_sided_classes
from tests.public_model import OTHER_NAMES, detr_flags, write_names
from tests.support import scene

PLACES = [[left, 0, left + 10, 10] for left in range(0, 200, 20)]


def suggested(data):
    return [pair.rename for pair in likely_pairs(Evaluator(data))]


def test_a_like_name_outranks_more_overlap():
    said = ["bed"] * 3 + ["settee"]
    data = scene([(box, "sofa") for box in PLACES[:4]], list(zip(PLACES, [0.9] * 4, said, strict=False)))
    assert one_sided_classes(data) == (["bed", "settee"], ["sofa"])
    assert suggested(data) == [("settee", "sofa")]


def test_overlap_alone_never_pairs_a_class_that_both_sides_use():
    objects = [(box, "sofa") for box in PLACES[:4]] + [(PLACES[4], "bed")]
    assert suggested(scene(objects, [(box, 0.9, "bed") for box in PLACES[:5]])) == []


@pytest.mark.parametrize(("boxes", "pairs"), [(1, []), (3, [("Hund", "dog")])])
def test_unlike_names_are_paired_by_more_than_one_box(boxes, pairs):
    assert suggested(scene([(box, "dog") for box in PLACES[:3]], [(b, 0.9, "Hund") for b in PLACES[:boxes]])) == pairs


@pytest.mark.parametrize("names", [("cat", "car"), ("book", "bookcase"), ("class 11", "class 12"), ("1", "11")])
def test_names_that_only_look_alike(names):
    assert name_likeness(*names) == 0


@pytest.mark.parametrize("more", [{}, {"bed": "bunk"}])
def test_detr_under_other_names(tmp_path, more):
    gt, images, fix, pred, names = detr_flags(write_names(tmp_path, OTHER_NAMES | more))[1::2]
    pairs = suggested(boxlens.load(gt, pred, images, gt_fix=fix, pred_names=names))
    right = {"lounge seat": "sofa", "display": "tvmonitor", "plant": "pottedplant", "Dining-Tables": "diningtable"}
    assert dict(pairs) == right | dict.fromkeys(more.values(), "bed")
