"""Links that hold a setting for each of very many classes."""

import random

import pytest

from boxlens.app.state.links import _follow, query_of
from boxlens.app.state.long_values import TOO_LONG, packed, unpacked
from tests.app.test_classes import app_with
from tests.app.test_pages import view_of


def view_with(classes):
    boxes = {"boxes": [[20 * n, 0, 20 * n + 10, 10] for n in range(classes)], "labels": [*range(classes)]}
    return view_of(boxes, boxes | {"scores": [0.5] * classes})


def confidences(view):
    rng = random.Random(0)
    return {name: round(rng.random(), 3) for name in view.loaded.classes}


def test_a_confidence_for_each_of_as_many_classes_as_lvis_has_survives_a_reload():
    view, other = view_with(1203), view_with(1203)
    view.settings = view.settings.updated(class_conf=confidences(view))
    address = dict(app_with(view).query_params)
    assert "class_conf" not in address
    assert not app_with(other, **address).toast
    assert other.settings == view.settings


def test_what_no_link_can_hold_is_named_when_it_is_opened():
    view = view_with(8000)
    view.settings = view.settings.updated(class_conf=confidences(view), iou=0.7)
    assert _follow(view, unpacked(packed(query_of(view)))) == [f'class_conf "{TOO_LONG}"']
    assert (view.settings.iou, view.settings.class_conf) == (0.7, ())


@pytest.mark.parametrize("end", [0, 7, 40])
def test_a_link_that_was_cut_short(end):
    (short,) = packed({"classes": [*map(str, range(200))]}).values()
    assert _follow(view_with(2), unpacked({"classes.z": short[:end]})) == ['classes "cut short or damaged"']
