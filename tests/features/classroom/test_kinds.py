"""Each kind of question: its right answer, its grades and what the projector shows."""

import pytest

from boxlens.core import geometry
from boxlens.core.errors import InputError
from boxlens.features.classroom.kinds.registry import KINDS
from boxlens.features.classroom.steps import QuestionStep
from tests.features.classroom.asking import LABELS, PREDICTIONS, question, revealed


def rights(step):
    return [grade.is_right for grade in step.grades.values()]


def bars(step):
    return {place: count for place, count in enumerate(step.result.spread.counts) if count}


def test_a_guess_is_right_within_a_tenth():
    step = revealed(question("guess"), [0.5], [0.7], [0.71], [1], [0.35])
    assert (step.result.answer, step.result.tally) == ("The IoU is 0.60", "2 of 5 right")
    assert rights(step) == [True, True, False, False, False]
    assert bars(step) == {7: 1, 10: 1, 14: 2, 19: 1}
    assert step.result.mistake.what == "2 of 5 guessed too high"
    assert "75% of the label" in step.result.mistake.why


@pytest.mark.parametrize("iou", [0.3, 0.5, 0.75])
def test_the_example_of_a_drawn_box_has_the_iou_that_was_asked_for(iou):
    label, example = revealed(question("draw", iou=iou)).result.boxes
    assert geometry.iou(label.xyxy, example.xyxy) == pytest.approx(iou, abs=1e-3)


def test_drawn_boxes_are_all_shown_and_graded():
    step = revealed(question("draw"), (0, 0, 80, 40), (0, 0, 40, 40), (0, 0, 40, 44), (50, 50, 60, 60))
    assert [grade.iou for grade in step.grades.values()] == [0.5, 1, 0.91, 0]
    assert dict(step.result.drawn) == {
        (0, 0, 80, 40): True,
        (0, 0, 40, 40): False,
        (0, 0, 40, 44): False,
        (50, 50, 60, 60): False,
    }
    assert step.result.mistake.what == "2 of 4 drew a box that fits too well"


def test_marks_are_counted_by_box_and_the_commonest_mistake_has_the_matchers_reason():
    step = revealed(question("mark"), (0, 2, 1, 0), (0, 0, 1, 0), (2, 0, 1, 0))
    assert step.kind.right_answer == "P1: TP, P2: Duplicate, P3: FP, P4: TP"
    assert step.result.spread.counts == [[2, 0, 1], [2, 0, 1], [0, 3, 0], [3, 0, 0]]
    assert rights(step) == [True, False, False]
    assert step.result.mistake.what == "2 of 3 chose “TP” for P2"
    assert "P1 (0.90) took this cat first" in step.result.mistake.why


@pytest.mark.parametrize(("predictions", "answer"), [(2, "P2 takes nothing"), (4, "P4 takes G2")])
def test_the_next_step_is_that_of_the_lowest_score(predictions, answer):
    step = revealed(question("step", predictions=PREDICTIONS[:predictions]), [0], [1], [2])
    assert (step.result.answer, step.result.tally) == (answer, "1 of 3 right")
    assert [box.caption for box in step.prompt.boxes if box.id == "P1"] == ["P1 0.90 took G1"]


@pytest.mark.parametrize(
    ("costs", "answer", "mistake"),
    [({"miss_cost": 5}, "Ship 0.00 to 0.30", "high"), ({"false_positive_cost": 5}, "Ship 0.81 to 0.90", "low")],
)
def test_the_confidence_to_ship_follows_the_costs(costs, answer, mistake):
    step = revealed(question("confidence", **costs), [0.3], [0.5], [0.9])
    assert (step.result.answer, step.result.tally) == (answer, "1 of 3 right")
    assert step.result.mistake.what == f"2 of 3 chose too {mistake}"


@pytest.mark.parametrize("kind", ["mark", "confidence"])
def test_an_iou_that_no_eye_could_tell_from_the_threshold_is_given(kind):
    assert "Hard to see" not in QuestionStep(question(kind)).prompt.hint
    assert QuestionStep(question(kind, iou=0.62)).prompt.hint.endswith("Hard to see: P1 has IoU 0.60 with G1.")


def test_everybodys_boxes_are_measured_against_each_other():
    step = revealed(question("label"), (0, 0, 40, 40), (0, 0, 50, 40), (0, 0, 80, 40))
    assert bars(step) == {10: 1, 12: 1, 16: 1}
    assert "100% at 0.5, 33% at 0.75, 0% at 0.9" in step.result.reason
    assert "the right edge" in step.result.reason
    assert (rights(step), step.result.tally, len(step.result.drawn)) == ([None] * 3, "", 3)


@pytest.mark.parametrize("kind", KINDS)
def test_a_question_that_nobody_answered_can_be_revealed(kind):
    result = revealed(question(kind)).result
    assert result.answer
    assert (result.tally, result.mistake) == ("", None)


@pytest.mark.parametrize("kind", ["mark", "confidence"])
def test_a_prompt_differs_only_by_the_labels_place_when_the_right_answer_differs(kind):
    one, other = (QuestionStep(question(kind, [LABELS[0], box], miss_cost=5)) for box in (LABELS[1], (60, 60, 90, 90)))
    assert one.kind.right_answer != other.kind.right_answer
    other.prompt.boxes[1].xyxy = LABELS[1]
    assert one.prompt == other.prompt


@pytest.mark.parametrize(
    ("kind", "answer"),
    [
        ("guess", (1.5,)),
        ("guess", (float("nan"),)),
        ("confidence", ()),
        ("draw", (5, 5, 5, 9)),
        ("label", (0, 0, 1e6, 9)),
        ("mark", (0, 1)),
        ("mark", (0, 1, 2, 0.5)),
        ("step", (-1,)),
    ],
)
def test_what_is_no_answer_is_refused(kind, answer):
    with pytest.raises(InputError, match="not an answer"):
        QuestionStep(question(kind)).take(1, answer)
