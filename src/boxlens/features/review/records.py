"""A decision as a row of the database."""

import sqlite3
from collections.abc import Mapping

import msgspec
from msgspec import Struct

from boxlens.features.review.anchors import Anchor
from boxlens.features.review.database import as_json
from boxlens.features.review.shape import Shape
from boxlens.features.review.versions import REVIEW_DECISIONS

_PLAIN_COLUMNS = ("version", "kind", "evidence", "verdict", "reviewer", "browser", "time", "request")
_JSON_COLUMNS = ("anchor", "offered", "fix", "replaces")


class Record(Struct, frozen=True):
    """The schema in `database` describes the fields. Boxes are in the frame of `anchor.image`."""

    anchor: Anchor
    kind: str
    evidence: str
    offered: Shape | None
    verdict: str
    fix: Shape | None
    reviewer: str
    browser: str
    replaces: tuple[int, ...] = ()
    request: str | None = None
    time: str = ""
    id: int = 0
    version: int = 0
    digest: str = ""
    files: str | None = None
    """These two are of the version that the decision was made on."""


def insert(database: sqlite3.Connection, record: Record, undone: str | None = None) -> int:
    """Returns the id, which is new unless the record has one."""
    values = {"id": record.id or None, "undone": undone}
    values |= {name: getattr(record, name) for name in _PLAIN_COLUMNS}
    held = {name: getattr(record, name) for name in _JSON_COLUMNS}
    values |= {name: as_json(value) for name, value in held.items() if value is not None}
    statement = f"INSERT INTO decisions ({', '.join(values)}) VALUES ({', '.join(f':{name}' for name in values)})"
    return database.execute(statement, values).lastrowid or 0


def select(database: sqlite3.Connection, review: int, known: Mapping[int, Record]) -> list[Record]:
    """Oldest first, without those that were undone. A row never changes, so those `known` are not decoded again."""
    query = f"""
        SELECT decisions.*, digest, json_extract(summary, '$.files') AS files
        FROM decisions JOIN versions ON versions.id = version
        WHERE decisions.id IN ({REVIEW_DECISIONS}) AND undone IS NULL ORDER BY decisions.id
    """
    return [
        known.get(row["id"])
        or Record(
            anchor=msgspec.json.decode(row["anchor"], type=Anchor),
            offered=row["offered"] and msgspec.json.decode(row["offered"], type=Shape),
            fix=row["fix"] and msgspec.json.decode(row["fix"], type=Shape),
            replaces=tuple(msgspec.json.decode(row["replaces"])),
            **{name: row[name] for name in (*_PLAIN_COLUMNS, "id", "digest", "files")},
        )
        for row in database.execute(query, {"review": review})
    ]
