"""What annotation tools say beyond a plain box, in every format that can say it."""

import numpy as np
import pytest

import boxlens
from boxlens.io.loading import open_run, source_from
from boxlens.io.source import NO_PREDICTIONS
from tests.io.examples import voc_file, voc_object
from tests.io.readers.test_coco import data_set, record
from tests.io.support import counts, only_warning, refused, rows
from tests.support import real

CAT = voc_object("cat", 10, 20, 40, 60)
CORNERS = 'xtl="10" ytl="20" xbr="40" ybr="60"'
PERCENT = {"x": 5, "y": 20, "width": 15, "height": 40}
SIZE = {"original_width": 200, "original_height": 100}


def cvat(*shapes):
    image = f'<image name="a.jpg" width="200" height="100">{"".join(shapes)}</image>'
    return {"a.xml": f"<annotations>{image}</annotations>"}


def cvat_box(more="", label="cat", corners=CORNERS, **attributes):
    inside = "".join(f'<attribute name="{name}">{value}</attribute>' for name, value in attributes.items())
    return f'<box label="{label}" {corners} {more}>{inside}</box>'


def voc(**attributes):
    pairs = (f"<attribute><name>{name}</name><value>{value}</value></attribute>" for name, value in attributes.items())
    return {"a.xml": voc_file(voc_object("cat", 10, 20, 40, 60, more=f"<attributes>{''.join(pairs)}</attributes>"))}


def labelme(*shapes, name="a.json"):
    plain = {"label": "cat", "points": [[10, 20], [40, 60]], "shape_type": "rectangle"}
    return {name: {"shapes": [plain | shape for shape in shapes], "imageWidth": 200, "imageHeight": 100}}


def result(kind="rectanglelabels", key="r", **value):
    return {"type": kind, "id": key, "from_name": "note", **SIZE, "value": PERCENT | {kind: ["cat"]} | value}


def label_studio(*results):
    return {"export.json": [{"data": {"image": "a.jpg", "camera": 4}, "annotations": [{"result": list(results)}]}]}


def boxes(data):
    return [row[2:] for row in rows(data)]


def test_labelmes_polygons_agree_with_its_own_export():
    folder = real("labelme-polygons")
    assert counts(boxlens.load(folder / "labels", folder / "coco-export.json")) == (12, 0, 0)


FAR, FAR_POINTS = 'xtl="60" ytl="10" xbr="90" ybr="30"', [[60, 10], [90, 30]]


@pytest.mark.parametrize(
    "files",
    [
        cvat(*(cvat_box('group_id="1"', *more) for more in (("cat",), ("dog",), ("cat", FAR)))),
        labelme(
            {"group_id": 0}, {"group_id": 0, "label": "dog"}, {"group_id": 0, "label": "cat ", "points": FAR_POINTS}
        ),
    ],
)
def test_shapes_of_one_group_and_class_are_one_object(read, files):
    data = read(files)
    assert [row[1:] for row in rows(data)] == [("cat", 10, 10, 90, 60), ("dog", 10, 20, 40, 60)]
    assert [part[:2] for part in data.gt.mask[0]] == [[10, 20], [60, 10]]


def test_cvats_group_0_is_no_group(read):
    assert len(read(cvat(cvat_box('group_id="0"'), cvat_box('group_id="0"', corners=FAR))).gt) == 2


@pytest.mark.parametrize(
    "files",
    [
        cvat(cvat_box('rotation="90"')),
        voc(rotation=90.0),
        data_set(record(attributes={"rotation": 90})),
        label_studio(result(x=22.5, y=25, rotation=90)),
        {
            "a.xml": voc_file(
                "<object><name>cat</name><robndbox><cx>25</cx><cy>40</cy><w>30</w><h>40</h>"
                "<angle>1.57079632679</angle></robndbox></object>"
            )
        },
    ],
)
def test_a_rotated_box_keeps_its_corners(read, files):
    data = read(files)
    assert boxes(data) == [(5, 25, 45, 55)]
    np.testing.assert_allclose(data.gt.corners, [[[45, 25], [45, 55], [5, 55], [5, 25]]])


@pytest.mark.parametrize(("name", "column"), [("is_crowd", "crowd"), ("iscrowd", "crowd"), ("difficult", "difficult")])
@pytest.mark.parametrize("value", [True, False])
def test_flags_that_travel_as_attributes(read, name, column, value):
    given = {name: value}
    for files in cvat(cvat_box(**given)), voc(**given), labelme({"flags": given}), data_set(record(attributes=given)):
        assert getattr(read(files).gt, column).tolist() == [value]


