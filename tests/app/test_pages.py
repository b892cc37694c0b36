"""Every page and tab on awkward data, without a browser."""

import json
from dataclasses import replace

import pytest
from streamlit.testing.v1 import AppTest

from boxlens.app.pages import compare, duplicates
from boxlens.app.state.compare import AFTER_NMS
from boxlens.app.state.view import View
from boxlens.core.nms_settings import Suppression
from boxlens.core.settings import Settings
from boxlens.io.loading import open_run, source_from
from boxlens.io.workspace import Workspace
from tests.support import ROOT, random_sides

BOX = [0, 0, 10, 10]
TABS = ("Classes and sizes", "Curves", "Scores", "Working point", "Errors", "Confusion", "Why do my numbers differ?")
SIDES = {
    "no predictions": ([BOX], []),
    "no objects": ([], [[*BOX, 0.5]]),
    "only a crowd": ({"boxes": [BOX], "iscrowd": [1]}, [[*BOX, 0.5]]),
    "nothing at all": ({"a": []}, {"a": []}),
    "wide scores": ([BOX], [[*BOX, -3.5], [*BOX, 9000]]),
    "eighty classes": random_sides(1, images=40, classes=80),
}


@pytest.mark.parametrize(("rule", "applied"), [(None, None), ("optimal_count", Suppression(agnostic=True))])
@pytest.mark.parametrize("name", SIDES)
def test_every_page_runs(name, rule, applied):
    gt, pred = SIDES[name]
    view = View.of(
        Workspace({"run": open_run(source_from("gt", gt), source_from("pred", pred), [])}, settings=Settings(rule=rule))
    )
    view.apply_nms(applied)
    app = AppTest.from_file(ROOT / "app.py", default_timeout=60)
    app.session_state["view"] = view
    app.run()
    screens = [("inspect", None), ("data", None), *(("metrics", tab) for tab in TABS)]
    for page, tab in screens + [("duplicates", tab) for tab in duplicates.TABS]:
        view.navigation.tabs[page] = tab
        app.switch_page(f"pages/{page}_page.py").run()
        assert not app.exception, (page, tab)
        assert not app.error
        assert app.get("tab" if page == "metrics" else "selectbox")


def toolbar_data(app):
    (sliders,) = (each.proto for each in app.get("bidi_component") if each.proto.id.endswith("-thresholds"))
    return json.loads(sliders.bytes)


def compare_page(view):
    app = AppTest.from_file(ROOT / "app.py", default_timeout=60)
    app.session_state["view"] = view
    return app.run().switch_page("pages/compare_page.py").run()


def view_of(gt, *preds, **settings):
    runs = {f"run {n}": open_run(source_from("gt", gt), source_from("pred", pred), []) for n, pred in enumerate(preds)}
    return View.of(Workspace(runs, settings=Settings(**settings)))


@pytest.mark.parametrize(("settings", "rival"), [({}, None), ({"protocol": "voc", "rule": "optimal_count"}, AFTER_NMS)])
@pytest.mark.parametrize("name", ["no predictions", "only a crowd", "wide scores", "eighty classes"])
def test_every_tab_of_compare_runs(name, settings, rival):
    gt, pred = SIDES[name]
    view = view_of(
        gt, pred, random_sides(2, images=40, classes=90)[1] if len(pred) == 40 else [[*BOX, 0.9]], **settings
    )
    view.compare.b = rival
    app = compare_page(view)
    for tab in compare.TABS:
        view.navigation.tabs["compare"] = tab
        app.run()
        assert not app.exception, tab
        assert not app.error
        assert len(toolbar_data(app)["totals"]) == 2


def test_compare_says_what_to_do_with_one_run():
    app = compare_page(view_of([BOX], [[*BOX, 0.9], [*BOX, 0.8]]))
    assert "a comparison needs two" in app.info[0].value
    app.button[0].click().run()
    assert "Duplicates gone **1**" in [button.label for button in app.button]

    app = compare_page(view_of([BOX], [[*BOX, 0.9]]))
    app.button[1].click().run()
    assert [app.selectbox(key=f"run-{letter}").value for letter in "AB"] == ["detr-first-layer.csv", "detr-final.csv"]


@pytest.mark.parametrize("second_set", [False, True])
@pytest.mark.parametrize("name", SIDES)
def test_every_tab_of_review_runs(name, second_set):
    gt, pred = SIDES[name]
    other = replace(source_from("pred", pred), as_labels=second_set)
    view = View.of(Workspace({"run": open_run(source_from("gt", gt), other, [])}))
    app = AppTest.from_file(ROOT / "app.py", default_timeout=60)
    app.session_state["view"] = view
    app.run().switch_page("pages/review_page.py")
    for tab in ("Queue", "Agreement", "Decisions", "Download"):
        view.navigation.tabs["review"] = tab
        app.run()
        assert not app.exception, tab
        assert not app.error
        assert app.tabs if len(view.loaded.gt) else "no labels to review" in app.info[0].value
