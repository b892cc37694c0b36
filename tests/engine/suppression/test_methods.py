import numpy as np
import pytest

import boxlens
from boxlens.core.nms_settings import METHODS, Suppression
from boxlens.engine.suppression import neighbours, passes, stage
from boxlens.engine.suppression.stage import outcomes, suppress
from tests.engine.suppression import twin
from tests.support import indoor, random_data, random_sides, rows_by_id, scene

PATHS = {
    "as it comes": {},
    "rounds alone": {(passes, "_PAIRS_A_BOX"): {"hard": 10**9, "soft": 10**9}},
    "the loop after one round": {(passes, "_PAIRS_A_BOX"): {"hard": 0, "soft": 0}},
    "too dense to hold": {(neighbours, "MAX_NEIGHBOUR_PAIRS"): 0},
    "an image a batch": {(stage, "_BATCH_PAIRS"): 1},
}


def untied(seed):
    """Soft methods multiply in another order than the twin, so exact ties would be decided by rounding."""
    rng, (gt, pred) = np.random.default_rng(seed), random_sides(seed, predictions=40)
    for entry in pred:
        entry["scores"] = rng.uniform(0.01, 1, len(entry["scores"]))
        entry["boxes"] = entry["boxes"] + rng.uniform(-1, 1, entry["boxes"].shape)
    return boxlens.load(gt, pred)


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("method", METHODS)
def test_each_method_agrees_with_its_naive_twin(method, path, monkeypatch):
    for (module, name), value in PATHS[path].items():
        monkeypatch.setattr(module, name, value)
    suppressed = 0
    for seed in range(8):
        pred = (untied(seed) if METHODS[method].decay else random_data(seed, predictions=40)).pred
        settings = [Suppression(METHODS[method], threshold, seed % 2 == 1) for threshold in (0.1, 0.25, 0.5, 0.75)]
        for setting, outcome in zip(settings, outcomes(pred, settings), strict=True):
            kept, by = twin.suppress(pred, method, setting.threshold, setting.agnostic)
            assert {row: outcome.score[row] for row in np.flatnonzero(outcome.kept)} == pytest.approx(kept)
            assert {row: outcome.by[row] for row in np.flatnonzero(~outcome.kept)} == by
            suppressed += len(by)
    assert suppressed > 20


def test_an_overlap_equal_to_the_threshold_stays():
    data = scene([], [([0, 0, 10, 10], 0.9), ([0, 0, 10, 5], 0.8)])
    assert [len(suppress(data, Suppression(threshold=value)).pred) for value in (0.5, 0.49)] == [2, 1]


def test_a_long_chain_keeps_every_other_box():
    data = scene([], [([3 * i, 0, 3 * i + 10, 10], 1 - i / 5000) for i in range(3000)])
    assert suppress(data, Suppression()).pred.number.tolist() == list(range(1, 3000, 2))


@pytest.mark.parametrize(
    ("threshold", "removed", "lost"), [(0.7, 6, 1), (0.6, 13, 1), (0.5, 19, 1), (0.4, 26, 3), (0.3, 44, 6)]
)
def test_the_indoor_table(threshold, removed, lost):
    counts = boxlens.evaluate(indoor(), nms=Suppression(threshold=threshold)).counts
    assert (228 - counts.fp, 266 - counts.tp) == (removed, lost)


def test_the_trace_keeps_a_suppressed_box_and_the_loaded_data_stays():
    data = scene([[0, 0, 10, 10], [3, 0, 13, 10]], [([3, 0, 13, 10], 0.8), ([0, 0, 10, 10], 0.9)])
    rows = rows_by_id(data, nms=Suppression())
    assert [(name, row.verdict, row.suppressed_by) for name, row in rows.items()] == [
        ("P1", "suppressed", "P2"),
        ("P2", "tp", ""),
        ("G1", "tp", ""),
        ("G2", "fn", ""),
    ]
    assert {row.suppression for row in rows.values()} == {"Greedy NMS at 0.50, by class"}
    assert rows["P1"].sentence == "Suppressed: it overlaps P2 (0.90) by 0.538, above the NMS threshold 0.50."
    assert rows["G2"].sentence.endswith("P1 (0.80) has IoU 1.000 with it, but was suppressed by P2 (0.90).")
    assert boxlens.evaluate(data).counts == boxlens.Counts(2, 0, 0)


def test_soft_methods_refuse_negative_scores():
    with pytest.raises(boxlens.InputError, match="none may be negative"):
        suppress(scene([], [([0, 0, 9, 9], -1)]), Suppression(METHODS["soft-linear"]))
