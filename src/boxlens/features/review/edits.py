"""What a browser asks to have decided. It may arrive late, twice, or at a server that has started again meanwhile."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from boxlens.core import geometry
from boxlens.core.images import ImageInfo
from boxlens.core.names import folded
from boxlens.features.review.changes import in_words
from boxlens.features.review.decision_log import Decision, DecisionLog, Entry, Reviewer
from boxlens.features.review.shape import Shape
from boxlens.features.review.suspects import Addition, Subject, Suspect, SuspectKind, Verdict
from boxlens.features.review.task import ReviewTask
from boxlens.io.raw_annotations import clean_name

_LONGEST_NAME = 100
_Short = Annotated[str, Meta(max_length=_LONGEST_NAME)]
_Id = Annotated[str, Meta(min_length=1, max_length=64)]
_LABEL_ID = "G"


class _RefusedError(Exception):
    """Sending it again would not help."""


class Edit(Struct, frozen=True, tag="edit"):
    id: _Id
    reviewer: _Short
    image: str
    label: _Id
    """As `id_of` gives it. An id that is not known yet adds a box."""
    original: Shape
    """The label as its file has it, or the box as it was first offered or drawn."""
    verdict: Verdict
    fix: Shape | None = None
    settles: bool = False
    seen: int = 0
    """The id of the latest decision that the browser knew of."""
    prediction: _Id | None = None
    """The id of the prediction that an added box was taken from."""


class Undo(Struct, frozen=True, tag="undo"):
    id: _Id
    reviewer: _Short
    undoes: _Id


class Receipt(Struct, frozen=True, rename="camel"):
    id: str
    text: str
    is_refused: bool = False
    in_conflict: bool = False


def id_of(task: ReviewTask, subject: Subject) -> str:
    """Among the labels of one image: G3 for one from the files, and other text for one that they lack."""
    return f"{_LABEL_ID}{task.labels.boxes.number[task.index_of(subject)]}" if isinstance(subject, int) else subject[1]


def subject_named(task: ReviewTask, image: ImageInfo, label_id: str) -> Subject | None:
    """The reverse of `id_of`."""
    if not label_id.startswith(_LABEL_ID):
        return image.name, label_id
    return next((row for row in task.rows_on(image) if id_of(task, row) == label_id), None)


def saved(log: DecisionLog, edit: Edit | Undo, browser: str) -> tuple[Receipt, DecisionLog]:
    """Stores the edit, unless that was done before, and returns the log that holds it.

    Raises:
        InputError: The store cannot be used just now, so the edit must be sent again.
    """
    reviewer = Reviewer(edit.reviewer, browser)
    if isinstance(edit, Undo):
        step = log.undo(reviewer, edit.id, edit.undoes)
        if not step and log.holds(edit.undoes):
            return Receipt(edit.id, "Not undone: somebody has overruled that decision.", is_refused=True), log
        text = f"Undone: {_in_words(step.label, step.before, step.decision)}." if step else "Undone."
        return Receipt(edit.id, text), log.refreshed()
    try:
        entry, verdict = _entry(log, edit), edit.verdict
        image, label = entry.suspect.image, log.task.label(entry.suspect.label)
        fix = edit.fix and _checked(log.task, image, edit.fix, label)
    except _RefusedError as error:
        return Receipt(edit.id, f"Not saved. {error}", is_refused=True), log
    # A label that is back where it was is right, and so is an image whose added box is deleted again.
    if verdict == Verdict.LABEL_WRONG and fix == label:
        verdict = Verdict.LABEL_RIGHT
    decision = log.decide(entry, verdict, fix, reviewer, edit.settles, edit.id, edit.seen)
    log = log.refreshed()
    if (now := log.entry(entry.suspect.subject)) and now.in_conflict:
        return Receipt(
            edit.id, f"Your answer on {image.name} is saved, but differs from another.", in_conflict=True
        ), log
    return Receipt(edit.id, f"Saved: {_in_words(label, entry.outcome, decision)} on {image.name}."), log


def _in_words(label: Shape | None, before: Decision | None, decision: Decision) -> str:
    """What this one step did. A label that was fixed or added before is spoken of as it was then."""
    if not (before and before.fix) or decision.verdict == Verdict.UNSURE:
        return in_words(label, decision)
    after = decision.fix if decision.verdict == Verdict.LABEL_WRONG else label
    if after == before.fix:
        return in_words(label, decision)
    return in_words(before.fix, replace(decision, verdict=Verdict.LABEL_WRONG, fix=after))


def _entry(log: DecisionLog, edit: Edit) -> Entry:
    task = log.task
    if not (image := task.open_image(edit.image)):
        raise _RefusedError(f"The image {edit.image} is no longer open.")
    subject = subject_named(task, image, edit.label)
    if isinstance(subject, tuple):
        if known := log.entry(subject):
            return known
        evidence = f"Taken from the prediction {edit.prediction}." if edit.prediction else "Drawn by a reviewer."
        offered = _checked(task, image, edit.original, None)
        return Entry(Suspect(SuspectKind.DRAWN, image, None, offered, evidence, addition=Addition(edit.label)))
    # The files may have been edited while the browser held this, and then a number may mean another label.
    if task.label(subject) != edit.original:
        subject = next((row for row in task.rows_on(image) if task.label(row) == edit.original), None)
    if not (entry := log.entry(subject)):
        raise _RefusedError(f"The label “{edit.original.name}” on {image.name} has changed in the source.")
    return entry


def _checked(task: ReviewTask, image: ImageInfo, shape: Shape, label: Shape | None) -> Shape:
    """An upright box that is new is cut at the edge of the image. The label's own stays exactly as it is."""
    name, classes = clean_name(shape.name), task.labels.classes
    # A typed "Cat" means the "cat" that there is.
    if name not in classes:
        name = next((known for known in classes if folded(known) == folded(name)), name)
    if not name or (len(name) > _LONGEST_NAME and name not in classes):
        raise _RefusedError(f"A class needs a name of 1 to {_LONGEST_NAME} characters.")
    if shape.corners is not None and len(shape.corners) != 4:
        raise _RefusedError("A rotated box needs four corners.")
    if label and shape.lies_on(label):
        return replace(label, name=name, crowd=shape.crowd)
    points = np.array(shape.points).round(9)
    box = np.concatenate([points.min(axis=0), points.max(axis=0)])
    inside = np.clip(box, 0, np.tile(image.size, 2) if image.size else np.inf)
    if not (np.isfinite(points).all() and geometry.area(inside) > 0 and shape.area > 0):
        raise _RefusedError(f"The box of “{name}” has no area inside {image.name}.")
    if shape.corners is None:
        return Shape(name, tuple(inside.tolist()), None, shape.crowd)
    return Shape(name, tuple(box.tolist()), tuple(map(tuple, points.tolist())), shape.crowd)
