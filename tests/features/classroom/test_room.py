"""A running class: who sees what, who is counted, and the limits."""

import csv
import gc
import io
import weakref

import msgspec
import pytest

from boxlens.core.errors import InputError
from boxlens.features.classroom import rooms
from boxlens.features.classroom.answer_sheet import answer_sheet
from boxlens.features.classroom.room import MOST_STEPS, MOST_STUDENTS, Room
from boxlens.features.classroom.steps import CLASS_LESSONS, LessonLink, step_of
from boxlens.features.classroom.views import view_of
from tests.features.classroom.asking import question


@pytest.fixture
def room():
    room = Room("BCDFGH", "teacher", [*map(step_of, (question("guess"), question("mark"), LessonLink({})))])
    room.go(room.teacher, room.steps[0].id)
    return room


def sent(room, member):
    return msgspec.json.encode(view_of(room, member)).decode()


def test_no_view_holds_the_answer_before_reveal_and_none_ever_holds_a_name(room):
    student, other = room.join("a", "Zelda"), room.join("b", "")
    room.answer(student, room.step.id, (0.123,))
    for member in (room.teacher, student, other):
        assert "0.6" not in sent(room, member)
        assert ("0.123" in sent(room, member)) == (member is student)
    room.reveal(room.step.id)
    for member in (room.teacher, student, other):
        assert "The IoU is 0.60" in sent(room, member)
        assert "Zelda" not in sent(room, member)


def test_a_student_who_joins_and_answers_again_is_counted_once(room):
    for value in (0.2, 0.4):
        room.answer(room.join("a", "Zelda" * (value == 0.2)), room.step.id, (value,))
    assert [student.name for student in room.students.values()] == ["Zelda"]
    assert room.step.answers == {1: (0.4,)}


def test_reveal_closes_a_question_but_an_answer_may_be_delivered_twice(room):
    room.answer(student := room.join("a", ""), room.step.id, (0.2,))
    room.reveal(room.step.id)
    room.answer(student, room.step.id, (0.2,))
    for late in (student, room.join("b", "")):
        with pytest.raises(InputError, match="closed"):
            room.answer(late, room.step.id, (0.6,))
    assert room.step.answers == {1: (0.2,)}


def test_students_move_and_change_a_lesson_only_at_their_own_pace(room):
    student, other, (first, _, lesson) = room.join("a", ""), room.join("b", ""), room.steps
    original, changed = lesson.screen, lesson.screen.after([("P1", "0_0_9_9")])
    for is_free in (False, True):
        room.set_free(is_free)
        room.go(student, lesson.id)
        room.show_lesson(student, lesson, changed)
        assert room.step_of(student) is (lesson if is_free else first)
        assert room.screen_of(student, lesson) is (changed if is_free else original)
        assert (room.step, room.step_of(other), room.screen_of(other, lesson)) == (first, first, original)
    room.set_free(False)
    assert (room.step_of(student), room.screen_of(student, lesson)) == (first, original)


@pytest.mark.parametrize("key", CLASS_LESSONS)
def test_a_lesson_leads_neither_to_the_open_data_nor_to_an_exercise(key):
    screen = step_of(LessonLink({"lesson": key})).screen
    after = screen.after([("scene", "own"), ("lesson", "mark"), ("G99", "x"), ("P99.score", "1"), ("iou", "nan")])
    assert (after.state.lesson.key, after.state.preset) == (key, screen.state.preset)
    assert after.notice


def test_the_answer_sheet_has_everybody_and_keeps_names_as_text(room):
    names = ['=HYPERLINK("x")', "Zoë,\n李", ""]
    students = [room.join(str(number), name) for number, name in enumerate(names)]
    room.answer(students[0], room.step.id, (0.55,))
    room.answer(students[1], room.step.id, (0.9,))
    rows = csv.DictReader(io.StringIO(answer_sheet(room).decode("utf-8-sig")))
    assert [(row["name"], row["answer"], row["right_answer"], row["right"]) for row in rows] == [
        ('\'=HYPERLINK("x")', "0.55", "0.60", "yes"),
        ("Zoë, 李", "0.90", "0.60", "no"),
        ("", "", "0.60", ""),
    ]
    assert view_of(room, students[0])["step"]["question"]["grade"] is None


def test_opening_saved_steps_keeps_the_answers_so_far(room):
    room.answer(room.join("a", ""), (answered := room.step).id, (0.5,))
    room.open([opened := step_of(question("draw"))])
    assert (room.steps, room.step) == ([answered, opened], opened)


def test_steps_are_added_moved_and_removed(room):
    guess, mark, lesson = room.steps
    room.add([draw := step_of(question("draw"))])
    room.move(lesson.id, -1)
    assert (room.steps, room.step) == ([guess, draw, lesson, mark], draw)
    room.remove(draw.id)
    assert (room.steps, room.step) == ([guess, lesson, mark], lesson)
    with pytest.raises(InputError, match=f"holds {MOST_STEPS} steps"):
        room.add([draw] * MOST_STEPS)
    assert len(room.steps) == 3


def test_a_full_class_gives_away_only_the_place_of_somebody_who_left_without_answering(room):
    gone, *present = (room.join(str(number), "") for number in range(MOST_STUDENTS))
    for student in present:
        room.answer(student, room.step.id, (0.5,))
    room.answer(room.join("late", ""), room.step.id, (0.5,))
    assert gone.token not in room.students
    with pytest.raises(InputError, match="full"):
        room.join("later", "")


def test_the_end_frees_names_and_answers_while_a_page_is_still_open(room):
    room.answer(student := room.join("a", "Zelda"), room.step.id, (0.5,))
    step = weakref.ref(room.step)
    room.end()
    gc.collect()
    assert (step(), student.name, view_of(room, student)["ended"]) == (None, "", True)


def start(classes, teacher, **options):
    return classes.start(Room(classes.unused_code(), teacher, []), **options)


def test_a_server_holds_only_so_many_classes_but_always_its_owners():
    classes = rooms.Rooms()
    first, *_ = (start(classes, str(number)) for number in range(rooms.MOST_CLASSES))
    assert start(classes, "0") is first
    with pytest.raises(InputError, match="already has 20 classes"):
        start(classes, "visitor")
    assert start(classes, "owner", is_owner=True).code in classes.by_code


@pytest.mark.parametrize(("addresses", "others_may_join"), [(1, True), (5, False)])
def test_wrong_codes_stop_typed_codes_for_a_minute_but_never_the_link(addresses, others_may_join):
    now = [0]
    classes = rooms.Rooms(lambda: now[0])
    room = start(classes, "teacher")
    for address in range(addresses):
        for number in range(rooms.WRONG_CODES_AN_ADDRESS):
            assert classes.guess(str(number), str(address)) is None
    with pytest.raises(rooms.TooManyGuessesError):
        classes.guess(room.code, "0" if others_may_join else "other")
    assert classes.guess(room.code, "0", room.key) is room
    if others_may_join:
        assert classes.guess(room.code, "other") is room
    now[0] = 61
    assert classes.guess(room.code, "0") is room
