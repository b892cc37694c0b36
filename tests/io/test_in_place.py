"""Labels written back to their own format: what was edited reads back, and nothing else changes."""

import difflib
import json
from contextlib import suppress
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml

from boxlens.core.errors import InputError
from boxlens.io.parsing.shapes import around_points, rectangle
from boxlens.io.writers.registry import WRITERS, as_new_files, export, formats_for
from boxlens.io.writers.source_files import parts_of
from tests.io import examples
from tests.io.edits import edited, with_added, without
from tests.io.support import as_bytes, labels_at, photo, refused, write
from tests.support import ROOT

EDITABLE = [name for name, writer in WRITERS.items() if writer.editor]
PHOTOS = dict.fromkeys(["a.jpg", "b.jpg", "c.jpg"], photo())
PLAIN = [("a.jpg", "dog", 30, 40, 90, 90), ("a.jpg", "cat", 100, 10, 140, 40), ("b.jpg", "cat", 20, 10, 60, 50)]
TRIANGLE, SQUARE = [10, 10, 50, 10, 50, 40], [60, 60, 80, 60, 80, 80, 60, 80]


def summary(labels):
    found = (label for image in labels.written_images for label in labels.on_image(image))
    return sorted(
        (
            labels.images[each.image].name.rpartition("/")[2].partition(".")[0],
            each.name,
            *np.round(each.box, 4),
            each.ignored,
        )
        for each in found
    )


def changed_lines(before, after):
    lines = difflib.ndiff(*(as_bytes(each).decode().splitlines() for each in (before, after)))
    return [f"{line[0]} {line[1:].strip()}" for line in lines if line[0] in "+-"]


@pytest.fixture
def opened(folder_of):
    return lambda files, **options: labels_at(folder_of(dict(files)), folder_of(PHOTOS), **options)


def back(labels):
    return export(labels, labels.raw.format)


EDITS = {
    "class": lambda labels: edited(labels, 0, "cat"),
    "new class": lambda labels: edited(labels, 1, "R&D<ox>"),
    "box": lambda labels: edited(labels, 1, box=[5.5, 6, 70, 80]),
    "delete": lambda labels: without(labels, 0),
    "delete the last of an image": lambda labels: without(labels, 2),
    "add": lambda labels: with_added(labels, 1, "ox", [1, 2, 30, 40]),
    "add on a new image": lambda labels: with_added(labels, "d.jpg", "dog", [1, 2, 30, 40]),
    "crowd": lambda labels: edited(labels, 1, crowd=True),
    "add a crowd": lambda labels: with_added(labels, 0, "dog", [1, 2, 30, 40], crowd=True),
    "all at once": lambda labels: without(edited(labels, 1, "ox", [5, 6, 70, 80], crowd=True), 0),
}


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("format_name", EDITABLE)
def test_each_edit_reads_back(opened, folder_of, format_name, edit):
    labels = EDITS[edit](opened(as_new_files(opened(examples.coco(PLAIN)), format_name).files))
    after = labels_at(folder_of(dict(back(labels).files) | PHOTOS | {"d.jpg": photo()}))
    expected = [row for row in summary(labels) if not (format_name == "yolo" and row[-1])]
    assert (summary(after), after.raw.format) == (expected, format_name)


def labels_of_cases():
    for path in sorted((ROOT / "tests/cases").glob("*/case.json")):
        case = json.loads(path.read_text())
        # Some are refused, and some need their predictions to be understood.
        with suppress(InputError):
            labels = labels_at(path.parent / case["gt"], case.get("images") and path.parent / case["images"])
            if labels.raw.format in EDITABLE and len(labels.boxes) and not labels.source.fixes:
                yield path.parent.name, labels


