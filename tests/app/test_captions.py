"""What a page says about its figures agrees with the toolbar."""

from boxlens.app.state.view import View
from boxlens.io.loading import open_run, source_from
from boxlens.io.workspace import Workspace
from tests.app.test_classes import app_with
from tests.app.test_pages import BOX, view_of
from tests.io.support import write

SHIP = "20 10 60 30 50 50 10 30"


def test_metrics_names_the_shape_that_the_files_chose(tmp_path):
    write(tmp_path, {"gt/a.txt": f"{SHIP} ship 0", "pred/Task1_ship.txt": f"a 0.9 {SHIP}"})
    run = open_run(source_from("gt", tmp_path / "gt"), source_from("pred", tmp_path / "pred"), [])
    app = app_with(View.of(Workspace({"run": run})), "metrics")
    assert any("rotated boxes" in each.value for each in app.caption)


def test_a_lower_confidence_is_suggested_only_where_it_would_add_boxes():
    for conf, is_suggested in ((0, False), (0.5, True)):
        app = app_with(view_of([BOX], [[*BOX, 0.9], [50, 0, 60, 10, 0.1]], conf=conf), "duplicates")
        assert ("A lower confidence" in app.success[0].value) == is_suggested


def test_before_and_after_the_fixes_counts_what_the_applied_nms_keeps():
    view = view_of([BOX], [[*BOX, 0.9], [*BOX, 0.8]])
    view.navigation.tabs["review"] = "Download"
    app = app_with(view, "review", nms="greedy_0.5")
    assert app.dataframe[0].value["FP"].tolist() == [0, 0]
