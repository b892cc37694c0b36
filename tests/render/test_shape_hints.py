import pytest

import boxlens
from tests.engine.test_rotated_boxes import rotated_scene, turned
from tests.render.test_shapes import RADIUS, RING, X, mask_scene


def endings(data, **settings):
    """What the sentences of the prediction and of the label say after their last semicolon."""
    return {
        sentence.partition("; ")[2].rpartition("; ")[2]
        for sentence in boxlens.evaluate(data, **settings).trace().sentence
    }


@pytest.mark.parametrize(
    ("prediction", "ending"),
    [
        (turned(100, 100, 160, 30, 170 + 38), "it is in the right place, but turned by 38°."),
        (turned(100, 100, 30, 160, 170 + 90 - 38)[::-1], "it is in the right place, but turned by 38°."),
        (turned(100, 116, 160, 30, 170), "it has the right shape, but is 16 px out of place."),
        (turned(100, 120, 160, 30, 170 + 30), "it has the right size, but is turned by 30° and 20 px out of place."),
        (turned(100, 100, 60, 20, 170 + 10), ""),
    ],
)
def test_a_rotated_box_is_told_what_would_mend_it(prediction, ending):
    assert endings(rotated_scene([turned(100, 100, 160, 30, 170)], [prediction])) == {ending}


def test_a_near_square_is_turned_by_the_smaller_angle():
    data = rotated_scene([turned(50, 50, 41, 40, 0)], [turned(50, 50, 40, 41, 20)])
    assert endings(data, iou=0.9) == {"it is in the right place, but turned by 20°."}


def test_a_turn_is_not_blamed_where_turning_back_would_not_reach_the_threshold():
    data = rotated_scene([turned(100, 100, 160, 30, 0)], [turned(100, 100, 120, 30, 38)])
    assert (endings(data, iou=0.7), endings(data, iou=0.8)) == ({"it is in the right place, but turned by 38°."}, {""})


def test_a_mask_is_told_whether_its_box_fits():
    rim = RING & (RADIUS > 65) & (X < 164)
    share = rim.sum() / RING.sum()
    assert endings(mask_scene(RING, rim)) == {f"its box fits (0.90), its mask does not ({share:.3f})."}
    assert endings(mask_scene(RING, rim), iou=0.95) == {"its box does not fit either (0.90)."}
