import numpy as np
import pytest

from boxlens.core import geometry as g

LABEL, PREDICTION = [488, 119, 772, 294], [511, 118, 770, 295]


def random_boxes(seed, count=40):
    rng = np.random.default_rng(seed)
    return g.to_xyxy(rng.uniform(1, 60, (count, 4)), "ltwh")


def test_the_car_pair():
    assert g.intersection(LABEL, PREDICTION).tolist() == [511, 119, 770, 294]
    assert g.sides(g.intersection(LABEL, PREDICTION)).tolist() == [259, 175]
    assert g.area([g.intersection(LABEL, PREDICTION), LABEL, PREDICTION]).tolist() == [45_325, 49_700, 45_843]
    assert g.union_area(LABEL, PREDICTION) == 50_218
    assert g.iou(LABEL, PREDICTION) == pytest.approx(0.9026, abs=5e-5)


@pytest.mark.parametrize(
    ("other", "expected"),
    [([0, 0, 10, 10], 1), ([20, 0, 30, 10], 0), ([10, 0, 20, 10], 0), ([2, 2, 7, 6], 0.2), ([15, 15, 25, 25], 0)],
    ids=["identical", "apart", "touching", "nested", "diagonally apart"],
)
def test_special_pairs(other, expected):
    assert g.iou([0, 0, 10, 10], other) == expected


@pytest.mark.parametrize("measure", [g.iou, g.ioa, g.giou, g.diou, g.ciou])
def test_two_empty_boxes_give_zero(measure):
    assert measure([3, 3, 3, 3], [3, 3, 3, 3]) == 0


@pytest.mark.parametrize("measure", [g.iou, g.giou, g.diou, g.ciou])
def test_symmetric_and_free_of_scale(measure):
    a, b = random_boxes(1)[:, None], random_boxes(2)[None]
    assert measure(a, b).shape == (40, 40)
    assert measure(a, b) == pytest.approx(measure(b, a))
    assert measure(a, b) == pytest.approx(measure(a * 37.5, b * 37.5))


def test_the_yolo_row():
    box = g.to_xyxy([0.615020, 0.359036, 0.277402, 0.303614], "cxcywh") * [1024, 576, 1024, 576]
    assert box == pytest.approx([487.75, 119.36, 771.81, 294.24], abs=0.006)


@pytest.mark.parametrize("convention", g.CONVENTIONS)
def test_conventions_round_trip(convention):
    assert g.to_xyxy(g.from_xyxy(random_boxes(3), convention), convention) == pytest.approx(random_boxes(3))


def test_a_corner_read_as_a_centre_moves_the_box_by_half_its_size():
    assert (g.to_xyxy(g.from_xyxy(LABEL, "ltwh"), "cxcywh") - LABEL).tolist() == [-142, -87.5, -142, -87.5]


@pytest.mark.parametrize(("threshold", "pixels"), [(0.5, 98), (0.9, 15.5), (0.2, 196)])
def test_allowed_shift(threshold, pixels):
    box, shift = [0, 0, 294, 100], g.allowed_shift(294, threshold)
    assert shift == pytest.approx(pixels, abs=0.05)
    assert g.iou(box, g.shifted(box, shift, 0)) == pytest.approx(threshold)


def test_past_zero_only_the_penalties_go_on_falling():
    box = [0, 0, 10, 10]
    gone = g.shifted(box, [10, 20, 40], 0)
    assert g.iou(box, gone).tolist() == [0, 0, 0]
    assert g.giou(box, gone) == pytest.approx([0, -1 / 3, -3 / 5])
    assert g.diou(box, gone) == pytest.approx([-100 / 500, -400 / 1000, -1600 / 2600])


def test_blind_spots():
    box, wide, tall = [0, 0, 10, 10], [1, 4, 9, 6], [3, 3, 7, 7]
    assert g.giou(box, [[0, 0, 4, 4], tall]) == pytest.approx([0.16, 0.16])
    assert g.diou(box, [wide, tall]) == pytest.approx([0.16, 0.16])
    shape = 4 / np.pi**2 * (np.arctan(1) - np.arctan(4)) ** 2
    assert g.ciou(box, [wide, tall]) == pytest.approx([0.16 - shape**2 / (0.84 + shape), 0.16])
