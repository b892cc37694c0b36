"""Decisions in words, and the change list."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from boxlens.features.review.corrections import mask_after
from boxlens.features.review.decision_log import Decision, DecisionLog, Entry
from boxlens.features.review.shape import Shape
from boxlens.features.review.suspects import Verdict
from boxlens.features.review.task import ReviewTask
from boxlens.io.writers.labels import tidy
from boxlens.io.writers.masks import usable_mask
from boxlens.io.writers.predictions import csv_bytes

_CORNERS = ("x1", "y1", "x2", "y2")
_COLUMNS = (
    *("image", "id", "change", "status"),
    *(f"{when}_{name}" for when in ("old", "new") for name in ("label", *_CORNERS)),
    *("verdict", "suspected", "evidence", "reviewer", "time"),
)
_FURTHER_COLUMNS: dict[str, Callable[[Shape], str | int]] = {
    "crowd": lambda shape: int(shape.crowd),
    "corners": lambda shape: " ".join(str(tidy(number)) for point in shape.corners or () for number in point),
}
"""Each is in the list only if some row needs it."""


@dataclass(frozen=True)
class Change:
    """One line of the change list."""

    decision: Decision
    old: Shape | None
    status: str
    entry: Entry | None
    """None where the label has changed, so that the queue cannot show it."""


def change_of(old: Shape | None, decision: Decision) -> str:
    """One of "none", "added" and "deleted"; or those of "class", "box" and "crowd" that differ, joined by "and"."""
    new = decision.fix
    if decision.verdict != Verdict.LABEL_WRONG or old == new:
        return "none"
    if old is None or new is None:
        return "added" if new else "deleted"
    differs = {"class": old.name != new.name, "box": not old.lies_on(new), "crowd": old.crowd != new.crowd}
    return " and ".join(word for word in differs if differs[word])


def in_words(old: Shape | None, decision: Decision) -> str:
    if decision.verdict in (Verdict.UNSURE, Verdict.OPEN):
        return "unsure" if decision.verdict == Verdict.UNSURE else "sent for review"
    new = decision.fix
    if decision.verdict != Verdict.LABEL_WRONG or old == new:
        return f"kept “{old.name}” as it is" if old else "added nothing"
    if old and new:
        return _edit_in_words(old, new)
    return f"added “{new.name}”{' as a crowd' * new.crowd}" if new else f"deleted “{old and old.name}”"


def _edit_in_words(old: Shape, new: Shape) -> str:
    parts = [f"changed “{old.name}” to “{new.name}”"] if old.name != new.name else []
    if not old.lies_on(new):
        verb = "turned" if new.is_turned_from(old) else "moved"
        parts.append(f"{verb} its box" if parts else f"{verb} the box of “{old.name}”")
    if old.crowd != new.crowd:
        parts.append(f"marked {'it' if parts else f'“{old.name}”'} as {'a crowd' if new.crowd else 'one object'}")
    return " and ".join(parts)


def mask_change(task: ReviewTask, decision: Decision) -> str:
    """For a new box on a label that has a mask: "moved" if the mask follows it, and otherwise "redraw"."""
    boxes, fix, old = task.labels.boxes, decision.fix, task.label(decision.suspect.label)
    index = task.index_of(decision.suspect.label)
    if (
        index is None
        or boxes.mask is None
        or not (fix and old)
        or fix.lies_on(old)
        or not usable_mask(boxes.mask[index])
    ):
        return ""
    return "redraw" if mask_after(boxes, index, fix, decision.suspect.image) is None else "moved"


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
    task, listed = log.task, changes(log)
    shapes = [shape for change in listed for shape in (change.old, change.decision.fix) if shape]
    further = {name: cell for name, cell in _FURTHER_COLUMNS.items() if any(map(cell, shapes))}
    masks = [mask_change(task, change.decision) if change.status == "applied" else "" for change in listed]
    has_masks = any(masks)

    def cells(shape: Shape | None) -> Iterator[str | float | None]:
        yield from (shape.name, *(tidy(float(corner)) for corner in shape.box)) if shape else [None] * 5

    def row(change: Change, mask: str) -> list[str | float | None]:
        decision, suspect = change.decision, change.decision.suspect
        index = task.index_of(suspect.label)
        name = None if index is None else f"G{task.labels.boxes.number[index]}"
        return [
            *(suspect.image.name, name, change_of(change.old, decision), change.status),
            *(*cells(change.old), *cells(decision.fix)),
            *(decision.verdict, suspect.kind, suspect.evidence, decision.reviewer.name, decision.time),
            *(cell(shape) if shape else None for cell in further.values() for shape in (change.old, decision.fix)),
            *[mask] * has_masks,
        ]

    header = (*_COLUMNS, *(f"{when}_{name}" for name in further for when in ("old", "new")), *["mask"] * has_masks)
    return csv_bytes(header, map(row, listed, masks))
