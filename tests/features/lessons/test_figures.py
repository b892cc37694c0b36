"""The figures of the worked examples, as the lessons show them."""

import re

import numpy as np
import pytest

import boxlens
from boxlens.core import geometry
from boxlens.features.lessons import rules
from boxlens.features.lessons.board import Plot
from tests.features.lessons.reading import at, board, boxes, table, text, words
from tests.support import SCENES, evaluated, indoor, random_data


def test_the_car_pair():
    assert [row[1] for row in table(at("iou"), "Arithmetic")] == [
        "284 × 175 = 49,700",
        "259 × 177 = 45,843",
        "259 × 175 = 45,325",
        "49,700 + 45,843 − 45,325 = 50,218",
        "45,325 / 50,218 = 0.9026",
    ]
    assert "ten times as large, it is still 0.9026" in words(at("iou"))


@pytest.mark.parametrize(
    ("scene", "bug", "result", "remark"),
    [
        ("identical", "none", "49,700 / 49,700 = 1.0000", ""),
        ("nested", "none", "15,904 / 49,700 = 0.3200", ""),
        ("touching", "none", "0 / 95,200 = 0.0000", ""),
        ("apart", "none", "0 / 93,900 = 0.0000", ""),
        ("empty", "none", "nothing to divide by, so 0.0000", ""),
        ("apart", "no-clip", "19,928 / 73,972 = 0.2694", "Wrong: the IoU is 0.0000"),
        ("identical", "no-subtraction", "49,700 / 99,400 = 0.5000", "Wrong: the IoU is 1.0000"),
        ("tiny", "plus-one", "81 / 119 = 0.6807", "Wrong: the IoU is 0.4706"),
        ("close", "plus-one", "45,760 / 49,783 = 0.9192", "Wrong: the IoU is 0.9026"),
        ("close", "no-clip", "45,325 / 50,218 = 0.9026", "Right here, by luck"),
    ],
)
def test_presets_and_bugs(scene, bug, result, remark):
    state = at("iou", ("bug", bug), ("scene", scene))
    assert table(state, "Arithmetic")[-1][1] == result
    assert remark in words(state)


def test_the_notations_keep_in_step():
    xyxy, _, _, yolo = (row[0] for row in table(at("notations"), "Notations")[1::2])
    assert yolo == "0.615020 0.359036 0.277402 0.303614"
    assert [float(word) for word in xyxy.split()] == pytest.approx([487.75, 119.36, 771.81, 294.24], abs=0.011)
    state = at("notations", ("G1", "100_50_300_150"), ("yolo 0", "0.5"), ("ltwh 3", "238"))
    assert [row[0] for row in table(state, "Notations")[1::2]] == [
        "412.00 50.00 612.00 288.00",
        "412.00 50.00 200.00 238.00",
        "512.00 169.00 200.00 238.00",
        "0.500000 0.293403 0.195312 0.413194",
    ]


@pytest.mark.parametrize(("written", "read", "moved"), [("ltwh", "cxcywh", -1), ("cxcywh", "ltwh", 1)])
def test_one_xywh_read_as_the_other_slides_by_half(written, read, moved):
    state = at("notations", ("G1", "100_50_300_150"), written=written, read=read)
    assert boxes(state)["read"].xyxy == tuple(np.add((100, 50, 300, 150), np.multiply(moved, (100, 50, 100, 50))))
    assert "slides by half its size: 100 px across and 50 px up or down. IoU with the true box: 0.143" in words(state)


def test_the_ladder():
    state = at("threshold", shift=98)
    assert table(state, "Ladder") == [["allows", "15.5 px", "42 px", "98 px", "196 px", "294 px"]]
    assert table(state, "Arithmetic")[0][1] == "(294 − 98) / (294 + 98) = 0.500 ✓"
    assert table(at("threshold", shift=99), "Arithmetic")[0][1].endswith("0.496 ✗")
    assert boxes(state)["rung 0.5"].xyxy[0] - boxes(state)["G1"].xyxy[0] == pytest.approx(98, abs=0.01)
    assert table(at("threshold", move="scale"), "Ladder")[0][3:] == ["1.41×", "2.24×", "never"]


