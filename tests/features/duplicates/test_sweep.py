import numpy as np
import pytest

from boxlens.api.result import result_of
from boxlens.core.nms_settings import METHODS, Suppression
from boxlens.engine.metrics.counts import count
from boxlens.engine.reasons import Reason
from boxlens.engine.suppression.stage import suppress
from boxlens.features.duplicates.advice import advice, advice_for, recommended
from boxlens.features.duplicates.sweep import Sweep, true_neighbours
from tests.support import evaluated, random_data, scene

LEFT, RIGHT = [0, 0, 10, 10], [2, 0, 12, 10]


def costs_of(objects, predictions):
    return Sweep(evaluated(scene(objects, predictions)), Suppression()).costs()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("protocol", "rule"), [("coco", None), ("voc07", None), ("coco", "optimal_count")])
def test_each_point_is_what_applying_that_setting_gives(method, protocol, rule):
    # The second data set passes COCO's cap, which suppression frees places under.
    for seed, shape in ((1, {}), (4, {"images": 2, "classes": 1, "predictions": 260})):
        data, shares = random_data(seed, **shape), []
        before = evaluated(data, conf=0.25, protocol=protocol, rule=rule)
        sweep = Sweep(before, Suppression(METHODS[method], 0.43, seed == 1), shares.append)
        assert shares == sorted(shares)
        assert shares[-1] == 1
        for cost, of_class in list(zip(sweep.costs(), sweep.costs(0), strict=True))[1::3]:
            after = evaluated(suppress(data, cost.setting), conf=0.25, protocol=protocol, rule=rule)
            assert (cost.counts, cost.ap) == (result_of(after).counts, pytest.approx(result_of(after).map))
            assert of_class.counts == count(after, 0)
            assert sorted(cost.lost) == np.setdiff1d(before.matches.hits.gt, after.matches.hits.gt).tolist()
            duplicates = [(each.pred.reason == Reason.DUPLICATE).sum() for each in (before, after)]
            assert cost.duplicates_removed == duplicates[0] - duplicates[1]


def test_a_free_setting_is_the_gentlest_that_does_the_work():
    costs = costs_of([LEFT], [(LEFT, 0.9), (RIGHT, 0.8)])
    assert recommended(costs).setting == Suppression(threshold=0.65)
    assert "It removes 1 false positive (1 duplicate) and loses no object: F1 goes from 0.667 to 1.000" in advice(costs)


def test_it_says_so_when_none_is_free():
    far = [[100, 0, 110, 10], [103, 0, 113, 10]]
    costs = costs_of([LEFT, RIGHT, far[0]], zip([LEFT, RIGHT, *far], (0.9, 0.8, 0.7, 0.6), strict=True))
    assert advice(costs).startswith("Leave suppression off")
    assert "also loses an object. The safest, 0.50, removes 1 false positive" in advice(costs)


def test_a_higher_f1_that_costs_ap_is_named():
    far = [100, 10, 110, 20]
    around = [(np.add(far, shift * 2), 0.5) for shift in ((2, 0), (-2, 0), (0, 2), (0, -2), (0, 0))]
    text = advice(costs_of([LEFT, RIGHT, far], [(LEFT, 0.9), (RIGHT, 0.8), (far, 0.7), *around]))
    assert text.startswith("Use Greedy NMS at 0.95")
    assert "0.65 has a higher F1, 0.800, but lowers mAP to 0.663." in text


def test_true_neighbours_come_from_the_labels_alone():
    data = scene([LEFT, RIGHT, (LEFT, "dog"), [50, 0, 60, 10]], [])
    settings = (Suppression(), Suppression(threshold=0.7), Suppression(agnostic=True))
    assert [len(true_neighbours(data, setting)) for setting in settings] == [1, 0, 3]


def test_advice_for_one_class_gives_the_cost_to_the_others():
    objects = [LEFT, (LEFT, "dog"), (RIGHT, "dog")]
    data = scene(objects, [(LEFT, 0.9), (RIGHT, 0.8), (LEFT, 0.9, "dog"), (RIGHT, 0.8, "dog")])
    text = advice_for(Sweep(evaluated(data), Suppression()), 0, "cat")
    assert text.startswith("For cat alone: Use Greedy NMS at 0.65")
    assert text.endswith("Applied to all classes, 0.65 removes 1 false positive (1 duplicate) and loses 1 object.")


def test_soft_nms_is_recommended_for_its_ap_where_the_counts_stand():
    far = [50, 0, 60, 10]
    data = scene([LEFT, far], [(LEFT, 0.9), (RIGHT, 0.8), (far, 0.5)])
    text = advice(Sweep(evaluated(data), Suppression(METHODS["soft-linear"])).costs())
    assert "mAP goes from 0.835 to 1.000. The counts stay" in text
