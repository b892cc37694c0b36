"""Decisions in SQLite. Rows are only added, or marked as undone, so no reviewer can overwrite another."""

import os
import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from weakref import WeakKeyDictionary

import platformdirs
from msgspec.structs import replace

from boxlens.features.review import schema_1
from boxlens.features.review.database import DatabaseLockedError, transaction
from boxlens.features.review.records import Record, insert, select
from boxlens.features.review.task import ReviewTask
from boxlens.features.review.versions import Version, Versions

# For labels that have no review: how many versions there were when none was found to be a relative.
_SEARCHED: WeakKeyDictionary[ReviewTask, dict[tuple[Path, str], int]] = WeakKeyDictionary()


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class Store:
    """`scope` is empty for a shared review, and names the browser for a private one.

    A `request` names one action of a browser. A call that repeats it changes nothing more.
    Every method but `check` may raise `DatabaseLockedError`.
    """

    def __init__(self, folder: Path | None = None) -> None:
        named = folder or os.environ.get("BOXLENS_DATA_DIR")
        folder = Path(named or platformdirs.user_data_path("boxlens", appauthor=False))
        self.path = folder.expanduser().absolute() / "reviews.sqlite"

    def check(self) -> None:
        """Raises `InputError` if the folder cannot hold decisions. A lock will pass, so it is no fault."""
        with suppress(DatabaseLockedError), transaction(self.path, write=False):
            pass

    @property
    def exists(self) -> bool:
        return os.path.exists(self.path)  # noqa: PTH110 (Path.exists raises where a folder may not be entered)

    def revision(self, scope: str) -> int:
        """Rises with every decision and every undo, so that a reader can tell that there is news."""
        if not self.exists:
            return 0
        query = """
            SELECT count(*) + count(undone) FROM decisions WHERE version IN (SELECT id FROM versions WHERE scope = ?)
        """
        with transaction(self.path, write=False) as database:
            return int(database.execute(query, (scope,)).fetchone()[0])

    def records(self, task: ReviewTask, scope: str, earlier: Sequence[Record] = ()) -> list[Record]:
        """Of the labels' review, oldest first, without those that were undone. Only looking makes no file."""
        if not self.exists:
            return []
        known = {record.id: record for record in earlier}
        labels, other_set = task.fingerprints
        with transaction(self.path, write=False) as database:
            versions = Versions(database, scope)
            if not schema_1.waiting_rows(database, task, scope):
                version = versions.find(labels)
                if version and versions.is_recorded(labels, other_set):
                    return select(database, version.review, known)
                if not version and not self._has_relatives(versions, task, scope):
                    return []
        # Each version that is seen is recorded, so that many small edits never add up to an unknown set.
        with transaction(self.path, write=True) as database:
            return select(database, _recorded(database, task, scope).review, known)

    def add(self, task: ReviewTask, scope: str, record: Record) -> Record:
        """Returns the record with its id and time."""
        with transaction(self.path, write=True) as database:
            query = "SELECT id, time FROM decisions WHERE request = ?"
            if earlier := database.execute(query, (record.request,)).fetchone():
                return replace(record, id=earlier["id"], time=earlier["time"])
            record = replace(record, version=_recorded(database, task, scope).id, time=_now())
            return replace(record, id=insert(database, record))

    def undo(self, record_id: int, browser: str, request: str | None = None) -> bool:
        """Whether this call took the decision back."""
        statement = """
            UPDATE decisions SET undone = :now, undo_request = :request
            WHERE id = :id AND browser = :browser AND undone IS NULL
            AND NOT EXISTS (SELECT 1 FROM decisions WHERE browser = :browser AND undo_request = :request)
        """
        values = {"now": _now(), "request": request, "id": record_id, "browser": browser}
        with transaction(self.path, write=True) as database:
            return database.execute(statement, values).rowcount > 0

    def _has_relatives(self, versions: Versions, task: ReviewTask, scope: str) -> bool:
        searched, count = _SEARCHED.setdefault(task, {}), versions.count()
        if searched.get((self.path, scope)) != count and versions.relatives(*task.fingerprints):
            return True
        searched[self.path, scope] = count
        return False


def _recorded(database: sqlite3.Connection, task: ReviewTask, scope: str) -> Version:
    old_rows = schema_1.waiting_rows(database, task, scope)
    # Sets that schema 1 kept apart stay apart.
    version = Versions(database, scope).record(*task.fingerprints, starts_review=bool(old_rows))
    schema_1.carry_over(database, task, old_rows, version.id)
    return version
