"""Reading changed files again, without a browser."""

import threading

import pytest

from boxlens.app.server import launch
from boxlens.app.state.view import View
from boxlens.app.widgets.open_data import as_opened
from boxlens.app.widgets.text import literal
from boxlens.io.loading import open_run, source_from
from boxlens.io.workspace import Workspace
from tests.app.test_classes import app_with, button

PREDICTION = "cat 0.9 10 10 50 50\n"


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    """As if named at launch: two labelled images, and predictions for one."""
    for name, text in {"gt/a": "cat 10 10 50 50\n", "gt/b": "cat 10 10 50 50\n", "pred/a": PREDICTION}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / f"{name}.txt").write_text(text)
    run = open_run(*(source_from(role, tmp_path / role, box="xyxy") for role in ("gt", "pred")), [])
    monkeypatch.setattr(launch.current, "workspace", Workspace({"pred": run}))
    return launch.current.workspace


def test_a_fix_reads_the_files_that_are_there_now(workspace, tmp_path):
    (tmp_path / "pred/a.txt").rename(tmp_path / "pred/b.txt")
    app = app_with(view := View.of(workspace))
    app.session_state["request"] = as_opened(view).changed(workspace.runs["pred"].given["pred"], {"box": "ltwh"})
    app.switch_page("pages/data_page.py").run()
    data = app.session_state["view"].loaded
    assert (data.images.name[data.pred.image].tolist(), data.pred.xyxy.tolist()) == (["b"], [[10, 10, 60, 60]])


@pytest.mark.slow
def test_visitors_share_one_reload_and_keep_their_own_places(workspace, tmp_path):
    (tmp_path / "pred/b.txt").write_text(PREDICTION)
    workspace.files.look()
    links = {"a": "0.99", "b": "0.333"}
    for image, iou in links.items():
        app = app_with(View.of(workspace), image=image, iou=iou)
        view = button(app, "Reload").click().run().session_state["view"]
        assert (len(view.loaded.pred), view.loaded.images.name[view.image], view.settings.iou) == (2, image, float(iou))
        links[image] = view.workspace
    assert links["a"] is links["b"] is launch.current.workspace


@pytest.mark.slow
def test_a_file_that_is_being_written_is_not_read(workspace, tmp_path):
    is_done = threading.Event()

    def write():
        with (tmp_path / "pred/a.txt").open("a", buffering=1) as file:
            while file.write(PREDICTION) and not is_done.wait(0.02):
                pass

    (tmp_path / "pred/b.txt").write_text(PREDICTION)
    workspace.files.look()
    app = app_with(View.of(workspace))
    threading.Thread(target=write).start()
    try:
        button(app, "Reload").click().run()
    finally:
        is_done.set()
    assert "still being written" in app.error[0].value
    assert app.session_state["view"].workspace is launch.current.workspace is workspace


def test_a_flag_in_a_message_holds_no_invisible_character():
    assert literal("Pass --protocol ultralytics@8.3.0 --where score<=0.5 --fail-under cat:recall=0.9").isascii()
