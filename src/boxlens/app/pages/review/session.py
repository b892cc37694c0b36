"""One browser's place in a review. The suspect and the filters are keys of the page's address."""

from dataclasses import dataclass
from functools import cached_property

import streamlit as st

from boxlens.app.state.review import SELECTION, LiveLog
from boxlens.app.state.view import View
from boxlens.core.class_settings import mapped_name
from boxlens.features.review.decision_log import DecisionLog
from boxlens.features.review.download import SourceWatcher
from boxlens.features.review.edits import id_of, subject_named
from boxlens.features.review.slicing import SuspectsInSlice
from boxlens.features.review.suspects import Subject, Suspect, SuspectKind
from boxlens.features.review.task import ReviewTask

QUEUE = "Queue"
ALL, EVERY_LABEL, CONFLICTS, UNSURE = "all", "every", "conflicts", "unsure"
_FILTERS = (SELECTION, EVERY_LABEL, CONFLICTS, UNSURE, *(kind.value for kind in SuspectKind))


def ref_of(task: ReviewTask, suspect: Suspect) -> str:
    """How the address names it, as in horse.jpg:G3."""
    return f"{suspect.image.name}:{id_of(task, suspect.subject)}"


def filter_of(view: View) -> str:
    return view.place.choice("only", _FILTERS, ALL)


@dataclass(eq=False)
class ReviewSession:
    live: LiveLog
    is_private: bool
    """For the samples and for typed boxes, which strangers have in common."""
    class_name: str | None
    """The class filter that the shown suspect was chosen under."""
    acknowledged: str | None = None
    """The browser's last message."""

    @property
    def log(self) -> DecisionLog:
        return self.live.shown

    @property
    def task(self) -> ReviewTask:
        return self.log.task

    @cached_property
    def source(self) -> SourceWatcher:
        return SourceWatcher(self.task)

    def subject_at(self, ref: str | None) -> Subject | None:
        name, _, label_id = (ref or "").rpartition(":")
        image = self.task.open_image(name)
        entry = self.log.entry(subject_named(self.task, image, label_id)) if image else None
        return entry.suspect.subject if entry else None

    def shown(self, view: View) -> Subject | None:
        """None stands for the first that is open, and for the summary when none is."""
        return self.subject_at(view.place.get("suspect"))

    def show(self, view: View, subject: Subject | None) -> None:
        entry = self.log.entry(subject)
        view.place.set(suspect=entry and ref_of(self.task, entry.suspect))

    def queue(self, view: View) -> list[Suspect]:
        """Under the filters, and with the shown suspect in any case. The chosen classes have mapped names."""
        only, image, shown = filter_of(view), view.place.get("on"), self.shown(view)
        classes = {view.class_name} if view.class_name else set(view.settings.classes)
        in_slice = SuspectsInSlice(view.before_nms) if view.settings.where else None

        def is_wanted(suspect: Suspect) -> bool:
            if image not in (None, suspect.image.name) or (in_slice and suspect not in in_slice):
                return False
            if classes and classes.isdisjoint(
                mapped_name(shape.name, self.task.renames)
                for shape in (self.task.label(suspect.label), suspect.offered)
                if shape
            ):
                return False
            if only in (CONFLICTS, UNSURE):
                return self.is_open(view, suspect.subject)
            return only in (ALL, EVERY_LABEL, suspect.kind)

        if only == ALL and not (image or classes or in_slice):
            return self.log.queue
        pool = self.task.every_label if only == EVERY_LABEL else self.log.queue
        if only == SELECTION:
            subjects = dict.fromkeys([*self.live.selection, shown])
            return [entry.suspect for entry in map(self.log.entry, subjects) if entry]
        if only in (CONFLICTS, UNSURE):
            pool = [entry.suspect for entry in self.log.decided.values()]
        return [suspect for suspect in pool if is_wanted(suspect) or suspect.subject == shown]

    def is_open(self, view: View, subject: Subject) -> bool:
        """Whether it still waits for an answer. Under a filter for conflicts or unsure ones, those do."""
        entry, only = self.log.decided.get(subject), view.place.get("only")
        if only in (CONFLICTS, UNSURE):
            return bool(entry and (entry.in_conflict if only == CONFLICTS else entry.is_unsure))
        return entry is None

    def filter(self, view: View, only: SuspectKind | str | None = None, image: str | None = None) -> None:
        view.place.set(only=None if only == ALL else only, on=image, suspect=None)
        view.navigation.tabs["review"] = QUEUE

    def go_to(self, view: View, subject: Subject) -> None:
        self.filter(view)
        self.show(view, subject)
        self.class_name = view.class_name


def current_session(view: View) -> ReviewSession:
    """Raises `DatabaseLockedError` only where there is no earlier reading of the decisions to show."""
    live = view.decisions()
    session: ReviewSession | None = st.session_state.get("review-session")
    if not session or session.live is not live:
        session = st.session_state["review-session"] = ReviewSession(live, view.has_private_review, view.class_name)
    return session
