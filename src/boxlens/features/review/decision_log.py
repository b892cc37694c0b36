"""The queue together with what has been decided: who said what, what stands, and where reviewers differ."""

from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from boxlens.core import geometry
from boxlens.features.review.fingerprint import likeness
from boxlens.features.review.placement import Obstacle, Placement, place, unplaced
from boxlens.features.review.pooling import same_object
from boxlens.features.review.records import Record
from boxlens.features.review.store import Store
from boxlens.features.review.suspects import UNSUSPECTED, Shape, Subject, Suspect, SuspectKind, Verdict
from boxlens.features.review.task import ReviewTask

# Two people who drag a box to the same place still differ by a pixel or two.
_SAME_FIX = 0.9


@dataclass(frozen=True)
class Reviewer:
    name: str
    browser: str

    def made(self, decision: "Decision") -> bool:
        """The name tells people apart, and without one the browser."""
        other = decision.reviewer
        return other.name.strip() == self.name.strip() if other.name.strip() else other.browser == self.browser

    def may_undo(self, decision: "Decision") -> bool:
        """Anyone can type a name, so it takes the browser too."""
        return decision.reviewer.browser == self.browser and self.made(decision)


@dataclass(frozen=True)
class Decision:
    id: int
    suspect: Suspect
    verdict: Verdict
    fix: Shape | None
    """What a wrong label becomes. None deletes it."""
    reviewer: Reviewer
    time: str

    def agrees_with(self, other: "Decision") -> bool:
        if self.fix and other.fix:
            return self.fix.name == other.fix.name and bool(geometry.iou(self.fix.box, other.fix.box) >= _SAME_FIX)
        return (self.verdict, self.fix) == (other.verdict, other.fix)

    def overrules(self, replaced: "Decision") -> bool:
        return not (self.reviewer.made(replaced) or self.agrees_with(replaced) or replaced.verdict == Verdict.UNSURE)


@dataclass(frozen=True)
class Entry:
    suspect: Suspect
    decisions: Sequence[Decision] = ()
    """Those that stand, oldest first."""
    overruled: Sequence[Decision] = ()
    """Those that somebody else set aside in settling a conflict."""

    @property
    def in_conflict(self) -> bool:
        sure = [decision for decision in self.decisions if decision.verdict != Verdict.UNSURE]
        return not all(a.agrees_with(b) for a in sure for b in sure)

    @property
    def is_unsure(self) -> bool:
        return {decision.verdict for decision in self.decisions} == {Verdict.UNSURE}

    @property
    def outcome(self) -> Decision | None:
        """A sure answer outweighs an unsure one. In a conflict, nothing holds until somebody settles it."""
        if not self.decisions or self.in_conflict:
            return None
        return max(self.decisions, key=lambda decision: (decision.verdict != Verdict.UNSURE, decision.id))


@dataclass(frozen=True)
class Unplaced:
    """A decision that stands, but has no label to apply to. It is listed, and applies again if the label returns."""

    decision: Decision
    old: Shape | None
    """The label as it was when the decision was made."""
    obstacle: Obstacle


