"""A decision is found by its own image and box, whatever else has changed."""

import csv
import json
import random

import pytest

from boxlens.features.review.changes import change_list
from boxlens.features.review.corrections import corrected_labels
from boxlens.features.review.suspects import SuspectKind
from boxlens.io.writers.registry import WRITERS, export
from tests.features.review.support import (
    FIRST,
    GT,
    alone,
    corrected_rows,
    decide,
    fix_all,
    fix_label,
    label_rows,
    log_of,
    statuses,
    task_of,
    write_labels,
)
from tests.io import examples
from tests.io.support import photo, under, write, zipped

OTHERS = [(f"other{n}", "cat", 10 + n, 10, 40 + 2 * n, 50) for n in range(6)]
CAT, DOG, OX = ("a", "cat", 10, 10, 50, 50), ("a", "dog", 100, 10, 150, 60), ("a", "ox", 150, 60, 190, 90)
KEPT = ("a", "cat", 0, 60, 30, 90)
CAT_AS_DOG = ("a", "dog", *CAT[2:])


def moved(row, by=1):
    return (*row[:2], row[2] + by, row[3], row[4] + by, row[5])


@pytest.fixture
def opened(tmp_path):
    """Opens the rows, among others, from a file of their own."""
    paths = (tmp_path / f"version{number}" for number in range(1000))
    return lambda *rows: alone(write_labels(next(paths), [*OTHERS, *rows]))


def on_a(log):
    return [row for row in corrected_rows(log) if row[0] == "a"]


@pytest.mark.parametrize("writer", examples.WRITERS)
def test_decisions_outlive_edits_elsewhere_in_every_format(tmp_path, writer):
    photos = write(tmp_path / "photos", {f"{name}.jpg": photo() for name in ("a", "new", *(row[0] for row in OTHERS))})
    task = alone(write_labels(tmp_path / "first", [*OTHERS, CAT, DOG, KEPT], writer), photos)
    for old, new in ((CAT, CAT_AS_DOG), (DOG, None), (None, OX)):
        fix_label(tmp_path, task, old, new)
    # One label is moved, one added and one deleted, with their images. The new class renumbers the others.
    others = [moved(OTHERS[0]), *OTHERS[2:], ("new", "ant", 5, 5, 25, 25), moved(KEPT), ("a", "cat", 60, 70, 80, 90)]
    log = log_of(tmp_path, alone(write_labels(tmp_path / "second", [DOG, *others, CAT], writer), photos))
    assert (corrected_rows(log), statuses(log)) == (sorted([*others, CAT_AS_DOG, OX]), ["applied"] * 3)


@pytest.mark.parametrize("fix", [None, moved(CAT, 9), ("a", "ox", *CAT[2:])])
@pytest.mark.parametrize("edited", [moved(CAT), moved(CAT, 100), CAT_AS_DOG])
def test_a_decision_whose_label_has_changed_is_listed_and_not_applied_until_it_returns(tmp_path, opened, edited, fix):
    fix_label(tmp_path, opened(CAT, KEPT), CAT, fix)
    log = log_of(tmp_path, opened(edited, KEPT))
    assert on_a(log) == sorted([edited, KEPT])
    (row,) = csv.DictReader(change_list(log).decode("utf-8-sig").splitlines())
    assert [row[key] for key in ("image", "status", "old_label", "old_x1")] == ["a.jpg", "label changed", "cat", "10"]
    assert statuses(log_of(tmp_path, opened(CAT, KEPT, DOG))) == ["applied"]


def test_decisions_on_a_deleted_image_are_listed_and_do_not_bring_it_back(tmp_path, opened):
    for old, new in ((CAT, None), (None, OX)):
        fix_label(tmp_path, opened(CAT), old, new)
    log = log_of(tmp_path, opened(("b", *CAT[1:])))
    assert (on_a(log), statuses(log)) == ([], ["label changed"] * 2)
    assert log.undo(FIRST)
    assert statuses(log_of(tmp_path, opened(CAT))) == ["applied"]


def test_an_object_that_was_labelled_meanwhile_is_not_added_again(tmp_path, opened):
    fix_label(tmp_path, opened(CAT), None, OX)
    log = log_of(tmp_path, opened(CAT, moved(OX, 3)))
    assert (on_a(log), statuses(log)) == ([CAT, moved(OX, 3)], ["label changed"])