@pytest.mark.parametrize("move", ["diagonal", "scale"])
def test_each_rung_has_the_iou_that_it_names(move):
    drawn = boxes(at("threshold", move=move))
    rungs = {float(box.caption): geometry.iou(box.xyxy, drawn["G1"].xyxy) for box in drawn.values() if "rung" in box.id}
    assert list(rungs)[:4] == [0.9, 0.75, 0.5, 0.2]
    assert list(rungs.values()) == pytest.approx(list(rungs), abs=1e-4)


def test_the_same_pixels_cost_a_small_object_more():
    state = at("threshold", ("P2", "857_200_962_284"), scene="sizes")
    assert [row[1] for row in table(state, "Arithmetic")] == [
        "(696 − 50) / (696 + 50) = 0.866 ✓",
        "(105 − 50) / (105 + 50) = 0.355 ✗",
    ]


@pytest.mark.parametrize(("scene", "blind"), [("iou", 1), ("giou", 2), ("diou", 3), ("ciou", 4)])
def test_each_blind_spot_is_seen_by_the_next_measure(scene, blind):
    rows = table(at("past-zero", scene=scene), "Arithmetic")
    assert [row[3] == "the same" for row in rows] == [True] * blind + [False] * (4 - blind)
    assert rows[blind - 1][2] == rows[0][2]


def test_the_penalties_are_worked_out():
    state = at("past-zero", objects="0_0_40_40_1_cat", predictions="60_0_80_40_1_cat~0_0_40_40_1_cat")
    assert [row[1:3] for row in table(state, "Arithmetic")] == [
        ["0 / 2,400", "0.000"],
        ["IoU − empty 800 / C 3,200", "−0.250"],
        ["IoU − ρ² / c² = IoU − 50² / 89²", "−0.312"],
        ["DIoU − α v = DIoU − 0.040 × 0.042", "−0.314"],
    ]


@pytest.mark.parametrize(
    ("scene", "trace", "sums"),
    [
        ("a", {"P1": "✓ TP G1", "P2": "✗ duplicate", "P3": "✓ TP G2"}, (2, 1, 0)),
        ("b", {"P1": "✓ TP G1", "P2": "✗ duplicate", "P3": "✓ TP G2"}, (2, 1, 0)),
        ("p2-first", {"P2": "✓ TP G1", "P1": "✗ duplicate", "P3": "✓ TP G2"}, (2, 1, 0)),
        ("no-p3", {"P1": "✓ TP G1", "P2": "✗ duplicate"}, (1, 1, 1)),
        ("p2-moved", {"P1": "✓ TP G1", "P2": "✓ TP G2", "P3": "✗ duplicate"}, (2, 1, 0)),
        ("wrong-class", {"P1": "✗ FP"}, (0, 1, 1)),
        ("at-threshold", {"P1": "✓ TP G1"}, (1, 0, 0)),
        ("no-predictions", {}, (0, 0, 2)),
        ("no-objects", {"P1": "✗ FP"}, (0, 1, 0)),
    ],
)
def test_the_traces(scene, trace, sums):
    state, (tp, fp, fn) = at("matching", *["next"] * 9, scene=scene), sums
    assert [(row[0], row[-2]) for row in table(state, "IoU matrix and trace")] == list(trace.items())
    assert f"TP {tp} + FP {fp} = {tp + fp} prediction" in words(state)
    assert f"TP {tp} + FN {fn} = {tp + fn} object" in words(state)


def test_the_trace_grows_beside_the_naive_count():
    second = at("matching", "next", "next", "next", "back")
    assert table(second, "IoU matrix and trace")[1:] == [
        ["P2", "0.8", "0.778", "0.00", "✗ duplicate", "TP"],
        ["P3", "0.7", "0.00", "1.00", "", ""],
    ]
    assert [boxes(second)[name].caption for name in ("G1", "G2")] == ["G1 taken", "G2"]
    counts = [row[1:] for row in table(at("matching", step=4), "Counts")]
    assert counts == [["2", "1", "67%", "100%"], ["3", "0", "100%", "150%"]]
    assert table(at("matching", scene="no-p3", step=3), "Counts")[0][3:] == ["50%", "50%"]


