"""The confidence at which the app opens."""

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

from boxlens.app.state.view import View
from boxlens.core.settings import Settings
from boxlens.io.loading import open_run, source_from
from boxlens.io.source import NO_LABELS
from boxlens.io.workspace import Workspace
from tests.support import ROOT, real

LABELS = [[x, 0, x + 50, 50] for x in (0, 100, 200)]
FOUND = [[*box, score] for box, score in zip(LABELS, (0.9, 0.8, 0.62), strict=True)]


def stray(scores):
    return [[20 * index, 100, 20 * index + 15, 120, score] for index, score in enumerate(scores)]


TAIL = stray(np.linspace(0.01, 0.43, 20).tolist())


def view_of(labels, predictions, **settings):
    run = open_run(source_from("gt", labels) if labels else NO_LABELS, source_from("pred", predictions), [])
    return View.of(Workspace({"run": run}, settings=Settings(**settings)))


@pytest.mark.parametrize(
    ("labels", "predictions", "settings", "conf"),
    [
        pytest.param(LABELS, FOUND + TAIL, {}, 0.45, id="just above the tail"),
        pytest.param(LABELS, FOUND + TAIL + [[*LABELS[0], 0.7]] * 9, {}, 0.45, id="duplicates stay in sight"),
        pytest.param(None, FOUND + TAIL, {}, 0.25, id="no labels"),
        pytest.param(LABELS, FOUND + TAIL, {"conf": 0.0}, 0, id="a flag"),
        pytest.param(LABELS, FOUND + TAIL[:3], {}, 0, id="few boxes"),
        pytest.param(LABELS, FOUND + stray([0.3, 0.4] * 10), {}, 0, id="already cut"),
    ],
)
def test_only_a_raw_tail_is_cut(labels, predictions, settings, conf):
    assert view_of(labels, predictions, **settings).settings.conf == conf


def test_real_raw_output_is_cut_and_a_finished_run_is_not():
    gt = source_from("gt", real("indoor") / "ground-truth")
    raw = open_run(
        gt.with_options({"fix": "drop-unreached"}), source_from("pred", real("indoor-detr") / "pipeline.json"), []
    )
    finished = open_run(gt, source_from("pred", real("indoor") / "detection-results"), [])
    assert [View.of(Workspace({"run": run})).settings.conf for run in (raw, finished)] == [0.6, 0]


@pytest.mark.parametrize("link", [{}, {"conf": "0.1"}])
def test_the_toolbar_says_so_until_the_person_or_a_link_chooses(link):
    app = AppTest.from_file(ROOT / "app.py", default_timeout=60)
    app.session_state["view"] = view = view_of(LABELS, FOUND + TAIL)
    app.query_params.update(link)

    def notes():
        return [caption.value for caption in app.run().caption if caption.value.startswith("Opened at")]

    if not link:
        assert notes() == ["Opened at confidence 0.45, which leaves out 20 predictions with low scores."]
        next(button for button in app.button if button.label == "Count them all").click()
    assert (notes(), view.settings.conf) == ([], float(link.get("conf", 0)))
