"""Carrying over the decisions of schema 1, when their labels are next opened."""

import json
import re
import sqlite3
from collections.abc import Container, Sequence

from msgspec import structs

from boxlens.features.review.anchors import rescaled
from boxlens.features.review.records import Record, insert
from boxlens.features.review.shape import Shape
from boxlens.features.review.task import ReviewTask


def waiting_rows(database: sqlite3.Connection, task: ReviewTask, scope: str) -> list[sqlite3.Row]:
    """Those of the task's labels, with the undone ones."""
    if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'schema_1_decisions'").fetchone():
        return []
    if not database.execute("SELECT 1 FROM schema_1_decisions").fetchone():
        return []
    key = task.released.identity.key + f":{scope}" * bool(scope)
    return database.execute("SELECT * FROM schema_1_decisions WHERE labels = ? ORDER BY id", (key,)).fetchall()


def carry_over(database: sqlite3.Connection, task: ReviewTask, rows: Sequence[sqlite3.Row], version: int) -> None:
    """Each row keeps its id, so that `replaces` stays true."""
    for row in rows:
        insert(database, _record(task, row, version), undone=row["undone"])
        database.execute("DELETE FROM schema_1_decisions WHERE id = ?", (row["id"],))


def _record(task: ReviewTask, row: sqlite3.Row, version: int) -> Record:
    size = tuple(json.loads(row["size"])) if row["size"] else None
    label_row = None if row["label"] is None else int(task.released.identity.row[row["label"]])
    if label_row is None:
        name = _unguarded(task.released.image_name(row["image"]), task.image_names)
        image = task.released.renamed_image(name) or task.image_named(name, size)
    else:
        image = task.released.index.image_of(label_row)

    def shape(stored: str | None) -> Shape | None:
        if stored is None:
            return None
        name, *corners = json.loads(stored)
        box = rescaled(tuple(corners), size, image.size if task.index.is_relative else size)
        return Shape(task.class_named(_unguarded(name, task.labels.classes)), box)

    fix = shape(row["fix"])
    anchor = task.index.anchor(image, None, fix) if label_row is None else task.released.anchor(label_row, fix)
    if label_row is None and row["image"] in task.released.divided:
        # Nothing says which of its images the box was drawn on. So it is listed, and not applied.
        gone = structs.replace(anchor.image, name=row["image"], written_name=row["image"], depth=len(row["image"]) + 1)
        anchor = structs.replace(anchor, image=gone)
    return Record(
        anchor=anchor,
        offered=shape(row["offered"]),
        fix=fix,
        replaces=tuple(json.loads(row["replaces"])),
        version=version,
        **{name: row[name] for name in ("id", "kind", "evidence", "verdict", "reviewer", "browser", "time")},
    )


def _unguarded(name: str, known: Container[str]) -> str:
    """Schema 1 took the apostrophe that our CSV puts before `+cat` as part of the name."""
    bare = re.sub(r"^'(?=['\s]*[-+=@])", "", name)
    return bare if name not in known and bare in known else name
