"""What the keys and buttons of the queue do."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from boxlens.app.pages.review.session import ReviewSession
from boxlens.app.state.view import View
from boxlens.core import geometry
from boxlens.core.errors import InputError
from boxlens.core.names import folded
from boxlens.features.review.changes import in_words
from boxlens.features.review.decision_log import Entry
from boxlens.features.review.shape import Shape
from boxlens.features.review.suspects import Suspect, SuspectKind, Verdict
from boxlens.io.raw_annotations import clean_name

_LONGEST_NAME = 100


def act(session: ReviewSession, view: View, message: Mapping[str, Any]) -> None:
    """Keys do nothing while an action waits to be saved: they would answer suspects that nobody has seen."""
    if session.unsaved:
        return
    session.name, session.feedback = str(message["reviewer"])[:_LONGEST_NAME], ("", False)
    entry = session.shown if message["screen"] == session.serial else None
    session.attempt(partial(_act, session, view, message, entry, is_new=session.draft is not None))


def _act(session: ReviewSession, view: View, message: Mapping[str, Any], entry: Entry | None, is_new: bool) -> None:
    """`entry` is what was on the screen, and `is_new` whether that was a box being added."""
    action, request = message["action"], str(message["serial"])
    if action in ("next", "back"):
        _step(session, view, 1 if action == "next" else -1)
    elif action == "undo":
        _undo(session, request)
    elif action == "hello":
        pass
    elif entry is None:
        raise InputError("The page was out of date, so that was not saved. Please answer again.")
    elif action == "add":
        shape = _shape(session, entry, message["fix"])
        evidence = "Drag it onto the object, and name it."
        session.draft = Suspect(SuspectKind.DRAWN, entry.suspect.image, None, shape, evidence)
    else:
        fix = _shape(session, entry, message["fix"])
        _decide(session, view, entry, Verdict(action), fix, bool(message["settles"]), is_new, request)


def _step(session: ReviewSession, view: View, by: int) -> None:
    subjects = [suspect.subject for suspect in session.queue(view)]
    if subjects and not session.draft:
        place = subjects.index(session.subject) + by if session.subject in subjects else min(by, 0)
        session.subject = subjects[place % len(subjects)]
    session.draft = None


def _undo(session: ReviewSession, request: str) -> None:
    # An out-of-date log would name an earlier decision as the latest.
    session.read_log()
    undone = session.log.undo(session.reviewer, request)
    session.refresh()
    if undone is None:
        session.feedback = "You have nothing to undo.", False
        return
    session.subject = undone.subject
    session.draft = None
    session.feedback = f"Undone: {in_words(undone.label, undone.decision)}.", False


def _decide(
    session: ReviewSession,
    view: View,
    entry: Entry,
    verdict: Verdict,
    fix: Shape | None,
    settles: bool,
    is_new: bool,
    request: str,
) -> None:
    label = session.task.label(entry.suspect.label)
    if verdict == Verdict.LABEL_WRONG and fix == label:
        raise InputError("That would change nothing. Drag the box, choose a class, or delete the label.")
    if is_new:
        if verdict != Verdict.LABEL_WRONG:
            session.draft = None
            return
        entry = Entry(Suspect(SuspectKind.DRAWN, entry.suspect.image, None, fix, "Drawn by a reviewer."))
    saved = session.log.decide(entry, verdict, fix, session.reviewer, settles, request)
    session.draft = None
    session.refresh()
    subject = session.log.subject_of(saved.suspect)
    session.feedback = f"Saved: {in_words(label, saved)} on {entry.suspect.image.name}.", False
    in_conflict = (now := session.log.entry(subject)) and now.in_conflict
    if in_conflict:
        session.feedback = f"Your answer on {entry.suspect.image.name} is saved, but differs from another.", False
    # A new conflict stays on the screen. One that was already seen can be left to somebody else.
    if in_conflict and not entry.in_conflict:
        session.subject = subject
    elif not is_new:
        session.subject = session.next_open(session.queue(view))


def _shape(session: ReviewSession, entry: Entry, sent: Mapping[str, Any] | None) -> Shape | None:
    """A box that is new is cut at the edge of the image. The label's own stays exactly as it is."""
    if sent is None:
        return None
    label, size, name = session.task.label(entry.suspect.label), entry.suspect.image.size, clean_name(sent["name"])
    box = np.array(sent["box"], float).reshape(4)
    # A typed "Cat" means the "cat" that there is.
    if name not in (classes := session.task.labels.classes):
        name = next((known for known in classes if folded(known) == folded(name)), name)
    if not name:
        raise InputError("That class has no name, so it was not saved.")
    if label and tuple(box) == label.box:
        return Shape(name, label.box)
    box = np.clip(box, 0, np.tile(size, 2) if size else np.inf).round(9)
    if not (np.isfinite(box).all() and geometry.area(box) > 0):
        raise InputError("That box has no area inside the image, so it was not saved.")
    return Shape(name, tuple(box.tolist()))
