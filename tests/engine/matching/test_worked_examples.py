import pytest

import boxlens
from tests.support import rows_by_id, scene, tp_fp_fn

G1, G2, OFF_G1 = [0, 0, 4, 4], [10, 0, 14, 4], [0.5, 0, 4.5, 4]
SCENE_A = [[0, 0, 10, 10], [20, 0, 30, 10]], [([0, 0, 10, 10], 0.95), ([1, 0, 11, 10], 0.9), ([20, 0, 30, 10], 0.8)]
SCENE_B = [G1, G2], [(G1, 0.9), (OFF_G1, 0.8), (G2, 0.7)]


@pytest.mark.parametrize(
    ("boxes", "trace", "counts"),
    [
        (SCENE_A, ["G1", "taken by P1", "G2"], (2, 1, 0)),
        (SCENE_B, ["G1", "taken by P1", "G2"], (2, 1, 0)),
        (([G1, G2], [(G1, 0.9), (OFF_G1, 0.95), (G2, 0.7)]), ["taken by P2", "G1", "G2"], (2, 1, 0)),
        (([G1, G2], [(G1, 0.9), (OFF_G1, 0.8)]), ["G1", "taken by P1"], (1, 1, 1)),
        (([G1, G2], [(G1, 0.9), (G2, 0.8), (G2, 0.7)]), ["G1", "G2", "taken by P2"], (2, 1, 0)),
        (([G1], [(OFF_G1, 0.5), (G1, 0.5)]), ["G1", "taken by P1"], (1, 1, 0)),
        (([G1, G2], []), [], (0, 0, 2)),
        (([], [(G1, 0.9)]), ["background"], (0, 1, 0)),
        (([G1], [(G1, 0.9, "dog")]), ["wrong_class"], (0, 1, 1)),
        (([G1], [([0, 0, 4, 2], 0.9)]), ["G1"], (1, 0, 0)),
    ],
    ids=[
        "A",
        "B",
        "B, P2 highest",
        "B without P3",
        "B, P2 on G2",
        "equal scores",
        "no predictions",
        "no objects",
        "wrong class",
        "at the threshold",
    ],
)
def test_trace_and_counts(boxes, trace, counts):
    data = scene(*boxes)
    rows = [row for name, row in rows_by_id(data).items() if name.startswith("P")]
    outcomes = {"matched": "{0.partner}", "duplicate": "taken by {0.taken_by}"}
    assert [outcomes.get(row.reason, row.reason).format(row) for row in rows] == trace
    assert tp_fp_fn(boxlens.evaluate(data)) == counts


@pytest.mark.parametrize("boxes", [SCENE_A, SCENE_B])
def test_judging_each_prediction_alone_would_give_150_percent_recall(boxes):
    result = boxlens.evaluate(scene(*boxes))
    assert (result.precision, result.recall) == (2 / 3, 1)
    assert sum(boxlens.evaluate(scene(boxes[0], [alone])).counts.tp for alone in boxes[1]) / 2 == 1.5


def test_the_duplicate_of_scene_b_has_iou_seven_ninths():
    assert rows_by_id(scene(*SCENE_B))["P2"].iou == pytest.approx(7 / 9)


def test_scene_b_without_p3_is_half_right():
    result = boxlens.evaluate(scene([G1, G2], SCENE_B[1][:2]))
    assert (result.precision, result.recall, result.f1) == (0.5, 0.5, 0.5)


def test_a_ratio_of_nothing_is_none():
    assert boxlens.evaluate(scene([G1], [])).precision is None
    assert boxlens.evaluate(scene([], [(G1, 0.5)])).recall is None


def test_a_score_equal_to_the_confidence_is_kept():
    assert tp_fp_fn(boxlens.evaluate(scene(*SCENE_B), conf=0.7)) == (2, 1, 0)
    assert tp_fp_fn(boxlens.evaluate(scene(*SCENE_B), conf=0.71)) == (1, 1, 1)


def test_identical_boxes_match_at_threshold_one():
    box = [0.1, 0.2, 10.3, 20.7]
    assert boxlens.evaluate(scene([box], [(box, 0.5)]), iou=1).counts.tp == 1
