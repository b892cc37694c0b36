"""Every figure follows the slice, and no slice changes a verdict."""

import gc
import weakref
from dataclasses import astuple, replace

import numpy as np
import pytest

import boxlens
from boxlens.core.conditions import parse_conditions
from boxlens.core.nms_settings import Suppression
from boxlens.core.settings import DEFAULTS
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.lookup import full_lookup
from boxlens.engine.metrics.average_precision import area_under, class_aps
from boxlens.engine.metrics.breakdown import by_class, by_image, by_size
from boxlens.engine.metrics.confusion import confusion
from boxlens.engine.metrics.counts import count
from boxlens.engine.metrics.curves import curve
from boxlens.engine.metrics.error_costs import error_costs
from boxlens.engine.metrics.official import official_figures
from boxlens.engine.reasons import REASONS, Reason
from boxlens.features.duplicates.clusters import find_clusters
from boxlens.features.duplicates.sweep import Sweep
from tests.support import random_data, real, scene, tp_fp_fn

RULES = [None, "best_any", "optimal_iou_sum"]
OF_BOXES = ["area<400", "class=1", "shade=0", "score>=0.5", ["light=1", "aspect_ratio>=1"]]


def with_fields(seed):
    data, rng = random_data(seed, images=6), np.random.default_rng(seed)
    images = replace(data.images, fields={"light": np.arange(6) % 2})
    return replace(data, images=images, gt=replace(data.gt, fields={"shade": rng.integers(0, 2, len(data.gt))}))


def judged(data, **settings):
    return Evaluator(data).evaluate(DEFAULTS.updated(**settings))


def figures(evaluation):
    points = curve(evaluation)
    return {
        "counts": [count(evaluation, index) for index in (None, 0, 1)],
        "groups": by_class(evaluation) + by_size(evaluation),
        "coco": (official := official_figures(evaluation)) and official.values,
        "costs": error_costs(evaluation),
        "curve": sorted({*zip(points.tp.tolist(), points.fp.tolist(), strict=True)} - {(0, 0)}),
        "confusion": np.array(confusion(evaluation).filled_cells).tolist(),
        "extra boxes": len(find_clusters(evaluation)),
        "sweep": [(each.counts, each.ap, each.boxes_removed) for each in Sweep(evaluation, Suppression()).costs()[::6]],
    }


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("seed", range(4))
def test_a_slice_of_images_gives_what_those_images_give_alone(seed, rule):
    data = with_fields(seed)
    alone = judged(data.on_images(np.array([1, 3, 5])), conf=0.3, rule=rule)
    assert figures(judged(data, where="light=1", conf=0.3, rule=rule)) == figures(alone)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("where", OF_BOXES, ids=str)
@pytest.mark.parametrize("seed", range(3))
def test_a_slice_only_leaves_verdicts_out_and_all_counts_agree_with_them(seed, where, rule):
    data = with_fields(seed)
    part, whole = judged(data, where=where, conf=0.3, rule=rule), judged(data, conf=0.3, rule=rule)
    for own, all_of_them in ((part.pred, whole.pred), (part.gt, whole.gt)):
        kept = ~np.isin(own.reason, (Reason.OUTSIDE, Reason.OBJECT_OUTSIDE))
        assert (own.reason[kept] == all_of_them.reason[kept]).all()
    of_pred, of_gt = ([REASONS[code].verdict for code in each.reason] for each in (part.pred, part.gt))
    expected = (of_pred.count("tp"), of_pred.count("fp"), of_gt.count("fn"), of_pred.count("ignored"))
    assert astuple(count(part)) == expected
    assert of_gt.count("tp") == expected[0]
    assert tuple(by_image(part)[1].sum(axis=0)) == expected
    assert tuple(np.sum([astuple(group.counts) for group in by_class(part)], axis=0)) == expected
    points = curve(part)
    for point, conf in enumerate(points.conf):
        assert astuple(points.counts(point))[:3] == astuple(count(part.at_confidence(conf)))[:3]


@pytest.mark.parametrize("seed", range(5))
def test_ap_ranks_the_slices_own_right_and_wrong_predictions(seed):
    part = judged(with_fields(seed), where="area<500")
    pred, verdicts = part.data.pred, np.array([REASONS[code].verdict for code in part.pred.reason])
    for group in by_class(part):
        rows = np.flatnonzero((pred.class_index == group.index) & np.isin(verdicts, ("tp", "fp")))
        right = verdicts[rows[np.argsort(-pred.score[rows], kind="stable")]] == "tp"
        precision = (np.cumsum(right) / np.arange(1, len(right) + 1))[right]
        expected = area_under(precision, group.counts.tp + group.counts.fn, 101)
        assert class_aps(part)[group.index] == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("where", OF_BOXES, ids=str)
def test_the_viewers_lookup_follows_the_slice(where):
    single = judged(with_fields(1), where=where).on_image(1)
    for step, conf in ((30, 0.0), (50, 0.65), (70, 0.35)):
        exact = single.at(iou=step / 100, conf=conf)
        for lookup, findings in zip(full_lookup(single), (exact.pred, exact.gt), strict=True):
            holding = lookup.findings[(lookup.first_step <= step) & (step <= lookup.last_step) & (lookup.up_to >= conf)]
            assert holding.reason[np.unique(holding.box, return_index=True)[1]].tolist() == findings.reason.tolist()


def test_a_small_box_on_a_medium_object_is_no_false_positive_among_the_small():
    data = scene([[0, 0, 33, 33]], [([0, 0, 31, 31], 0.9)])
    assert tp_fp_fn(boxlens.evaluate(data, where="size=small")) == (0, 0, 0)
    assert tp_fp_fn(boxlens.evaluate(data, where="size=medium")) == (1, 0, 0)


def test_a_field_of_one_side_gives_only_that_sides_ratio_and_says_why():
    of_labels = boxlens.evaluate(with_fields(0), where="shade=1").to_dict()
    assert [of_labels[key] for key in ("precision", "f1", "map")] == [None] * 3
    assert of_labels["recall"] > 0
    assert (of_labels["coco"]["ap"], of_labels["coco"]["ar100"] > 0) == (None, True)
    assert "only labels have shade" in of_labels["slice_note"]
    of_predictions = boxlens.evaluate(with_fields(0), where="score>0.5")
    assert (of_predictions.recall, of_predictions.counts.fn, of_predictions.precision > 0) == (None, 0, True)


def test_a_slice_shares_the_match_and_is_freed_with_its_run():
    evaluator = Evaluator(with_fields(0))
    part = evaluator.evaluate(replace(DEFAULTS, where=parse_conditions("area<400")))
    assert part.matcher.ranked is evaluator.evaluate().matcher.ranked
    assert part.unsliced.evaluator is evaluator
    watched = [weakref.ref(each) for each in (evaluator, part.evaluator, evaluator.fields)]
    gc.disable()
    try:
        del evaluator, part
        assert [each() for each in watched] == [None] * 3
    finally:
        gc.enable()


def test_kaist_by_occlusion_and_with_heavy_occlusion_ignored():
    data = boxlens.load(real("kaist") / "gt.json", real("kaist") / "pred.json")
    groups = boxlens.evaluate(data).by("occlusion")
    found = [(each["value"], each["counts"]["tp"], each["counts"]["fn"], each["precision"]) for each in groups]
    assert found == [(0, 2351, 326, None), (1, 387, 93, None), (2, 137, 96, None)]
    assert tp_fp_fn(boxlens.evaluate(data, where="occlusion=1")) == (387, 0, 93)
    assert tp_fp_fn(boxlens.evaluate(data, ignore="occlusion=2")) == (2739, 1898, 418)
