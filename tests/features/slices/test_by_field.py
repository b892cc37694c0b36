import numpy as np
import pytest

import boxlens
from benchmarks.weak_sets import WeakSet
from boxlens.core.conditions import parse_conditions
from boxlens.features.slices.by_field import narrowed

FIELDS = ("class", "light", "speed", "occlusion", "size", "area", "aspect_ratio", "edge_distance", "crowding", "score")


@pytest.mark.parametrize("where", [(), ("weather=fog", "weather=rain", "camera!=cam1")])
@pytest.mark.parametrize("field", FIELDS)
def test_the_groups_divide_the_boxes_and_each_is_what_its_conditions_select(field, where):
    made = WeakSet(3, images=60)
    made.of_images["speed"][::7] = np.nan
    result = boxlens.evaluate(data := made.run(), conf=0.4, where=where)
    groups = result.by(field)
    assert sum(group["counts"]["tp"] for group in groups) == result.counts.tp
    assert len(groups) > 1
    for group in groups:
        alone = boxlens.evaluate(data, conf=0.4, where=[*where, *group["where"]]).to_dict()
        assert all(group[key] == alone[key] for key in ("counts", "precision", "recall"))


def test_the_intervals_hold_the_true_recall_nineteen_times_in_twenty_though_errors_cluster():
    made, inside = WeakSet(0, images=640), []
    for _ in range(25):
        made.chance = made.rng.beta(1.4, 0.6, 640)[made.gt.image]
        groups = boxlens.evaluate(made.run()).by("camera")
        inside += [low <= 0.7 <= high for low, high in (group["recall_interval"] for group in groups)]
    assert 0.9 < np.mean(inside) < 0.99


def test_choosing_one_of_several_applied_values_narrows_the_slice():
    where = parse_conditions(["light=dusk", "light=night", "area<9"])
    assert list(map(str, narrowed(where, where[:1]))) == ["area<9", "light=dusk"]
