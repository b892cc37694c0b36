"""One browser's place in a review."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import streamlit as st

from boxlens.app.server import launch
from boxlens.app.server.visitors import visitor
from boxlens.app.state.view import View
from boxlens.core.class_settings import mapped_name, renames_of
from boxlens.core.errors import InputError
from boxlens.engine.evaluator import Evaluator
from boxlens.features.review.corrections import fixes_of
from boxlens.features.review.database import DatabaseLockedError
from boxlens.features.review.decision_log import DecisionLog, Entry, Reviewer
from boxlens.features.review.download import SourceWatcher
from boxlens.features.review.store import Store
from boxlens.features.review.suspects import Subject, Suspect, SuspectKind
from boxlens.features.review.task import ReviewTask
from boxlens.io.loading import Run

QUEUE = "Queue"
ALL, EVERY_LABEL, CONFLICTS, UNSURE = "all", "every", "conflicts", "unsure"
NOT_SAVED = "Not saved yet: another program has locked the decisions. Trying again; keep this page open."


def _task(first: Evaluator, runs: tuple[tuple[str, Run], ...], iou: float | None) -> ReviewTask:
    return ReviewTask(dict(runs), iou)


def task_of(view: View) -> ReviewTask:
    """The shown run alone if it is a second set of labels, and otherwise all the runs that have scores."""
    runs, shown = view.workspace.runs, view.workspace.runs[view.run]
    used = {name: run for name, run in runs.items() if run.has_scores} if shown.has_scores else {view.run: shown}
    first = next(iter(used.values())).evaluator
    return first.recent(4, _task, tuple(used.items()), None if shown.has_scores else view.settings.iou)


@dataclass(eq=False)
class ReviewSession:
    task: ReviewTask
    is_private: bool
    """For the samples and for typed boxes, which strangers have in common."""
    name: str = ""
    log: DecisionLog = field(init=False)
    is_stale: bool = False
    """The database was locked at the last look, so `log` may lack the latest decisions."""
    unsaved: Callable[[], None] | None = None
    """An action that a lock has held up. It is tried again, and no other is taken before it."""
    subject: Subject | None = None
    """None shows the first that is open, and the summary when none is."""
    only: SuspectKind | str | None = None
    image: str | None = None
    class_name: str | None = None
    """The class filter that `subject` was chosen under."""
    shown: Entry | None = None
    """What was on the screen, and so what a decision answers."""
    serial: int = 0
    feedback: tuple[str, bool] = ("", False)
    """What the last action did, and whether it failed."""
    draft: Suspect | None = None
    """A box that is being added. It is stored only when it is saved, and `subject` stays where it was."""

    @property
    def reviewer(self) -> Reviewer:
        return Reviewer(self.name, self._browser)

    @cached_property
    def _browser(self) -> str:
        # The cookie itself opens this browser's upload, so it is not stored.
        return hashlib.sha256(visitor().encode()).hexdigest()[:16]

    def fixes_to(self, view: View) -> int:
        """As of the last look at the review."""
        return len(fixes_of(self.log)) if view.as_read.data in self.task.runs.values() else 0

    @cached_property
    def source(self) -> SourceWatcher:
        return SourceWatcher(self.task)

    def read_log(self) -> None:
        self.log = DecisionLog(self.task, Store(launch.current.data_dir), self._browser if self.is_private else "")

    def refresh(self) -> None:
        """Under a lock, what was last read stays on the page."""
        try:
            self.read_log()
            self.is_stale = False
        except DatabaseLockedError:
            self.is_stale = True

    def attempt(self, action: Callable[[], None]) -> None:
        """Runs an action that writes once. It says in `feedback` what went wrong, and is kept if a lock stopped it."""
        try:
            action()
            self.unsaved = None
        except DatabaseLockedError:
            self.unsaved, self.feedback = action, (NOT_SAVED, True)
        except InputError as error:
            self.unsaved, self.feedback = None, (str(error), True)

    def queue(self, view: View) -> list[Suspect]:
        """Under the filters, and with the shown suspect in any case. The class filter has a mapped name."""
        class_name, renames = view.class_name, renames_of(view.settings.class_map)

        def is_wanted(suspect: Suspect) -> bool:
            if self.image not in (None, suspect.image.name):
                return False
            if class_name and class_name not in (
                mapped_name(shape.name, renames) for shape in (self.task.label(suspect.label), suspect.offered) if shape
            ):
                return False
            if self.only in (CONFLICTS, UNSURE):
                return (entry := self.log.decided.get(suspect.subject)) is not None and self.is_open(entry)
            return self.only in (None, EVERY_LABEL, suspect.kind)

        if (self.image, class_name, self.only) == (None, None, None):
            return self.log.queue
        pool = self.task.every_label if self.only == EVERY_LABEL else self.log.queue
        if self.only in (CONFLICTS, UNSURE):
            pool = [entry.suspect for entry in self.log.decided.values()]
        return [suspect for suspect in pool if is_wanted(suspect) or suspect.subject == self.subject]

    def is_open(self, entry: Entry | None) -> bool:
        """Whether it still waits for an answer. Under a filter for conflicts or unsure ones, those do."""
        if self.only in (CONFLICTS, UNSURE):
            return bool(entry and (entry.in_conflict if self.only == CONFLICTS else entry.is_unsure))
        return entry is None or not entry.decisions

    def next_open(self, queue: list[Suspect]) -> Subject | None:
        """After the shown one, and round to the top."""
        subjects = [suspect.subject for suspect in queue]
        start = subjects.index(self.subject) + 1 if self.subject in subjects else 0
        waiting = (each for each in subjects[start:] + subjects[:start] if self.is_open(self.log.decided.get(each)))
        return next(waiting, None)

    def filter(self, view: View, only: SuspectKind | str | None = None, image: str | None = None) -> None:
        self.only, self.image, self.subject, self.draft = only, image, None, None
        self.feedback = self.feedback if self.unsaved else ("", False)
        view.navigation.tabs["review"] = QUEUE

    def go_to(self, view: View, subject: Subject) -> None:
        self.filter(view)
        self.subject, self.class_name = subject, view.class_name


def current_session(view: View) -> ReviewSession:
    """Raises `DatabaseLockedError` only where there is no earlier reading of the decisions to show."""
    task = task_of(view)
    before: ReviewSession | None = st.session_state.get("review-session")
    if before and before.task is task:
        before.refresh()
        return before
    is_private = view.workspace.is_samples or task.labels.source.arrays is not None
    session = ReviewSession(task, is_private, before.name if before else "")
    session.read_log()
    if before and (action := before.unsaved):
        # It belongs to the labels that were open before, but must still be saved.
        def finish() -> None:
            action()
            session.feedback = before.feedback

        session.unsaved, session.feedback = finish, before.feedback
    st.session_state["review-session"] = session
    return session
