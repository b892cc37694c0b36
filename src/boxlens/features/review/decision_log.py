"""The queue together with what has been decided: who said what, what stands, and where reviewers differ."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np

from boxlens.core import geometry
from boxlens.features.review.pooling import same_object
from boxlens.features.review.store import Record, Store, StoredShape
from boxlens.features.review.suspects import UNSUSPECTED, Shape, Subject, Suspect, SuspectKind
from boxlens.features.review.task import ReviewTask

# Two people who drag a box to the same place still differ by a pixel or two.
_SAME_FIX = 0.9


class Verdict(StrEnum):
    """The values are stored."""

    LABEL_WRONG = "label_wrong"
    LABEL_RIGHT = "label_right"
    UNSURE = "unsure"
    OPEN = "open"


@dataclass(frozen=True)
class Reviewer:
    name: str
    browser: str

    def made(self, decision: "Decision") -> bool:
        """The name tells people apart, and without one the browser."""
        other = decision.reviewer
        return other.name.strip() == self.name.strip() if other.name.strip() else other.browser == self.browser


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


class DecisionLog:
    """As the store was when this was made. `scope` keeps a visitor's decisions from all others."""

    def __init__(self, task: ReviewTask, store: Store, scope: str = "") -> None:
        self.task, self._store = task, store
        self._key = f"{task.identity.key}:{scope}" if scope else task.identity.key
        records = store.records(self._key)
        replaced = {earlier for record in records for earlier in record.replaces}
        self._suspects = task.by_subject
        self._places: dict[str, list[Suspect]] = defaultdict(list)
        self._standing: dict[Subject, list[Decision]] = defaultdict(list)
        self._overruled: dict[Subject, list[Decision]] = defaultdict(list)
        self._sent: dict[Subject, Suspect] = {}
        self._history: list[tuple[Subject, Decision]] = []
        self.left_out = 0
        """Decisions about labels that the present way of reading the files leaves out."""
        made: dict[int, Decision] = {}
        for record in records:
            if not (decision := self._decision(record)):
                self.left_out += record.id not in replaced and record.verdict != Verdict.OPEN
                continue
            subject, made[record.id] = self.subject_of(decision.suspect), decision
            for earlier in filter(None, map(made.get, record.replaces)):
                if decision.overrules(earlier):
                    self._overruled[subject].append(earlier)
            if subject not in self._suspects:
                self._sent.setdefault(subject, decision.suspect)
                if decision.suspect.label is None:
                    self._places[decision.suspect.image.name].append(decision.suspect)
            if record.id not in replaced:
                self._history.append((subject, decision))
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
        self, entry: Entry, verdict: Verdict, fix: Shape | None, reviewer: Reviewer, settles: bool = False
    ) -> Decision:
        """`entry` is what the reviewer saw. Their own decisions in it are replaced; if this `settles` it, all."""
        replaced = tuple(old.id for old in entry.decisions if settles or reviewer.made(old))
        fix = fix if verdict == Verdict.LABEL_WRONG else None
        return self._add(entry.suspect, verdict, fix, reviewer, replaced)

    def send(self, suspect: Suspect, reviewer: Reviewer) -> Subject:
        if (subject := self.subject_of(suspect)) not in self._suspects and subject not in self._sent:
            self._add(suspect, Verdict.OPEN, None, reviewer, ())
        return subject

    def undo(self, reviewer: Reviewer) -> tuple[Subject, Decision] | None:
        """Takes back the reviewer's latest decision, which brings back any that it replaced."""
        for subject, decision in reversed(self._history):
            if reviewer.made(decision):
                self._store.undo(self._key, decision.id)
                return subject, decision
        return None

    def can_undo(self, reviewer: Reviewer) -> bool:
        return any(reviewer.made(decision) for _, decision in self._history)

    def _add(
        self, suspect: Suspect, verdict: Verdict, fix: Shape | None, reviewer: Reviewer, replaces: tuple[int, ...]
    ) -> Decision:
        rank = None if suspect.label is None else int(self.task.identity.rank[suspect.label])
        offered, fixed = ((shape.name, *shape.box) if shape else None for shape in (suspect.offered, fix))
        image, who = suspect.image, (reviewer.name, reviewer.browser)
        record = Record(image.name, image.size, rank, suspect.kind, suspect.evidence, offered, verdict, fixed, *who)
        stored = self._store.add(self._key, replace(record, replaces=replaces))
        return Decision(stored.id, suspect, verdict, fix, reviewer, stored.time)

    def _decision(self, record: Record) -> Decision | None:
        task = self.task
        row = None if record.label is None else int(task.identity.row[record.label])
        if row is not None and task.index_of(row) is None:
            return None
        image = task.image_named(record.image, record.size) if row is None else task.image_of(row)

        def shape(stored: StoredShape | None) -> Shape | None:
            if stored is None:
                return None
            name, *box = stored
            # Labels in fractions may have been opened with other photos then, and without their class list.
            if record.size and image.size and record.size != image.size:
                box = (np.array(box) / np.tile(record.size, 2) * np.tile(image.size, 2)).tolist()
            known = name in task.labels.classes
            return Shape(name if known else task.labels.class_list.get(name, name), tuple(box))  # type: ignore[arg-type]

        suspect = Suspect(SuspectKind(record.kind), image, row, shape(record.offered), record.evidence)
        reviewer = Reviewer(record.reviewer, record.browser)
        return Decision(record.id, suspect, Verdict(record.verdict), shape(record.fix), reviewer, record.time)
