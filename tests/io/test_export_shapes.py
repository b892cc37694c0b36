"""Shapes come back from every format that can hold them, and the others say what they lose."""

import numpy as np
import pytest
import shapely

from boxlens.core.shapes import of_mask
from boxlens.io.writers.registry import WRITERS, export
from tests.io import examples
from tests.io import shapes_of_every_kind as every
from tests.io.support import labels_at, photo


def area_of(label):
    return (
        of_mask(label.mask)
        if label.mask and not label.corners
        else shapely.Polygon(np.reshape(label.polygon(), (-1, 2)))
    )


@pytest.fixture
def round_trip(folder_of):
    def call(files, format_name, **options):
        written = export(labels_at(folder_of(files)), format_name, **options)
        photos = {name: content for name, content in files.items() if name.endswith("jpg")}
        return labels_at(folder_of(dict(written.files) | photos)), " ".join(written.notes)

    return call


@pytest.mark.parametrize("format_name", WRITERS)
def test_a_shape_comes_back_or_its_loss_is_said(folder_of, round_trip, format_name):
    # By way of another format, so that each is written anew.
    files = dict(export(labels_at(folder_of(every.FILES)), "labelme" if format_name == "cvat" else "cvat").files)
    before = {label.name: area_of(label) for label in labels_at(folder_of(every.FILES)).on_image(0)}
    labels, notes = round_trip(files | every.PHOTOS, format_name)
    after, writer = {label.name: area_of(label) for label in labels.on_image(0)}, WRITERS[format_name]

    def is_kept(name):
        return (before[name] & after[name]).area > 0.97 * (before[name] | after[name]).area

    assert is_kept("turned") == writer.rotated == ("loses its rotation" not in notes)
    assert is_kept("triangle") == is_kept("parts") == writer.masks == ("lose their mask" not in notes)
    assert is_kept("ring") == (writer.masks and "holes are filled" not in notes)


@pytest.mark.parametrize("format_name", WRITERS)
def test_only_boxes_are_written_on_request(round_trip, format_name):
    labels, _ = round_trip(every.FILES, format_name, boxes_only=True)
    assert [label.mask for label in labels.on_image(0)] == [None] * len(labels.boxes)
    assert all(area_of(label).equals(shapely.box(*label.box)) for label in labels.on_image(0))


@pytest.mark.parametrize("format_name", ["cvat", "label-studio", "labelme"])
def test_a_quadrilateral_that_is_no_rectangle_keeps_its_corners_as_a_polygon(round_trip, format_name):
    labels, notes = round_trip({"a.txt": "10 10 50 12 48 40 12 30 ship 0", "a.jpg": photo()}, format_name)
    assert labels.label(0).polygon() == pytest.approx([10, 10, 50, 12, 48, 40, 12, 30])
    assert "1 rotated box is not a rectangle" in notes


KITTI = "".join(
    f"{name} 0 0 0 {x} 10 {x + 30} 50 1 1 1 1 1 1 0\n" for name, x in (("Car", 10), ("Van", 50), ("DontCare", 100))
)


@pytest.mark.parametrize("format_name", WRITERS)
def test_a_region_to_ignore_is_a_crowd_of_each_class_only_for_evaluators(round_trip, format_name):
    labels, notes = round_trip({"a.txt": KITTI, "a.jpg": photo()}, format_name)
    ignored = [label.name.replace("-", " ") for label in labels.on_image(0) if label.ignored]
    expected = {"by class": ["Car", "Van"], "none": []}.get(WRITERS[format_name].crowds, ["ignored region"])
    assert (ignored, "region" in notes) == (expected, True)


@pytest.mark.parametrize("format_name", ["dota", "txt"])
def test_classes_that_a_line_cannot_hold_stay_apart(round_trip, format_name):
    names = ["boeing 747", "boeing_747", "boeing-747", "size 1 2 3 4", "# 1"]
    labels, _ = round_trip(examples.coco([("a.jpg", name, 1, 1, 9, 9) for name in names]), format_name)
    assert (len({label.name for label in labels.on_image(0)}), labels.boxes.xyxy.tolist()) == (5, [[1, 1, 9, 9]] * 5)
