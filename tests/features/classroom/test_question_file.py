"""Saved steps. questions-1.json was written by the first release that had them, and is never made again."""

import json
from pathlib import Path

import pytest

from boxlens.core.errors import InputError
from boxlens.features.classroom.question_file import read_steps, write_steps

VERSION_1 = Path(__file__).with_name("questions-1.json").read_bytes()


def test_version_1_opens_with_its_answers():
    *questions, lesson = read_steps(VERSION_1)
    assert [(step.planned.kind, step.kind.right_answer) for step in questions] == [
        ("label", ""),
        ("guess", "0.60"),
        ("draw", "IoU 0.75"),
        ("step", "P4: Takes G2"),
        ("mark", "P1: TP, P2: Duplicate, P3: FP, P4: TP"),
        ("confidence", "0.00 to 0.30"),
    ]
    assert questions[0].prompt.text == "Draw a box round the Kätzchen at the dot."
    assert questions[0].photo.startswith(b"\xff\xd8")
    state = lesson.screen.state
    assert (state.lesson.key, state.values["step"], state.scene.predictions[0].box) == ("matching", "1", (1, 0, 5, 4))


def test_steps_come_back_as_they_were_and_without_answers():
    steps = read_steps(VERSION_1)
    steps[1].take(1, (0.123,))
    steps[1].reveal()
    saved = write_steps(steps)
    assert b"0.123" not in saved
    assert [step.planned for step in read_steps(saved)] == [step.planned for step in steps]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_has_saved_again_opens(encoding):
    steps = read_steps(VERSION_1.decode().replace("\n", "\r\n").encode(encoding))
    assert steps[0].planned.subject == "Kätzchen"


def with_step(**changes):
    contents = json.loads(VERSION_1)
    contents["steps"][1] |= changes
    return json.dumps(contents).encode()


def with_steps(*steps, version=1):
    return json.dumps({"format": "boxlens-questions", "version": version, "steps": steps}).encode()


REFUSED = {
    "empty": (b"", "not a file of questions"),
    "labels": (b'{"images": [], "annotations": []}', "not a file of questions"),
    "cut off": (VERSION_1[:500], "damaged"),
    "trailing comma": (VERSION_1.replace(b"]", b",]", 1), "damaged.*trailing comma"),
    "later": (with_steps({"type": "poll"}, version=2), "version 2.*Upgrade"),
    "no steps": (with_steps(), "no steps"),
    "too many": (with_steps(*[{"type": "lesson", "link": {}}] * 61), "61 steps"),
    "own data": (with_steps({"type": "lesson", "link": {"lesson": "matching", "scene": "own"}}), "Step 1.*link"),
    "exercise": (with_steps({"type": "lesson", "link": {"lesson": "mark"}}), "Step 1.*link"),
    "misspelt": (with_step(IoU=0.7), "unknown field `IoU`"),
    "no prediction": (with_step(predictions=[]), "Step 2.*needs a labelled object and a prediction"),
    "no area": (with_step(objects=[{"xyxy": [5, 5, 5, 9], "class_name": "cat"}]), "Step 2.*no area"),
    "no photo": (with_step(photo="PHN2Zy8+"), "Step 2.*not a JPEG"),
    "broken photo": (with_step(photo="/9j/AAAA"), "Step 2.*photo"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_file_that_cannot_be_used_is_refused_with_the_cause(case):
    content, words = REFUSED[case]
    with pytest.raises(InputError, match=words):
        read_steps(content)
