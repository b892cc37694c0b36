"""Every table and curve adds up to the same counts."""

from dataclasses import astuple

import numpy as np
import pytest

from boxlens.engine.metrics.alternatives import alternatives
from boxlens.engine.metrics.breakdown import by_class, by_size
from boxlens.engine.metrics.calibration import score_bins
from boxlens.engine.metrics.confusion import confusion
from boxlens.engine.metrics.counts import count
from boxlens.engine.metrics.curves import Curve, curve, simplest_conf
from tests.support import evaluated, random_data, scene


def matrix_of(entries):
    """Rows are labelled classes and columns predicted ones, background last."""
    matrix = np.zeros((entries.background + 1,) * 2, int)
    labelled, predicted, counts = entries.filled_cells
    matrix[labelled, predicted] = counts
    return matrix


@pytest.fixture(
    params=[(seed, rule) for seed in range(4) for rule in ("best_free", "best_any", "optimal_count")], ids=str
)
def evaluation(request):
    return evaluated(random_data(request.param[0], images=6), conf=0.3, rule=request.param[1])


def test_classes_and_sizes(evaluation):
    for groups in (by_class(evaluation), by_size(evaluation)):
        assert tuple(np.sum([astuple(group.counts) for group in groups], axis=0)) == astuple(count(evaluation))
    for group in by_class(evaluation):
        assert group.counts == count(evaluation, group.index)


def test_the_confusion_matrix(evaluation):
    matrix = matrix_of(confusion(evaluation))
    for group in by_class(evaluation):
        class_index, counts = group.index, group.counts
        assert matrix[class_index, class_index] == counts.tp
        assert (matrix[class_index].sum(), matrix[:, class_index].sum()) == (
            counts.tp + counts.fn,
            counts.tp + counts.fp,
        )
    assert matrix[-1, -1] == 0


@pytest.mark.parametrize("class_index", [None, 1])
def test_each_point_of_a_curve(evaluation, class_index):
    points = curve(evaluation, class_index)
    assert len(points)
    for point, conf in enumerate(points.conf):
        assert astuple(points.counts(point))[:3] == astuple(count(evaluation.at(conf=conf), class_index))[:3]


def test_the_score_histograms(evaluation):
    bins, counts = score_bins(evaluation), count(evaluation.at(conf=0))
    assert (bins.histogram(bins.right).sum(), bins.histogram(bins.wrong).sum()) == (counts.tp, counts.fp)


BOX, FAR = [0, 0, 10, 10], [50, 50, 60, 60]


def test_a_mix_up_pairs_one_box_with_one_object():
    data = scene([(BOX, "cat"), (FAR, "cat")], [(BOX, 0.6, "dog"), (BOX, 0.9, "dog")])
    entries = confusion(evaluated(data))
    assert matrix_of(entries).tolist() == [[0, 1, 1], [0, 0, 0], [0, 1, 0]]
    assert entries.boxes((entries.labelled == 0) & (entries.predicted == 1))[0].tolist() == [1]


def test_reliability():
    data = scene([BOX], [(BOX, 0.92), (FAR, 0.94), (FAR, 1.0), (FAR, 0.15)])
    mean_score, correct, total = score_bins(evaluated(data)).reliability()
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
    assert simplest_conf(evaluated(data), score) == simple


def test_a_long_curve_is_thinned_to_its_own_points():
    points = Curve(np.linspace(1, 0, 9000), np.arange(9000) // 3, np.arange(9000) - np.arange(9000) // 3, 4000)
    thin = points.thinned(300)
    assert 100 <= len(thin) <= 300
    assert (thin.conf[0], thin.conf[-1], thin.tp[-1]) == (1, 0, 2999)


def test_other_rules_name_the_boxes_that_change():
    data = scene([BOX], [([2, 0, 12, 10], 0.9), (BOX, 0.8)])
    found = alternatives(evaluated(data))
    changed = {
        other.evaluation.protocol.rule.name: other.changed_pred.tolist() for other in found if len(other.changed_pred)
    }
    assert changed == {"max_iou_wins": [0, 1], "optimal_count": [0, 1], "optimal_iou_sum": [0, 1]}
    assert [other.evaluation.protocol.name for other in found[:3]] == ["coco", "voc", "voc07"]
