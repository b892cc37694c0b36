"""Which sets of labels share a review, and which share nothing."""

import pytest

from boxlens.features.review.suspects import Verdict
from boxlens.features.review.task import ReviewTask
from tests.features.review.support import (
    FIRST,
    alone,
    corrected_rows,
    fix_label,
    log_of,
    run_of,
    statuses,
    write_labels,
)
from tests.io import examples

ROWS = [(f"image{n // 2}", "cat", 90 * (n % 2) + n, 10, 90 * (n % 2) + 40 + n, 50) for n in range(20)]
NEW = ("image0", "ox", 150, 60, 190, 90)


def moved(rows, which, by=1):
    return [(*row[:3], row[3] + by, row[4], row[5] + by) if n in which else row for n, row in enumerate(rows)]


def side_by_side(own, other):
    return ReviewTask({"other": run_of(own, other, as_labels=True)}, 0.5)


def decided_images(folder, task):
    return sorted(entry.suspect.image.name[:-4] for entry in log_of(folder, task).decided.values())


@pytest.mark.parametrize("in_common", [0, 1, 2])
@pytest.mark.parametrize("by", [1, 45], ids=["another annotator", "other objects"])
@pytest.mark.parametrize("name", ["first", "second"], ids=["same path", "other path"])
def test_unrelated_sets_with_the_same_image_names_share_nothing(tmp_path, name, by, in_common):
    task = alone(write_labels(tmp_path / "first", ROWS))
    for old, new in ((ROWS[0], None), (None, NEW)):
        fix_label(tmp_path, task, old, new)
    rows = moved(ROWS, range(in_common, 20), by)
    log = log_of(tmp_path, alone(write_labels(tmp_path / name, rows)))
    assert (statuses(log), corrected_rows(log)) == ([], sorted(rows))


def test_one_box_on_every_image_does_not_make_two_sets_one(tmp_path):
    frames = [(f"image{n}", "scene", 0, 0, 200, 100) for n in range(10)]
    fix_label(tmp_path, alone(write_labels(tmp_path / "first", frames + ROWS[::2])), None, NEW)
    assert not statuses(log_of(tmp_path, alone(write_labels(tmp_path / "second", frames + ROWS[1::2]))))


@pytest.mark.parametrize("writer", [examples.csv, examples.txt])
@pytest.mark.parametrize(
    ("before", "after", "name", "expected"),
    [
        (ROWS[:1], moved(ROWS[:1], [0]), "second", ["label changed"]),
        (ROWS[:1], moved(ROWS[:1], [0], 45), "first", ["label changed"]),
        (ROWS[:1], moved(ROWS[:1], [0], 45), "second", []),
        (ROWS[:2], moved(ROWS[:2], [1]), "second", ["applied"]),
        (ROWS[:2], ROWS[:1], "second", ["applied"]),
        (ROWS[:2], ROWS[:3], "second", ["applied"]),
        (ROWS[:2], moved(ROWS[:2], [0, 1]), "second", []),
        (ROWS[:3], moved(ROWS[:3], [1, 2], 45), "second", []),
    ],
)
def test_a_small_set_is_known_after_one_edit(tmp_path, writer, before, after, name, expected):
    fix_label(tmp_path, alone(write_labels(tmp_path / "first", before, writer), box="xyxy"), ROWS[0])
    assert statuses(log_of(tmp_path, alone(write_labels(tmp_path / name, after, writer), box="xyxy"))) == expected


def test_many_small_edits_never_add_up_to_another_set(tmp_path):
    fix_label(tmp_path, alone(write_labels(tmp_path / "0", ROWS)), ROWS[0])
    for step in range(4, 21, 4):
        task = alone(write_labels(tmp_path / str(step), moved(ROWS, range(1, step))))
        assert statuses(log_of(tmp_path, task)) == ["applied"]


def test_a_decision_made_after_an_edit_is_there_when_the_edit_is_taken_back(tmp_path):
    fix_label(tmp_path, alone(write_labels(tmp_path / "set", ROWS)), ROWS[0])
    fix_label(tmp_path, alone(write_labels(tmp_path / "set", moved(ROWS, [9]))), ROWS[2])
    for rows in (ROWS, moved(ROWS, [8])):
        assert decided_images(tmp_path, alone(write_labels(tmp_path / "set", rows))) == ["image0", "image1"]