def test_images_of_one_name_are_told_apart_by_their_folders(tmp_path):
    def files(*folders):
        rows = [(f"{folder}/a.jpg", *CAT[1:]) for folder in folders] + [(f"{name}.jpg", *box) for name, *box in OTHERS]
        return write(tmp_path / folders[0], examples.coco(rows))

    fix_label(tmp_path, alone(files("train", "val")), CAT)
    log = log_of(tmp_path, alone(files("job/val", "job/train")))
    assert [entry.suspect.image.name for entry in log.decided.values()] == ["job/train/a.jpg"]
    log = log_of(tmp_path, alone(files("val")))
    assert (on_a(log), statuses(log)) == ([CAT], ["label changed"])


@pytest.mark.parametrize("twin", [0, 1])
def test_of_exact_twins_one_is_deleted_and_never_the_last(tmp_path, opened, twin):
    fix_label(tmp_path, opened(CAT, CAT), CAT, twin=twin)
    for rows, status in (([CAT, DOG, CAT], "applied"), ([CAT], "already done"), ([CAT, moved(CAT)], "label changed")):
        log = log_of(tmp_path, opened(*rows))
        assert (on_a(log).count(CAT), statuses(log)) == (1, [status])


def test_twins_that_differ_in_a_flag_keep_their_decisions_when_they_change_places(tmp_path):
    content = examples.coco([(f"{name}.jpg", *rest) for name, *rest in [*OTHERS, CAT, CAT]])["boxes.json"]
    content["annotations"][-1]["iscrowd"] = 1
    fix_label(tmp_path, alone(write(tmp_path / "1", {"a.json": content})), CAT, twin=0)
    content["annotations"].reverse()
    assert corrected_labels(log_of(tmp_path, alone(write(tmp_path / "2", {"a.json": content})))).boxes.crowd.sum() == 1


def test_a_double_label_stays_if_its_partner_was_deleted_in_the_source(tmp_path):
    decide(tmp_path, SuspectKind.TWICE)
    content = json.loads(GT.read_text())
    del content["annotations"][16]
    log = log_of(tmp_path, task_of(write(tmp_path / "edited", {"a.json": content})))
    assert (len(corrected_rows(log)), statuses(log)) == (18, ["label changed"])


@pytest.mark.parametrize("format_name", WRITERS)
def test_the_corrected_download_reopens_with_no_fix_applied_twice(tmp_path, format_name):
    labels = corrected_labels(fix_all(tmp_path))
    files = dict(export(labels, format_name).files) | {image.name: photo() for image in labels.images}
    log = log_of(tmp_path, task_of(write(tmp_path / "download", files)))
    assert (corrected_rows(log), statuses(log)) == (label_rows(labels), ["already done"] * 5)
    assert statuses(log_of(tmp_path)) == ["applied"] * 5


@pytest.mark.parametrize(
    ("rows", "fixes"),
    [
        ([CAT, KEPT], [(CAT, None), (None, moved(CAT, 4))]),
        ([CAT, KEPT], [(CAT, None), (None, CAT)]),
        ([CAT, CAT_AS_DOG], [(CAT_AS_DOG, None), (CAT, CAT_AS_DOG)]),
        ([CAT, moved(CAT, 60)], [(CAT, moved(CAT, 60)), (moved(CAT, 60), moved(CAT, 120))]),
    ],
    ids=["redrawn", "drawn again as it was", "takes a deleted label's place", "takes a moved label's place"],
)
def test_fixes_that_meet_on_one_spot_leave_their_download_as_it_is(tmp_path, opened, rows, fixes):
    for old, new in fixes:
        fix_label(tmp_path, opened(*rows), old, new)
    download = on_a(log_of(tmp_path, opened(*rows)))
    assert (len(download), on_a(log_of(tmp_path, opened(*download)))) == (len(set(download)), download)


