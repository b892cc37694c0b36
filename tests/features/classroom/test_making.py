"""Questions from the open data, from a teacher's photo, and those that a class starts with."""

import io
import random

import msgspec
import numpy as np
import pytest
from PIL import Image

import boxlens
from boxlens.core import geometry
from boxlens.core.errors import InputError
from boxlens.core.settings import Settings
from boxlens.features.classroom.kinds.registry import KINDS
from boxlens.features.classroom.making import make_question
from boxlens.features.classroom.plan import prepared_steps
from boxlens.features.classroom.question import Question
from boxlens.features.classroom.sources import source_of, source_of_photo
from boxlens.features.classroom.steps import QuestionStep, step_of
from boxlens.io.workspace import SAMPLES
from boxlens.render.drawing.pictures import as_jpeg
from tests.classroom_client import any_answer
from tests.features.classroom.asking import LABELS, PREDICTIONS, revealed
from tests.support import evaluated, random_data, scene


def check(question):
    """It can be saved, lies in its picture, and can be answered and revealed."""
    assert msgspec.json.decode(msgspec.json.encode(question), type=Question) == question
    for item in (*question.objects, *question.predictions):
        assert np.clip(item.xyxy, 0, np.tile(question.frame, 2)) == pytest.approx(item.xyxy, abs=0.01)
    shown = msgspec.to_builtins({"prompt": QuestionStep(question).prompt, "frame": question.frame})
    assert revealed(question, *(any_answer(shown, random.Random(seed)) for seed in range(3))).result.answer


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("sample", SAMPLES)
def test_the_samples_give_every_kind_of_question(sample, kind):
    run = next(iter(SAMPLES[sample].workspace().runs.values()))
    for image in range(2):
        question = make_question(kind, source_of(run.evaluator.evaluate(Settings()), image))
        check(question)
        width, height = Image.open(io.BytesIO(question.photo)).size
        assert width / height == pytest.approx(question.frame[0] / question.frame[1], rel=0.03)


@pytest.mark.parametrize("seed", range(12))
def test_random_boxes_without_a_photo_give_a_question_or_say_what_is_missing(seed):
    source = source_of(evaluated(random_data(seed, images=2)), 0)
    for kind in KINDS:
        if kind == "label" or not source.objects:
            with pytest.raises(InputError, match=r"needs a (photo|labelled object)"):
                make_question(kind, source)
        else:
            check(make_question(kind, source))


@pytest.mark.parametrize(("box", "iou"), [("P1", 0.6), ("P2", 1), ("G2", 1)])
def test_a_guess_is_about_the_selected_box_and_keeps_its_iou(box, iou):
    question = make_question("guess", source_of(evaluated(scene(LABELS, PREDICTIONS)), 0, box))
    assert geometry.iou(question.objects[0].xyxy, question.predictions[0].xyxy) == pytest.approx(iou, abs=1e-3)


def test_with_nothing_selected_the_vote_is_on_a_duplicate():
    question = make_question("step", source_of(evaluated(scene(LABELS, PREDICTIONS)), 0))
    assert revealed(question).result.answer == "P2 takes nothing"


@pytest.mark.parametrize("kind", ["step", "mark"])
def test_a_question_leaves_out_the_objects_that_bear_on_no_verdict(kind):
    shelf = [((0, 0, 200, 200), "shelf"), ((35, 35, 70, 70), "mug")]
    question = make_question(kind, source_of(evaluated(scene([*shelf, LABELS[0]], PREDICTIONS[:2])), 0))
    assert ([item.class_name for item in question.objects], len(question.predictions)) == (["cat"], 2)


def test_a_choice_of_confidence_has_right_and_wrong_boxes_even_in_a_pile():
    pile = [((shift, 0, 40 + shift, 40), 0.7 - shift / 100) for shift in range(9)]
    question = make_question("confidence", source_of(evaluated(scene(LABELS, [*pile, PREDICTIONS[3]])), 0))
    assert (len(question.objects), len(question.predictions)) == (2, 5)


def test_only_the_choice_of_a_confidence_takes_boxes_below_the_slider():
    evaluation = evaluated(scene(LABELS, PREDICTIONS), conf=0.7)
    assert len(source_of(evaluation, 0).predictions) == 2
    assert len(source_of(evaluation, 0, every_score=True).predictions) == 4


@pytest.mark.parametrize("scores", [None, [90, 80, 60, 30], [2.5, 0.1, -1, -3]])
def test_scores_need_not_be_probabilities(scores):
    pred = {"boxes": [box for box, _ in PREDICTIONS], "labels": ["cat"] * 4} | ({"scores": scores} if scores else {})
    source = source_of(evaluated(boxlens.load({"boxes": LABELS, "labels": ["cat"] * 2}, pred)), 0, every_score=True)
    for kind in ("step", "mark", "confidence"):
        check(make_question(kind, source))


@pytest.mark.parametrize("kind", KINDS)
def test_a_teachers_photo_with_one_box_gives_every_kind(kind):
    photo = as_jpeg(Image.new("RGB", (300, 400)))
    question = make_question(kind, source_of_photo(photo, np.array([[50, 60, 350, 200]]), " mug "))
    check(question)
    assert question.objects[0].class_name == "mug"


def test_a_teachers_photo_needs_no_box_for_everybody_to_label_it():
    source = source_of_photo(as_jpeg(Image.new("RGB", (300, 400))), np.array([]), "mug")
    assert QuestionStep(make_question("label", source)).prompt.text == "Draw a box round the mug."
    with pytest.raises(InputError, match="needs a labelled object"):
        make_question("guess", source)


@pytest.mark.parametrize("seed", range(3))
def test_the_prepared_questions_teach_what_the_plan_says(seed):
    questions = [each for each in prepared_steps(np.random.default_rng(seed)) if isinstance(each, Question)]
    assert {question.kind for question in questions} == set(KINDS)
    _, low, high, _, step, mark, few_misses, few_alarms = (step_of(each).kind.right_answer for each in questions)
    assert float(low) < 0.5 < float(high)
    assert step == "P2: Takes nothing"
    assert all(verdict in mark for verdict in ("TP", "FP", "Duplicate"))
    assert (few_misses, few_alarms) == ("0.13 to 0.28", "0.56 to 0.74")
