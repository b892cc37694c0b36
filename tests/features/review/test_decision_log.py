"""Decisions: kept, resumed, undone, and never overwritten."""

import json
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from boxlens.features.review.changes import in_words, standing, status_of
from boxlens.features.review.corrections import corrected_labels, fixes_of
from boxlens.features.review.decision_log import Reviewer
from boxlens.features.review.shape import Shape
from boxlens.features.review.store import Store
from boxlens.features.review.suspects import SuspectKind, Verdict
from boxlens.io.writers.registry import export
from tests.features.review.support import (
    FIRST,
    FIXTURE,
    GT,
    PRED,
    SECOND,
    decide,
    entry_of,
    fix_all,
    log_of,
    task_of,
)
from tests.io.support import photo, refused, under, write, zipped


def test_a_database_of_the_first_schema_opens_whole(tmp_path):
    """The fixture is never made again: every later version must read this very file."""
    shutil.copy(FIXTURE / "reviews.sqlite", tmp_path)
    log = log_of(tmp_path)
    assert [
        (d.suspect.image.name, in_words(log.task.label(d.suspect.label), d), status_of(entry, d), d.reviewer.name)
        for entry, d in standing(log)
    ] == [
        ("missing.jpg", "added “cat”", "applied", "first"),
        ("class.jpg", "changed “cat” to “dog”", "applied", "first"),
        ("loose.jpg", "moved the box of “cat”", "applied", " 名前 =1 "),
        ("twice.jpg", "deleted “cat”", "applied", "first"),
        ("unsupported.jpg", "deleted “cat”", "conflict", "first"),
        ("unsupported.jpg", "kept “cat” as it is", "conflict", "second"),
    ]
    assert {decision.time[:10] for _, decision in standing(log)} == {"2026-12-25"}
    assert [fix.suspect.label for fix in fixes_of(log)] == [None, 14, 15, 17]
    assert entry_of(log, SuspectKind.LOOSE).outcome.fix == Shape("cat", (120, 40, 175.5, 90))
    assert (log.queue[0].kind, log.queue[0].label) == (SuspectKind.SENT, 1)


def test_looking_makes_no_file(tmp_path):
    assert (log_of(tmp_path / "data").decided, list(tmp_path.iterdir())) == ({}, [])