@pytest.mark.slow
def test_every_awkward_file_is_copied_without_edits_and_takes_them(tmp_path):
    cases = dict(labels_of_cases())
    assert len(cases) > 50
    for name, labels in cases.items():
        copied = [part.document.file.read() in back(labels).files.values() for part in parts_of(labels)]
        assert all(copied) or "json-min" in name, name
        last = len(labels.boxes) - 1
        labels = with_added(edited(labels, last, box=[3, 4, 25, 26]), int(labels.boxes.image[0]), "ox", [5, 5, 9, 9])
        photos = {f"photos/{image.photo.name}": image.photo.read() for image in labels.images if image.photo}
        after = labels_at(write(tmp_path / name, dict(back(labels).files) | photos))
        assert [row[1:] for row in summary(after)] == [row[1:] for row in summary(labels)], name


VOC = """<?xml version="1.0" encoding="utf-8"?>
<!-- checked -->
<annotation verified="yes">
\t<filename>a.jpg</filename>
\t<size><width>200</width><height>100</height></size>
\t<object>
\t\t<name>dog</name>
\t\t<pose>Left</pose>
\t\t<!-- hard to see -->
\t\t<truncated>1</truncated>
\t\t<OwnTag/>
\t\t<bndbox>
\t\t\t<xmin>30</xmin><ymin>40</ymin><xmax>90</xmax><ymax>90</ymax>
\t\t</bndbox>
\t\t<part><name>head</name><bndbox><xmin>1</xmin><ymin>2</ymin><xmax>3</xmax><ymax>4</ymax></bndbox></part>
\t</object>
</annotation>
"""


@pytest.mark.parametrize("text", [VOC, VOC.replace("\n", "\r\n"), VOC.replace('"yes"', '"yes" xmlns="urn:x"')])
def test_voc_changes_only_the_edited_lines(opened, text):
    after = back(edited(opened({"a.xml": text}), 0, "cat", [31, 40, 90, 90])).files["Annotations/a.xml"]
    assert after.decode() == text.replace(">dog<", ">cat<").replace(">30<", ">31<")


def test_one_of_several_boxes_in_a_voc_object_changes_alone(opened):
    box = "<bndbox><xmin>{}</xmin><ymin>1</ymin><xmax>50</xmax><ymax>50</ymax></bndbox>".format
    labels = opened(
        {"a.xml": examples.voc_file(f"<object><name>dog</name><pose>Left</pose>{box(1)}{box(2)}{box(3)}</object>")}
    )
    labels = without(edited(labels, 1, "cat"), 0)
    assert summary(opened(files := back(labels).files)) == summary(labels)
    assert files["Annotations/a.xml"].count(b"Left") == 2


def test_voc_keeps_its_own_lists(opened):
    lists = {"ImageSets/Main/mine.txt": b"a\n", "labelmap.txt": b"# colours\ndog:1,2,3:head:\n"}
    files = back(edited(opened({"Annotations/a.xml": VOC} | lists), 0, "ox")).files
    assert {name: files[name] for name in files if name.endswith("txt")} == lists | {
        "labelmap.txt": lists["labelmap.txt"] + b"ox:::\n"
    }


CVAT = """<annotations>
  <meta><task><labels><label><name>dog</name></label><label><name>cat</name></label></labels></task></meta>
  <image id="4" name="a.jpg" width="200" height="100">
    <box label="dog" occluded="1" xtl="30.00" ytl="40.00" xbr="90.00" ybr="90.00" z_order="3">
      <attribute name="colour">brown</attribute>
    </box>
    <polygon label="cat" occluded="0" points="10,10;50,10;50,40" group_id="2"></polygon>
    <polygon label="cat" occluded="0" points="60,60;80,60;80,80" group_id="2"></polygon>
    <polyline label="cat" occluded="0" points="1,1;2,2"></polyline>
    <tag label="dog"></tag>
  </image>
</annotations>
"""


def test_cvat_keeps_attributes_groups_and_what_is_not_read(opened):
    labels = edited(edited(opened({"x.xml": CVAT}), 0, "cat"), 1, box=[15, 10, 85, 80])
    expected = CVAT.replace('<box label="dog"', '<box label="cat"').replace("10,10;50,10;50,40", "15,10;55,10;55,40")
    assert back(labels).files["x.xml"].decode() == expected.replace("60,60;80,60;80,80", "65,60;85,60;85,80")


