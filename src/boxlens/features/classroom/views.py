"""All that one member's browser is sent. Nothing else leaves a class, apart from photos and the teacher's downloads."""

from typing import Any

from boxlens.features.classroom.room import Member, Room, Student
from boxlens.features.classroom.steps import LessonScreen, QuestionStep, Step
from boxlens.features.lessons.matching import OWN


def _lesson(screen: LessonScreen) -> dict[str, Any]:
    state, lesson = screen.state, screen.state.lesson
    return {
        "presets": [(each.key, each.title, each is state.preset) for each in lesson.presets if each.key != OWN],
        "question": lesson.question,
        "takeaway": lesson.takeaway,
        "notice": screen.notice,
        "chosen": state.values.get("box"),
        "board": screen.board,
    }


def _shown(room: Room, member: Member, step: Step) -> dict[str, Any]:
    if not isinstance(step, QuestionStep):
        screen = room.screen_of(member, step)
        return {"id": step.id, "photo": screen.photo_name, "lesson": _lesson(screen)}
    question = {"frame": step.planned.frame, "prompt": step.prompt, "result": step.result}
    if isinstance(member, Student):
        question |= {"answer": step.answers.get(member.number), "grade": step.grades.get(member.number)}
    return {"id": step.id, "photo": step.photo_name, "question": question}


def _listed(member: Member, step: Step) -> dict[str, Any]:
    entry: dict[str, Any] = {"id": step.id, "title": step.title}
    if isinstance(step, QuestionStep) and not isinstance(member, Student):
        entry |= {"answered": len(step.answers), "revealed": bool(step.result)}
    return entry


def view_of(room: Room, member: Member) -> dict[str, Any]:
    """No view holds a name: the teacher's is on the projector."""
    if room.has_ended:
        return {"revision": room.revision, "ended": True}
    step = room.step_of(member)
    return {
        "revision": room.revision,
        "free": room.is_free,
        "students": len(room.students),
        "steps": [_listed(member, each) for each in room.steps],
        "step": _shown(room, member, step) if step else None,
    }
