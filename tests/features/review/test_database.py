"""The file of decisions: upgraded whole, private, and patient with a lock."""

import csv
import os
import shutil
import sqlite3
import stat
from contextlib import closing

import pytest

from boxlens.features.review import database
from boxlens.features.review.changes import change_list, changes, in_words
from boxlens.features.review.database import DatabaseLockedError
from boxlens.features.review.decision_log import Reviewer
from boxlens.features.review.store import Store
from boxlens.features.review.suspects import SuspectKind, Verdict
from boxlens.features.review.task import ReviewTask
from boxlens.io.loading import open_run, source_from
from boxlens.io.source import NO_LABELS
from tests.features.review.support import (
    FIRST,
    FIXTURE,
    GT,
    PRED,
    SECOND,
    corrected_rows,
    decide,
    entry_of,
    log_of,
    schema_1_inputs,
    statuses,
    task_of,
)
from tests.io.support import refused, write
from tests.released.inputs import FORMATS

SCHEMA_1 = FIXTURE / "reviews.sqlite"
OLD_FORMATS, SCHEMA_2 = FIXTURE.with_name("schema-1-formats"), FIXTURE.with_name("schema-2")
SCHEMA_3 = FIXTURE.with_name("schema-3")
posix_only = pytest.mark.skipif(os.name != "posix", reason="other systems have no such permissions")


def rows_of(path, query):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(query).fetchall()


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture
def old(tmp_path):
    return shutil.copyfile(SCHEMA_1, tmp_path / "reviews.sqlite")


@pytest.mark.parametrize("name", [*FORMATS, "csv-apostrophes"])
def test_schema_1_is_carried_over_on_every_format(tmp_path, name):
    """The released code made each database, and the change list beside it."""
    shutil.copyfile(OLD_FORMATS / f"{name}.sqlite", tmp_path / "reviews.sqlite")
    folder = schema_1_inputs(tmp_path / "files", name)
    log = log_of(tmp_path, task_of(folder / "gt", folder / "pred", images=folder / "photos"))
    found, released = (
        list(csv.DictReader(content.decode("utf-8-sig").splitlines()))
        for content in (change_list(log), (OLD_FORMATS / f"{name}.csv").read_bytes())
    )
    assert (len(found), found) == (8, released)
    assert {change.decision.fix.name for change in changes(log) if change.decision.fix} <= {*log.task.labels.classes}
    assert {change.decision.suspect.image for change in changes(log)} <= {*log.task.labels.images}


def test_carried_over_decisions_then_outlive_an_edit(tmp_path, old):
    before = statuses(log_of(tmp_path))
    write(tmp_path, {"edited.json": GT.read_text().replace("[10, 10", "[11, 10", 1)})
    assert statuses(log_of(tmp_path, task_of(tmp_path / "edited.json"))) == before != []


def test_the_upgrade_keeps_a_copy_and_every_row_with_its_id_undo_and_replacements(tmp_path, old):
    query = "SELECT id, kind, evidence, verdict, reviewer, browser, replaces, time, undone FROM decisions"
    before, log = rows_of(old, query), log_of(tmp_path)
    assert (rows_of(old, query), rows_of(old, "PRAGMA user_version")) == (before, [(3,)])
    assert (tmp_path / "reviews.schema-1.sqlite").read_bytes() == SCHEMA_1.read_bytes()
    while log.undo(FIRST) and entry_of(log := log_of(tmp_path), SuspectKind.WRONG_CLASS).outcome.fix:
        pass
    assert entry_of(log, SuspectKind.WRONG_CLASS).is_unsure


def test_an_unopened_review_waits_whole_while_others_are_made(tmp_path, old):
    before = rows_of(old, "SELECT * FROM decisions")
    decide(tmp_path, SuspectKind.TWICE, seen=log_of(tmp_path, scope="another"))
    assert rows_of(old, "SELECT * FROM schema_1_decisions") == before
    assert (len(statuses(log_of(tmp_path))), len(statuses(log_of(tmp_path, scope="another")))) == (6, 1)


def test_a_private_review_of_schema_1_stays_private(tmp_path, old):
    rows_of(old, "UPDATE decisions SET labels = labels || ':one'")
    assert [len(statuses(log_of(tmp_path, scope=scope))) for scope in ("", "two", "one")] == [0, 0, 6]


def test_an_upgrade_that_fails_changes_nothing_and_an_older_copy_is_not_replaced(tmp_path, old):
    rows_of(old, "CREATE TABLE inherited (in_the_way)")
    before = old.read_bytes()
    for _ in range(2):
        with refused("cannot hold the decisions"):
            log_of(tmp_path)
    assert old.read_bytes() == before
    rows_of(old, "DROP TABLE inherited")
    assert len(statuses(log_of(tmp_path))) == 6
    assert (tmp_path / "reviews.schema-1.sqlite").read_bytes() == before
    assert {path.name for path in tmp_path.glob("*schema*")} == {"reviews.schema-1.sqlite", "reviews.schema-1.2.sqlite"}


def test_a_review_is_carried_over_whole_or_not_at_all(tmp_path, old):
    Store(tmp_path).check()
    rows_of(old, "CREATE TRIGGER full BEFORE INSERT ON decisions WHEN new.id = 7 BEGIN SELECT raise(FAIL, 'full'); END")
    with refused("cannot hold the decisions"):
        log_of(tmp_path)
    assert [len(rows_of(old, f"SELECT id FROM {table}")) for table in ("decisions", "schema_1_decisions")] == [0, 9]


