"""Decisions in SQLite. Rows are only added, or marked as undone, so no reviewer can overwrite another."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import platformdirs

from boxlens.core.errors import InputError

SCHEMA_VERSION = 1
_SCHEMA = (
    """CREATE TABLE decisions (
        id INTEGER PRIMARY KEY,
        labels TEXT NOT NULL,    -- SHA-256 of the labels' content; for the samples, with the browser after a colon
        image TEXT NOT NULL,
        size TEXT,               -- JSON [width, height]: the frame that the boxes below are in
        label INTEGER,           -- the label's place in the sorted content; NULL for a missing one
        kind TEXT NOT NULL,
        evidence TEXT NOT NULL,
        offered TEXT,            -- JSON [class, x1, y1, x2, y2]: the box that spoke against the label
        verdict TEXT NOT NULL,   -- label_wrong, label_right, unsure, or open for a box that was only sent
        fix TEXT,                -- like offered: what a wrong label becomes; NULL deletes it
        reviewer TEXT NOT NULL,  -- as typed
        browser TEXT NOT NULL,
        replaces TEXT NOT NULL,  -- JSON list of ids
        time TEXT NOT NULL,      -- ISO 8601, UTC
        undone TEXT              -- when, if at all
    )""",
    "CREATE INDEX decisions_by_labels ON decisions (labels)",
    f"PRAGMA user_version = {SCHEMA_VERSION}",
)
_JSON_COLUMNS = ("size", "offered", "fix", "replaces")
StoredShape = tuple[str, float, float, float, float]


@dataclass(frozen=True)
class Record:
    image: str
    size: tuple[float, float] | None
    label: int | None
    kind: str
    evidence: str
    offered: StoredShape | None
    verdict: str
    fix: StoredShape | None
    reviewer: str
    browser: str
    replaces: tuple[int, ...] = ()
    time: str = ""
    id: int = 0


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class Store:
    def __init__(self, folder: Path | None = None) -> None:
        named = folder or os.environ.get("BOXLENS_DATA_DIR")
        folder = Path(named or platformdirs.user_data_path("boxlens", appauthor=False))
        self.path = folder.expanduser().absolute() / "reviews.sqlite"

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        """Each statement is on disk when it returns."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=20, isolation_level=None)) as database:
                self._prepare(database)
                yield database
        except (OSError, sqlite3.Error) as error:
            raise InputError(
                f"{self.path}: cannot hold the decisions ({getattr(error, 'strerror', None) or error}). "
                "Start boxlens with --data-dir on another folder."
            ) from None

    def _prepare(self, database: sqlite3.Connection) -> None:
        def version() -> int:
            return int(database.execute("PRAGMA user_version").fetchone()[0])

        if not version():
            database.execute("BEGIN IMMEDIATE")
            # Another reviewer may have been first.
            for statement in () if version() else _SCHEMA:
                database.execute(statement)
            database.execute("COMMIT")
        if version() > SCHEMA_VERSION:
            raise InputError(f"{self.path}: was written by a newer boxlens (schema {version()}). Upgrade to open it.")

    def check(self) -> None:
        with self._opened():
            pass

    def add(self, labels: str, record: Record) -> Record:
        record = replace(record, time=_now())
        values = asdict(record) | {"labels": labels, "id": None}
        values |= {name: json.dumps(values[name]) for name in _JSON_COLUMNS if values[name] is not None}
        statement = f"INSERT INTO decisions ({', '.join(values)}) VALUES ({', '.join(f':{name}' for name in values)})"
        with self._opened() as database:
            return replace(record, id=database.execute(statement, values).lastrowid or 0)

    def undo(self, labels: str, record_id: int) -> None:
        with self._opened() as database:
            database.execute(
                "UPDATE decisions SET undone = ? WHERE labels = ? AND id = ? AND undone IS NULL",
                (_now(), labels, record_id),
            )

    def records(self, labels: str) -> list[Record]:
        """Oldest first, without those that were undone. Only looking makes no file."""
        if not os.path.exists(self.path):  # noqa: PTH110 (Path.exists raises where a folder may not be entered)
            return []
        columns = list(Record.__dataclass_fields__)
        with self._opened() as database:
            rows = database.execute(
                f"SELECT {', '.join(columns)} FROM decisions WHERE labels = ? AND undone IS NULL ORDER BY id", (labels,)
            ).fetchall()
        found = [dict(zip(columns, row, strict=True)) for row in rows]
        for values in found:
            values |= {name: tuple(json.loads(values[name])) for name in _JSON_COLUMNS if values[name]}
        return [Record(**values) for values in found]
