"""The queue together with what has been decided: who said what, what stands, and where reviewers differ."""

from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

from msgspec import structs

from boxlens.features.review.fingerprint import likeness
from boxlens.features.review.placement import Obstacle, Placement, place, unplaced
from boxlens.features.review.pooling import same_object
from boxlens.features.review.records import Record
from boxlens.features.review.shape import Shape
from boxlens.features.review.store import Store
from boxlens.features.review.suspects import UNSUSPECTED, Addition, Subject, Suspect, SuspectKind, Verdict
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
    request: str = ""
    """What a browser calls it."""

    def agrees_with(self, other: "Decision") -> bool:
        if self.fix and other.fix:
            is_alike = (self.fix.name, self.fix.crowd) == (other.fix.name, other.fix.crowd)
            return is_alike and (self.fix == other.fix or self.fix.iou(other.fix) >= _SAME_FIX)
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


@dataclass(frozen=True)
class Step:
    """A decision that can be undone."""

    subject: Subject | None
    """None if its label has changed in the source."""
    decision: Decision
    label: Shape | None
    """The label that it is about, as the files had it."""
    before: Decision | None = None
    """What holds again when it is undone."""


class DecisionLog:
    """As the store was when this was made. `scope` keeps a visitor's decisions from all others.

    Making one, and each method that writes, may raise `DatabaseLockedError`. A `request` names one action of one
    browser, which is stored once however often it is sent.
    """

    def __init__(self, task: ReviewTask, store: Store, scope: str = "", earlier: Sequence[Record] = ()) -> None:
        self._store, self._scope, self.revision = store, scope, store.revision(scope)
        self._records = store.records(task, scope, earlier)
        self._build(task, place(task, self._records))

    def refreshed(self) -> "DecisionLog":
        """As the store is now. This very log, if nothing has been written since."""
        is_current = self._store.revision(self._scope) == self.revision
        return self if is_current else DecisionLog(self.task, self._store, self._scope, self._records)

    def on(self, edited: ReviewTask) -> "DecisionLog":
        """The same decisions on the same files, which were edited and read again. For reading only."""
        log, is_related = copy(self), likeness(edited.fingerprints[0], self.task.fingerprints[0])
        log._build(edited, place(edited, self._records) if is_related else [*map(unplaced, self._records)])
        return log

    def _build(self, task: ReviewTask, placements: Sequence[Placement]) -> None:
        for cached in ("queue", "decided"):
            vars(self).pop(cached, None)
        self.task = task
        self.unplaced: list[Unplaced] = []
        self.subjects: dict[Subject, Subject] = {}
        """For the subject of each decision: the one that it counts under, which for an added box may be another."""
        self._places: dict[str, list[tuple[Suspect, Shape]]] = defaultdict(list)
        self._standing: dict[Subject, list[Decision]] = defaultdict(list)
        self._overruled: dict[Subject, list[Decision]] = defaultdict(list)
        self._sent: dict[Subject, Suspect] = {}
        self._history: list[Step] = []
        replaced = {earlier for record in self._records for earlier in record.replaces}
        decisions = list(map(_decision, self._records, placements))
        # A box is often named and moved after it is drawn, so its latest state says which object it is.
        latest = {each.suspect.subject: each for each in decisions if each.suspect.addition and each.fix}
        made: dict[int, Decision] = {}
        final = _replaced_by_others(self._records, decisions)
        for record, placement, decision in zip(self._records, placements, decisions, strict=True):
            if placement.obstacle:
                if record.id not in replaced and decision.verdict != Verdict.OPEN:
                    self.unplaced.append(Unplaced(decision, placement.old, placement.obstacle))
                    self._history.append(Step(None, decision, placement.old))
                continue
            suspect, made[record.id] = decision.suspect, decision
            if suspect.subject not in self.subjects:
                self._admit(suspect, latest.get(suspect.subject))
            subject, earlier = self.subjects[suspect.subject], [*filter(None, map(made.get, record.replaces))]
            self._overruled[subject] += filter(decision.overrules, earlier)
            if record.id not in final:
                self._history.append(Step(subject, decision, placement.old, Entry(suspect, earlier).outcome))
            if record.id not in replaced and decision.verdict != Verdict.OPEN:
                self._standing[subject].append(decision)

    def _admit(self, suspect: Suspect, latest: Decision | None) -> None:
        now, shape = (latest.suspect, latest.fix) if latest else (suspect, suspect.offered)
        subject = self.subjects[suspect.subject] = self.subject_of(now, shape)
        if subject == suspect.subject and subject not in self.task.by_subject:
            self._sent[subject] = suspect
            if suspect.label is None and shape and not (now.addition and now.addition.is_apart):
                self._places[suspect.image.name].append((suspect, shape))

    def subject_of(self, suspect: Suspect, shape: Shape | None = None) -> Subject:
        """Another run or person draws the same missing object a little differently, and it must not be added twice."""
        if suspect.label is not None or suspect.subject in self.task.by_subject:
            return suspect.subject
        if suspect.subject in self.subjects or (suspect.addition and suspect.addition.is_apart):
            return self.subjects.get(suspect.subject, suspect.subject)
        return self._place_like(suspect, shape or suspect.offered) or suspect.subject

    def _place_like(self, suspect: Suspect, shape: Shape | None) -> Subject | None:
        """The other missing object that `shape` fits best, if any."""
        image = suspect.image.name
        places = [*((each, each.offered) for each in self.task.places.get(image, ())), *self._places.get(image, ())]
        fits = {
            other.subject: its.iou(shape)
            for other, its in places
            if its and shape and same_object(its, shape) and other.subject != suspect.subject
        }
        return max(fits, key=fits.__getitem__, default=None)

    @cached_property
    def queue(self) -> list[Suspect]:
        """What people sent comes first, the latest at the top; what only earlier runs doubted comes last."""
        sent = [suspect for suspect in self._sent.values() if suspect.kind == SuspectKind.SENT]
        earlier = [suspect for suspect in self._sent.values() if suspect.kind not in UNSUSPECTED]
        return [*reversed(sent), *self.task.suspects, *earlier]

    def entry(self, subject: Subject | None) -> Entry | None:
        if subject is None:
            return None
        subject = self.subjects.get(subject, subject)
        suspect = self.task.by_subject.get(subject) or self._sent.get(subject)
        if not suspect and isinstance(subject, int):
            suspect = self.task.by_eye(subject)
        return Entry(suspect, self._standing.get(subject, ()), self._overruled.get(subject, ())) if suspect else None

    @cached_property
    def decided(self) -> dict[Subject, Entry]:
        return {subject: entry for subject in self._standing if (entry := self.entry(subject))}

    @property
    def latest_id(self) -> int:
        return self._records[-1].id if self._records else 0

    def decide(
        self,
        entry: Entry,
        verdict: Verdict,
        fix: Shape | None,
        reviewer: Reviewer,
        settles: bool = False,
        request: str | None = None,
        seen: int | None = None,
    ) -> Decision:
        """The reviewer's own decisions in `entry` are replaced; if this `settles` it, all.

        That holds only for those that they have seen: this browser's, and those up to the id `seen`.
        """

        def were_seen(subject: Entry | None) -> list[Decision]:
            decisions = subject.decisions if subject else ()
            return [each for each in decisions if seen is None or each.id <= seen or reviewer.may_undo(each)]

        suspect, known, fix = entry.suspect, were_seen(entry), fix if verdict == Verdict.LABEL_WRONG else None
        if suspect.addition and fix:
            at_its_place = were_seen(self.entry(self._place_like(suspect, fix)))
            is_apart = any(each.fix for each in at_its_place)
            suspect = replace(suspect, addition=Addition(suspect.addition.id, is_apart))
            known += [] if is_apart else at_its_place
        replaced = tuple(old.id for old in known if settles or reviewer.made(old))
        return self._add(suspect, verdict, fix, reviewer, replaced, request)

    def send(self, suspect: Suspect, reviewer: Reviewer) -> Subject:
        subject = self.subject_of(suspect)
        if subject not in self.task.by_subject and subject not in self._sent:
            self._add(suspect, Verdict.OPEN, None, reviewer, (), None)
        return subject

    def holds(self, request: str) -> bool:
        return any(record.request == request for record in self._records)

    def history_of(self, browser: str) -> list[Step]:
        """What can be undone in this browser, oldest first."""
        return [step for step in self._history if step.decision.reviewer.browser == browser]

    def undo(self, reviewer: Reviewer, request: str | None = None, undoes: str | None = None) -> Step | None:
        """Takes back the decision that `undoes` names, or else this browser's latest. Any that it replaced return."""
        for step in reversed(self._history):
            decision = step.decision
            if undoes in (None, decision.request) and reviewer.may_undo(decision):
                return step if self._store.undo(decision.id, reviewer.browser, request) else None
        return None

    def _add(
        self,
        suspect: Suspect,
        verdict: Verdict,
        fix: Shape | None,
        reviewer: Reviewer,
        replaces: tuple[int, ...],
        request: str | None,
    ) -> Decision:
        anchor = structs.replace(self.task.index.anchor(suspect.image, suspect.label, fix), addition=suspect.addition)
        who = reviewer.name, reviewer.browser
        record = Record(anchor, suspect.kind, suspect.evidence, suspect.offered, verdict, fix, *who, replaces, request)
        stored = self._store.add(self.task, self._scope, record)
        return Decision(stored.id, suspect, verdict, fix, reviewer, stored.time, request or "")


def _replaced_by_others(records: Sequence[Record], decisions: Sequence[Decision]) -> set[int]:
    """The ids of those that can no longer be undone, with the earlier ones that they had replaced."""
    by_id, final = {decision.id: decision for decision in decisions}, set[int]()
    for record in reversed(records):
        reviewer, earlier = by_id[record.id].reviewer, filter(None, map(by_id.get, record.replaces))
        final.update(each.id for each in earlier if record.id in final or not reviewer.may_undo(each))
    return final


def _decision(record: Record, placement: Placement) -> Decision:
    kind, addition = SuspectKind(record.kind), record.anchor.addition
    suspect = Suspect(kind, placement.image, placement.row, placement.offered, record.evidence, addition=addition)
    reviewer, request = Reviewer(record.reviewer, record.browser), record.request or f"#{record.id}"
    return Decision(record.id, suspect, Verdict(record.verdict), placement.fix, reviewer, record.time, request)
