"""The steps of a running class: a question with its answers, or a lesson."""

import hashlib
import secrets
from dataclasses import dataclass, field
from functools import cached_property

from msgspec import Struct

from boxlens.core.errors import InputError
from boxlens.features.classroom.kinds.registry import KINDS
from boxlens.features.classroom.question import Question
from boxlens.features.classroom.screen import Answer, Grade, Result
from boxlens.features.lessons import exercises
from boxlens.features.lessons.board import Board
from boxlens.features.lessons.course import LESSONS, link_of, state_at
from boxlens.features.lessons.lesson import State
from boxlens.features.lessons.matching import OWN

# The exercises hold their own answers, and "Your data" is not for students to see.
CLASS_LESSONS = {key: each for key, each in LESSONS.items() if each not in (exercises.GUESS, exercises.MARK)}


class LessonLink(Struct, frozen=True, tag="lesson", forbid_unknown_fields=True):
    link: dict[str, str]
    """The query of the lesson's address on the Learn page."""


Planned = Question | LessonLink
"""A step as it is saved."""


def photo_name(photo: bytes | None) -> str | None:
    return hashlib.sha256(photo).hexdigest()[:32] if photo else None


class QuestionStep:
    def __init__(self, question: Question) -> None:
        self.id = secrets.token_hex(4)
        self.planned, self.kind = question, KINDS[question.kind](question)
        self.title, self.prompt = self.kind.title, self.kind.prompt
        self.photo, self.photo_name = question.photo, photo_name(question.photo)
        self.answers: dict[int, Answer] = {}
        """By the student's number."""
        self.result: Result | None = None
        self.grades: dict[int, Grade] = {}
        """Empty until Reveal."""

    def take(self, student: int, answer: Answer) -> None:
        """A later answer replaces an earlier one, so one that is sent twice counts once."""
        if self.result and self.answers.get(student) != answer:
            raise InputError("The answer has been revealed, so this question is closed.")
        if not self.prompt.input.accepts(answer):
            raise InputError("That is not an answer to this question.")
        self.answers[student] = answer

    def graded(self) -> dict[int, Grade]:
        answers = list(self.answers.values())
        return self.grades or {student: self.kind.grade(answer, answers) for student, answer in self.answers.items()}

    def reveal(self) -> None:
        self.grades = self.graded()
        # Sorted, since the order in which answers came could tell whose is whose.
        order = sorted(self.answers, key=self.answers.__getitem__)
        self.result = self.kind.result([self.answers[each] for each in order], [self.grades[each] for each in order])


@dataclass(frozen=True, eq=False)
class LessonScreen:
    """A lesson's state with its board, which is worked out once for all who see it."""

    state: State
    board: Board
    photo: bytes | None
    notice: str = ""

    @classmethod
    def of(cls, state: State, notice: str = "") -> "LessonScreen":
        board = state.lesson.board(state)
        photo, board.picture.photo = board.picture.photo, None
        return cls(state, board, photo if isinstance(photo, bytes) else None, notice)

    @cached_property
    def photo_name(self) -> str | None:
        return photo_name(self.photo)

    def after(self, events: list[tuple[str, str]]) -> "LessonScreen":
        """`events` are keys of controls and their values."""
        state, notice = self.state, ""
        for key, value in events:
            try:
                state = state if (key, value) == ("scene", OWN) else state.after(key, value)
            except (KeyError, ValueError):
                notice = "That value cannot be used."
        return LessonScreen.of(state, notice)


@dataclass(eq=False)
class LessonStep:
    screen: LessonScreen
    """The teacher's."""
    id: str = field(default_factory=lambda: secrets.token_hex(4))

    @property
    def title(self) -> str:
        return f"Lesson: {self.screen.state.lesson.title}"

    @property
    def planned(self) -> LessonLink:
        return LessonLink(link_of(self.screen.state))


Step = QuestionStep | LessonStep


def step_of(planned: Planned) -> Step:
    """Raises `InputError` if it cannot be shown."""
    if isinstance(planned, Question):
        return QuestionStep(planned)
    state, problem = state_at(planned.link)
    if problem or state.lesson.key not in CLASS_LESSONS or state.preset.key == OWN:
        raise InputError("Its link is not that of a lesson which a class can show.")
    return LessonStep(LessonScreen.of(state))
