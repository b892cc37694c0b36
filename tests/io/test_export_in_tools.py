"""What boxlens writes, opened by Label Studio's SDK and by LabelMe's own loader."""

import json

import numpy as np
import pytest

from boxlens.core.settings import Settings
from boxlens.io.loading import open_run, photos_for, source_from
from boxlens.io.source import NO_LABELS
from boxlens.io.writers.pre_annotations import pre_annotations
from boxlens.io.writers.registry import export
from tests.io import examples
from tests.io import shapes_of_every_kind as every
from tests.io.edits import edited, with_added, without
from tests.io.support import labels_at

_REASON = "The annotation tools are heavy, so they have their own extra: pip install '.[tools]'"
interface = pytest.importorskip("label_studio_sdk.label_interface", reason=_REASON)
converter = pytest.importorskip("label_studio_sdk.converter", reason=_REASON)
brush = pytest.importorskip("label_studio_sdk.converter.brush", reason=_REASON)
studio = pytest.importorskip("label_studio_sdk.converter.utils", reason=_REASON)
labelme = pytest.importorskip("labelme", reason=_REASON)


def project_of(files):
    """The labeling interface that comes with the tasks."""
    return files["README.md"].decode().split("````")[1].removeprefix("xml")


def faults(project, files):
    (name,) = (name for name in files if name.endswith(".json"))
    tags = interface.LabelInterface(project)
    tags.validate()
    entries = [entry for task in json.loads(files[name]) for entry in task.get("annotations") or task["predictions"]]
    assert entries
    return [fault for entry in entries for fault in tags.validate_prediction(entry, return_errors=True)]


def test_label_studio_takes_every_shape(folder_of):
    files = export(labels_at(folder_of(every.FILES)), "label-studio").files
    assert faults(project_of(files), files) == []
    (task,) = json.loads(files["tasks.json"])
    regions = {
        result["value"][result["type"]][0]: result | result["value"] for result in task["annotations"][0]["result"]
    }
    assert np.ravel(studio.convert_annotation_to_yolo_obb(regions["turned"], False)) == pytest.approx(every.TURNED)
    pixels = brush.decode_rle(regions["ring"]["rle"]).reshape(100, 200, 4)
    assert np.array_equal(pixels[..., 3] > 0, every.RING)


def test_label_studios_converter_finds_the_boxes(folder_of, tmp_path):
    files = export(labels_at(folder_of(examples.coco(examples.LABELS))), "label-studio").files
    tasks = [task | {"id": number} for number, task in enumerate(json.loads(files["tasks.json"]))]
    sdk = converter.Converter(project_of(files), None, download_resources=False)
    sdk.convert_to_coco(str(folder_of({"t.json": tasks}) / "t.json"), str(tmp_path / "out"), is_dir=False)
    content = json.loads((tmp_path / "out/result.json").read_text())
    names = {category["id"]: category["name"] for category in content["categories"]}
    found = [(names[each["category_id"]], *np.round(each["bbox"], 6)) for each in content["annotations"]]
    assert found == [(name, x1, y1, x2 - x1, y2 - y1) for _, name, x1, y1, x2, y2 in examples.LABELS]


def test_label_studio_takes_edited_tasks(folder_of):
    files = export(labels_at(folder_of(every.FILES)), "label-studio").files
    labels = edited(edited(labels_at(folder_of(files)), 0, "ring", crowd=True), 3, box=[5, 5, 70, 70])
    after = export(with_added(without(labels, 2), 0, "turned", [1, 1, 9, 9]), "label-studio").files
    assert faults(project_of(files), after) == []


def test_label_studio_takes_predictions(folder_of):
    pred, photos = source_from("pred", folder_of(examples.csv(examples.PREDICTIONS))), folder_of(examples.PHOTOS)
    run = open_run(NO_LABELS, pred, photos_for(None, NO_LABELS, photos))
    files = export(pre_annotations(run, Settings(), "tiny"), "label-studio").files
    assert faults(project_of(files), files) == []


def labelme_shapes(folder_of, labels):
    folder = folder_of(dict(export(labels, "labelme").files) | every.PHOTOS)
    return folder, labelme.LabelFile(str(folder / "café 1.json")).shapes


def test_labelme_takes_every_shape(folder_of):
    _, (box, crowd, turned, triangle, *parts, ring) = labelme_shapes(folder_of, labels_at(folder_of(every.FILES)))
    assert (box["label"], box["shape_type"], box["points"]) == (every.NAME, "rectangle", [[20.5, 10], [60, 50]])
    assert crowd["flags"] == {"iscrowd": True}
    assert (turned["shape_type"], np.ravel(turned["points"])) == ("oriented_rectangle", pytest.approx(every.TURNED))
    assert (np.ravel(triangle["points"]).tolist(), [part["group_id"] for part in parts]) == (every.TRIANGLE, [1, 1])
    painted, _ = labelme.utils.shapes_to_label((100, 200), [ring], {"ring": 1})
    assert np.array_equal(painted, every.RING)


def test_labelme_takes_an_edited_file(folder_of):
    folder, _ = labelme_shapes(folder_of, labels_at(folder_of(every.FILES)))
    labels = edited(edited(labels_at(folder), 0, "ox", crowd=True), 4, box=[5, 5, 90, 90])
    labels = with_added(edited(labels, 5, box=[110, 25, 170, 55]), 0, "new", [1, 1, 9, 9])
    _, shapes = labelme_shapes(folder_of, labels)
    assert [shape["label"] for shape in shapes] == ["ox", "crowd", "turned", "triangle", "parts", "ring", "new"]
    assert (shapes[4]["shape_type"], shapes[4]["points"]) == ("rectangle", [[5, 5], [90, 90]])
    painted, _ = labelme.utils.shapes_to_label((100, 200), [shapes[5]], {"ring": 1})
    assert np.array_equal(painted, np.roll(every.RING, (5, -10), (0, 1)))
