"""Thresholds by class in the app: finding them, applying them, and keeping them."""

import pytest

from boxlens.app.pages import compare, duplicates
from boxlens.app.pages.compare.choice import comparison_of
from boxlens.app.state.links import query_of
from tests.app.test_classes import app_with, button
from tests.app.test_pages import TABS, toolbar_data, view_of
from tests.app.test_toolbar import chips
from tests.support import random_sides

BOXES = [[left, 0, left + 10, 10] for left in (0, 20, 40, 60)]
GT = {"boxes": BOXES[:2], "labels": ["cat", "dog"]}
PRED = {"boxes": BOXES, "labels": ["cat", "dog", "cat", "dog"], "scores": [0.9, 0.4, 0.6, 0.2]}


def on_tab(view, page, tab, **query):
    app = app_with(view, page, **query)
    view.navigation.tabs[page] = tab
    return app.run()


def test_the_best_confidences_are_applied_in_a_click_and_removed_in_another():
    view = view_of(GT, PRED)
    app = on_tab(view, "metrics", "Working point")
    assert any("2 classes have fewer than 20 objects" in each.value for each in app.caption)
    button(app, "Use by class").click().run()
    assert (toolbar_data(app)["totals"][0]["counts"], chips(app)) == ([2, 0, 0], ["class_conf"])
    assert query_of(view)["class_conf"] == ["cat=0.9", "dog=0.4"]
    app.number_input(key="own-conf").set_value(0.5).run()
    assert toolbar_data(app)["totals"][0]["counts"] == [2, 1, 0]
    app.button(key="chip-class_conf").click().run()
    assert toolbar_data(app)["totals"][0]["counts"] == [2, 2, 0]


def test_one_confidence_for_all_replaces_those_by_class():
    view = view_of(GT, PRED, class_conf=(("dog", 0.99),))
    app = on_tab(view, "metrics", "Working point")
    button(app, "Apply").click().run()
    assert (view.settings.conf, view.settings.class_conf) == (0.4, ())


def test_thresholds_follow_their_classes_to_new_names():
    view = view_of(GT, PRED)
    app_with(view, class_conf=["cat=0.9", "dog=0.4"], nms="greedy_off,cat=0.3")
    view.set_class_map((("*", "pet"),))
    assert (view.settings.class_conf, view.settings.nms.key) == ((("pet", 0.4),), "greedy_off,pet=0.3")


def test_a_link_to_a_class_that_the_data_lacks_says_so():
    view = view_of(GT, PRED)
    app = app_with(view, class_conf="cow=0.9", nms="greedy_0.5,cow=0.3", iou="0.6")
    assert (view.settings.class_conf, view.settings.nms, view.settings.iou) == ((), None, 0.6)
    assert any("cow" in each.value for each in (*app.warning, *app.toast))


def test_nms_thresholds_by_class_are_applied_and_compared():
    view = view_of(*random_sides(5, images=10))
    app = on_tab(view, "duplicates", duplicates.TABS[2])
    before = toolbar_data(app)["totals"][0]["counts"]
    button(app, "Use by class").click().run()
    assert toolbar_data(app)["totals"][0]["counts"][1] < before[1]
    assert view.settings.nms.by_class
    assert [each.settings.nms for each in comparison_of(view).evaluations] == [None, view.settings.nms]


@pytest.mark.slow
def test_every_page_runs_under_them():
    gt, pred = random_sides(3, images=12)
    view = view_of(gt, pred, random_sides(4, images=12)[1])
    app = app_with(view, class_conf=["1=0.3", "2=0.8"], nms="soft-gaussian_off,1=0.3", conf="0.5")
    tabs = {"metrics": TABS, "duplicates": duplicates.TABS, "compare": compare.TABS}
    for page in ("inspect", "explore", "metrics", "duplicates", "compare"):
        for tab in tabs.get(page, [None]):
            view.navigation.tabs[page] = tab
            app.switch_page(f"pages/{page}_page.py").run()
            assert [*app.exception, *app.error] == [], (page, tab)
            assert chips(app) == ["class_conf", "nms"]
