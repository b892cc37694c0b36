"""Two sets of labels."""

import re

import numpy as np
import pytest

from boxlens.features.review.agreement import Agreement, Tally
from boxlens.features.review.shape import Shape
from boxlens.features.review.suspects import SuspectKind
from boxlens.features.review.task import ReviewTask
from tests.features.review.support import GT, run_of
from tests.support import random_sides


def between(a, b, iou=0.5):
    return Agreement(run_of(a, b, as_labels=True).data, iou)


def entry(*boxes):
    return {"boxes": [box[1:] for box in boxes], "labels": [box[0] for box in boxes]}


A = entry(("cat", 0, 0, 10, 10), ("cat", 20, 0, 30, 10), ("dog", 40, 0, 50, 10), ("dog", 60, 0, 70, 10))
B = entry(("cat", 0, 0, 10, 8), ("dog", 20, 0, 30, 10), ("dog", 40, 0, 44, 10), ("ox", 80, 0, 90, 10))


def test_exports_with_one_file_name_are_known_by_their_folders(tmp_path):
    paths = [tmp_path / name / "annotations/default.json" for name in ("first", "second")]
    for path in paths:
        path.parent.mkdir(parents=True)
        path.write_bytes(GT.read_bytes())
    task = ReviewTask({"other": run_of(*paths, as_labels=True)}, 0.5)
    assert (task.name, task.second_set) == ("first", "second")


def test_each_kind_of_disagreement_is_counted_overall_and_by_class():
    agreement = between(A, B)
    assert agreement.overall() == agreement.by_image()[0] == Tally(0.8, 4, 4, 1, 1, 1, 1, 1)
    assert agreement.overall().agreement == 0.25
    assert agreement.by_class() == [
        Tally(0.8, 2, 1, 1, 1, 0, 0, 0),
        Tally(None, 2, 2, 0, 1, 1, 1, 0),
        Tally(None, 0, 1, 0, 0, 0, 0, 1),
    ]


def test_the_disagreements_are_a_queue_that_speaks_of_no_score():
    task = ReviewTask({"second": run_of(A, B, as_labels=True)}, 0.5)
    assert [(suspect.kind, suspect.label) for suspect in task.suspects] == [
        (SuspectKind.WRONG_CLASS, 1),
        (SuspectKind.MISSING, None),
        (SuspectKind.UNSUPPORTED, 3),
        (SuspectKind.LOOSE, 2),
    ]
    words = " ".join([*(suspect.evidence for suspect in task.suspects), *run_of(A, B, as_labels=True).data.warnings])
    assert not re.search("score|confiden|AP|model|predict", words)


def test_it_finds_the_pairs_that_a_greedy_choice_would_lose():
    a, b = entry(("cat", 0, 0, 10, 10), ("cat", 4, 0, 14, 10)), entry(("cat", 1, 0, 11, 10), ("cat", -3, 0, 7, 10))
    assert between(a, b).overall().agreed == 2


@pytest.mark.parametrize("seed", range(60))
def test_swapping_the_sides_gives_the_same_pairs_even_among_ties(seed):
    a, b = (random_sides(seed + offset, objects=14, classes=2, grid=4)[0] for offset in (0, 500))
    forward, backward = between(a, b, 0.3), between(b, a, 0.3)
    for name in ("agreed", "other_class", "other_box"):
        one, other = getattr(forward, name), getattr(backward, name)
        assert set(zip(one.gt, one.pred, strict=True)) == set(zip(other.pred, other.gt, strict=True))
    assert np.array_equal(forward.only_own, backward.only_other)
    assert forward.overall().agreement == backward.overall().agreement


@pytest.mark.parametrize("seed", range(5))
def test_a_set_agrees_with_itself(seed):
    labels = random_sides(seed)[0]
    task = ReviewTask({"again": run_of(labels, labels, as_labels=True)}, 0.5)
    assert (task.agreement.overall().agreement, task.suspects) == (1, [])


def test_boxes_inside_the_other_sets_crowd_are_no_disagreement():
    crowd = entry(("cat", 0, 0, 100, 100)) | {"iscrowd": [1]}
    assert between(crowd, entry(("cat", 5, 5, 20, 20))).overall().agreement is None


def test_the_usual_fix_takes_the_other_sets_class_or_box():
    task = ReviewTask({"second": run_of(A, B, as_labels=True)}, 0.5)
    fixes = [suspect.usual_fix(task.label(suspect.label)) for suspect in task.suspects]
    assert fixes == [Shape("dog", (20, 0, 30, 10)), Shape("ox", (80, 0, 90, 10)), None, Shape("dog", (40, 0, 44, 10))]
