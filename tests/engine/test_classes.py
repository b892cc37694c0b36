"""`class_map` and `classes`, from Python."""

import numpy as np
import pytest

import boxlens
from boxlens.core.class_settings import merged
from boxlens.core.nms_settings import Suppression
from boxlens.core.settings import DEFAULTS, Settings
from boxlens.engine.evaluator import Evaluator
from boxlens.render.sentences import SentenceWriter
from tests.io.support import refused
from tests.support import random_sides, rows_by_id, scene, tp_fp_fn

A, B, C = ([left, 0, left + 10, 10] for left in (0, 20, 40))


def room():
    return scene([(A, "sofa"), (B, "lamp"), (C, "cat")], [(A, 0.9, "settee"), (A, 0.8, "sofa bed"), (C, 0.7, "cat")])


@pytest.mark.parametrize(
    "given", [{"settee": "sofa"}, "settee=sofa", ["settee = sofa"], [("settee", "sofa")], "sofa=settee"]
)
def test_a_map_is_a_mapping_a_list_or_one_text_and_renames_either_side(given):
    assert tp_fp_fn(boxlens.evaluate(room())) == (1, 2, 2)
    assert tp_fp_fn(boxlens.evaluate(room(), class_map=given)) == (2, 1, 1)


@pytest.mark.parametrize("given", ["cat", ["cat"], {"cat"}, np.array(["cat", "cat"])])
def test_one_name_is_not_a_list_of_letters(given):
    result = boxlens.evaluate(room(), classes=given)
    assert (tp_fp_fn(result), result.map, result.to_dict()["judged_classes"]) == ((1, 0, 0), 1, ["cat"])


def test_a_star_stands_for_every_class_that_no_other_entry_names():
    assert tp_fp_fn(boxlens.evaluate(room(), class_map="*=object")) == (2, 1, 1)
    labels = boxlens.evaluate(room(), class_map=["*=thing", "cat=cat"]).trace().label
    assert labels.value_counts().to_dict() == {"thing": 4, "cat": 2}


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("nms", [None, "greedy_0.3"])
def test_the_figures_are_those_of_files_that_were_edited_so(seed, nms):
    def edited(entry):
        labels = np.array([0, 2, 1, 1, 4])[entry["labels"]]
        return {key: column[labels != 4] for key, column in (entry | {"labels": labels}).items()}

    sides = random_sides(seed, classes=4, images=8)
    as_written = {"gt_fix": "as-written", "pred_fix": "as-written"}
    by_hand = boxlens.evaluate(boxlens.load(*([*map(edited, side)] for side in sides), **as_written), nms=nms)
    data = boxlens.load(*sides, **as_written)
    result = boxlens.evaluate(data, nms=nms, class_map={1: 2, 2: 1, 3: 1}, classes=[1, 2])
    assert (result.counts, result.map, result.coco) == (by_hand.counts, by_hand.map, by_hand.coco)


def test_boxes_keep_their_numbers_also_through_suppression():
    assert list(rows_by_id(room(), classes="cat")) == ["P3", "G3"]
    rows = rows_by_id(room(), class_map={"settee": "sofa", "sofa bed": "sofa"}, classes="sofa", nms="greedy_0.5")
    assert (list(rows), rows["P2"].suppressed_by) == (["P1", "P2", "G1"], "P1")


def test_the_map_is_cached_apart_from_suppression_and_applied_once():
    evaluator, swap = Evaluator(room()), DEFAULTS.updated(class_map={"sofa": "cat", "cat": "sofa"})
    mapped = evaluator.evaluate(swap).evaluator
    for threshold in np.linspace(0.1, 0.9, 9):
        after = evaluator.evaluate(swap.updated(nms=Suppression(threshold=threshold)))
        assert after.data.gt is mapped.data.gt
    assert mapped.evaluate(swap).evaluator is mapped is evaluator.evaluate(swap).evaluator


def test_names_may_hold_an_equals_sign():
    data = scene([(A, "size=big"), (B, "x")], [(A, 0.9, "big one"), (B, 0.9, "x=y")])
    assert tp_fp_fn(boxlens.evaluate(data, class_map=["size=big=big one"])) == (1, 1, 1)
    assert tp_fp_fn(boxlens.evaluate(data, class_map=["big one=size=big"])) == (1, 1, 1)
    with pytest.raises(boxlens.InputError, match=r"several ways. Write x=y\\=x or x\\=y=x"):
        boxlens.evaluate(data, class_map="x=y=x")
    assert tp_fp_fn(boxlens.evaluate(data, class_map=r"x\=y=x")) == (1, 1, 1)


