"""The answers of a class as CSV: a row for each student and each question that anybody has answered."""

import csv
import io

from boxlens.features.classroom.room import Room
from boxlens.features.classroom.steps import QuestionStep
from boxlens.io.parsing.formula_guard import guarded

COLUMNS = ("step", "kind", "question", "student", "name", "answer", "right_answer", "right", "iou")


def answer_sheet(room: Room) -> bytes:
    stream = io.StringIO(newline="")
    writer = csv.writer(stream)
    writer.writerow(COLUMNS)
    for number, step in enumerate(room.steps, 1):
        if not (isinstance(step, QuestionStep) and step.answers):
            continue
        grades = step.graded()
        for student in room.students.values():
            row: list[str | float | None] = [number, step.planned.kind, step.prompt.text, student.number, student.name]
            if grade := grades.get(student.number):
                verdict = {True: "yes", False: "no", None: ""}[grade.is_right]
                row += [grade.said, step.kind.right_answer, verdict, grade.iou]
            else:
                row += ["", step.kind.right_answer, "", None]
            writer.writerow(map(guarded, row))
    # Excel needs the byte-order mark to read names in other alphabets.
    return stream.getvalue().encode("utf-8-sig")
