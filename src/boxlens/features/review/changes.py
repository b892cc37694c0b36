"""Decisions in words, and the change list."""

from collections.abc import Iterator
from dataclasses import dataclass

from boxlens.features.review.decision_log import Decision, DecisionLog, Entry
from boxlens.features.review.suspects import Shape, Verdict
from boxlens.io.writers.labels import tidy
from boxlens.io.writers.predictions import csv_bytes

_CORNERS = ("x1", "y1", "x2", "y2")
_COLUMNS = (
    *("image", "id", "change", "status"),
    *(f"{when}_{name}" for when in ("old", "new") for name in ("label", *_CORNERS)),
    *("verdict", "suspected", "evidence", "reviewer", "time"),
)


@dataclass(frozen=True)
class Change:
    """One line of the change list."""

    decision: Decision
    old: Shape | None
    status: str
    entry: Entry | None
    """None where the label has changed, so that the queue cannot show it."""


def change_of(old: Shape | None, decision: Decision) -> str:
    new = decision.fix
    if decision.verdict != Verdict.LABEL_WRONG or old == new:
        return "none"
    if old is None or new is None:
        return "added" if new else "deleted"
    return " and ".join(word for word, a, b in (("class", old.name, new.name), ("box", old.box, new.box)) if a != b)


def in_words(old: Shape | None, decision: Decision) -> str:
    if decision.verdict in (Verdict.UNSURE, Verdict.OPEN):
        return "unsure" if decision.verdict == Verdict.UNSURE else "sent for review"
    before, after = (f"“{shape.name}”" if shape else "" for shape in (old, decision.fix))
    return {
        "none": f"kept {before} as it is" if old else "added nothing",
        "added": f"added {after}",
        "deleted": f"deleted {before}",
        "class": f"changed {before} to {after}",
        "box": f"moved the box of {before}",
        "class and box": f"changed {before} to {after} and moved its box",
    }[change_of(old, decision)]


def status_of(entry: Entry, decision: Decision) -> str:
    if decision in entry.overruled:
        return "overruled"
    if entry.in_conflict:
        return "conflict"
    return "applied" if decision is entry.outcome and decision.verdict == Verdict.LABEL_WRONG else "noted"


def standing(log: DecisionLog) -> list[tuple[Entry, Decision]]:
    """Every answer that its reviewer has not taken back, overruled or not. Oldest first."""
    pairs = ((entry, each) for entry in log.decided.values() for each in (*entry.decisions, *entry.overruled))
    return sorted(pairs, key=lambda pair: pair[1].id)


def changes(log: DecisionLog) -> list[Change]:
    """Every decision that stands, whether or not it changes a label or still has one. Oldest first."""
    found = [
        Change(decision, log.task.label(decision.suspect.label), status_of(entry, decision), entry)
        for entry, decision in standing(log)
    ]
    found += [Change(each.decision, each.old, each.obstacle.value, None) for each in log.unplaced]
    return sorted(found, key=lambda change: change.decision.id)


def change_list(log: DecisionLog) -> bytes:
    """`changes` as a CSV file."""
    task = log.task

    def cells(shape: Shape | None) -> Iterator[str | float | None]:
        yield from (shape.name, *(tidy(float(corner)) for corner in shape.box)) if shape else [None] * 5

    def row(change: Change) -> list[str | float | None]:
        decision, suspect = change.decision, change.decision.suspect
        index = task.index_of(suspect.label)
        name = None if index is None else f"G{task.labels.boxes.number[index]}"
        return [
            *(suspect.image.name, name, change_of(change.old, decision), change.status),
            *(*cells(change.old), *cells(decision.fix)),
            *(decision.verdict, suspect.kind, suspect.evidence, decision.reviewer.name, decision.time),
        ]

    return csv_bytes(_COLUMNS, map(row, changes(log)))
