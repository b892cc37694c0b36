from contextlib import suppress
from random import Random

import msgspec
import pytest

from boxlens.features.lessons.board import Button, Field, Range, Row, Select, Table
from boxlens.features.lessons.course import LESSONS, link_of, state_at
from tests.features.lessons.reading import at, board
from tests.support import evaluated, random_data

OWN = evaluated(random_data(1))


def controls(parts):
    for part in parts:
        if isinstance(part, Row):
            yield from controls(part.parts)
        elif isinstance(part, Table):
            yield from controls([*part.header, *(cell for row in part.rows for cell in row)])
        elif isinstance(part, Button | Field | Range | Select):
            yield part


def anything_a_person_can_do(state, rng):
    shown = board(state)
    events = [("scene", preset.key) for preset in state.lesson.presets if preset.key != "own"][:: rng.choice([1, 9])]
    for control in controls([*shown.controls, *shown.working]):
        if isinstance(control, Range):
            value = rng.choice([control.low, control.high, round(rng.uniform(control.low, control.high), 2)])
        else:
            value = rng.choice([0, 0.5, 7, -3, "", "1e99"]) if isinstance(control, Field) else control.value
        events += [(control.key, str(value))] * (control.key != "another")
    for box in (box for box in shown.picture.boxes if box.grip):
        left, top = (rng.randint(-2, int(side)) for side in shown.picture.frame)
        events.append((box.id, f"{left}_{top}_{left + rng.choice([0, 3, 300])}_{top + rng.choice([0, 3, 300])}"))
    return rng.choice(events)


@pytest.mark.parametrize("lesson", LESSONS)
def test_whatever_is_done_gives_a_board_and_a_link_to_it(lesson):
    rng, state = Random(0), at(lesson)
    for _ in range(120):
        event = anything_a_person_can_do(state, rng)
        with suppress(ValueError):
            state = state.after(*event)
        assert b"nan" not in msgspec.json.encode(board(state).working).lower().replace(b"never nan", b"")
        again, notice = state_at(link_of(state))
        assert (notice, again.preset, again.scene) == (None, state.preset, state.scene)
        assert link_of(again) == link_of(state)


def test_a_link_holds_only_what_was_changed():
    assert link_of(at("matching", scene="no-p3")) == {"lesson": "matching", "scene": "no-p3"}
    assert link_of(at("matching", ("remove", "P1"), ("P1 score", "0.25"), "next", scene="no-p3")) == {
        "lesson": "matching",
        "scene": "no-p3",
        "predictions": "0.5_0_4.5_4_0.25_cat",
        "step": "1",
    }


@pytest.mark.parametrize(
    ("lesson", "damage"),
    [
        ("matching", {"scene": "z"}),
        ("matching", {"iou": "7"}),
        ("matching", {"step": "nan"}),
        ("matching", {"objects": "0_0_4"}),
        ("matching", {"objects": ""}),
        ("matching", {"objects": "4_0_0_4_1_cat"}),
        ("matching", {"objects": "0_0_inf_4_1_cat"}),
        ("matching", {"predictions": "0_0_4_4_1_<b>"}),
        ("matching", {"predictions": "~".join(["0_0_4_4_1_cat"] * 13)}),
        ("matching", {"scene": "own", "image": "absent.jpg"}),
        ("iou", {"predictions": "none"}),
        ("rules", {"rule": "mine"}),
        ("guess", {"number": "-1"}),
        ("iou", {"lesson": "absent"}),
    ],
)
def test_a_damaged_link_leads_to_the_start_with_a_notice(lesson, damage):
    state, notice = state_at({"lesson": lesson, **damage}, OWN)
    assert state == LESSONS[lesson].start()
    assert f"“{list(damage)[-1]}”" in notice
