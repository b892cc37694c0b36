"""Protocols and caps on the pages, and the way from another tool's figure to ours."""

import pytest

from boxlens.app.state.links import query_of
from tests.app.test_classes import app_with, button
from tests.app.test_pages import view_of
from tests.oracle import write_lvis
from tests.support import random_sides

TAB = "Why do my numbers differ?"


@pytest.fixture
def yolo_run(tmp_path):
    """One of two objects is found."""
    for folder, rows in (("labels", "0 0.5 0.5 0.2 0.2\n0 0.1 0.1 0.1 0.1"), ("predict", "0 0.5 0.5 0.2 0.2 0.9")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "porch.txt").write_text(rows)
    return view_of(tmp_path / "labels", tmp_path / "predict")


@pytest.fixture
def lvis(tmp_path):
    return view_of(*write_lvis(tmp_path, *random_sides(3, images=6, classes=5, difficult=False), 3))


def test_from_ultralytics_figures_to_ours_and_to_the_boxes(yolo_run):
    app = app_with(yolo_run, "metrics")
    assert button(app, "mAP50 **0.495**")
    button(app, "mAP50 **0.750**").click().run()
    assert "0.750000 is the **mAP50 of Ultralytics up to 8.4.36**" in app.success[0].value
    assert {"−0.255000", "+0.009950", "**0.504950**"} <= {each.value for each in app.markdown}
    assert (query_of(yolo_run)["tab"], query_of(yolo_run)["printed"]) == (TAB, "0.750000")

    for typed, where, words in (("81.3", "info", "No protocol gives 0.813"), ("<b>", "warning", "Type a figure")):
        app.text_input(key="place-printed").set_value(typed).run()
        assert words in getattr(app, where)[0].value
    app.text_input(key="place-printed").set_value("0.750").run()
    app.button(key="step-slopes_to_zero").click().run()
    assert (yolo_run.navigation.page, yolo_run.place.get("figure"), list(app.exception)) == ("explore", "step", [])
    assert not app.toast

    # Under that tool's own protocol, the step is gone.
    app.selectbox(key="protocol").set_value("ultralytics@8.4.36").run()
    assert not app.exception


def test_lvis_is_the_default_for_its_labels_and_the_link_keeps_another_choice(lvis):
    app = app_with(lvis, "metrics")
    assert "**LVIS's figures**" in [each.value for each in app.markdown]
    app.number_input(key="max-dets").set_value(2).run()
    assert any("see only 2 predictions an image," in each.value for each in app.caption)
    assert query_of(lvis)["max_dets"] == "2"
    app.selectbox(key="protocol").set_value("coco").run()
    assert (query_of(lvis)["protocol"], lvis.evaluation.protocol.name, lvis.settings.max_dets) == ("coco", "coco", None)


def test_a_link_to_a_cap_that_the_protocol_lacks(lvis):
    app_with(lvis, protocol="voc", max_dets="5", classes="class 1")
    assert (lvis.settings.protocol, lvis.settings.max_dets, lvis.settings.classes) == ("voc", None, ("class 1",))


@pytest.mark.slow
@pytest.mark.parametrize("protocol", ["lvis", "ultralytics@8.3.0"])
def test_every_page_runs(lvis, protocol):
    lvis.set_protocol(protocol)
    lvis.change(max_dets=5)
    app = app_with(lvis)
    for page in ("explore", "metrics", "duplicates", "compare", "review", "data"):
        assert not app.switch_page(f"pages/{page}_page.py").run().exception, page
    app.switch_page("pages/metrics_page.py")
    for tab in ("Curves", "Scores", "Working point", "Errors", "Confusion", "By field", TAB):
        lvis.navigation.tabs["metrics"] = tab
        assert not app.run().exception, tab
    assert (lvis.evaluation.protocol.name, lvis.settings.max_dets) == (protocol, 5)
