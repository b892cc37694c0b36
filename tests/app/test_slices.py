"""The pages under a slice, and those about slices, without a browser."""

from dataclasses import replace

import pytest
from streamlit.testing.v1 import AppTest

from benchmarks.weak_sets import WeakSet
from boxlens.app.pages import compare, duplicates
from boxlens.app.state.view import View
from boxlens.features.report.document import run_report
from boxlens.io.workspace import Workspace, samples
from tests.app.test_pages import TABS
from tests.support import ROOT


@pytest.fixture(autouse=True)
def no_reviews(tmp_path, monkeypatch):
    """The generated boxes come from no file, in which other tests' decisions could be looked for."""
    monkeypatch.setenv("BOXLENS_DATA_DIR", str(tmp_path))


@pytest.fixture(scope="module")
def planted():
    """A sound run, one with a weakness, and the conditions of that."""
    made, template = WeakSet(0, images=800), next(iter(samples().runs.values()))
    sound, where, weak = made.run(), made.plant(), made.run()
    return Workspace({"sound": replace(template, data=sound), "weak": replace(template, data=weak)}), where


def opened(view, page, tab=None):
    app = AppTest.from_file(ROOT / "app.py", default_timeout=60)
    app.session_state["view"] = view
    return shown(app.run(), view, page, tab)


def shown(app, view, page, tab):
    view.navigation.tabs[page] = tab
    app.switch_page(f"pages/{page}_page.py").run()
    assert not app.exception, (page, tab)
    return app


def texts(app):
    return " ".join(each.value.replace("\\", "") for each in (*app.markdown, *app.caption, *app.info, *app.error))


@pytest.mark.slow
@pytest.mark.parametrize("where", ["light=night", "occlusion=2", "score>0.8", "area<1"])
def test_every_page_runs_under_a_slice(planted, where):
    view = View.of(planted[0])
    view.set_conditions(where=where, ignore="class=dog")
    app = opened(view, "inspect")
    assert view.settings.where
    tabs = {"metrics": (*TABS, "By field", "Weak slices"), "duplicates": duplicates.TABS, "compare": compare.TABS}
    for page, titles in (tabs | {"data": [None]}).items():
        for tab in titles:
            assert not shown(app, view, page, tab).error
    assert b"The slice where" in run_report(view.workspace.runs[view.run], view.evaluation)


@pytest.mark.parametrize(("page", "tab"), [("metrics", "Weak slices"), ("compare", "Summary")])
def test_one_click_applies_the_slice_that_stands_out(planted, page, tab):
    view = View.of(planted[0])
    view.choose_run("weak")
    app = opened(view, page, tab)
    next(button for button in app.button if button.label == "Apply this slice").click().run()
    assert set(map(str, view.settings.where)) == planted[1]
    assert not app.exception


def test_a_typed_condition_is_applied_or_refused_with_the_near_names(planted):
    view = View.of(planted[0])
    app = opened(view, "metrics", "By field")
    app.text_input(key="condition").set_value("lihgt=night").run()
    assert 'Did you mean "light"?' in texts(app)
    app.text_input(key="condition").set_value("occlusion=2").run()
    assert list(map(str, view.settings.where)) == ["occlusion=2"]
    assert "only labels have occlusion" in texts(app)


def test_a_link_without_an_image_opens_inside_its_slice(planted):
    view, app = View.of(planted[0]), AppTest.from_file(ROOT / "app.py", default_timeout=60)
    app.session_state["view"] = view
    app.query_params["where"] = "light=night"
    assert not app.run().exception
    assert view.image > 0
    assert view.data.images_in_slice()[view.image]


def test_too_few_images_are_offered_no_search():
    titles = [tab.label for tab in opened(View.of(samples()), "metrics").tabs]
    assert ("By field" in titles, "Weak slices" in titles) == (True, False)


@pytest.mark.parametrize(("where", "lacking", "kept"), [("occlusion=2", "FP", "FN"), ("score>0.8", "FN", "FP")])
def test_errors_that_cannot_be_in_a_slice_are_not_shown_as_none_at_all(planted, where, lacking, kept):
    view = View.of(planted[0])
    view.set_conditions(where=where)
    app = opened(view, "metrics", "Classes and sizes")
    by_class = app.dataframe[0].value
    assert (by_class[lacking].isna().all(), by_class[kept].sum() > 0) == (True, True)
    rows = " ".join(shown(app, view, "compare", "Summary").dataframe[0].value["Metric"])
    assert (f"({lacking})" in rows, f"({kept})" in rows) == (False, True)
