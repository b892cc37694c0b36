"""One running class: who is in it, its steps, and where everybody is. Use it from one thread only."""

import secrets
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from boxlens.core.errors import InputError
from boxlens.features.classroom.screen import Answer
from boxlens.features.classroom.steps import LessonScreen, LessonStep, QuestionStep, Step

MOST_STUDENTS = 200
MOST_STEPS = 60
MAX_PHOTO_BYTES = 32 * 1024**2
LONGEST_NAME = 40


@dataclass(eq=False)
class Member:
    token: str
    """The cookie that its browser is known by."""
    watchers: set[Callable[[], None]] = field(default_factory=set)
    """One for each open page, called when that page is out of date."""

    def notify(self) -> None:
        for watcher in self.watchers:
            watcher()


@dataclass(eq=False)
class Student(Member):
    number: int = 0
    name: str = ""
    step: Step | None = None
    """Where it has gone by itself, while the class works at its own pace."""
    lessons: dict[str, LessonScreen] = field(default_factory=dict)
    """By the step's id: the lessons that it has changed meanwhile."""


def _clean_name(name: str) -> str:
    printable = "".join(" " if unicodedata.category(letter) in ("Cc", "Cs") else letter for letter in name)
    return " ".join(printable.split())[:LONGEST_NAME]


class Room:
    def __init__(self, code: str, teacher: str, steps: Sequence[Step]) -> None:
        self.code, self.teacher, self.steps = code, Member(teacher), list(steps)
        self.key = secrets.token_hex(8)
        """In the link and the QR code. It is too long to guess, so it works while typed codes are refused."""
        self.students: dict[str, Student] = {}
        self.step: Step | None = None
        """The teacher's. None is the screen with the code."""
        self.is_free = False
        """Whether students work at their own pace."""
        self.has_ended = False
        self.revision = 0
        """Rises with every change, so that a browser can tell a late message from a new one."""
        self.own_photo: bytes | None = None
        """That which the teacher is making a question of."""
        self._joined = 0

    def _changed(self, *members: Member) -> None:
        """Tells these members, or with none everybody."""
        self.revision += 1
        for member in members or (self.teacher, *self.students.values()):
            member.notify()

    def find(self, step_id: str) -> Step:
        for step in self.steps:
            if step.id == step_id:
                return step
        raise InputError("This step is no longer in the class.")

    def question(self, step_id: str) -> QuestionStep:
        if not isinstance(step := self.find(step_id), QuestionStep):
            raise InputError("This step is not a question.")
        return step

    def step_of(self, member: Member) -> Step | None:
        if not (isinstance(member, Student) and self.is_free):
            return self.step
        return member.step if member.step in self.steps else self.step or next(iter(self.steps), None)

    def screen_of(self, member: Member, step: LessonStep) -> LessonScreen:
        return member.lessons.get(step.id, step.screen) if isinstance(member, Student) else step.screen

    def photo(self, member: Member, name: str) -> bytes | None:
        screens = (self.screen_of(member, step) if isinstance(step, LessonStep) else step for step in self.steps)
        return next((screen.photo for screen in screens if screen.photo_name == name), None)

    def join(self, token: str, name: str) -> Student:
        """A browser that joins again is the same student."""
        if student := self.students.get(token):
            student.name = _clean_name(name) or student.name
            return student
        if len(self.students) >= MOST_STUDENTS:
            self._make_room()
        self._joined += 1
        student = Student(token, number=self._joined, name=_clean_name(name))
        student.step = self.step_of(student) if self.is_free else None
        self.students[student.token] = student
        self._changed(self.teacher)
        return student

    def _make_room(self) -> None:
        """Somebody who joins again and again must not keep the others out."""
        answered = {number for step in self.steps if isinstance(step, QuestionStep) for number in step.answers}
        for student in self.students.values():
            if not student.watchers and student.number not in answered:
                del self.students[student.token]
                return
        raise InputError(f"This class is full: it has {MOST_STUDENTS} students.")

    def answer(self, student: Student, step_id: str, answer: Answer) -> None:
        """Also for a step that the teacher has left, since a phone may have been offline."""
        self.question(step_id).take(student.number, answer)
        self._changed(self.teacher, student)

    def may_steer(self, member: Member) -> bool:
        return member is self.teacher or self.is_free

    def go(self, member: Member, step_id: str | None) -> None:
        step = self.find(step_id) if step_id else None
        if not isinstance(member, Student):
            self.step = step
            self._changed()
        elif self.is_free:
            member.step = step
            self._changed(member)

    def show_lesson(self, member: Member, step: LessonStep, screen: LessonScreen) -> None:
        if not isinstance(member, Student):
            step.screen = screen
            self._changed()
        elif self.is_free:
            member.lessons[step.id] = screen
            self._changed(member)

    def set_free(self, is_free: bool) -> None:
        """Students start from where the teacher is, and come back to there."""
        if is_free != self.is_free:
            self.is_free = is_free
            for student in self.students.values():
                student.step, student.lessons = self.step or next(iter(self.steps), None), {}
        self._changed()

    def reveal(self, step_id: str) -> None:
        self.question(step_id).reveal()
        self._changed()

    def add(self, steps: Sequence[Step]) -> None:
        """Puts them after the teacher's step, and goes to the first."""
        place = self.steps.index(self.step) + 1 if self.step else 0
        self._set_steps([*self.steps[:place], *steps, *self.steps[place:]], steps[0])

    def open(self, steps: Sequence[Step]) -> None:
        """In place of the present steps, except for questions with answers, which stay for the answer sheet."""
        answered = [step for step in self.steps if isinstance(step, QuestionStep) and step.answers]
        self._set_steps([*answered, *steps], steps[0] if steps and self.step else None)

    def remove(self, step_id: str) -> None:
        place = self.steps.index(step := self.find(step_id))
        rest = [each for each in self.steps if each is not step]
        self._set_steps(rest, rest[min(place, len(rest) - 1)] if step is self.step and rest else self.step)

    def move(self, step_id: str, by: int) -> None:
        place = self.steps.index(step := self.find(step_id))
        self.steps.remove(step)
        self.steps.insert(min(max(place + by, 0), len(self.steps)), step)
        self._changed()

    def _set_steps(self, steps: list[Step], shown: Step | None) -> None:
        if len(steps) > MOST_STEPS:
            raise InputError(f"A class holds {MOST_STEPS} steps. Remove some first.")
        if sum(len(step.photo or b"") for step in steps if isinstance(step, QuestionStep)) > MAX_PHOTO_BYTES:
            raise InputError(f"A class holds {MAX_PHOTO_BYTES // 1024**2} MB of photos. Remove some questions first.")
        self.steps, self.step = steps, shown if shown in steps else None
        self._changed()

    def end(self) -> None:
        """Frees the names, the answers and the photos."""
        self.has_ended = True
        self._changed()
        for student in self.students.values():
            student.step, student.lessons, student.name = None, {}, ""
        self.students, self.steps, self.step, self.own_photo = {}, [], None, None
