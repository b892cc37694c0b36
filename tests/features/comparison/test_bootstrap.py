"""The resampled metrics, against evaluating each resample as a data set of its own."""

import numpy as np
import pytest

import boxlens
from boxlens.core.protocols import PROTOCOLS
from boxlens.engine.metrics.methods import Method, evaluator_for
from boxlens.engine.metrics.official import official_figures
from boxlens.features.comparison import bootstrap
from boxlens.features.comparison.bootstrap import RESAMPLES, resampled_aps, resampled_counts, times_drawn
from boxlens.features.comparison.differences import Differences
from tests.features.comparison.support import compared, two_random_runs
from tests.support import evaluated, random_sides

CHECKED = range(0, RESAMPLES, 111)


def with_distinct_scores(pred, seed):
    """Among equal scores, an image's copies would take turns; the bootstrap keeps a box's copies together."""
    rng = np.random.default_rng(seed)
    return [entry | {"scores": rng.random(len(entry["scores"]))} for entry in pred]


def resample(gt, pred, number):
    images = np.repeat(np.arange(len(gt)), times_drawn(len(gt))[number])
    return boxlens.load([gt[image] for image in images], [pred[image] for image in images])


def aps_of(run, method):
    return np.vstack([*resampled_aps(evaluator_for(run, method), method)])


def class_mean(aps):
    return np.nanmean(aps) if not np.isnan(aps).all() else None


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("protocol", "rule"), [*((name, None) for name in PROTOCOLS), ("coco", "optimal_count")])
def test_each_resample_equals_its_evaluation(seed, protocol, rule):
    gt, pred = random_sides(seed, images=3 + 6 * seed)
    pred = with_distinct_scores(pred, seed)
    run = evaluated(boxlens.load(gt, pred), iou=0.4, conf=0.3, protocol=protocol, rule=rule)
    counts, aps = (
        next(resampled_counts(run))[:, 0],
        aps_of(run, Method(run.protocol, "ap", (0.4,))),
    )
    for number in CHECKED:
        naive = boxlens.evaluate(resample(gt, pred, number), 0.4, 0.3, protocol=protocol, rule=rule)
        assert counts[:, number].tolist() == [naive.counts.tp, naive.counts.fp, naive.counts.fn]
        assert class_mean(aps[:, number]) == pytest.approx(naive.map, abs=1e-12)


@pytest.mark.parametrize(("protocol", "key"), [("coco", "ap"), ("lvis", "ap"), ("ultralytics@8.3.0", "map50_95")])
def test_the_official_ap_too_with_its_cap(protocol, key):
    gt, pred = random_sides(5, images=6, predictions=400, classes=2)
    pred = with_distinct_scores(pred, 5)
    run = evaluated(boxlens.load(gt, pred), protocol=protocol)
    aps = aps_of(run, official_figures(run).headline)
    for number in CHECKED:
        assert class_mean(aps[:, number]) == pytest.approx(
            boxlens.evaluate(resample(gt, pred, number), protocol=protocol).official[key], abs=1e-12
        )


def test_recalls_that_just_miss_a_sampled_point():
    """With 100 objects every recall lies on the grid, whose rounding leaves some of them out."""
    boxes = [[20 * n, 0, 20 * n + 10, 10] for n in range(100)]
    guesses = [
        [x1, y1 + dy, x2, y2 + dy, 1 - (n + dy / 100) / 101]
        for n, (x1, y1, x2, y2) in enumerate(boxes)
        for dy in (0, 50)
    ]
    run = evaluated(data := boxlens.load(boxes, guesses))
    aps = aps_of(run, Method(run.protocol, "ap", (0.5,)))
    assert aps[0, 0] == pytest.approx(boxlens.evaluate(data).map, abs=1e-12)


def test_resamples_are_seeded_and_draw_as_many_images_as_there_are():
    first = times_drawn(30)
    times_drawn.cache_clear()
    assert (first == times_drawn(30)).all()
    assert (first.sum(axis=1) == 30).all()
    assert len(np.unique(first, axis=0)) == RESAMPLES


def test_the_interval_is_the_middle_of_the_paired_differences():
    comparison = compared(*two_random_runs(0, images=30))
    found = []
    for run in comparison.evaluations:
        traced = boxlens.evaluate(run.data).trace()
        objects = traced[traced.id.str.startswith("G")]
        tp, fn = (np.bincount(run.data.gt.image[(objects.verdict == v).to_numpy()], minlength=30) for v in ("tp", "fn"))
        found.append(times_drawn(30) @ tp / (times_drawn(30) @ (tp + fn)))
    recall = Differences(comparison).overall()["recall"]
    assert recall.interval == pytest.approx(np.percentile(found[1] - found[0], [2.5, 97.5]))
    assert recall.reading == "B worse"


def test_a_class_has_the_intervals_that_it_would_have_alone_in_whichever_block(monkeypatch):
    sides = two_random_runs(0, images=30)
    whole = Differences(compared(*sides))
    monkeypatch.setattr(bootstrap, "_CLASSES_A_BLOCK", 2)
    in_blocks = Differences(comparison := compared(*two_random_runs(0, images=30)))
    assert in_blocks.to_dict() == whole.to_dict()
    assert len(comparison.data.classes) > 2
    for index, name in enumerate(comparison.data.classes):
        alone = Differences(comparison.on_classes((name,))).rates(None)
        for key, difference in in_blocks.rates(index).items():
            assert difference.interval == pytest.approx(alone[key].interval)


def runs_that_miss(images, by_a, by_b):
    box = [0, 0, 10, 10]
    preds = ([np.array([[*box, 0.9 * (n not in missed)]]) for n in range(images)] for missed in (by_a, by_b))
    return compared(*(boxlens.load([np.array([box])] * images, pred) for pred in preds), confs=(0.5, 0.5))


def test_a_small_difference_is_called_noise_and_a_large_one_is_not():
    assert Differences(runs_that_miss(40, [0, 1], [2])).verdict().startswith("The difference is within noise.")
    lead = Differences(runs_that_miss(40, range(12), [2])).verdict().partition(". ")[0]
    assert lead.endswith("at one confidence for both, B is better in F1")


def test_a_few_images_give_no_interval():
    differences = Differences(runs_that_miss(3, [0, 1, 2], []))
    assert differences.overall()["recall"].interval is None
    assert differences.verdict().startswith("There are too few images")
