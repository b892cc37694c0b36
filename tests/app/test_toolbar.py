"""The toolbar's chips and what it sends to the browser."""

from dataclasses import replace

import pytest

from boxlens.app.state.view import View
from boxlens.core.settings import DEFAULTS, SETTINGS
from boxlens.io.loading import open_run, source_from
from boxlens.io.workspace import Workspace, named_runs
from tests.app.test_classes import app_with
from tests.app.test_pages import BOX, toolbar_data, view_of
from tests.support import real


def chips(app):
    return [each.key.removeprefix("chip-") for each in app.button if (each.key or "").startswith("chip-")]


def test_a_setting_is_a_chip_until_it_is_clicked():
    view = view_of([BOX], [[*BOX, 0.9], [*BOX, 0.8]])
    app = app_with(view, rule="optimal_count", class_map="*=thing", classes="thing", nms="greedy_0.5", iou="0.6")
    assert chips(app) == ["rule", "class_map", "classes", "nms"]
    assert toolbar_data(app)["totals"][0]["counts"] == [1, 0, 0]
    while chips(app):
        app.button(key=f"chip-{chips(app)[-1]}").click().run()
    assert [name for name in SETTINGS if getattr(view.settings, name) != getattr(DEFAULTS, name)] == ["iou", "conf"]
    assert toolbar_data(app)["totals"][0]["counts"] == [1, 1, 0]


def test_removing_the_chip_of_a_fix_reads_the_files_without_it():
    pred = replace(source_from("pred", [[*BOX, 0.9], [*BOX, 0.9]]), fixes=("drop-repeats",))
    app = app_with(View.of(Workspace(named_runs([open_run(source_from("gt", [BOX]), pred, [])]))), iou="0.6")
    assert toolbar_data(app)["totals"][0]["counts"] == [1, 0, 0]
    app.button(key="chip-pred-drop-repeats").click().run()
    shown = toolbar_data(app)
    assert (chips(app), shown["totals"][0]["counts"], shown["values"]["iou"]) == ([], [1, 1, 0], 0.6)


@pytest.mark.parametrize(
    ("scores", "scale"),
    [((0.2, 0.9), (0, 100, -2)), ((-1.25, 2.5), (-125, 250, -2)), ((-3.5, 9000), (-1, 90, 2))],
)
def test_the_confidence_slider_spans_the_scores_in_a_few_hundred_steps(scores, scale):
    app = app_with(view_of([BOX], [[*BOX, score] for score in scores]))
    assert tuple(toolbar_data(app)["scales"]["conf"].values()) == scale


def test_the_overlap_is_offered_only_where_both_sides_have_shapes():
    assert "overlap" not in app_with(view_of([BOX], [[*BOX, 0.9]])).session_state
    folder = real("aerial")
    run = open_run(source_from("gt", folder / "labelTxt"), source_from("pred", folder / "results"), [])
    view = View.of(Workspace({"run": run}, settings=DEFAULTS.updated(protocol="voc07")))
    app = app_with(view, "metrics")
    overlap = app.segmented_control(key="overlap")
    assert (overlap.value, toolbar_data(app)["totals"][0]["counts"]) == ("obb", [445, 239, 149])
    overlap.set_value("bbox").run()
    assert (view.settings.iou_type, chips(app)) == ("bbox", [])
    assert toolbar_data(app)["totals"][0]["counts"][0] > 445


def test_a_slice_reaches_the_totals_with_the_rates_that_it_allows():
    gt = {"boxes": [BOX, [20, 0, 30, 10]], "labels": ["cat", "cat"]}
    view = view_of(gt, {"boxes": [BOX, [50, 0, 60, 10]], "labels": ["cat", "cat"], "scores": [0.9, 0.3]})
    app = app_with(view, where="score<0.5")
    shown = toolbar_data(app)
    assert (shown["totals"][0]["counts"], shown["undefinedRates"]) == ([0, 1, 0], ["recall", "f1"])
    assert (chips(app), shown["scope"]) == (["where"], ["Slice", "1 image"])
