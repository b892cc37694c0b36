"""Every page and tab on awkward data, without a browser."""

import pytest
from streamlit.testing.v1 import AppTest

from boxlens import launch
from boxlens.loading import open_run, side_from
from boxlens.nms_settings import Suppression
from boxlens.ui import duplicates
from boxlens.ui.view import View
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
    view = View.of(launch.Workspace({"run": open_run(side_from("gt", gt), side_from("pred", pred), [])}, rule=rule))
    view.apply(applied)
    app = AppTest.from_file(ROOT / "app.py", default_timeout=60)
    app.session_state["view"] = view
    app.run()
    screens = [("inspect", None), ("data", None), *(("metrics", tab) for tab in TABS)]
    for page, tab in screens + [("duplicates", tab) for tab in duplicates.TABS]:
        view.tabs[page] = tab
        app.switch_page(f"pages/{page}_page.py").run()
        assert not app.exception, (page, tab)
        assert not app.error
        assert app.get("tab" if page == "metrics" else "selectbox")