@pytest.mark.parametrize("protocol", ["coco", "voc"])
@pytest.mark.parametrize("seed", range(5))
def test_own_images_end_on_the_matchers_counts(seed, protocol):
    data = random_data(seed)
    for index, image in enumerate(data.images):
        own = evaluated(data, protocol=protocol)
        state = at("matching", own=own, scene="own", image=image.name, step=99, conf=0.3, iou=0.4)
        counts = boxlens.evaluate(data.on_image(index), 0.4, 0.3, protocol=protocol).counts
        assert f"TP {counts.tp} + FP {counts.fp} =" in words(state)
        assert f"TP {counts.tp} + FN {counts.fn} =" in words(state)


def test_the_bed_step_by_step():
    state = at("matching", own=evaluated(indoor()), scene="own", image="2007_000123")
    assert any("(IoU 0.985 against 0.506)" in words(state := state.after("next", "")) for _ in range(8))


def test_the_matrix_holds_the_object_that_the_sentence_names():
    own = evaluated(indoor())
    for step in range(1, 20):
        state = at("matching", own=own, scene="own", image="2007_000027", step=step)
        matrix, key, story, *_ = map(text, board(state).working)
        assert "4 of the 15 objects are listed" in key
        for name in re.findall(r"G\d+", story)[:1]:
            assert name in re.findall(r"G\d+", matrix.splitlines()[0])


def test_the_street():
    state = at("ap")
    assert table(state, "Counts") == [
        ["0.80", "4", "4", "0", "2", "4/4 = 1.00", "4/6 = 0.67"],
        ["0.25", "12", "6", "6", "0", "6/12 = 0.50", "6/6 = 1.00"],
    ]
    assert [box.caption for box in boxes(state).values() if box.style == "missed"] == ["G5 car missed", "G6 car missed"]
    assert board(state).picture.remark == "A constructed scene"
    assert "The IoU matrix is 6 × 12. There are no true negatives" in words(state)
    judged = state.scene.judged(0.5)
    fragments = judged.pred.iou[judged.errors()[0]].round(2)
    assert (len(fragments), fragments.min(), fragments.max()) == (6, 0.02, 0.34)


def test_the_curve_grows_and_its_three_areas():
    state = at("ap", *["next"] * 6, scene="empty")
    (plot,) = (part for part in board(state).working if isinstance(part, Plot))
    curve = next(line for line in plot.lines if line.name == "Curve")
    assert curve.y == pytest.approx([1, 1, 1, 1, 4 / 5, 5 / 6])
    assert curve.x == pytest.approx(np.divide([1, 2, 3, 4, 4, 5], 6))
    areas = (7 + 2 * 5 / 6 + 2 * 6 / 9) / 11, (4 + 5 / 6 + 6 / 9) / 6, (67 + 17 * 5 / 6 + 17 * 6 / 9) / 101
    assert table(state, "Average precision")[1][1:] == [f"{area:.3f}" for area in areas]


@pytest.mark.parametrize("preset", rules.LESSON.presets, ids=lambda preset: preset.key)
def test_the_rules_give_what_the_reference_scenes_expect(preset):
    (known,) = (scene for scenes in SCENES.values() for scene in scenes if "id" in scene and scene["id"] == preset.key)
    assert [list(item.box) for item in preset.scene.objects] == [each["box"] for each in known["truth"]]
    assert [{"box": list(item.box), "score": item.score} for item in preset.scene.predictions] == known["predictions"]
    rows = table(at("rules", scene=preset.key), "Rules")
    for rule, row in zip(rules.LESSON.options["rule"].choices, rows, strict=True):
        want = known["expected"][rule]
        pairs = " ".join(f"P{pred}→G{gt + 1}" for pred, gt in enumerate(want["match"], 1) if gt is not None)
        assert row[1:] == [pairs, f"{want['tp']}/{want['fp']}/{want['fn']}", f"{want['ap_all_point']:.3f}"]


def test_only_nms_and_confidence_take_boxes_away():
    assert "8 boxes → TP 5 + FP 3 (3 duplicates); FN 0" in words(at("stages"))
    assert "8 boxes → TP 4 + FP 4" in words(at("stages", iou=0.9))
    assert "5 boxes → TP 5 + FP 0 (0 duplicates); FN 0" in words(at("stages", scene="usual"))
    assert "FN 0" not in words(at("stages", scene="harsh"))
