"""The file reviews.sqlite: its schema, who may read it, its upgrade, and waiting for its lock."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import count
from pathlib import Path

import msgspec

from boxlens.core.errors import InputError

SCHEMA_VERSION = 3
# What describes labels and boxes is JSON. A new field needs a new schema only if an older boxlens must not overlook it.
_SCHEMA_2 = (
    """CREATE TABLE versions (    -- each state in which a set of labels has been seen
        id INTEGER PRIMARY KEY,
        scope TEXT NOT NULL,      -- the browser for a private review, and otherwise empty
        digest TEXT NOT NULL,     -- SHA-256 of the labels' content
        review INTEGER,           -- the id of the first of the versions that share their decisions
        parent INTEGER REFERENCES versions,
        summary TEXT NOT NULL,    -- JSON: fingerprint.Summary
        written_keys BLOB,        -- see fingerprint.Fingerprint; NULL where the parent's are close enough
        pixel_keys BLOB,
        UNIQUE (scope, digest)
    )""",
    """CREATE TABLE decisions (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        version INTEGER NOT NULL REFERENCES versions,
        anchor TEXT NOT NULL,     -- JSON: anchors.Anchor, the image and the label as they were
        kind TEXT NOT NULL,
        evidence TEXT NOT NULL,
        offered TEXT,             -- JSON: shape.Shape, the box that spoke against the label
        verdict TEXT NOT NULL,    -- label_wrong, label_right, unsure, or open for a box that was only sent
        fix TEXT,                 -- like offered: what a wrong label becomes; NULL deletes it
        reviewer TEXT NOT NULL,   -- as typed
        browser TEXT NOT NULL,
        replaces TEXT NOT NULL,   -- JSON list of ids
        time TEXT NOT NULL,       -- ISO 8601, UTC
        request TEXT,             -- the browser's name for the action, so that one sent twice is stored once
        undone TEXT,              -- when, if at all
        undo_request TEXT,
        UNIQUE (browser, request)
    )""",
    "CREATE INDEX decisions_by_version ON decisions (version)",
    """CREATE TABLE inherited (   -- decisions that a review took along when it split from another, or joined two
        review INTEGER NOT NULL REFERENCES versions,
        decision INTEGER NOT NULL REFERENCES decisions,
        PRIMARY KEY (review, decision)
    )""",
)
# From here on a shape may be turned or a crowd, and a request is unique across browsers.
_SCHEMA_3 = ("CREATE INDEX decisions_by_request ON decisions (request)",)
_SECONDS_TO_READ, _SECONDS_TO_WRITE = 0.25, 0.75
# Threads take turns here, which is quicker than SQLite's polling. It also lets us open the file ourselves:
# on POSIX, closing a file drops every lock that the process holds on it.
_ONE_AT_A_TIME = threading.Lock()


class DatabaseLockedError(InputError):
    """Another program holds the database. Nothing was written, so the same call can be made again."""


@contextmanager
def transaction(path: Path, write: bool) -> Iterator[sqlite3.Connection]:
    """One transaction, on a database that is first created or upgraded if need be.

    Raises:
        DatabaseLockedError: within a second, if another program holds the lock.
        InputError: if the file is damaged, cannot be written, or is of a newer schema.
    """
    deadline = time.monotonic() + (_SECONDS_TO_WRITE if write else _SECONDS_TO_READ)
    try:
        with _ONE_AT_A_TIME:
            _create_privately(path)
            timeout = max(deadline - time.monotonic(), 0)
            with ExitStack() as files, closing(sqlite3.connect(path, timeout, isolation_level=None)) as database:
                database.row_factory = sqlite3.Row
                schema = _schema_of(database, path)
                _keep_private(path)
                database.execute("BEGIN IMMEDIATE" if write or schema < SCHEMA_VERSION else "BEGIN")
                # Another server may have been first.
                schema = _schema_of(database, path)
                if 0 < schema < SCHEMA_VERSION:
                    _keep_copy(path, schema, files.enter_context(path.open("rb")).read())
                if schema < SCHEMA_VERSION:
                    _upgrade(database, schema)
                yield database
                database.execute("COMMIT")
    except (OSError, sqlite3.Error) as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY:
            raise DatabaseLockedError(f"Another program has locked {path.name}.") from None
        raise InputError(
            f"{path.name}: cannot hold the decisions ({getattr(error, 'strerror', None) or error}). "
            "Start boxlens with --data-dir on another folder."
        ) from None


def as_json(value: object) -> str:
    """NumPy's numbers are written as plain ones."""
    return msgspec.json.encode(value, enc_hook=float).decode()


def _schema_of(database: sqlite3.Connection, path: Path) -> int:
    schema = int(database.execute("PRAGMA user_version").fetchone()[0])
    if schema > SCHEMA_VERSION:
        raise InputError(f"{path.name}: was written by a newer boxlens (schema {schema}). Upgrade to open it.")
    return schema


def _upgrade(database: sqlite3.Connection, schema: int) -> None:
    """Schema 1's rows name labels by rank, so they wait in their own table until those labels are opened."""
    if schema == 1:
        database.execute("ALTER TABLE decisions RENAME TO schema_1_decisions")
    for statement in (*(_SCHEMA_2 if schema < 2 else ()), *_SCHEMA_3, f"PRAGMA user_version = {SCHEMA_VERSION}"):
        database.execute(statement)
    if schema == 1:
        # They keep their ids when they are carried over, so new decisions start above them.
        database.execute("INSERT INTO sqlite_sequence SELECT 'decisions', ifnull(max(id), 0) FROM schema_1_decisions")


def _keep_copy(path: Path, schema: int, content: bytes) -> None:
    """An earlier copy with other content is kept too."""
    copies = (path.with_stem(f"{path.stem}.schema-{schema}" + f".{number}" * (number > 1)) for number in count(1))
    copy = next(each for each in copies if not each.exists() or each.read_bytes() == content)
    partial = copy.with_suffix(".partial")
    try:
        with open(partial, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(copy)
    finally:
        partial.unlink(missing_ok=True)


def _create_privately(path: Path) -> None:
    if path.exists():
        return
    for folder in reversed(path.parents):
        if not folder.exists():
            folder.mkdir(0o700, exist_ok=True)
    path.touch(0o600)


def _keep_private(path: Path) -> None:
    """SQLite gives a new journal the permissions of its database."""
    for file in (path, *(path.with_name(f"{path.name}-{part}") for part in ("journal", "wal", "shm"))):
        # A file that belongs to another account is that account's to protect.
        with suppress(OSError):
            if (mode := file.stat().st_mode) & 0o077:
                file.chmod(mode & 0o700)
