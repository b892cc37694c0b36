from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

import boxlens
from boxlens.core import geometry
from boxlens.core.boxes import Boxes
from boxlens.core.settings import Settings
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.overlaps import overlap
from boxlens.features.comparison.runs import ComparedRun, compare_runs
from tests.support import evaluated, scene, tp_fp_fn


def turned(x, y, width, height, degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return (x, y) + geometry.corners_of([-width / 2, -height / 2, width / 2, height / 2]) @ [[cos, sin], [-sin, cos]]


def rotated_scene(objects, predictions):
    """The predictions are in order of falling score."""

    def table(quads, scores):
        quads = np.array(quads, float)
        return replace(Boxes.from_xyxy(geometry.bounds_of(quads), 0, 0, scores), corners=quads)

    data = scene([(0, 0, 1, 1)], [((0, 0, 1, 1), 1)])
    return replace(data, gt=table(objects, 1), pred=table(predictions, np.linspace(0.9, 0.5, len(predictions))))


def naive_iou(a, b):
    """Sutherland and Hodgman's clipping, in exact fractions."""

    def sides(points):
        return zip(points, points[1:] + points[:1], strict=True)

    def signed_area(points):
        return sum(p[0] * q[1] - q[0] * p[1] for p, q in sides(points)) / 2

    a, b = ([tuple(map(Fraction, point)) for point in quad.tolist()] for quad in (a, b))
    a, b = (points if signed_area(points) > 0 else points[::-1] for points in (a, b))
    common = a
    for start, end in sides(b):
        inside = {p: (end[0] - start[0]) * (p[1] - start[1]) - (end[1] - start[1]) * (p[0] - start[0]) for p in common}
        kept = []
        for p, q in sides(common):
            if inside[p] >= 0:
                kept.append(p)
            if inside[p] * inside[q] < 0:
                share = inside[p] / (inside[p] - inside[q])
                kept.append((p[0] + share * (q[0] - p[0]), p[1] + share * (q[1] - p[1])))
        common = kept
    return float(signed_area(common) / (signed_area(a) + signed_area(b) - signed_area(common)))


def pairs_of(kind, rng):
    x, y, degrees = *rng.uniform(0, 20_000, 2), rng.choice([0, 45, 90, rng.uniform(0, 360)])
    width, height = rng.uniform(5, 80, 2)
    box, along = turned(x, y, width, height, degrees), np.diff(turned(0, 0, 1, 1, degrees)[:2], axis=0)
    if kind == "any convex":
        angles = np.sort(rng.uniform(0, 2 * np.pi, (2, 4)))
        return np.stack([x + width * np.cos(angles), y + height * np.sin(angles)], axis=-1)
    if kind == "whole numbers":
        return np.round(box), np.round(turned(x + 2, y, width, height, degrees + 10))
    return {
        "crossing": (box, turned(*rng.normal((x, y), 9), *rng.uniform(5, 80, 2), rng.uniform(0, 360))),
        "equal": (box, np.roll(box, 1, axis=0)),
        "sharing two edges' lines": (box, box + along * width / 3),
        "touching": (box, box + along * width),
        "touching at a corner": (box, box + box[2] - box[0]),
        "nested": (box, turned(x, y, 3, 2, rng.uniform(0, 360))),
        "very thin": (turned(x, y, 900, 0.01, degrees), turned(x, y, 900, 0.01, degrees + rng.normal(0, 0.001))),
    }[kind]


KINDS = ["crossing", "equal", "sharing two edges' lines", "touching", "touching at a corner", "nested", "very thin"]


@pytest.mark.parametrize("kind", [*KINDS, "any convex", "whole numbers"])
def test_rotated_iou_agrees_with_its_naive_twin_in_either_winding(kind):
    rng = np.random.default_rng(0)
    pairs = [[quad[:: rng.choice([1, -1])] for quad in pairs_of(kind, rng)] for _ in range(40)]
    data, rows = evaluated(rotated_scene(*zip(*pairs, strict=True))).data, np.arange(len(pairs))
    assert overlap(data.pred, rows, data.gt, rows) == pytest.approx([naive_iou(*pair) for pair in pairs], abs=1e-9)


SHIPS = [turned(50 + 8 * berth, 50 - 8 * berth, 100, 10, 45) for berth in (0, 1)]


def test_ships_side_by_side_are_not_duplicates_and_suppression_keeps_both():
    data = rotated_scene(SHIPS, SHIPS)
    assert tp_fp_fn(boxlens.evaluate(data, nms="greedy_0.5")) == (2, 0, 0)
    assert tp_fp_fn(boxlens.evaluate(data, nms="greedy_0.5", iou_type="bbox")) == (1, 0, 1)


def test_a_box_at_the_wrong_angle_is_wrong_with_no_flag_and_the_result_says_what_was_judged():
    data = rotated_scene([turned(50, 50, 100, 10, 45)], [turned(50, 50, 100, 10, -45)])
    rotated, upright = boxlens.evaluate(data), boxlens.evaluate(data, iou_type="bbox")
    assert (tp_fp_fn(rotated), tp_fp_fn(upright)) == ((0, 1, 1), (1, 0, 0))
    assert (rotated.to_dict()["iou_type"], "reduced_to_boxes" in rotated.to_dict()) == ("obb", False)
    assert (upright.to_dict()["iou_type"], upright.to_dict()["reduced_to_boxes"]) == ("bbox", {"gt": 1, "pred": 1})
    assert "rotated boxes" in rotated._repr_html_()
    assert "reduced to upright boxes" in upright._repr_html_()


def test_against_upright_predictions_rotated_labels_are_reduced_unless_asked():
    data = rotated_scene(SHIPS[:1], SHIPS[:1])
    data = replace(data, pred=replace(data.pred, corners=None))
    assert boxlens.evaluate(data).to_dict()["reduced_to_boxes"] == {"gt": 1}
    assert tp_fp_fn(boxlens.evaluate(data, iou_type="obb")) == (0, 1, 1)


def test_a_polygon_is_judged_by_the_rotated_box_round_it():
    data, hexagon = rotated_scene(SHIPS[:1], SHIPS[:1]), np.insert(SHIPS[0], 1, [[50, 50], [51, 51]], axis=0)
    mask = np.fromiter([[hexagon.ravel().tolist()]], object)
    data = replace(data, gt=replace(data.gt, corners=None, mask=mask))
    assert evaluated(data, iou_type="obb").pred.iou == pytest.approx([1])


def test_the_size_of_a_rotated_box_is_its_own_area_and_voc_adds_no_pixel():
    evaluation = evaluated(rotated_scene(SHIPS, SHIPS), protocol="voc")
    assert evaluation.data.gt.size_area == pytest.approx([1000, 1000])
    assert not evaluation.protocol.plus_one


def test_two_runs_are_compared_by_one_overlap():
    rotated = rotated_scene(SHIPS, SHIPS)
    upright = replace(rotated, pred=replace(rotated.pred, corners=None))
    a, b = (ComparedRun("run", Evaluator(data), Settings()) for data in (rotated, upright))
    assert [each.data.iou_type for each in compare_runs(a, b).evaluations] == ["bbox", "bbox"]
    assert [each.data.iou_type for each in compare_runs(a, a).evaluations] == ["obb", "obb"]
