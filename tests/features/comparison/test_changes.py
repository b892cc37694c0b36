import pytest

import boxlens
from boxlens.core.nms_settings import Suppression
from boxlens.features.comparison.changes import KINDS
from boxlens.features.comparison.differences import Differences
from boxlens.features.comparison.pictures import two_views
from tests.features.comparison.support import compared, two_random_runs
from tests.support import indoor, random_data, scene, tp_fp_fn

BOX, OTHER, FAR = [0, 0, 10, 10], [20, 0, 30, 10], [50, 50, 60, 60]


def amounts(comparison):
    return {kind: len(comparison.changed(kind)) for kind in KINDS if len(comparison.changed(kind))}


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("settings", [{}, {"protocol": "voc"}, {"rule": "optimal_iou_sum"}])
def test_a_run_does_not_differ_from_itself(seed, settings):
    comparison = compared(random_data(seed, images=12), random_data(seed, images=12), **settings)
    differences = Differences(comparison)
    rows = [*differences.overall().values(), *differences.official.values()]
    rows += [each for row in differences.classes for each in (row.f1, row.ap)]
    assert not amounts(comparison)
    assert not comparison.coverage
    assert {row.change for row in rows} <= {0, None}
    assert {row.interval for row in rows} == {(0, 0), None}
    assert differences.verdict().startswith("There is no difference")


def test_boxes_without_area_pair_with_themselves():
    guesses = [([5, 5, 5, 9], 0.9), ([5, 5, 5, 9], 0.9), ([9, 9, 2, 2], 0.5)]
    assert not amounts(compared(scene([BOX], guesses), scene([BOX], guesses)))
    assert amounts(compared(scene([BOX], guesses), scene([BOX], guesses[1:]))) == {"fp_gone": 1}


@pytest.mark.parametrize("seed", range(10))
def test_the_changes_add_up_to_the_differences_of_the_counts(seed):
    a, b = two_random_runs(seed, images=6)
    comparison, results = (
        compared(a, b, confs=(0.2, 0.4)),
        (boxlens.evaluate(a, conf=0.2), boxlens.evaluate(b, conf=0.4)),
    )
    number = {kind: len(comparison.changed(kind)) for kind in KINDS}
    found = [set(t[(t.verdict == "tp") & t.score.isna()].eval("image + id")) for t in (r.trace() for r in results)]
    duplicates = [(result.trace().reason == "duplicate").sum() for result in results]
    assert (number["fixed"], number["broken"]) == (len(found[1] - found[0]), len(found[0] - found[1]))
    assert number["fp_new"] - number["fp_gone"] == results[1].counts.fp - results[0].counts.fp
    assert number["duplicates_new"] - number["duplicates_gone"] == duplicates[1] - duplicates[0]
    overall = Differences(comparison).overall()
    for name in ("precision", "recall", "f1", "map"):
        assert (overall[name].a, overall[name].b) == tuple(getattr(result, name) for result in results)


def test_a_false_positive_that_only_moves_is_neither_new_nor_gone():
    a = scene([BOX], [(FAR, 0.9), (OTHER, 0.8)])
    b = scene([BOX], [([51, 50, 61, 60], 0.3), (OTHER, 0.8, "dog")])
    comparison = compared(a, b)
    assert (comparison.changed("fp_gone").tolist(), comparison.changed("fp_new").tolist()) == ([1], [1])
    assert two_views(comparison, 1, False, 1).text.startswith("A: No box of this class here.\nB: P2. Background")


def test_a_card_says_why_the_other_run_lacks_the_box():
    data = scene([BOX], [(FAR, 0.2), (BOX, 0.9), ([1, 0, 11, 10], 0.8)])
    comparison = compared(data, data, confs=(0, 0.5), nms=Suppression())
    texts = [two_views(comparison, 0, False, row).text for row in comparison.changed("fp_gone")]
    assert "A: P3. Duplicate" in texts[0]
    assert "B: P3. Suppressed: it overlaps P2" in texts[0]
    assert "B: P1. Not counted" in texts[1]


def test_nms_at_point_three_breaks_six_more_indoor_objects_than_it_fixes():
    data = indoor()
    found = amounts(compared(data, data, nms=Suppression(threshold=0.3)))
    assert found["broken"] - found.get("fixed", 0) == 6
    assert found["fp_gone"] - found.get("fp_new", 0) == 44


def entry(*boxes, label="cat"):
    return {"boxes": list(boxes), "labels": [label] * len(boxes), "scores": [0.9] * len(boxes)}


def test_only_the_images_that_both_cover_are_compared():
    gt = {"a": entry(BOX), "b": entry(BOX, OTHER), "c": entry(BOX)}
    a = boxlens.load(gt, {"a": entry(BOX), "b": entry(BOX), "extra": entry(FAR)}, gt_fix="drop-unpaired")
    b = boxlens.load(gt, {"b": entry(OTHER), "c": entry(BOX)}, gt_fix="drop-unpaired")
    comparison = compared(a, b)
    assert comparison.coverage[0] == "The runs cover different images."
    assert "2 images are covered by A alone (a, extra)" in comparison.coverage[1]
    assert [tp_fp_fn(boxlens.evaluate(run.data)) for run in comparison.evaluations] == [(1, 0, 1), (1, 0, 1)]
    assert two_views(comparison, 1, True, comparison.changed("fixed")[0]).title == "b · G2 cat"


def test_silence_counts_against_a_run_and_classes_pair_by_name():
    gt = {"a": entry(BOX), "b": entry(BOX, label="dog")}
    a = boxlens.load(gt, {"a": entry(BOX), "b": entry(BOX, label="dog")})
    comparison = compared(a, boxlens.load(gt, {"a": entry(BOX) | {"labels": ["ant"]}}))
    text = " ".join(comparison.coverage)
    assert text.startswith("The runs cover different images and classes. B has no prediction on 1 image")
    assert "Only A predicts cat, dog" in text
    assert "only B predicts ant" in text
    assert {row.name: row.broken for row in Differences(comparison).classes} == {"ant": 0, "cat": 1, "dog": 1}


def test_objects_pair_by_their_place_in_the_labels():
    gt = entry(BOX, BOX, OTHER)
    comparison = compared(boxlens.load(gt, entry(OTHER)), boxlens.load(gt, entry(OTHER), gt_fix="drop-repeats"))
    assert not amounts(comparison)
    assert "1 object that only A has" in comparison.coverage[1]


def test_runs_on_other_images_are_refused():
    gt = {"a": entry(BOX), "b": entry(BOX)}
    with pytest.raises(boxlens.InputError, match="no image in common"):
        compared(*(boxlens.load(gt, {name: entry(BOX)}, gt_fix="drop-unpaired") for name in gt))
