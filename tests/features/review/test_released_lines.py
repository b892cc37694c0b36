import os
import shutil

import pytest
from streamlit.testing.v1 import AppTest

from boxlens.features.review.changes import changes
from boxlens.features.review.corrections import corrected_labels
from tests.features.review.released_lines_inputs import BOXES, INPUTS
from tests.features.review.support import FIXTURE, alone, log_of
from tests.io.support import write
from tests.support import needs_any_bytes_in_names

BOX = (140, 30, 190, 90)
AS_TABLE = {"format_name": "csv", "columns": "image,label,x1,y1,x2,y2"}


@pytest.mark.parametrize(
    ("name", "box", "image", "drawn_on"),
    [
        ("path-and-frame.csv", BOX, "clip/3", "clip.mp4"),
        ("two-videos.csv", BOX, "b/1", "1"),
        ("one-video.csv", BOX, "7", "7"),
        ("frame-index.csv", BOX, "2", "frame-index"),
        ("image-first.txt", BOX, "b.jpg", "image-first"),
        ("poses.txt", (750, 750, 850, 850), "poses", "poses"),
        ("code-page.zip", BOX, "Käse", "Käse"),
        ("shift-jis.zip", BOX, "zoo", "zoo"),
    ],
)
def test_decisions_on_files_that_now_read_differently_are_shown(tmp_path, name, box, image, drawn_on):
    """One label was deleted, and one drawn. An image that has become several cannot say where the drawn one goes."""
    shutil.copyfile(FIXTURE.with_name("schema-1-lines") / "reviews.sqlite", tmp_path / "reviews.sqlite")
    task = alone(write(tmp_path / "files", {name: INPUTS[name]}) / name, **AS_TABLE if "first" in name else {})
    log = log_of(tmp_path, task)
    deleted, drawn = sorted(changes(log), key=lambda change: change.old is None)
    assert (deleted.old.box, deleted.decision.suspect.image.name) == (pytest.approx(box), image)
    assert deleted.status == "applied"
    assert (drawn.decision.suspect.image.name, drawn.decision.fix.box) == (drawn_on, (1, 2, 3, 4))
    assert drawn.status == ("applied" if drawn_on == image else "label changed")
    assert corrected_labels(log).images == task.labels.images


@needs_any_bytes_in_names
def test_decisions_on_files_whose_names_are_not_utf_8_are_shown(tmp_path):
    """Version 0.1.0 made the fixture on these files, and called the first image "K se"."""
    shutil.copyfile(FIXTURE.with_name("schema-1-names") / "reviews.sqlite", tmp_path / "reviews.sqlite")
    names = map(os.fsdecode, (b"K\x84se.txt", b"Kuchen.txt", b"\x99l1.txt"))
    folder = write(tmp_path / "files", {name: f"cat {box}" for name, box in zip(names, BOXES, strict=True)})
    found = [(each.decision.suspect.image.name, each.status) for each in changes(log_of(tmp_path, alone(folder)))]
    assert found == [("Käse", "applied")] * 2


def show_what_is_not_applied():
    import streamlit as st

    from boxlens.app.pages.review.unplaced import explain_unplaced

    explain_unplaced(st.session_state["log"])


@pytest.mark.slow
@pytest.mark.parametrize(("folder", "name", "image"), [("lines", "two-videos.csv", "1"), ("shapes", "cvat", "a")])
def test_the_page_names_a_decision_on_a_divided_image_or_on_part_of_a_group(tmp_path, folder, name, image):
    fixture = FIXTURE.with_name(f"schema-1-{folder}")
    shutil.copyfile(fixture / "reviews.sqlite", tmp_path / "reviews.sqlite")
    labels = write(tmp_path / "files", INPUTS) if name in INPUTS else fixture
    app = AppTest.from_function(show_what_is_not_applied, default_timeout=60)
    app.session_state["log"] = log_of(tmp_path, alone(labels / name))
    (warning,) = app.run().warning
    assert warning.value.startswith(f"- {image}")