def test_a_newer_or_damaged_database_is_left_alone_with_a_message(tmp_path):
    with closing(sqlite3.connect(tmp_path / "reviews.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    with refused("newer boxlens", "Upgrade"):
        log_of(tmp_path)
    (tmp_path / "reviews.sqlite").write_text("not a database, " * 50)
    with refused("reviews.sqlite: cannot hold the decisions", "--data-dir"):
        log_of(tmp_path)
    assert (tmp_path / "reviews.sqlite").read_text() == "not a database, " * 50


def test_the_same_labels_resume_under_another_name_order_and_layout(tmp_path):
    log = fix_all(tmp_path)
    before = [log.task.label(fix.suspect.label) for fix in fixes_of(log)]
    content = json.loads(GT.read_text())
    content["annotations"].reverse()
    content["images"].reverse()
    (tmp_path / "again.zip").write_bytes(zipped({"export/other.json": content}))
    again = log_of(tmp_path, task_of(tmp_path / "again.zip"))
    assert [again.task.label(fix.suspect.label) for fix in fixes_of(again)] == before
    assert (len(again.decided), len(again.queue)) == (5, 5)


def test_moving_one_label_by_a_pixel_keeps_the_other_decisions(tmp_path):
    fix_all(tmp_path)
    (tmp_path / "other.json").write_text(GT.read_text().replace("[122, 41", "[123, 41"))
    log = log_of(tmp_path, task_of(tmp_path / "other.json"))
    assert (len(log.decided), [each.decision.suspect.kind for each in log.unplaced]) == (4, [SuspectKind.TWICE])


def test_yolo_resumes_from_a_zip_with_larger_photos_and_the_fixes_scale(tmp_path):
    files = export(task_of().labels, "yolo").files
    names = [image.name for image in task_of().labels.images]
    small, large = (write(tmp_path / str(k), dict.fromkeys(names, photo(200 * k, 100 * k))) for k in (1, 3))
    fix_all(tmp_path, task_of(write(tmp_path / "yolo", files), PRED, images=small))
    (tmp_path / "a.zip").write_bytes(zipped(under("job/7", files)))
    again = log_of(tmp_path, task_of(tmp_path / "a.zip", [], images=large))
    fixes = {fix.suspect.kind: fix for fix in fixes_of(again)}
    assert (len(fixes), fixes[SuspectKind.MISSING].suspect.image.name) == (5, "job/7/labels/missing")
    assert fixes[SuspectKind.MISSING].fix.box == pytest.approx((360, 120, 540, 270))


def test_another_run_does_not_ask_for_an_added_object_again(tmp_path):
    decide(tmp_path, SuspectKind.MISSING)
    (tmp_path / "p.csv").write_text(PRED.read_text().replace("0.95,120,40", "0.95,123,42"))
    log = log_of(tmp_path, task_of(GT, tmp_path / "p.csv"))
    assert (len(log.queue), entry_of(log, SuspectKind.MISSING).outcome.fix.box) == (5, (120, 40, 180, 90))


def test_changing_ones_mind_replaces_and_undo_brings_the_first_answer_back(tmp_path):
    decide(tmp_path, SuspectKind.LOOSE, Verdict.LABEL_RIGHT)
    decide(tmp_path, SuspectKind.LOOSE, reviewer=Reviewer("first ", FIRST.browser))
    decide(tmp_path, SuspectKind.TWICE, reviewer=SECOND)
    for left in ([Verdict.LABEL_WRONG], [Verdict.LABEL_RIGHT], []):
        log = log_of(tmp_path)
        assert [decision.verdict for decision in entry_of(log, SuspectKind.LOOSE).decisions] == left
        assert bool(log.undo(FIRST)) == bool(left)
    assert entry_of(log_of(tmp_path), SuspectKind.TWICE).outcome.reviewer == SECOND


@pytest.mark.parametrize("other", [SECOND, Reviewer("", "browser 2"), Reviewer("first", "browser 2")])
def test_two_reviewers_at_once_make_a_conflict_that_changes_nothing_until_it_is_settled(tmp_path, other):
    seen = log_of(tmp_path)
    decide(tmp_path, SuspectKind.TWICE)
    decide(tmp_path, SuspectKind.TWICE, Verdict.LABEL_RIGHT, other, seen=seen)
    log = log_of(tmp_path)
    assert (entry_of(log, SuspectKind.TWICE).in_conflict, fixes_of(log)) == (True, [])
    assert len(corrected_labels(log).boxes) == len(log.task.labels.boxes)
    decide(tmp_path, SuspectKind.TWICE, reviewer=other, settles=True)
    assert len(fixes_of(log_of(tmp_path))) == 1
    log_of(tmp_path).undo(other)
    assert entry_of(log_of(tmp_path), SuspectKind.TWICE).in_conflict


def test_only_settling_overrules_and_the_overruled_answer_stays_on_record(tmp_path):
    def statuses():
        return [(d.reviewer.name, status_of(entry, d)) for entry, d in standing(log_of(tmp_path))]

    decide(tmp_path, SuspectKind.TWICE)
    for _ in range(2):
        decide(tmp_path, SuspectKind.TWICE, Verdict.LABEL_RIGHT, SECOND)
        assert statuses() == [("first", "conflict"), ("second", "conflict")]
    decide(tmp_path, SuspectKind.TWICE, Verdict.LABEL_RIGHT, SECOND, settles=True)
    assert statuses() == [("first", "overruled"), ("second", "noted")]
    assert fixes_of(log_of(tmp_path)) == []


def test_a_label_that_was_checked_by_eye_is_fixed_without_joining_the_queue(tmp_path):
    log = log_of(tmp_path)
    assert len(log.task.every_label) == len(log.task.labels.boxes)
    unsuspected = next(suspect for suspect in log.task.every_label if suspect.kind == SuspectKind.CHECKED)
    log.decide(log.entry(unsuspected.subject), Verdict.LABEL_WRONG, None, FIRST)
    after = log_of(tmp_path)
    assert (len(after.queue), len(corrected_labels(after).boxes)) == (5, len(log.task.labels.boxes) - 1)


def test_answering_over_another_reviewer_is_a_conflict_too_but_agreeing_or_being_unsure_is_not(tmp_path):
    decide(tmp_path, SuspectKind.LOOSE)
    for answer, conflict in (
        ({"verdict": Verdict.UNSURE}, False),
        ({"fix": Shape("cat", (121, 40, 180, 90))}, False),
        ({"fix": Shape("dog", (120, 40, 180, 90))}, True),
    ):
        decide(tmp_path, SuspectKind.LOOSE, reviewer=SECOND, **answer)
        log = log_of(tmp_path)
        assert (entry_of(log, SuspectKind.LOOSE).in_conflict, len(fixes_of(log))) == (conflict, not conflict)


def test_many_writers_on_a_new_file_lose_nothing(tmp_path):
    seen = log_of(tmp_path)
    with ThreadPoolExecutor(8) as pool:
        list(
            pool.map(
                lambda n: decide(tmp_path, SuspectKind.TWICE, reviewer=Reviewer(str(n), "b"), seen=seen), range(40)
            )
        )
    assert len(entry_of(log_of(tmp_path), SuspectKind.TWICE).decisions) == 40


def test_a_private_review_is_seen_by_nobody_else(tmp_path):
    decide(tmp_path, SuspectKind.TWICE, seen=log_of(tmp_path, scope="one"))
    assert [len(log_of(tmp_path, scope=scope).decided) for scope in ("one", "two", "")] == [1, 0, 0]


def test_the_default_folder_is_the_users(monkeypatch, tmp_path):
    monkeypatch.delenv("BOXLENS_DATA_DIR")
    monkeypatch.setattr("platformdirs.user_data_path", lambda name, appauthor: tmp_path / name)
    assert Store().path == tmp_path / "boxlens/reviews.sqlite"
