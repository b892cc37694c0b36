"""Rotated boxes and masks, as they are drawn, plotted and explained."""

from dataclasses import replace

import numpy as np
import pytest
import shapely
from PIL import ImageColor
from pycocotools import mask as coco_mask

from boxlens.core.table import object_column
from boxlens.io.workspace import SAMPLES
from boxlens.render.charts.shift import angle_curve, shift_curves
from boxlens.render.drawing.marks import STYLES, image_marks
from boxlens.render.drawing.painter import PLAIN_CANVAS, Painter
from tests.engine.test_rotated_boxes import rotated_scene, turned
from tests.support import evaluated, scene

SIDE = 200
EMPTY = ImageColor.getrgb(PLAIN_CANVAS)
Y, X = np.mgrid[:SIDE, :SIDE] + 0.5
RADIUS = np.hypot(X - 100, Y - 100)
RING = (RADIUS > 30) & (RADIUS < 80)


def mask_scene(label, prediction):
    def table(bitmap, role):
        rle = coco_mask.encode(np.asfortranarray(bitmap, np.uint8))
        x, y, width, height = coco_mask.toBbox(rle)
        box = [x, y, x + width, y + height]
        column = object_column([{"size": rle["size"], "counts": rle["counts"].decode()}])
        return replace(getattr(scene([box], [(box, 0.9)]), role), mask=column, masks_only=True)

    return replace(scene([(0, 0, 1, 1)], [((0, 0, 1, 1), 1)]), gt=table(label, "gt"), pred=table(prediction, "pred"))


def marks_of(data):
    return image_marks(evaluated(data), 0)


def blank():
    return Painter(None, (SIDE, SIDE), (0, 0, SIDE, SIDE), SIDE)


def changed(painter):
    return (np.asarray(painter.picture) != EMPTY).any(axis=2)


def noise(seed):
    return np.random.default_rng(seed).random((24, 30)) < 0.5


@pytest.mark.parametrize("bitmap", [RING, np.ones((9, 7), bool), np.eye(8, dtype=bool), *map(noise, range(5))])
def test_the_rings_of_a_mask_enclose_exactly_its_pixels(bitmap):
    y, x = np.indices(bitmap.shape) + 0.5
    rings = marks_of(mask_scene(bitmap, bitmap))[0].rings
    inside = sum(shapely.contains_xy(shapely.Polygon(ring), x, y).astype(int) for ring in rings) % 2
    assert (inside == bitmap).all()


def test_a_rotated_box_is_drawn_along_its_own_edges():
    quad, painter = turned(100, 100, 160, 40, 35), blank()
    painter.outline(marks_of(rotated_scene([quad], [quad]))[:1])
    distance = shapely.distance(shapely.LinearRing(quad), shapely.points(X, Y))
    assert distance[changed(painter)].max() < 4
    assert (np.asarray(painter.picture)[distance < 0.5] == ImageColor.getrgb(STYLES["tp"].colour)).mean() > 0.7


def test_a_mask_is_filled_lightly_and_its_hole_is_not():
    painter = blank()
    painter.outline(marks_of(mask_scene(RING, RING)))
    assert changed(painter)[RING].all()
    assert not changed(painter)[(RADIUS < 25) | (RADIUS > 85)].any()
    assert np.abs(np.subtract(painter.picture.getpixel((100, 45)), EMPTY)).max() < 40


def test_the_shaded_intersection_is_that_of_the_shapes():
    a, b = turned(100, 100, 180, 30, 40), turned(100, 100, 180, 30, -30)
    common = shapely.Polygon(a).intersection(shapely.Polygon(b))
    for data, area in ((rotated_scene([a], [b]), common.area), (mask_scene(RING, X > Y), (RING & (X > Y)).sum())):
        painter = blank()
        painter.shade(*marks_of(data))
        assert changed(painter).sum() == pytest.approx(area, rel=0.08)


def test_a_vast_shape_can_be_drawn_close_up():
    painter = Painter(None, (SIDE, SIDE), (0, 0, 2, 2), 400)
    marks = marks_of(rotated_scene([turned(0, 0, 1e7, 1, 45)], [turned(1, 1, 1e7, 1, -45)]))
    painter.shade(*marks)
    painter.outline(marks)
    assert 0.05 < changed(painter).mean() < 0.6


def limit(curve, iou):
    falling = slice(int(curve.iou.argmin()), None, -1)
    return np.interp(iou, curve.iou[falling], curve.x[falling])


def test_a_rotated_box_slides_along_its_own_sides_and_turns():
    quad = turned(100, 100, 150, 30, 20)
    mark = marks_of(rotated_scene([quad], [quad]))[-1]
    assert [limit(curve, 0.5) for curve in shift_curves(mark)] == pytest.approx([50, 10])
    there = rotated_scene([quad], [turned(100, 100, 150, 30, 20 + limit(angle_curve(mark), 0.5))])
    assert evaluated(there).pred.iou[0] == pytest.approx(0.5, abs=0.002)


def test_a_square_may_turn_by_any_angle_and_an_upright_box_is_not_asked_to():
    square = turned(50, 50, 30, 30, 10)
    assert angle_curve(marks_of(rotated_scene([square], [square]))[-1]).iou.min() > 0.7
    upright = marks_of(scene([(0, 0, 90, 30)], [((0, 0, 90, 30), 0.9)]))[-1]
    assert angle_curve(upright) is None
    assert [limit(curve, 0.5) for curve in shift_curves(upright)] == pytest.approx([30, 10])


def test_the_shift_curves_of_a_mask_are_those_of_its_pixels():
    bitmap = noise(1)
    padded = np.pad(bitmap, 40)
    for axis, curve in zip((1, 0), shift_curves(marks_of(mask_scene(bitmap, bitmap))[-1]), strict=True):
        moved = [np.roll(padded, int(shift), axis) for shift in curve.x]
        assert curve.iou == pytest.approx([(padded & each).sum() / (padded | each).sum() for each in moved])


@pytest.mark.parametrize(("name", "iou_type"), [("rotated", "obb"), ("masks", "segm")])
def test_each_sample_opens_as_its_shape_with_every_kind_of_mark(name, iou_type):
    (run,) = SAMPLES[name].workspace().runs.values()
    evaluation = run.evaluator.evaluate()
    assert (evaluation.data.iou_type, run.data.notices, all(run.data.images.photo)) == (iou_type, (), True)
    assert {mark.style.key for mark in image_marks(evaluation, 0)} == {"tp", "fp", "duplicate", "missed", "found"}
