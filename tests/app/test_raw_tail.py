"""The confidence at which the app opens."""

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

from boxlens.app.state.view import View
from boxlens.core.settings import Settings
from boxlens.engine.metrics.counts import Counts, count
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


def view_of_runs(**predictions):
    runs = {
        name: open_run(source_from("gt", LABELS), source_from("pred", each), []) for name, each in predictions.items()
    }
    return View.of(Workspace(runs))


def rescored(predictions, change):
    return [[*box, change(score)] for *box, score in predictions]


RAW = FOUND + TAIL


@pytest.mark.parametrize(
    ("first", "second", "confs"),
    [
        pytest.param(FOUND, RAW, (0, 0.45), id="raw output after a finished run"),
        pytest.param(RAW, rescored(FOUND, lambda score: score / 3), (0.45, 0), id="lower scores"),
        pytest.param(FOUND, rescored(FOUND, lambda score: round(score - 2, 2)), (0, -1.38), id="margins"),
        pytest.param(RAW, rescored(RAW, lambda score: score * 0.9), (0.45, 0.45), id="alike runs share one"),
    ],
)
def test_each_run_opens_at_a_confidence_that_suits_it(first, second, confs):
    view = view_of_runs(a=first, b=second)
    for run, conf in zip("bab", (confs[1], *confs), strict=True):
        view.choose_run(run)
        assert (view.settings.conf, count(view.evaluation)) == (conf, Counts(3, 0, 0))


def test_a_confidence_that_was_chosen_holds_for_every_run():
    view = view_of_runs(a=FOUND, b=RAW)
    view.set_conf(0.3)
    view.choose_run("b")
    assert view.settings.conf == 0.3


@pytest.mark.parametrize(("chosen", "conf"), [(None, 0.45), (0.3, 0.3)])
def test_a_run_that_is_added_opens_at_its_own_confidence_unless_one_was_chosen(chosen, conf):
    def add_run():
        import streamlit as st

        from boxlens.app.state.links import open_workspace

        open_workspace(st.session_state["both"], keep_view=True, shown_run=1)

    app = AppTest.from_function(add_run)
    app.session_state["view"] = view = view_of_runs(a=FOUND)
    app.session_state["both"] = view_of_runs(a=FOUND, b=RAW).workspace
    if chosen:
        view.set_conf(chosen)
    view = app.run().session_state["view"]
    assert (view.run, view.settings.conf) == ("b", conf)
