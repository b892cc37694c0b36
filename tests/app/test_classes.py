"""The class settings on every page, without a browser."""

import pytest
from streamlit.testing.v1 import AppTest

from boxlens.app.pages import compare, duplicates
from boxlens.app.state.view import View
from boxlens.core.nms_settings import Suppression
from boxlens.io.loading import open_run, source_from
from boxlens.io.workspace import Workspace
from tests.app.test_pages import TABS, view_of
from tests.support import ROOT, random_sides

BOXES = [[left, 0, left + 10, 10] for left in (0, 20, 40)]
GT = {"boxes": BOXES, "labels": ["cat", "lamp", "sofa"]}
PRED = {"boxes": BOXES[::2], "labels": ["cat", "settee"], "scores": [0.9, 0.8]}


def app_with(view, page="inspect", **query):
    app = AppTest.from_file(ROOT / "app.py", default_timeout=60)
    app.session_state["view"] = view
    app.query_params.update(query)
    app.run()
    return app if page == "inspect" else app.switch_page(f"pages/{page}_page.py").run()


def button(app, label):
    (found,) = [each for each in app.button if each.label == label]
    return found


@pytest.mark.slow
@pytest.mark.parametrize("nms", [None, Suppression()])
def test_every_page_states_both_settings_and_filters_by_the_mapped_classes(nms):
    gt, pred = random_sides(3, images=12, classes=6)
    view = view_of(gt, pred, pred[::-1], class_map=(("1", "6"), ("6", "z"), ("2", "z")), classes=("6", "z"))
    view.apply_nms(nms)
    view.set_class("z")
    app = app_with(view)
    tabs = {"metrics": TABS, "duplicates": duplicates.TABS, "compare": compare.TABS}
    tabs |= {"inspect": [None], "data": [None], "review": ["Queue", "Decisions", "Download"], "learn": [None]}
    for page, tab in ((page, tab) for page, titles in tabs.items() for tab in titles):
        view.navigation.tabs[page] = tab
        app.switch_page(f"pages/{page}_page.py").run()
        assert [*app.exception, *app.error] == [], (page, tab)
        assert (view.class_index, view.class_name) == (1, "z"), (page, tab)
        assert page == "learn" or {"chip-class_map", "chip-classes"} <= {each.key for each in app.button}
        assert all(each.options == ["All classes", "6", "z"] for each in app.selectbox if each.label == "Class")


def test_the_filter_and_the_judged_classes_follow_a_change_of_the_map():
    view = view_of(GT, PRED)
    view.judge_only(["cat", "sofa"])
    view.set_class("sofa")
    view.set_class_map((("sofa", "a seat"), ("settee", "a seat")))
    assert (view.loaded.classes, view.class_name) == (("a seat", "cat"), "a seat")
    view.set_class("cat")
    view.set_class_map(())
    assert (view.loaded.classes, view.class_name) == (("cat", "settee", "sofa"), "cat")


def test_a_choice_that_leaves_nothing_to_judge_is_not_made():
    view = view_of(GT, PRED)
    app = app_with(view, "data")
    app.multiselect(key="judged-classes").select("settee").run()
    assert ("Nothing is left to judge" in app.error[0].value, view.settings.classes) == (True, ())


def test_a_link_with_a_wrong_name_is_a_refused_key():
    view = view_of(GT, PRED)
    app = app_with(view, class_map="settee=sofa", classes=["zebra", "cat"], iou="0.6")
    assert [*app.exception, *app.error] == []
    assert "zebra" in app.toast[0].value
    assert (view.settings.class_map, view.settings.classes, view.settings.iou) == ((("settee", "sofa"),), (), 0.6)


def test_one_click_judges_only_what_the_run_predicts():
    view = view_of(GT, PRED)
    button(app_with(view), "Judge only the classes that it predicts").click().run()
    assert view.settings.classes == ("cat", "settee")


def test_the_editor_is_out_of_sight_where_both_sides_use_the_same_classes():
    for pred, is_shown in ((PRED, True), (GT | {"scores": [0.9, 0.8, 0.7]}, False)):
        app = app_with(view_of(GT, pred), "data")
        assert any(each.key == "judged-classes" for each in app.multiselect) == is_shown


def test_a_box_goes_to_review_under_the_name_in_its_file():
    run = open_run(source_from("gt", GT), source_from("pred", PRED), [])
    view = View.of(Workspace({"run": run}))
    view.set_class_map((("*", "thing"),))
    app = app_with(view)
    app.session_state["sent-to-review"] = "P1"
    app.switch_page("pages/review_page.py").run()
    session = app.session_state["review-session"]
    suspect = session.log.entry(session.shown(view)).suspect
    assert (session.task.label(suspect.label).name, suspect.offered.name) == ("cat", "cat")
    view.set_class("thing")
    session.filter(view, "every")
    assert len(session.queue(view)) == 3
