"""Every table and curve adds up to the same counts."""

from dataclasses import astuple

import numpy as np
import pytest

from boxlens.core.protocols import DEFAULT, choose
from boxlens.engine.matcher import matcher_for
from boxlens.engine.metrics.alternatives import alternatives
from boxlens.engine.metrics.breakdown import by_class, by_size
from boxlens.engine.metrics.calibration import score_bins
from boxlens.engine.metrics.confusion import confusion
from boxlens.engine.metrics.counts import count
from boxlens.engine.metrics.curves import Curve, curve, simplest_conf
from boxlens.engine.reasons import Evaluation
from tests.support import random_data, scene


@pytest.fixture(
    params=[(seed, rule) for seed in range(4) for rule in ("best_free", "best_any", "optimal_count")], ids=str
)
def matcher(request):
    return matcher_for(random_data(request.param[0], images=6), choose("coco", request.param[1]))


def test_classes_and_sizes(matcher):
    for groups in (by_class(matcher, 0.5, 0.3), by_size(matcher, 0.5, 0.3)):
        assert tuple(np.sum([astuple(group.counts) for group in groups], axis=0)) == astuple(count(matcher, 0.5, 0.3))
    for group in by_class(matcher, 0.5, 0.3):
        assert group.counts == count(matcher, 0.5, 0.3, group.index)


def test_the_confusion_matrix(matcher):
    matrix = confusion(Evaluation(matcher, 0.5, 0.3)).matrix()
    for group in by_class(matcher, 0.5, 0.3):
        label, counts = group.index, group.counts
        assert matrix[label, label] == counts.tp
        assert (matrix[label].sum(), matrix[:, label].sum()) == (counts.tp + counts.fn, counts.tp + counts.fp)
    assert matrix[-1, -1] == 0


@pytest.mark.parametrize("label", [None, 1])
def test_each_point_of_a_curve(matcher, label):
    points = curve(matcher, 0.5, label)
    assert len(points)
    for point, conf in enumerate(points.conf):
        assert astuple(points.counts(point))[:3] == astuple(count(matcher, 0.5, conf, label))[:3]


def test_the_score_histograms(matcher):
    bins, counts = score_bins(matcher, 0.5), count(matcher, 0.5, 0)
    assert (bins.histogram(bins.right).sum(), bins.histogram(bins.wrong).sum()) == (counts.tp, counts.fp)


BOX, FAR = [0, 0, 10, 10], [50, 50, 60, 60]


def test_a_mix_up_pairs_one_box_with_one_object():
    data = scene([(BOX, "cat"), (FAR, "cat")], [(BOX, 0.6, "dog"), (BOX, 0.9, "dog")])
    entries = confusion(Evaluation(matcher_for(data, DEFAULT), 0.5, 0))
    assert entries.matrix().tolist() == [[0, 1, 1], [0, 0, 0], [0, 1, 0]]
    assert entries.boxes((entries.labelled == 0) & (entries.predicted == 1))[0].tolist() == [1]


def test_reliability():
    data = scene([BOX], [(BOX, 0.92), (FAR, 0.94), (FAR, 1.0), (FAR, 0.15)])
    mean_score, correct, total = score_bins(matcher_for(data, DEFAULT), 0.5).reliability()
    assert np.flatnonzero(total).tolist() == [3, 18, 19]
    assert (mean_score[18], correct[18]) == pytest.approx((0.93, 0.5))


def test_working_points():
    points = Curve(np.array([0.9, 0.8, 0.7, 0.6, 0.5]), np.array([1, 2, 2, 3, 4]), np.array([0, 0, 1, 1, 6]), 5)
    assert points.best_point() == 3
    assert points.best_point(min_precision=0.9) == 1
    assert points.best_point(min_precision=0.75) == 3
    assert points.best_point(min_recall=0.2) == 1
    assert points.best_point(min_recall=0.8) == 4
    assert points.best_point(min_recall=0.9) is None


@pytest.mark.parametrize(("score", "simple"), [(0.71234, 0.712), (0.7111, 0.71), (0.29, 0.29), (-0.123, -0.13)])
def test_the_simplest_confidence_keeps_the_same_boxes(score, simple):
    data = scene([], [(BOX, value) for value in (0.71234, 0.7111, 0.29, -0.123)])
    assert simplest_conf(data, score) == simple


def test_a_long_curve_is_thinned_to_its_own_points():
    points = Curve(np.linspace(1, 0, 9000), np.arange(9000) // 3, np.arange(9000) - np.arange(9000) // 3, 4000)
    thin = points.thinned(300)
    assert 100 <= len(thin) <= 300
    assert (thin.conf[0], thin.conf[-1], thin.tp[-1]) == (1, 0, 2999)


def test_other_rules_name_the_boxes_that_change():
    data = scene([BOX], [([2, 0, 12, 10], 0.9), (BOX, 0.8)])
    found = alternatives(matcher_for(data, DEFAULT), "coco", 0.5, 0, None)
    changed = {other.protocol.rule.name: other.changed_pred.tolist() for other in found if len(other.changed_pred)}
    assert changed == {"max_iou_wins": [0, 1], "optimal_count": [0, 1], "optimal_iou_sum": [0, 1]}
    assert [other.protocol.name for other in found[:3]] == ["coco", "voc", "voc07"]
