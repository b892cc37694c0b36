"""Every page and tab on predictions alone, without a browser."""

import re

import pytest
from streamlit.testing.v1 import AppTest

from boxlens.app.pages import compare, duplicates
from boxlens.app.state.view import View
from boxlens.io.loading import open_run, source_from
from boxlens.io.source import NO_LABELS
from boxlens.io.workspace import Workspace
from tests.support import ROOT, random_sides

SCREENS = [
    *((page, None) for page in ("inspect", "explore", "metrics", "data", "review")),
    *(("duplicates", tab) for tab in duplicates.TABS),
    *(("compare", tab) for tab in (compare.TABS[0], *compare.TABS[3:])),
]


@pytest.mark.parametrize("second", [random_sides(2)[1], [[]] * 4], ids=["two runs", "a run that found nothing"])
def test_every_page_runs_and_gives_no_verdict(second):
    preds = {"second": second, "first": random_sides(1)[1]}
    view = View.of(
        Workspace({name: open_run(NO_LABELS, source_from("pred", pred), []) for name, pred in preds.items()})
    )
    app = AppTest.from_file(ROOT / "app.py", default_timeout=60)
    app.session_state["view"] = view
    app.run()
    for page, tab in SCREENS:
        view.navigation.tabs[page] = tab
        app.switch_page(f"pages/{page}_page.py").run()
        assert not app.exception, (page, tab)
        assert not app.error
        text = " ".join(each.value for each in (*app.markdown, *app.caption, *app.info, *app.warning))
        assert not re.search(r"\b(TP|FP|FN|[Ff]alse positives?|as wrong)\b", text), (page, tab)