def video(*xs):
    boxes = "".join(
        f'<box frame="{frame}" keyframe="{int(frame in (0, len(xs) - 1))}" outside="0" occluded="0" '
        f'xtl="{x}" ytl="10" xbr="{x + 20}" ybr="30"><attribute name="plate">X</attribute></box>'
        for frame, x in enumerate(xs)
    )
    size = "<original_size><width>200</width><height>100</height></original_size>"
    meta = f"<meta><task><start_frame>0</start_frame><stop_frame>{len(xs) - 1}</stop_frame>{size}</task></meta>"
    return {"v.xml": f'<annotations>{meta}<track id="7" label="car">{boxes}</track></annotations>'}


def as_cvat_shows(content, frames):
    """CVAT imports only the keyframes, and interpolates between them."""
    shown = []
    for track in ElementTree.fromstring(content).iter("track"):
        keys = [box for box in track if box.get("keyframe") == "1"]
        at, xs = ([float(box.get(name)) for box in keys] for name in ("frame", "xtl"))
        for frame in range(int(at[0]), frames):
            if keys[np.searchsorted(at, frame, "right") - 1].get("outside") == "0":
                shown.append((f"frame_{frame:06d}", track.get("label"), np.interp(frame, at, xs)))
    return sorted(shown)


@pytest.mark.parametrize(
    ("edit", "tracks"),
    [
        (lambda labels: edited(labels, 3, box=[100, 10, 120, 30]), 1),
        (lambda labels: without(labels, 3), 1),
        (lambda labels: without(labels, range(7)), 0),
        (lambda labels: edited(labels, 3, "van"), 2),
        (lambda labels: replace(labels, classes=("van",)), 1),
        (lambda labels: edited(labels, 3, "van", [1, 10, 21, 30], crowd=True), 2),
        (lambda labels: with_added(with_added(labels, 2, "van", [1, 1, 9, 9]), 6, "van", [1, 1, 9, 9]), 3),
    ],
    ids=["move", "delete", "delete all", "class", "class of all", "all at once", "add"],
)
def test_an_edit_in_a_track_stays_on_its_frame(folder_of, edit, tracks):
    labels = edit(labels_at(folder_of(video(0, 10, 20, 30, 40, 50, 60))))
    content = back(labels).files["v.xml"]
    assert as_cvat_shows(content, 7) == [row[:3] for row in summary(labels)]
    assert (content.count(b"<track "), b'<track id="7"' in content) == (tracks, tracks > 0)
    if tracks:
        assert summary(labels_at(folder_of({"v.xml": content}))) == summary(labels)


def region(region_id, kind, value, from_name):
    head = {"id": region_id, "type": kind, "from_name": from_name, "to_name": "img"}
    return head | {"original_width": 200, "original_height": 100, "value": value}


def task_with_separate_labels():
    box, other = ({"x": x, "y": 10, "width": 20, "height": 30, "rotation": 0} for x in (10, 50))
    results = [
        *(region("p", "rectangle", box, "box"), region("p", "labels", box | {"labels": ["dog"]}, "animal")),
        region("p", "textarea", box | {"text": ["Rex"]}, "name"),
        *(region("q", "rectangle", other, "box"), region("q", "labels", other | {"labels": ["car"]}, "thing")),
        {"type": "relation", "from_id": "p", "to_id": "q"},
    ]
    annotations = [{"id": 3, "ground_truth": True, "result": results}, {"id": 4, "result": []}]
    return [{"id": 9, "data": {"img": "/data/upload/1/0123abcd-a.jpg"}, "annotations": annotations, "meta": {"k": 1}}]


def test_label_studio_edits_every_result_of_a_region_in_the_submission_that_was_read(opened):
    tasks = task_with_separate_labels()
    labels = edited(opened({"t.json": tasks}), 0, "car", [40, 10, 80, 40])
    after = json.loads(back(labels).files["t.json"])
    shape, label, text, *_ = tasks[0]["annotations"][0]["result"]
    for each in (shape, label, text):
        each["value"] = each["value"] | {"x": 20}
    label["value"]["labels"], label["from_name"] = ["car"], "thing"
    assert after == tasks


