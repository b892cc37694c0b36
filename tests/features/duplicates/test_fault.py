import numpy as np
import pytest

import boxlens
from benchmarks import fault as oracle
from boxlens.core.nms_settings import Suppression
from boxlens.engine.suppression.stage import suppress
from boxlens.features.duplicates.fault.verdict import find_fault
from boxlens.io.workspace import samples
from tests.support import SAMPLES, evaluated, scene

# With labels and without. At 0.45 the extra boxes are of the other class, and NMS across classes would lose a cat.
CULPRITS = {
    (0.7, False): ("post-processing", "unknown"),
    (0.75, True): ("post-processing", "post-processing"),
    (0.45, False): ("model", "unknown"),
}


def candidates(seed=0):
    rng, objects = np.random.default_rng(seed), [[200 * i, 0, 200 * i + 100, 100] for i in range(12)]
    boxes = (np.repeat(objects, 25, axis=0) + rng.normal(0, 6, (300, 4))).tolist()
    return objects, list(zip(boxes, rng.random(300), rng.choice(["cat", "dog"], 300, p=[0.9, 0.1]), strict=True))


def fault(raw, served):
    return find_fault(evaluated(raw), served)


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize(("threshold", "agnostic"), CULPRITS)
def test_the_threshold_and_class_mode_are_recovered_from_a_rounded_and_cut_output(threshold, agnostic, labelled):
    objects, predictions = candidates()
    objects = objects if labelled else []
    raw = scene(objects, predictions)
    kept = suppress(raw, Suppression(threshold=threshold, agnostic=agnostic)).pred
    returned = [predictions[row] for row in kept.row[kept.score > 0.25][::-1]]
    found = fault(raw, scene(objects, [(np.round(box), round(score, 2), name) for box, score, name in returned]))
    (reading,) = found.service.fits
    assert (reading.agnostic, reading.misfits) == (agnostic, 0)
    assert reading.low <= threshold < reading.high
    assert "It rounds coordinates to whole numbers and scores to 2 decimals." in found.to_dict()["evidence"]
    assert found.culprit == CULPRITS[threshold, agnostic][not labelled]


def test_a_service_without_nms():
    raw = scene(*candidates())
    found = fault(raw, raw)
    assert (found.culprit, found.service.cause) == ("post-processing", "no-nms")
    # On one of the cats the most confident box says dog, and across classes it wins.
    assert (found.remedy.extra_boxes, found.remedy.objects_lost, found.beyond_nms) == (0, 1, 0)


@pytest.fixture(scope="module")
def real_candidates():
    return boxlens.load(SAMPLES / "labels.json", SAMPLES / "raw-candidates.csv")


@pytest.mark.parametrize(
    ("service", "culprit", "words"),
    [
        (oracle.Imitation("nms", 0.8), "post-processing", "a better setting removes 27 of the 28 extra boxes"),
        (oracle.Imitation("nms", 0.3), "model", "would remain even after"),
        (oracle.Imitation("nms", 0.5, cap=10), None, "at most 10 boxes"),
        (oracle.Imitation("nms", 0.5, conf=0.7), None, "drops scores below a confidence between 0.484 and 0.711"),
        (oracle.Imitation("nms", 0.45, fast=True), None, "Fast NMS"),
        (oracle.Imitation("no-nms", conf=0.7), "post-processing", "NMS is missing"),
        (oracle.Imitation("by-tile", 0.4, tile=128), "post-processing", "on each tile"),
        (oracle.Imitation("wrong-notation"), "post-processing", "given xyxy (corners) and expects ltwh"),
        (oracle.Imitation("wrong-notation", notation=("ltwh", "xyxy")), "post-processing", "given ltwh"),
        (oracle.Imitation("soft-nms"), "unknown", "changed the scores"),
        (oracle.Imitation("random-loss", 0.8), "unknown", "No one setting"),
    ],
)
def test_the_setting_or_the_fault_of_an_imitated_service_is_named(real_candidates, service, culprit, words):
    found = fault(real_candidates, oracle.served_by(real_candidates, service))
    assert words in " ".join([found.verdict, *found.to_dict()["evidence"]])
    assert culprit in (None, found.culprit)
    assert oracle.outcome(real_candidates, service) == ("unknown" if culprit == "unknown" else "right")


def test_a_wrong_notation_that_swallows_objects_is_at_fault_though_no_extra_box_is_left():
    raw = scene(*candidates())
    found = fault(raw, oracle.served_by(raw, oracle.Imitation("wrong-notation", 0.3, agnostic=True)))
    assert (found.culprit, found.beyond_nms, found.remedy.objects_gained > 5) == ("post-processing", 0, True)


def test_few_drawn_services_are_named_wrongly():
    data = boxlens.load(SAMPLES / "labels.json", SAMPLES / "detr-first-layer.csv")
    found = [oracle.outcome(data, oracle.drawn(cause, data.pred, seed)) for cause in oracle.CAUSES for seed in range(8)]
    assert found.count("right") >= 26
    assert found.count("wrong") <= 1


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
