import numpy as np
import pytest

from boxlens.core.nms_settings import Suppression
from boxlens.core.protocols import RULES
from boxlens.engine.metrics.counts import count
from boxlens.engine.metrics.grid import count_grid
from tests.support import evaluated, random_data


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("class_index", [None, 1])
@pytest.mark.parametrize("class_conf", [(), (("1", 0.6),)])
def test_each_cell_equals_an_evaluation_of_its_own(rule, class_index, class_conf):
    data, settings = random_data(3, images=12), {"rule": rule, "nms": Suppression(threshold=0.8)}
    settings["class_conf"] = class_conf
    ious, confs = (0.05, 0.333, 0.5, 0.99, 1.0), (0.0, 0.333, *data.pred.score[:2].tolist(), 1.5)
    grid = count_grid(evaluated(data, iou=0.7, conf=0.9, **settings), ious, confs, class_index)
    alone = [count(evaluated(data, iou=iou, conf=conf, **settings), class_index) for iou in ious for conf in confs]
    assert grid.reshape(-1, 3).tolist() == [[each.tp, each.fp, each.fn] for each in alone]
    assert len(np.unique(grid[..., 0])) > 3