@pytest.mark.parametrize(("old", "new"), [(None, OX), (CAT, CAT_AS_DOG)])
def test_a_fix_that_is_reversed_in_the_download_does_not_come_back(tmp_path, opened, old, new):
    fix_label(tmp_path, opened(CAT), old, new)
    fix_label(tmp_path, opened(*on_a(log_of(tmp_path, opened(CAT)))), new, old)
    assert on_a(log_of(tmp_path, opened(CAT))) == [CAT]


@pytest.mark.parametrize("seed", range(6))
def test_round_after_round_of_fixes_each_download_is_what_was_decided(tmp_path, opened, seed):
    rng = random.Random(seed)
    free = [
        ("a", rng.choice(["cat", "dog"]), 20 * x, 20 * y, 20 * x + 15, 20 * y + 15) for x in range(8) for y in (0, 1)
    ]
    rng.shuffle(free)
    rows = [KEPT, *(free.pop() for _ in range(4))]
    for _ in range(3):
        task, (first, second) = opened(*rows), rng.sample([row for row in rows if row != KEPT], 2)
        for old, new in ((first, None), (second, free.pop()), (None, free.pop())):
            fix_label(tmp_path, task, old, new)
            rows = sorted(row for row in (*rows, new) if row and row != old)
        assert on_a(log_of(tmp_path, task)) == on_a(log_of(tmp_path, opened(*rows))) == rows


def test_fractions_keep_their_decisions_with_or_without_photos_and_class_list(tmp_path):
    path = write_labels(tmp_path / "yolo", [*OTHERS, CAT, DOG], examples.yolo)
    photos = write(tmp_path / "photos", {f"{row[0]}.jpg": photo() for row in (CAT, *OTHERS)})
    for old, new in ((CAT, moved(CAT, 10)), (None, ("a", "cat", *OX[2:]))):
        fix_label(tmp_path, alone(path, photos), old, new)
    files = {file.name: file.read_bytes() for file in path.glob("*.txt") if file.stem not in ("classes", "other0")}
    (tmp_path / "bare.zip").write_bytes(zipped(under("job/labels", files)))
    log = log_of(tmp_path, alone(tmp_path / "bare.zip"))
    assert [row[1:] for row in on_a(log)] == [
        ("0", 100, 100, 300, 500),
        ("0", 750, 600, 950, 900),
        ("1", 500, 100, 750, 600),
    ]


def test_another_notation_moves_the_label_and_its_new_class_goes_along(tmp_path):
    path = write_labels(tmp_path / "txt", [*OTHERS, CAT, DOG], examples.txt)
    fix_label(tmp_path, alone(path, box="xyxy"), CAT, CAT_AS_DOG)
    assert on_a(log_of(tmp_path, alone(path, box="ltwh")))[0] == ("a", "dog", 10, 10, 60, 60)


def test_the_same_file_read_with_other_numbers_and_classes_keeps_its_decisions(tmp_path):
    """As when a reader is corrected: no box is where it was, but each is still the same record."""
    path = write(tmp_path / "table", {"a.csv": "a,b,c,d,e,f,g\na.jpg,cat,puss,1,2,30,40\na.jpg,dog,hound,5,6,70,80\n"})
    fix_label(tmp_path, alone(path, columns="image,label,-,x1,y1,x2,y2"), ("a", "dog", 5, 6, 70, 80))
    log = log_of(tmp_path, alone(path, columns="image,-,label,y1,x1,y2,x2"))
    assert [row[1] for row in on_a(log) if row[2:] == (2, 1, 40, 30)] == ["puss"] == [row[1] for row in on_a(log)]


def test_a_class_in_another_spelling_is_the_same_class(tmp_path, opened):
    fix_label(tmp_path, opened(CAT, DOG), DOG, ("a", "dog", *OX[2:]))
    assert on_a(log_of(tmp_path, opened(CAT, ("a", "Dog", *DOG[2:])))) == [("a", "Dog", *OX[2:]), CAT]


def test_a_label_that_the_reading_leaves_out_is_listed(tmp_path):
    path = write_labels(tmp_path / "set", [*OTHERS, CAT, CAT])
    fix_label(tmp_path, alone(path), CAT, CAT_AS_DOG, twin=1)
    log = log_of(tmp_path, alone(path, fixes="drop-repeats"))
    assert (on_a(log), statuses(log)) == ([CAT], ["left out"])
