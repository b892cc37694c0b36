"""Runs every check, and gives each finding one of three outcomes: repair it, ask about it, or warn of it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from boxlens.core.errors import QuestionError
from boxlens.core.notices import AS_WRITTEN, Fix, Notice, Question, Repair
from boxlens.io.checks import coverage, misreadings, notation, rows
from boxlens.io.checks.interpretation import ROLES, Interpretation
from boxlens.io.checks.oddities import nothing_matches, oddities


def _readers_questions(reading: Interpretation) -> Iterator[Question]:
    return (question for role in ROLES for question in reading.raw[role].questions)


@dataclass(frozen=True)
class _Check:
    find: Callable[[Interpretation], Iterator[Repair | Question]]
    explains_misses: bool = False
    """What it finds puts boxes in the wrong place. One such cause is enough: what follows from it would bury it."""
    after_repair: "_Check | None" = None
    """Runs next, if this one has repaired anything."""


_EXPLAIN_NOTHING = (AS_WRITTEN, "keep-unpaired")
"""Any other fix that a warning offers may be why nothing matches."""
_MATCHES = _Check(misreadings.check_matches, explains_misses=True)
# Each sees what those before it have repaired.
_CHECKS = (
    _Check(_readers_questions),
    _Check(coverage.check_splits),
    _Check(misreadings.check_unstated_notation),
    _Check(rows.check_appended),
    _Check(rows.check_score_column),
    _Check(rows.check_objects_left),
    _Check(notation.check_stated_areas, explains_misses=True),
    _MATCHES,
    # Boxes that could match nothing may have hidden a second fault.
    _Check(notation.check_shapes, explains_misses=True, after_repair=_MATCHES),
    _Check(rows.check_percent),
    _Check(rows.check_outside, explains_misses=True),
    _Check(coverage.check_label_files),
    _Check(coverage.check_cut_short),
)


def checked(reading: Interpretation) -> tuple[Interpretation, list[Notice]]:
    """The reading with its repairs, and all the warnings. Raises `QuestionError` where the figures would be wrong."""
    notices: list[Notice] = []
    is_explained = False
    pending = list(_CHECKS)
    while pending:
        check = pending.pop(0)
        for finding in list(check.find(reading)):
            if any(reading.sources[role].is_as_written for role in finding.roles):
                fixes = finding.fixes if isinstance(finding, Question) else (finding.fix,)
                if not (is_explained and check.explains_misses):
                    notices.append(Notice(finding.evidence, next(iter(fixes), None)))
                is_explained |= check.explains_misses
            elif isinstance(finding, Question):
                raise QuestionError(finding)
            else:
                reading = reading.with_fix(finding.fix)
                undo = Fix("Take them as written", finding.roles, AS_WRITTEN)
                notices.append(Notice(f"{finding.evidence} {finding.done} ({finding.fix.flags}).", undo))
                if check.after_repair and check.after_repair not in pending:
                    pending.insert(0, check.after_repair)
    notices += [*reading.data.notices, *coverage.coverage_notices(reading), *oddities(reading)]
    if not is_explained and not any(notice.fix and notice.fix.value not in _EXPLAIN_NOTHING for notice in notices):
        notices += nothing_matches(reading)
    as_written = [source.noun for source in reading.sources.values() if source.is_as_written]
    if as_written:
        notices.insert(0, Notice(f"The {' and the '.join(as_written)} are taken as written: nothing was repaired."))
    return reading, notices