class DecisionLog:
    """As the store was when this was made. `scope` keeps a visitor's decisions from all others.

    Making one, and each method that writes, may raise `DatabaseLockedError`. A `request` names one action of one
    browser, which is stored once however often it is sent.
    """

    def __init__(self, task: ReviewTask, store: Store, scope: str = "") -> None:
        self._store, self._scope, self._records = store, scope, store.records(task, scope)
        self._build(task, place(task, self._records))

    def on(self, edited: ReviewTask) -> "DecisionLog":
        """The same decisions on the same files, which were edited and read again. For reading only."""
        log = copy(self)
        for cached in ("queue", "decided"):
            vars(log).pop(cached, None)
        is_related = likeness(edited.fingerprints[0], self.task.fingerprints[0])
        log._build(edited, place(edited, self._records) if is_related else [*map(unplaced, self._records)])
        return log

    def _build(self, task: ReviewTask, placements: Sequence[Placement]) -> None:
        self.task = task
        self.unplaced: list[Unplaced] = []
        self._suspects = task.by_subject
        self._places: dict[str, list[Suspect]] = defaultdict(list)
        self._standing: dict[Subject, list[Decision]] = defaultdict(list)
        self._overruled: dict[Subject, list[Decision]] = defaultdict(list)
        self._sent: dict[Subject, Suspect] = {}
        self._history: list[tuple[Subject | None, Decision, Shape | None]] = []
        replaced = {earlier for record in self._records for earlier in record.replaces}
        made: dict[int, Decision] = {}
        for record, placement in zip(self._records, placements, strict=True):
            suspect = Suspect(
                SuspectKind(record.kind), placement.image, placement.row, placement.offered, record.evidence
            )
            reviewer = Reviewer(record.reviewer, record.browser)
            decision = Decision(record.id, suspect, Verdict(record.verdict), placement.fix, reviewer, record.time)
            if placement.obstacle:
                if record.id not in replaced and decision.verdict != Verdict.OPEN:
                    self.unplaced.append(Unplaced(decision, placement.old, placement.obstacle))
                    self._history.append((None, decision, placement.old))
                continue
            subject, made[record.id] = self.subject_of(suspect), decision
            for earlier in filter(None, map(made.get, record.replaces)):
                if decision.overrules(earlier):
                    self._overruled[subject].append(earlier)
            if subject not in self._suspects:
                self._sent.setdefault(subject, suspect)
                if suspect.label is None:
                    self._places[suspect.image.name].append(suspect)
            if record.id not in replaced:
                self._history.append((subject, decision, placement.old))
                if decision.verdict != Verdict.OPEN:
                    self._standing[subject].append(decision)

    def subject_of(self, suspect: Suspect) -> Subject:
        """Another run draws the same missing object a little differently, and it must not be added twice."""
        if suspect.label is not None or suspect.subject in self._suspects or suspect.offered is None:
            return suspect.subject
        places = (*self.task.places.get(suspect.image.name, ()), *self._places[suspect.image.name])
        alike = [other for other in places if same_object(other.offered, suspect.offered)]
        fits = [geometry.iou(other.offered.box, suspect.offered.box) for other in alike if other.offered]
        return alike[int(np.argmax(fits))].subject if alike else suspect.subject

    @cached_property
    def queue(self) -> list[Suspect]:
        """What people sent comes first, the latest at the top; what only earlier runs doubted comes last."""
        sent = [suspect for suspect in self._sent.values() if suspect.kind == SuspectKind.SENT]
        earlier = [suspect for suspect in self._sent.values() if suspect.kind not in UNSUSPECTED]
        return [*reversed(sent), *self.task.suspects, *earlier]

    def entry(self, subject: Subject | None) -> Entry | None:
        suspect = None if subject is None else self._suspects.get(subject) or self._sent.get(subject)
        if not suspect and isinstance(subject, int):
            suspect = self.task.by_eye(subject)
        if not suspect:
            return None
        return Entry(suspect, self._standing.get(suspect.subject, ()), self._overruled.get(suspect.subject, ()))

    @cached_property
    def decided(self) -> dict[Subject, Entry]:
        return {subject: entry for subject in self._standing if (entry := self.entry(subject))}

    def decide(
        self,
        entry: Entry,
        verdict: Verdict,
        fix: Shape | None,
        reviewer: Reviewer,
        settles: bool = False,
        request: str | None = None,
    ) -> Decision:
        """`entry` is what the reviewer saw. Their own decisions in it are replaced; if this `settles` it, all."""
        replaced = tuple(old.id for old in entry.decisions if settles or reviewer.made(old))
        fix = fix if verdict == Verdict.LABEL_WRONG else None
        return self._add(entry.suspect, verdict, fix, reviewer, replaced, request)

    def send(self, suspect: Suspect, reviewer: Reviewer) -> Subject:
        if (subject := self.subject_of(suspect)) not in self._suspects and subject not in self._sent:
            self._add(suspect, Verdict.OPEN, None, reviewer, (), None)
        return subject

    def undo(
        self, reviewer: Reviewer, request: str | None = None
    ) -> tuple[Subject | None, Decision, Shape | None] | None:
        """Takes back this browser's latest decision, which brings back any that it replaced.

        Returns:
            Its subject (None if its label has changed), the decision, and the label that it was about.
        """
        for subject, decision, label in reversed(self._history):
            if reviewer.may_undo(decision):
                return (subject, decision, label) if self._store.undo(decision.id, reviewer.browser, request) else None
        return None

    def can_undo(self, reviewer: Reviewer) -> bool:
        return any(reviewer.may_undo(decision) for _, decision, _ in self._history)

    def _add(
        self,
        suspect: Suspect,
        verdict: Verdict,
        fix: Shape | None,
        reviewer: Reviewer,
        replaces: tuple[int, ...],
        request: str | None,
    ) -> Decision:
        anchor, who = self.task.index.anchor(suspect.image, suspect.label, fix), (reviewer.name, reviewer.browser)
        record = Record(anchor, suspect.kind, suspect.evidence, suspect.offered, verdict, fix, *who, replaces)
        stored = self._store.add(self.task, self._scope, record, request)
        return Decision(stored.id, suspect, verdict, fix, reviewer, stored.time)
