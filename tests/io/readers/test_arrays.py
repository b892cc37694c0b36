"""Boxes from Python, with stand-ins for the libraries that boxlens does not depend on."""

from types import SimpleNamespace

import numpy as np
import pytest

import boxlens
from tests.io import examples
from tests.io.support import counts, refused, rows

BOX = [10, 20, 40, 60]


class Tensor:
    """Like a tensor with gradients on a GPU, it becomes an array only after detach and cpu."""

    def __init__(self, values):
        self._values = np.array(values)
        self.ndim = self._values.ndim

    def detach(self):
        return SimpleNamespace(cpu=lambda: self._values)


def detections(**more):
    return SimpleNamespace(**{"xyxy": np.array([BOX]), "class_id": np.array([3]), "confidence": [0.5], **more})


@pytest.mark.parametrize(
    ("entry", "name"),
    [
        (np.array([[*BOX, 0.5, 3]], np.float32), "3"),
        ([[*BOX, 0.5, 3]], "3"),
        ([[*BOX, 0.5]], "object"),
        (Tensor([[*BOX, 0.5, 3]]), "3"),
        ({"boxes": [BOX], "labels": ["cat"], "scores": [0.5]}, "cat"),
        ({"boxes": Tensor([BOX]), "labels": Tensor([3]), "scores": Tensor([0.5]), "masks": None}, "3"),
        (detections(data={}), "3"),
        (detections(data={"class_name": np.array(["cat"])}), "cat"),
        (SimpleNamespace(xyxy=Tensor([BOX]), cls=Tensor([3.0]), conf=Tensor([0.5]), data=np.ones((1, 6))), "3"),
    ],
)
@pytest.mark.parametrize(("wrap", "image"), [(lambda e: e, "0"), (lambda e: [e], "0"), (lambda e: {"a": e}, "a")])
def test_one_entry_a_list_or_a_mapping_of_predictions(entry, name, wrap, image):
    assert rows(boxlens.load([], wrap(entry)), "pred") == [(image, name, *BOX, 0.5)]


@pytest.mark.parametrize(("entry", "name"), [([BOX], "object"), (np.array([[*BOX, 3]]), "3"), (detections(), "3")])
def test_labels_have_no_score(entry, name):
    assert rows(boxlens.load(entry, [])) == [("0", name, *BOX)]


def test_torchvisions_flags_and_areas():
    gt = boxlens.load({"boxes": [BOX] * 2, "iscrowd": [1, 0], "difficult": [0, 1], "area": [7, 8]}, []).gt
    assert (gt.crowd.tolist(), gt.difficult.tolist(), gt.size_area.tolist()) == ([1, 0], [0, 1], [7, 8])


@pytest.mark.parametrize(
    "empty", [[], np.empty((0, 6)), {"boxes": [], "labels": []}, SimpleNamespace(xyxy=np.empty((0, 4)), class_id=None)]
)
def test_an_image_may_have_no_boxes(empty):
    assert counts(boxlens.load([empty, [BOX], [BOX]], [[[*BOX, 0.5]], empty, [[*BOX, 0.5]]])) == (1, 1, 1)


def test_arrays_meet_files_by_name_with_a_convention_and_names(folder_of):
    pred = {"yard.jpg": [[20, 10, 40, 40, 0.9, 1]], "porch": []}
    data = boxlens.load(folder_of(examples.voc(examples.LABELS)), pred, pred_box="ltwh", pred_names=["dog", "cat"])
    assert counts(data) == (1, 0, 2)


@pytest.mark.parametrize(
    ("gt", "words"),
    [
        (7, "found int"),
        (np.ones((2, 3)), "image 0: expected boxes of shape (N, 4), found (2, 3)"),
        ([{"bbox": [BOX]}], 'expected the key "boxes"'),
        ({"boxes": [BOX], "classes": [1]}, 'expected the classes under "labels"'),
        ({"boxes": [BOX], "labels": [1, 2]}, "expected 1 labels"),
        ({"boxes": [BOX], "labels": [None]}, "box 1: expected a class"),
        ([[*BOX, np.nan]], "box 1: expected a class"),
        ([[1, 2, 3, 10**400]], "image 0"),
        ([[BOX], [BOX]], "gt has 2 images and pred has 1"),
    ],
)
def test_bad_arrays_say_what_was_expected(gt, words):
    with refused(words):
        boxlens.load(gt, [[[*BOX, 0.5]]])


def test_only_the_labels_may_be_none():
    assert boxlens.evaluate(boxlens.load(None, [[*BOX, 0.5]])).precision is None
    with refused("pred: expected a path or arrays"):
        boxlens.load([BOX], None)