def test_label_studio_drops_relations_with_a_region_and_adds_with_the_projects_tags(opened):
    labels = with_added(without(opened({"t.json": task_with_separate_labels()}), 0), 0, "dog", [2, 2, 8, 8])
    results = json.loads(back(labels).files["t.json"])[0]["annotations"][0]["result"]
    assert [(each["id"], each["from_name"], each["to_name"]) for each in results] == [
        *(("q", "box", "img"), ("q", "thing", "img")),
        *(("added1", "box", "img"), ("added1", "animal", "img")),
    ]


def test_labelme_changes_only_the_edited_lines(opened):
    (content,) = examples.labelme(PLAIN[:2]).values()
    content["shapes"][0] |= {"description": "Käse", "flags": {"old": True}, "own": [1]}
    text = json.dumps(content | {"imageData": "abc", "own": 1.5}, indent=2, ensure_ascii=False)
    after = back(edited(opened({"in/a.json": text}), 0, "ox", [31, 40, 90, 90])).files["in/a.json"]
    assert changed_lines(text, after) == ['- "label": "dog",', '+ "label": "ox",', "- 30,", "+ 31,"]


@pytest.mark.parametrize(
    ("before", "after", "options"),
    [
        (
            "# by Ann\r\nred cat 1.50 2 30 40 difficult\r\ndog 5 5 9 9",
            "# by Ann\r\ndog 2 4 50 60 difficult\r\ndog 5 5 9 9",
            {},
        ),
        ("cat 1 2 30 40 1\ndog 5.0 5 9 9 0\n", "dog 2 4 50 60 1\ndog 5.0 5 9 9 0\n", {}),
        ("cat 1 2 30 40\ndog 5 5 9 9\n", "dog 2 4 48 56\ndog 5 5 9 9\n", {"box": "ltwh"}),
        ("0 10 20 30 40\n1 5 5 9 9\n", "1 2 4 50 60\n1 5 5 9 9\n", {"names": ["cat", "dog"]}),
        ("cat .1 .2 .3 .4\ndog .5 .5 .9 .9\n", "dog 0.01 0.04 0.25 0.6\ndog .5 .5 .9 .9\n", {"format_name": "txt"}),
        (
            "gsd:0.2\n1 1 9 1 9 9 1 9 cat 2\n1 1 8 1 8 8 1 8 dog 0\n",
            "gsd:0.2\n2 4 50 4 50 60 2 60 dog 2\n1 1 8 1 8 8 1 8 dog 0\n",
            {},
        ),
    ],
    ids=["comments", "flags", "notation", "class numbers", "fractions", "dota"],
)
def test_lines_keep_their_manner(opened, before, after, options):
    assert back(edited(opened({"a.txt": before}, **options), 0, "dog", [2, 4, 50, 60])).files == {
        "a.txt": after.encode()
    }


@pytest.mark.parametrize("line", ["cat 1 2 30 40 0", "cat 0.9 1 2 30 40", "cat 1 2 30 40 0.9", "cat 1,5 2 30 40"])
def test_a_new_line_is_like_the_others(opened, line):
    labels = with_added(edited(opened({"a.txt": line}), 0, crowd=True), 0, "boeing_747", [5.5, 5, 9, 9], crowd=True)
    assert summary(opened(back(labels).files)) == summary(labels)


@pytest.mark.parametrize("rotation", [{"obb": [50, 50, 40, 20, 0.3]}, {"attributes": {"rotation": 20}}])
def test_a_turned_coco_box_keeps_its_tools_key(opened, rotation):
    content = examples.coco([("a.jpg", "cat", 30, 40, 70, 60)])["boxes.json"]
    content["annotations"][0] |= rotation
    corners = rectangle([30, 40, 90, 60], 50).corners
    files = back(edited(opened({"gt.json": content}), 0, corners=corners)).files
    assert json.loads(files["gt.json"])["annotations"][0].keys() == {*content["annotations"][0], "area"}
    assert opened(files).label(0).corners == pytest.approx(corners)


