"""Which review a set of labels belongs to.

A review is a family of versions, each a state in which the labels were seen. Labels that are not known exactly join
the review of the closest version. Two versions that are opened side by side are two sets, so their review splits.
"""

import sqlite3
from dataclasses import dataclass

import msgspec
import numpy as np

from boxlens.features.review.database import as_json
from boxlens.features.review.fingerprint import Fingerprint, Likeness, Summary, likeness

# A version that is this many times closer to the other open set is that set's past, and no common ancestor.
_MUCH_CLOSER = 4
# A large set's keys take megabytes, so they are stored again only once this share of them differs.
_LARGE_SET, _DRIFT = 20_000, 0.05

REVIEW_DECISIONS = """
    SELECT id FROM decisions WHERE version IN (SELECT id FROM versions WHERE review = :review)
    UNION SELECT decision FROM inherited WHERE review = :review
"""
"""The ids of the decisions that a review shows."""


@dataclass(frozen=True)
class Version:
    id: int
    review: int


class Versions:
    """The versions of one scope, within one transaction."""

    def __init__(self, database: sqlite3.Connection, scope: str) -> None:
        self._database, self._scope = database, scope

    def find(self, labels: Fingerprint) -> Version | None:
        query = "SELECT id, review FROM versions WHERE scope = ? AND digest = ?"
        row = self._database.execute(query, (self._scope, labels.digest)).fetchone()
        return Version(*row) if row else None

    def count(self) -> int:
        query = "SELECT count(*) FROM versions WHERE scope = ?"
        return int(self._database.execute(query, (self._scope,)).fetchone()[0])

    def is_recorded(self, labels: Fingerprint, other_set: Fingerprint | None) -> bool:
        """Whether `record` would change nothing."""
        found = [self.find(each) for each in (labels, other_set) if each]
        return len({version.review for version in found if version}) == len(found)

    def relatives(self, labels: Fingerprint, other_set: Fingerprint | None) -> list[tuple[Version, Likeness]]:
        """Earlier versions of these labels: those at the same path first, then the closest, then the latest."""
        query = "SELECT * FROM versions WHERE scope = ? AND written_keys IS NOT NULL ORDER BY id DESC"
        found = []
        for row in self._database.execute(query, (self._scope,)):
            keys = (np.frombuffer(row[column], "<u8") for column in ("written_keys", "pixel_keys"))
            stored = Fingerprint(row["digest"], msgspec.json.decode(row["summary"], type=Summary), *keys)
            if (ours := likeness(labels, stored)) and not (other_set and _is_theirs(ours, other_set, stored)):
                found.append((Version(row["id"], row["review"]), ours))
        return sorted(found, key=lambda pair: (not pair[1].same_location, pair[1].differences))

    def record(self, labels: Fingerprint, other_set: Fingerprint | None, starts_review: bool = False) -> Version:
        """Stores both sets, if they are new, and sees that they are in different reviews."""
        own = self.find(labels) or self._add(labels, [] if starts_review else self.relatives(labels, other_set))
        if not other_set:
            return own
        other = self.find(other_set) or self._add(other_set, self.relatives(other_set, labels))
        for version, fingerprint in ((own, labels), (other, other_set)):
            self._store_keys(version, fingerprint)
        if own.review != other.review:
            return own
        self._split(max(own, other, key=lambda version: version.id))
        return Version(own.id, own.id) if own.id > other.id else own

    def _add(self, labels: Fingerprint, relatives: list[tuple[Version, Likeness]]) -> Version:
        sources = _on_separate_images(relatives)
        parent = sources[0] if len(sources) == 1 else None
        cursor = self._database.execute(
            "INSERT INTO versions (scope, digest, parent, summary) VALUES (?, ?, ?, ?)",
            (self._scope, labels.digest, parent and parent.id, as_json(labels.summary)),
        )
        new_id = cursor.lastrowid or 0
        version = Version(new_id, parent.review if parent else new_id)
        self._database.execute("UPDATE versions SET review = ? WHERE id = ?", (version.review, new_id))
        size = len(labels.written_keys)
        if not parent or size < _LARGE_SET or not 0 < relatives[0][1].differences < _DRIFT * size:
            self._store_keys(version, labels)
        for source in () if parent else sources:
            statement = f"INSERT OR IGNORE INTO inherited SELECT :heir, id FROM ({REVIEW_DECISIONS})"
            self._database.execute(statement, {"heir": new_id, "review": source.review})
        return version

    def _store_keys(self, version: Version, labels: Fingerprint) -> None:
        self._database.execute(
            "UPDATE versions SET written_keys = ?, pixel_keys = ? WHERE id = ? AND written_keys IS NULL",
            (*(keys.astype("<u8").tobytes() for keys in (labels.written_keys, labels.pixel_keys)), version.id),
        )

    def _split(self, version: Version) -> None:
        """It and its descendants become a review of their own, with the decisions made so far on its ancestors."""
        names = {"id": version.id, "review": version.review}
        self._database.execute(
            f"""WITH RECURSIVE ancestors(id) AS (
                SELECT parent FROM versions WHERE id = :id UNION SELECT parent FROM versions JOIN ancestors USING (id)
            )
            INSERT OR IGNORE INTO inherited
            SELECT :id, id FROM decisions WHERE version IN ancestors AND id IN ({REVIEW_DECISIONS})
            UNION SELECT :id, decision FROM inherited WHERE review = :review""",
            names,
        )
        self._database.execute(
            """WITH RECURSIVE branch(id) AS (
                SELECT :id UNION SELECT versions.id FROM versions JOIN branch ON parent = branch.id
            )
            UPDATE versions SET review = :id WHERE id IN branch AND review = :review""",
            names,
        )


def _is_theirs(ours: Likeness, other_set: Fingerprint, stored: Fingerprint) -> bool:
    if not (theirs := likeness(other_set, stored)):
        return False
    if ours.same_location != theirs.same_location:
        return theirs.same_location or stored.digest == other_set.digest
    return _MUCH_CLOSER * theirs.differences <= ours.differences


def _on_separate_images(relatives: list[tuple[Version, Likeness]]) -> list[Version]:
    """The closest relative. Labels that were merged from several reviewed sets have one for each."""
    chosen: list[tuple[Version, Likeness]] = []
    for version, alike in relatives:
        if not any(version.review == each.review or np.isin(alike.images, its.images).any() for each, its in chosen):
            chosen.append((version, alike))
    return [version for version, _ in chosen]