def test_any_name_survives_a_link():
    settings = Settings(class_map=(("a=b\\", "=c, d"),), classes=("=c, d",))
    assert DEFAULTS.with_query(settings.to_query(DEFAULTS)) == (settings, [])


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"class_map": "setee=sofa"}, ['"setee"', 'Did you mean "settee"?']),
        ({"classes": "Lamps"}, ['"Lamps"', 'Did you mean "lamp"?']),
        ({"classes": "zebra"}, ["Its classes are cat, lamp, settee, sofa, sofa bed."]),
        ({"classes": "cat,lamp"}, ["repeat the flag"]),
        ({"class_map": "cat=pet", "classes": "cat"}, ['Choose "pet"']),
        ({"class_map": ["cat=a", "cat=b"]}, ["two names"]),
        ({"class_map": "cat"}, ["FROM=TO"]),
        ({"class_map": "cat="}, ["FROM=TO"]),
        ({"class_map": 3}, ["FROM=TO"]),
        ({"classes": [None]}, ["Expected a class name"]),
        ({"classes": "settee"}, ["Nothing is left to judge"]),
    ],
)
def test_what_is_refused(settings, words):
    with refused(*words):
        boxlens.evaluate(room(), **settings)


@pytest.mark.parametrize(
    ("settings", "counts"),
    [
        ({"class_map": "couch=sofa"}, (1, 1, 1)),
        ({"class_map": "sofa=couch", "classes": "couch"}, (1, 0, 1)),
        ({"classes": "couch"}, (1, 0, 1)),
        ({"class_map": "bed=couch"}, (2, 0, 0)),
        ({"class_map": ["couch=seat", "bed=seat"]}, (2, 0, 0)),
    ],
)
def test_a_name_that_loading_paired_still_names_its_class(settings, counts):
    data = scene([(A, "sofa"), (B, "sofa")], [(A, 0.9, "couch"), (B, 0.9, "bed")])
    assert tp_fp_fn(boxlens.evaluate(data, **settings)) == counts


def test_a_map_refuses_predictions_that_a_fix_has_dropped():
    gt, pred = {"boxes": [A], "labels": ["sofa"]}, {"boxes": [A], "labels": ["settee"], "scores": [0.9]}
    with refused("drop-unlabelled", "settee"):
        boxlens.load(gt, pred, pred_fix="drop-unlabelled", class_map="settee=sofa")


def test_load_takes_both_and_evaluate_may_replace_either():
    gt = {"boxes": [A, B], "labels": ["sofa", "lamp"]}
    data = boxlens.load(gt, {"boxes": [A], "labels": ["settee"], "scores": [1]}, class_map={"settee": "sofa"})
    assert (data.classes, data.warnings) == (("lamp", "sofa"), [])
    result = boxlens.evaluate(data, classes="sofa")
    assert (tp_fp_fn(result), result.to_dict()["class_map"]) == ((1, 0, 0), {"settee": "sofa"})
    assert tp_fp_fn(boxlens.evaluate(data, class_map=())) == (0, 1, 2)


def test_warnings_describe_the_data_after_the_settings():
    def warnings(data, **settings):
        return " ".join(boxlens.evaluate(data, **settings).to_dict()["warnings"])

    assert all(words in warnings(room()) for words in ("2 classes are predicted", "--class-map", "--classes"))
    after = warnings(room(), class_map="settee=sofa")
    assert "1 class is predicted but never labelled (sofa bed)" in after
    assert "drop-unlabelled" not in after
    assert warnings(room(), classes=["cat", "sofa"]) == ""
    alike = scene([(A, "cat"), (B, "Cat"), (C, "dog"), (C, "dog")], [(A, 0.9, "cat")])
    assert all(words in warnings(alike) for words in ("--class-map Cat=cat", "1 box repeated"))
    assert warnings(alike, class_map="Cat=cat", classes="cat") == ""


def test_a_miss_says_when_the_run_never_predicts_its_class():
    gt = {"a": {"boxes": [A, B], "labels": ["lamp", "cat"]}, "b": {"boxes": [A], "labels": ["cat"]}}
    data = boxlens.load(gt, {"b": {"boxes": [A], "labels": ["cat"], "scores": [0.1]}})
    lamp, cat = boxlens.evaluate(data, conf=0.5).trace().query("image == 'a'").itertuples()
    assert lamp.sentence.endswith("This run never predicts lamp.")
    assert (lamp.reason, "never" in cat.sentence) == ("nothing_near", False)
    alone = Evaluator(data).evaluate().on_image(0)
    assert list(SentenceWriter(alone).sentences(alone.gt)) == [lamp.sentence, cat.sentence]
    assert "never" not in "".join(boxlens.evaluate(data, class_map="lamp=cat").trace().sentence)


def test_a_class_that_suppression_removed_was_predicted():
    data = scene([(A, "cat")], [(A, 0.9, "dog"), (A, 0.8, "cat")])
    assert "never" not in rows_by_id(data, nms="greedy_0.5_agnostic")["G1"].sentence


def test_a_further_merge_takes_along_what_was_merged_before():
    loaded = ("a", "b", "c")
    assert merged((("a", "b"),), "b", "c", loaded) == (("a", "c"), ("b", "c"))
    assert merged((("a", "x"),), "x", "a", loaded) == ()
    assert merged((("*", "x"),), "x", "y", loaded) == (("*", "y"),)
