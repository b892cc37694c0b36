import numpy as np
import pytest

import boxlens
from boxlens.core.nms_settings import Suppression
from boxlens.engine.suppression.stage import suppress
from boxlens.features.duplicates.fault import find_fault
from boxlens.io.workspace import samples
from tests.support import evaluated, scene


def candidates(seed=0):
    rng, objects = np.random.default_rng(seed), [[200 * i, 0, 200 * i + 100, 100] for i in range(12)]
    boxes = (np.repeat(objects, 25, axis=0) + rng.normal(0, 6, (300, 4))).tolist()
    return objects, list(zip(boxes, rng.random(300), rng.choice(["cat", "dog"], 300, p=[0.9, 0.1]), strict=True))


def fault(raw, served):
    return find_fault(evaluated(raw), served)


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize(("threshold", "agnostic"), [(0.7, False), (0.75, True), (0.45, False)])
def test_the_threshold_and_class_mode_are_recovered_from_a_rounded_and_cut_output(threshold, agnostic, labelled):
    objects, predictions = candidates()
    objects = objects if labelled else []
    raw = scene(objects, predictions)
    kept = suppress(raw, Suppression(threshold=threshold, agnostic=agnostic)).pred
    returned = [predictions[row] for row in kept.row[kept.score > 0.25][::-1]]
    found = fault(raw, scene(objects, [(np.round(box), round(score, 2), name) for box, score, name in returned]))
    (reading,) = found.readings
    assert (reading.agnostic, reading.misfits) == (agnostic, 0)
    assert reading.low <= threshold < reading.high
    assert found.culprit == "post-processing"


def test_a_service_without_nms():
    raw = scene(*candidates())
    found = fault(raw, raw)
    assert (found.culprit, "it has no NMS" in found.evidence[2]) == ("post-processing", True)


def test_a_clean_output_blames_nobody():
    raw = scene([[0, 0, 10, 10]], [([0, 0, 10, 10], 0.9), ([1, 0, 11, 10], 0.8)])
    assert fault(raw, suppress(raw, Suppression())).culprit == "neither"


def test_fragments_that_no_nms_reaches_are_the_models():
    box = [0, 0, 100, 100]
    raw = scene([box], [(box, 0.9), ([2, 0, 102, 100], 0.8), ([5, 5, 30, 30], 0.7), ([60, 60, 90, 90], 0.6)])
    assert fault(raw, suppress(raw, Suppression())).culprit == "model"


def test_two_unrelated_runs_are_not_judged():
    runs = samples().runs
    assert fault(runs["raw-candidates.csv"].data, runs["detr-final.csv"].data).culprit == "unknown"
    assert fault(scene(*candidates()), boxlens.load([[0, 0, 1, 1]], [])).culprit == "unknown"


def test_swapped_files_are_not_judged():
    raw = scene(*candidates())
    found = fault(suppress(raw, Suppression()), raw)
    assert (found.culprit, "swapped" in found.verdict) == ("unknown", True)
