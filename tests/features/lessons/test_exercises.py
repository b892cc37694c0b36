import re

import pytest

import boxlens
from boxlens.core import geometry
from boxlens.features.lessons.board import ASKED
from boxlens.features.lessons.course import link_of
from boxlens.features.lessons.puzzles import guessing, marking
from boxlens.features.lessons.sheets import sheet
from boxlens.render.drawing import painter
from tests.features.lessons.reading import at, boxes, table, words
from tests.support import scene


def trace(number):
    puzzle = marking(number).scene
    objects, predictions = [(item.box, "bird") for item in puzzle.objects], puzzle.predictions
    data = scene(objects, [(item.box, item.score, "bird") for item in predictions])
    return boxlens.evaluate(data).trace().set_index("id")


def test_a_number_always_gives_the_same_exercise():
    assert guessing(7)[0].scene.predictions[0].box == (387, 250, 948, 713)
    assert marking(7).scene.predictions[0].box == (512, 131, 732, 610)
    assert marking(8).scene != marking(7).scene


@pytest.mark.parametrize("number", range(25))
def test_every_exercise_is_fair(number):
    ious = sorted(geometry.iou(*(item.box for item in each.scene.by_id.values())) for each in guessing(number))
    assert ious[0] <= 0.25 < 0.78 <= ious[-1]
    rows = trace(number)
    assert {"matched", "duplicate", "loose"} <= set(rows.reason)
    assert not rows.iou.between(0.34, 0.67).any()
    assert rows.score.nunique() == 5


def test_a_guess_is_marked_once_and_gives_nothing_away_before():
    iou = float(geometry.iou(*(item.box for item in guessing(3)[0].scene.by_id.values())))
    assert f"{iou:.4f}" not in words(at("guess", number=3))
    state = at("guess", ("guess", f"{iou:.2f}"), "check", ("guess", "1"), "check", number=3)
    assert f"You said {iou:.2f}: close, 0.00 off." in words(state)
    assert f"{iou:.4f}" in words(state)
    assert "Within 0.1: 1 of 2" in words(state.after("next", "").after("guess", "1.0").after("check", ""))


def test_marks_follow_the_matcher_and_stay_out_of_the_link():
    rows = trace(3)
    styles = [box.style for box in boxes(at("mark", number=3)).values() if box.style != "label"]
    assert sorted(styles) == [style.key for style in ASKED]
    answers = [(f"answer P{number}", "TP") for number in range(1, 6)]
    state = at("mark", ("answer misses", str((rows.verdict == "fn").sum())), *answers, number=3)
    marks = ["Right" if verdict == "tp" else "Wrong" for verdict in rows.verdict[:5]]
    assert [row[2] for row in table(state, "Questions")] == [*marks, "Right"]
    assert rows.sentence["P5"] in words(state)
    assert f"{marks.count('Right') + 1} of 6 right" in words(state)
    assert rows.sentence["P2"] in words(state := state.after("shown", "P2"))
    assert link_of(state) == {"lesson": "mark", "number": "3"}


def test_only_the_answer_sheet_holds_the_answers():
    blank, answers = (re.sub(r'src="data:[^"]*"', "", sheet(3, key).decode()) for key in (False, True))
    assert [(text in blank, text in answers) for text in trace(3).sentence[:5]] == [(False, True)] * 5
    assert (blank.count("<img"), "http" in blank) == (6, False)


@pytest.mark.parametrize("number", [35, 77, 113])
def test_every_box_on_a_crowded_sheet_has_its_caption(number, monkeypatch):
    written = []
    monkeypatch.setattr(painter, "write", lambda canvas, x, y, text, *look: written.append(text[:2]))
    sheet.__wrapped__(number, False)
    assert sorted(written) == sorted(marking(number).scene.by_id)