@pytest.mark.parametrize(("labels", "twice"), [(GT, "applied"), (SCHEMA_2 / "edited.json", "label changed")])
def test_a_database_of_schema_2_opens_whole(tmp_path, labels, twice):
    """The fixture is never made again. It does not know edited.json, which must be found by its likeness."""
    shutil.copyfile(SCHEMA_2 / "reviews.sqlite", tmp_path / "reviews.sqlite")
    log = log_of(tmp_path, task_of(labels))
    assert [(in_words(each.old, each.decision), each.status) for each in changes(log)] == [
        ("added “cat”", "applied"),
        ("changed “cat” to “dog”", "applied"),
        ("moved the box of “cat”", "applied"),
        ("deleted “cat”", twice),
        ("deleted “cat”", "overruled"),
        ("kept “cat” as it is", "noted"),
    ]
    assert len(rows_of(tmp_path / "reviews.sqlite", "SELECT * FROM versions")) == 1 + (labels != GT)
    assert len(rows_of(tmp_path / "reviews.sqlite", "SELECT * FROM schema_1_decisions")) == 10
    assert (tmp_path / "reviews.schema-2.sqlite").read_bytes() == (SCHEMA_2 / "reviews.sqlite").read_bytes()


def test_a_database_of_schema_3_opens_whole(tmp_path):
    """The fixture is never made again."""
    shutil.copyfile(SCHEMA_3 / "reviews.sqlite", tmp_path / "reviews.sqlite")
    assert [in_words(each.old, each.decision) for each in changes(log_of(tmp_path))] == [
        "turned the box of “cat”",
        "marked “dog” as a crowd",
        "added “dog”",
        "added “dog”",
    ]
    unlabelled = ReviewTask({"run": open_run(NO_LABELS, source_from("pred", PRED), [])})
    assert corrected_rows(log_of(tmp_path, unlabelled)) == [("missing", "cat", 120, 40, 180, 90)]


def test_a_newer_database_is_refused_untouched(tmp_path, old):
    rows_of(old, f"PRAGMA user_version = {database.SCHEMA_VERSION + 1}")
    old.chmod(0o664)
    before = old.read_bytes(), mode_of(old), old.stat().st_mtime_ns
    for use in (Store(tmp_path).check, lambda: log_of(tmp_path), lambda: Store(tmp_path).undo(1, "browser 1")):
        with refused("newer boxlens"):
            use()
    assert ((old.read_bytes(), mode_of(old), old.stat().st_mtime_ns), list(tmp_path.iterdir())) == (before, [old])


@posix_only
def test_only_the_owner_can_read_a_new_database_its_journal_and_its_folders(tmp_path):
    tmp_path.chmod(0o755)
    folder, umask = tmp_path / "share/boxlens", os.umask(0)
    try:
        decide(folder, SuspectKind.TWICE)
        with database.transaction(folder / "reviews.sqlite", write=True) as connection:
            connection.execute("UPDATE decisions SET evidence = ''")
            modes = {path.name: mode_of(path) for path in tmp_path.rglob("*")}
    finally:
        os.umask(umask)
    assert modes == {"share": 0o700, "boxlens": 0o700, "reviews.sqlite": 0o600, "reviews.sqlite-journal": 0o600}
    assert mode_of(tmp_path) == 0o755


@posix_only
def test_an_existing_database_and_its_copy_become_private(tmp_path, old):
    old.chmod(0o644)
    log_of(tmp_path)
    assert [mode_of(path) for path in tmp_path.iterdir()] == [0o600, 0o600]


def test_undo_takes_back_only_this_browsers_decisions(tmp_path):
    namesake = Reviewer(FIRST.name, SECOND.browser)
    decide(tmp_path, SuspectKind.LOOSE)
    assert (log_of(tmp_path).history_of(namesake.browser), log_of(tmp_path).undo(namesake)) == ([], None)
    decide(tmp_path, SuspectKind.TWICE, reviewer=namesake)
    log_of(tmp_path).undo(FIRST)
    assert [change.decision.reviewer for change in changes(log_of(tmp_path))] == [namesake]
    assert not log_of(tmp_path).history_of(FIRST.browser)


def test_an_action_that_is_sent_twice_applies_once(tmp_path):
    decide(tmp_path, SuspectKind.LOOSE)
    for _ in range(2):
        log = log_of(tmp_path)
        log.decide(entry_of(log, SuspectKind.TWICE), Verdict.UNSURE, None, FIRST, request="answer")
    for _ in range(2):
        log_of(tmp_path).undo(FIRST, request="undo")
    assert [change.decision.suspect.kind for change in changes(log_of(tmp_path))] == [SuspectKind.LOOSE]


@pytest.mark.parametrize("lock", ["BEGIN EXCLUSIVE", "BEGIN IMMEDIATE", "BEGIN"])
def test_under_a_lock_nothing_is_saved_and_no_other_folder_is_advised(tmp_path, lock):
    decide(tmp_path, SuspectKind.LOOSE)
    seen = log_of(tmp_path)
    with closing(sqlite3.connect(tmp_path / "reviews.sqlite", isolation_level=None)) as other:
        other.execute(lock)
        other.execute("SELECT * FROM decisions").fetchall()
        with pytest.raises(DatabaseLockedError, match=r"^Another program has locked reviews\.sqlite\.$"):
            decide(tmp_path, SuspectKind.TWICE, seen=seen)
        Store(tmp_path).check()
        if lock != "BEGIN EXCLUSIVE":
            assert len(statuses(log_of(tmp_path))) == 1
    decide(tmp_path, SuspectKind.TWICE, seen=seen)
    assert statuses(log_of(tmp_path)) == ["applied"] * 2
