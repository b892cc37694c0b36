"""Runs every check, and gives each finding one of three outcomes: repair it, ask about it, or warn of it."""

from collections.abc import Callable, Iterator

from boxlens.core.errors import QuestionError
from boxlens.core.notices import AS_WRITTEN, Fix, Notice, Question, Repair
from boxlens.io.checks import coverage, misreadings, notation, rows
from boxlens.io.checks.interpretation import ROLES, Interpretation
from boxlens.io.checks.oddities import nothing_matches, oddities


def _readers_questions(reading: Interpretation) -> Iterator[Question]:
    return (question for role in ROLES for question in reading.raw[role].questions)


# Each sees what those before it have repaired.
_CHECKS: tuple[Callable[[Interpretation], Iterator[Repair | Question]], ...] = (
    _readers_questions,
    coverage.check_splits,
    misreadings.check_unstated_notation,
    rows.check_appended,
    rows.check_score_column,
    rows.check_objects_left,
    notation.check_stated_areas,
    misreadings.check_matches,
    notation.check_shapes,
    rows.check_percent,
    rows.check_outside,
    coverage.check_label_files,
    coverage.check_cut_short,
)


def checked(reading: Interpretation) -> tuple[Interpretation, list[Notice]]:
    """The reading with its repairs, and all the warnings. Raises `QuestionError` where the figures would be wrong."""
    notices: list[Notice] = []
    is_explained = False
    pending = list(_CHECKS)
    while pending:
        check = pending.pop(0)
        for finding in list(check(reading)):
            if any(reading.sources[role].is_as_written for role in finding.roles):
                fixes = finding.fixes if isinstance(finding, Question) else (finding.fix,)
                # One cause is enough: what follows from it would only bury it.
                if not (is_explained and check in _OF_SHAPES):
                    notices.append(Notice(finding.evidence, next(iter(fixes), None)))
                is_explained |= check in _OF_SHAPES
            elif isinstance(finding, Question):
                raise QuestionError(finding)
            else:
                reading = reading.with_fix(finding.fix)
                undo = Fix("Take them as written", finding.roles, AS_WRITTEN)
                notices.append(Notice(f"{finding.evidence} {finding.done} ({finding.fix.flags}).", undo))
                if check is notation.check_shapes and misreadings.check_matches not in pending:
                    # Boxes that could match nothing may have hidden a second fault.
                    pending.insert(0, misreadings.check_matches)
    notices += [*reading.data.notices, *coverage.coverage_notices(reading), *oddities(reading)]
    if not is_explained and not any(notice.fix and notice.fix.value != AS_WRITTEN for notice in notices):
        notices += nothing_matches(reading)
    as_written = [source.noun for source in reading.sources.values() if source.is_as_written]
    if as_written:
        notices.insert(0, Notice(f"The {' and the '.join(as_written)} are taken as written: nothing was repaired."))
    return reading, notices


_OF_SHAPES = (notation.check_stated_areas, misreadings.check_matches, notation.check_shapes, rows.check_outside)