def test_yolo_poses_keep_their_keypoints_and_data_yaml_its_keys(opened):
    data = "# mine\npath: ../pets\ntrain: images/a\nval: images/b\nnames: [cat]\nkpt_shape: [1, 3]\n"
    labels = opened({"labels/a.txt": "0 0.500 0.5 0.2 0.2 0.51 0.52 2\n", "data.yaml": data})
    files = back(with_added(edited(labels, 0, box=[0, 0, 100, 50]), 0, "cat", [0, 0, 20, 10])).files
    assert files["labels/a.txt"] == b"0 0.25 0.25 0.5 0.5 0.51 0.52 2\n0 0.05 0.05 0.1 0.1 0 0 0\n"
    assert files["data.yaml"].decode() == data
    with_ox = yaml.safe_load(back(edited(labels, 0, "ox")).files["data.yaml"])
    assert with_ox == yaml.safe_load(data) | {"nc": 2, "names": {0: "cat", 1: "ox"}}


def with_masks(*masks):
    content = examples.coco([("a.jpg", "cat", *around_points(np.concatenate(mask), "")) for mask in masks])[
        "boxes.json"
    ]
    for record, mask in zip(content["annotations"], masks, strict=True):
        record |= {"segmentation": mask, "bbox": [*map(float, record["bbox"])]}
    return {"gt.json": content}


@pytest.mark.parametrize("format_name", [name for name in EDITABLE if WRITERS[name].masks])
def test_a_mask_follows_a_shifted_box_and_leaves_a_resized_one(opened, format_name):
    labels = opened(as_new_files(opened(with_masks([TRIANGLE], [TRIANGLE, SQUARE], [TRIANGLE])), format_name).files)
    labels = edited(edited(labels, 0, box=[15, 20, 55, 50]), 1, box=[5, 5, 95, 95])
    written = back(labels)
    shifted, resized, untouched = opened(written.files).on_image(0)
    assert np.round(shifted.mask, 6).tolist() == [[15, 20, 55, 20, 55, 50]]
    assert np.round(untouched.mask, 6).tolist() == [TRIANGLE]
    # Where all rows are polygons, a box is one too.
    assert np.round(resized.polygon(), 6).tolist() == [5, 5, 95, 5, 95, 95, 5, 95]
    assert any("1 edited box loses its mask" in note for note in written.notes)


RO_LABEL_IMG = {
    "a.xml": examples.voc_file(
        "<object><name>cat</name><robndbox><cx>50</cx><cy>50</cy><w>40</w><h>20</h><angle>0.3</angle></robndbox></object>"
    )
}


@pytest.mark.parametrize("format_name", ["voc", *(name for name in EDITABLE if WRITERS[name].rotated)])
def test_a_turned_box_reads_back_with_its_corners(opened, format_name):
    labels = opened(RO_LABEL_IMG)
    labels = labels if format_name == "voc" else opened(as_new_files(labels, format_name).files)
    turned, added = (rectangle([30, 40, 90, 60], degrees).corners for degrees in (130, -20))
    labels = with_added(edited(labels, 0, corners=turned), 0, "cat", [0, 0, 1, 1], corners=added)
    assert opened(back(labels).files).boxes.corners.reshape(-1, 8) == pytest.approx(np.array([turned, added]), abs=1e-5)


@pytest.mark.parametrize("format_name", ["coco", "cvat", "label-studio", "labelme"])
def test_a_crowd_mark_can_be_taken_off(opened, format_name):
    labels = opened(as_new_files(edited(opened(examples.coco(PLAIN)), 0, crowd=True), format_name).files)
    assert labels.boxes.crowd.tolist() == [True, False, False]
    assert not opened(back(edited(labels, 0, crowd=False)).files).boxes.ignored.any()


@pytest.mark.parametrize("format_name", EDITABLE)
def test_the_own_format_comes_first_and_a_changed_source_is_refused(opened, folder_of, format_name):
    old, new = (as_new_files(opened(examples.coco(rows)), format_name).files for rows in (PLAIN, PLAIN[1:]))
    labels = labels_at(folder := folder_of(dict(old) | PHOTOS))
    assert formats_for(labels)[0] == format_name
    write(folder, new)
    with refused("has changed since it was opened"):
        back(labels)
