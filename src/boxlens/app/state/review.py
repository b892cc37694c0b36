"""The decisions on the open labels, as one browser tab has read them."""

import hashlib
import threading
from dataclasses import dataclass, field

from boxlens.app.server import launch
from boxlens.app.server.visitors import visitor
from boxlens.engine.evaluator import Evaluator
from boxlens.features.review.corrections import corrected_evaluator
from boxlens.features.review.database import DatabaseLockedError
from boxlens.features.review.decision_log import DecisionLog
from boxlens.features.review.store import Store
from boxlens.features.review.suspects import Subject
from boxlens.features.review.task import ReviewTask

SELECTION = "selection"
"""The filter of Review's queue for what this tab last sent from Explore."""


def browser_id() -> str:
    """The cookie itself opens this browser's upload, so it is not stored."""
    return hashlib.sha256(visitor().encode()).hexdigest()[:16]


def store() -> Store:
    return Store(launch.current.data_dir)


class LiveLog:
    """One review. Edits arrive while a page is being drawn, so the page has a reading of its own."""

    def __init__(self, task: ReviewTask, scope: str) -> None:
        self.shown = self.latest = DecisionLog(task, store(), scope)
        self.is_stale = False
        """The database was locked at the last look, so `shown` may lack the latest decisions."""
        self.selection: list[Subject] = []
        """What this tab last sent from Explore."""
        self._corrected: dict[Evaluator, tuple[DecisionLog, Evaluator]] = {}
        self.writing = threading.Lock()
        """Keeps edits in order when a browser has given up waiting, and sends them again."""

    def read(self) -> DecisionLog:
        self.latest = log = self.latest.refreshed()
        return log

    def corrected(self, evaluator: Evaluator) -> Evaluator:
        """That of one of the task's runs, with the fixes that are shown."""
        if self._corrected.get(evaluator, [None])[0] is not self.shown:
            self._corrected[evaluator] = self.shown, corrected_evaluator(self.shown, evaluator)
        return self._corrected[evaluator][1]

    def show_latest(self) -> None:
        try:
            self.shown, self.is_stale = self.read(), False
        except DatabaseLockedError:
            self.shown, self.is_stale = self.latest, True


@dataclass(eq=False)
class ReviewState:
    _logs: dict[ReviewTask, LiveLog] = field(default_factory=dict)
    _current: set[ReviewTask] = field(default_factory=set)

    def log_of(self, task: ReviewTask, is_private: bool) -> LiveLog:
        """Raises `DatabaseLockedError` only where there is no earlier reading to show."""
        if task not in self._logs:
            self._logs[task] = LiveLog(task, browser_id() if is_private else "")
        elif task not in self._current:
            self._logs[task].show_latest()
        self._current.add(task)
        return self._logs[task]

    def expire(self) -> None:
        """Each log is read again when it is next asked for. Those that nothing has asked for are let go."""
        if self._current:
            self._logs = {task: log for task, log in self._logs.items() if task in self._current}
        self._current = set()