@pytest.mark.parametrize(
    "files",
    [
        cvat(cvat_box(note="blurred")),
        voc(note="blurred"),
        labelme({"attributes": {"note": "blurred"}}),
        data_set(record(note="blurred")),
        data_set(record(attributes={"note": "blurred"})),
        label_studio(result(), result("choices", choices=["blurred"])),
    ],
)
def test_attributes_are_kept(read, files):
    assert read(files).gt.fields["note"].tolist() == ["blurred"]


@pytest.mark.parametrize("files", [cvat(cvat_box(track_id=7)), voc(track_id=7), data_set(record(track_id=7))])
def test_tracks_are_kept(read, files):
    assert read(files).gt.track.tolist() == [7]


def test_keypoints_are_said_to_be_unused(folder_of):
    poses = {"a.txt": "0 0.5 0.5 0.2 0.2 0.5 0.5 2", "data.yaml": "names: [cat]\nkpt_shape: [1, 3]"}
    for files, has_any in (
        (data_set(record(keypoints=[])), False),
        (data_set(record(keypoints=[9, 9, 2])), True),
        (poses, True),
    ):
        run = open_run(source_from("gt", folder_of(files)), NO_PREDICTIONS, [])
        assert run.descriptions["gt"].endswith("; its keypoints are not judged") == has_any


def test_a_coco_key_may_first_appear_late(read):
    odd_keys = {f"key {number}": 1 for number in range(200)} | {'"': 1}
    data = read(data_set(record(), record(iscrowd=1, note="a"), record(category=2, **odd_keys), record(**odd_keys)))
    assert (data.gt.fields["note"].tolist(), data.gt.crowd.tolist()) == ([None, "a", None, None], [0, 1, 0, 0])


def test_a_coco_image_keeps_its_video_and_frame(read):
    files = data_set(record())
    files["gt.json"]["images"][0] |= {"video_id": 3, "frame_id": 8, "weather": "rain", "split": [1]}
    image = read(files).images[0]
    assert (image.sequence, image.frame, image.fields["weather"]) == ("3", 8, "rain")
    assert "split" not in image.fields


def test_bbox_mode_holds_for_each_record(read):
    data = read(data_set(record(bbox_mode=0), record(bbox_mode=1), record(category=2)))
    assert boxes(data) == [(10, 20, 30, 40), (10, 20, 40, 60), (10, 20, 40, 60)]
    with refused("record 1: expected the bbox_mode 0"):
        read(data_set(record(bbox_mode=2)))


def test_a_coco_record_without_a_box_takes_its_polygons(read):
    data = read(data_set(record(bbox=[], segmentation=[[10, 20, 40, 20, 40, 60]])))
    assert (boxes(data), data.warnings) == ([(10, 20, 40, 60)], [])


def test_cocos_keypoints_file_does_not_double_the_people(read):
    content = data_set(record())["gt.json"]
    data = read({"instances_val.json": content, "person_keypoints_val.json": content})
    assert len(data.gt) == 1
    only_warning(data, "skipped 1 file", "person_keypoints_val.json")


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (data_set(record(), record(bbox=[1, 2, 3])), "gt.json, record 2 (bbox: Expected array of length 4"),
        (data_set(record(), {"image_id": 1, "category_id": 1}), "record 2 (Object missing required field bbox"),
        (data_set(record(), record(bbox=[1, 2, 3, "wide"])), "record 2 (bbox[3]: Expected float"),
        (data_set(record(), record(category=None)), "record 2 (category_id: Expected"),
        (cvat(cvat_box(), cvat_box(corners='xtl="1" ytl="2" xbr="3"')), "shape 2: expected the attribute ybr"),
        (
            data_set(record(), {"category_id": 1, "bbox": [1, 2, 3, 4]}),
            "record 2 (Object missing required field image_id",
        ),
        (data_set(record(), record(image=None)), "record 2 (image_id: Expected"),
        (cvat(cvat_box(), cvat_box(label="")), "a.xml, image a.jpg, shape 2: expected a class"),
        (labelme({}, {"points": [[1, 2]]}), "a.json, shape 2: expected two or more points"),
        (labelme({}, {"points": [[1, 2]], "shape_type": "circle"}), "a.json, shape 2: expected a circle"),
        (labelme({}, {"points": None}), "a.json, shape 2: Expected array"),
        (labelme({}, {"label": None}), "a.json, shape 2: expected a class"),
        ({"a.xml": voc_file(CAT + CAT.replace("<ymax>60</ymax>", ""))}, "a.xml, object 2: expected <ymax>"),
        ({"a.xml": voc_file(CAT + CAT.replace("60", "low"))}, 'a.xml, object 2: expected a number, found "low"'),
        ({"a.xml": voc_file(CAT + CAT.replace("cat", ""))}, "a.xml, object 2: expected a class"),
        (label_studio(result(), result(key="s", x="left")), "task 1, result 2: Expected float"),
        (label_studio(result(), result(key="s", rectanglelabels=["cat", "dog"])), "result 2: expected one class"),
    ],
)
def test_one_odd_shape_is_left_out_and_located(read, files, words):
    data = read(files)
    assert boxes(data) == [(10, 20, 40, 60)]
    assert only_warning(data, "eft out 1 ", words).unreadable