def test_a_set_that_is_cut_down_or_merged_with_another_keeps_its_decisions(tmp_path):
    for name, rows in (("first", ROWS[:10]), ("second", ROWS[10:])):
        fix_label(tmp_path, alone(write_labels(tmp_path / name, rows)), rows[0])
    assert decided_images(tmp_path, alone(write_labels(tmp_path / "both", ROWS))) == ["image0", "image5"]
    assert statuses(log_of(tmp_path, alone(tmp_path / "first"))) == ["applied"]
    assert decided_images(tmp_path, alone(write_labels(tmp_path / "part", ROWS[:4]))) == ["image0"]


@pytest.mark.parametrize("first_alone", [False, True])
def test_two_sets_that_were_opened_side_by_side_each_keep_their_own_decisions(tmp_path, first_alone):
    a, b = write_labels(tmp_path / "a", ROWS), write_labels(tmp_path / "b", moved(ROWS, [19]))
    fix_label(tmp_path, alone(a) if first_alone else side_by_side(a, b), None, NEW)
    fix_label(tmp_path, side_by_side(b, a), ROWS[2])
    for own, other, expected in ((a, b, ["image0"]), (b, a, ["image1"])):
        assert decided_images(tmp_path, side_by_side(own, other)) == decided_images(tmp_path, alone(own)) == expected
    for name, edits, expected in (("a2", [18], ["image0"]), ("b2", [17, 19], ["image1"])):
        assert decided_images(tmp_path, alone(write_labels(tmp_path / name, moved(ROWS, edits)))) == expected


def test_the_second_set_stays_apart_when_it_is_next_opened_alone(tmp_path):
    a, b = write_labels(tmp_path / "a", ROWS), write_labels(tmp_path / "b", moved(ROWS, [19]))
    fix_label(tmp_path, side_by_side(a, b), None, NEW)
    assert not statuses(log_of(tmp_path, alone(b)))


def test_forks_keep_their_ancestors_decisions_and_part_once_they_are_compared(tmp_path):
    fix_label(tmp_path, alone(write_labels(tmp_path / "ancestor", ROWS)), ROWS[0])
    a, b = write_labels(tmp_path / "a", moved(ROWS, [16, 17])), write_labels(tmp_path / "b", moved(ROWS, [19]))
    fix_label(tmp_path, alone(a), ROWS[2])
    fix_label(tmp_path, alone(b), ROWS[4])
    assert decided_images(tmp_path, side_by_side(a, b)) == ["image0", "image1"]
    fix_label(tmp_path, side_by_side(a, b), ROWS[6])
    assert decided_images(tmp_path, alone(b)) == ["image0", "image2"]


def test_comparing_edited_labels_with_their_old_copy_loses_nothing(tmp_path):
    old, new = write_labels(tmp_path / "old", ROWS), write_labels(tmp_path / "new", moved(ROWS, [19]))
    fix_label(tmp_path, alone(old), ROWS[0])
    fix_label(tmp_path, alone(new), ROWS[2])
    assert decided_images(tmp_path, side_by_side(new, old)) == ["image0", "image1"]


def test_an_edited_copy_of_private_labels_stays_private(tmp_path):
    log = log_of(tmp_path, alone(write_labels(tmp_path / "a", ROWS)), scope="one")
    log.decide(log.entry(0), Verdict.LABEL_WRONG, None, FIRST)
    edited = alone(write_labels(tmp_path / "b", moved(ROWS, [19])))
    assert [len(statuses(log_of(tmp_path, edited, scope))) for scope in ("one", "two", "")] == [1, 0, 0]


@pytest.mark.slow
def test_small_edits_of_a_large_set_add_little_to_the_database(tmp_path):
    rows = [(f"image{n // 10}", "cat", n % 10 * 20, n % 71, n % 10 * 20 + 15, 90) for n in range(25_000)]
    fix_label(tmp_path, alone(write_labels(tmp_path / "set", rows)), rows[0])
    size = (tmp_path / "reviews.sqlite").stat().st_size
    for edit in range(1, 4):
        assert statuses(log_of(tmp_path, alone(write_labels(tmp_path / "set", moved(rows, [edit]))))) == ["applied"]
    assert (tmp_path / "reviews.sqlite").stat().st_size < 1.1 * size