def test_a_coco_file_with_no_usable_record_is_refused(read):
    with refused("gt.json, annotations, record 1, bbox: Expected array of length 4"):
        read(data_set(record(bbox=[1, 2, 3])))


def test_a_coco_list_with_something_else_than_records_is_refused(read):
    with refused("gt.json, annotations, record 2: Expected object"):
        read(data_set(record(), None))


def test_a_folder_has_one_warning_for_all_its_files(read):
    files = {name: content for n in range(3) for name, content in labelme({}, {"label": ""}, name=f"{n}.json").items()}
    only_warning(read(files), "left out 3 shapes that cannot be read", "0.json, shape 2")


@pytest.mark.parametrize(
    "files",
    [
        cvat(cvat_box(score="high")),
        labelme({"score": "high"}),
        data_set(record(score="high")),
        label_studio(result(score="high")),
        {"a.xml": voc_file(voc_object("cat", 10, 20, 40, 60, more="<confidence>high</confidence>"))},
    ],
)
def test_a_word_is_no_score(read, files):
    data = read(files)
    assert (boxes(data), data.warnings) == ([(10, 20, 40, 60)], [])


@pytest.mark.parametrize(("declared", "codec", "name"), [("GB2312", "gbk", "貓"), ("Shift_JIS", "cp932", "猫①")])
def test_xml_is_read_in_the_encoding_that_it_declares(read, declared, codec, name):
    xml = f'<?xml version="1.0" encoding="{declared}"?><annotation>{CAT.replace("cat", name)}</annotation>'
    assert read({"a.xml": xml.encode(codec)}).classes == (name,)


def test_a_cvat_project_numbers_frames_within_each_subset(read):
    videos = [(1, "Test", 64), (2, "Train", 100), (3, "Train", 200)]
    tasks = "".join(
        f"<task><id>{key}</id><name>clip {key}</name><subset>{subset}</subset><start_frame>0</start_frame><stop_frame>0"
        f"</stop_frame><original_size><width>{width}</width><height>90</height></original_size></task>"
        for key, subset, width in videos
    )
    track = f'<track id="5" label="cat" task_id="3"><box frame="1" {CORNERS}/></track>'
    data = read({"a.xml": f"<annotations><meta><project><tasks>{tasks}</tasks></project></meta>{track}</annotations>"})
    assert [(each.name, each.size[0], each.sequence, each.frame, each.fields["split"]) for each in data.images] == [
        ("Test/frame_000000.png", 64, "clip 1", 0, "test"),
        ("Train/frame_000000.png", 100, "clip 2", 0, "train"),
        ("Train/frame_000001.png", 200, "clip 3", 1, "train"),
    ]
    assert (data.gt.image.tolist(), data.gt.track.tolist()) == ([2], [5])


def test_a_label_studio_shape_and_its_labels_are_one_object(read):
    assert boxes(read(label_studio(result("labels"), result("rectangle")))) == [(10, 20, 40, 60)]


def test_json_min_with_two_annotators_and_an_unannotated_task(read):
    shapes = {"bbox": [PERCENT | SIZE], "kind": [PERCENT | SIZE | {"labels": ["cat"]}]}
    records = [{"image": "a.jpg", "id": 1, **shapes, "annotator": n, "annotation_id": n} for n in (1, 2)]
    data = read({"export.json": [*records, {"image": "b.jpg", "id": 2}]})
    assert rows(data) == [("a.jpg", "cat", 10, 20, 40, 60)]
    assert "several submissions on 1 task" in data.warnings[0]
