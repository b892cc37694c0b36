"""Two exercises that grade themselves. Answers stay out of the link, so that it can be shared."""

import json
from random import randrange

from boxlens.core import geometry
from boxlens.core.wording import precise_text, score_text, threshold_text
from boxlens.features.lessons import judged
from boxlens.features.lessons.backdrops import grid
from boxlens.features.lessons.board import Board, Button, Download, Drawn, Field, Part, Row, Table, Text
from boxlens.features.lessons.lesson import STEPS, Choice, Lesson, Preset, Slider, State, stepper
from boxlens.features.lessons.overlap import arithmetic
from boxlens.features.lessons.puzzles import ROUNDS, THRESHOLD, guessing, marking
from boxlens.features.lessons.sheets import sheet
from boxlens.render.drawing.marks import STYLES

_NUMBER = Slider("Exercise number", 1, 0, 999_999, 1)
_ANSWERS = Choice("Answers", "{}", in_link=False)
_CLOSE = 0.1
_PRESETS = [Preset("exercise", "Start again", grid(1, 1))]


def _answers(state: State) -> dict[str, str]:
    answers: dict[str, str] = json.loads(state.values["answers"])
    return answers


def _answered(state: State, question: str, answer: str) -> State:
    """Records an answer, unless the question has one already."""
    return state.with_values(answers=json.dumps({question: answer} | _answers(state)))


def _controls(state: State) -> Row:
    number = int(state.number("number"))
    downloads = [
        Download(text, f"boxlens-{number}-{text.lower()}.html", sheet(number, answers))
        for text, answers in (("Sheet", False), ("Answers", True))
    ]
    field = Field(_NUMBER.title, "number", str(number))
    return Row(["Exercise", field, Button("Another", "another"), Text("To print:", "faint"), *downloads])


def _restart(state: State, key: str, value: str) -> State | None:
    numbers = {"scene": state.values["number"], "number": value, "another": str(randrange(2, 10_000))}
    return state.lesson.start().with_values(number=numbers[key]) if key in numbers else None


def with_number_of(before: State, state: State) -> State:
    """`state` with the exercise number of `before`, since both exercises are on one printed worksheet."""
    number = before.values.get("number")
    return state.after("number", number) if number and state.values.get("number", number) != number else state


def _grade(right: bool) -> Text:
    return Text("Right" if right else "Wrong", "strong", STYLES["tp" if right else "fp"].colour)


def _error_text(error: float) -> str:
    """With more decimals where two would make it look like the limit."""
    return precise_text(error, 2) if round(error, 2) == _CLOSE else f"{error:.2f}"


def _guess_board(state: State) -> Board:
    puzzles, answers, turn = guessing(int(state.number("number"))), _answers(state), int(state.number("round"))
    pairs = [(puzzle.scene.objects[0].box, puzzle.scene.predictions[0].box) for puzzle in puzzles]
    errors = {
        key: round(abs(float(guess) - float(geometry.iou(*pairs[int(key) - 1]))), 9) for key, guess in answers.items()
    }
    puzzle, (label, prediction) = puzzles[turn - 1], pairs[turn - 1]
    boxes = [Drawn("G1", label, "label", "Label"), Drawn("P1", prediction, "prediction", "Prediction")]
    working: list[Part] = [Row(stepper(f"Pair {turn} of {ROUNDS}", turn > 1, turn < ROUNDS))]
    if (error := errors.get(str(turn))) is None:
        working += [state.control("guess"), Row([Button("Check", "check", pressed=True)])]
        picture = puzzle.backdrop.picture(boxes)
    else:
        closeness = "close" if error <= _CLOSE else "not close"
        verdict = f"You said {float(answers[str(turn)]):.2f}: {closeness}, {_error_text(error)} off."
        working += [
            Text(verdict, "result", STYLES["tp" if error <= _CLOSE else "fp"].colour),
            arithmetic(label, prediction)[0],
            judged.sentence(puzzle.scene.judged(THRESHOLD), 0),
        ]
        picture = puzzle.backdrop.picture(boxes, overlays=[("union", "G1", "P1"), ("intersection", "G1", "P1")])
    if errors:
        working.append(
            Text(f"Within {_CLOSE:g}: {sum(e <= _CLOSE for e in errors.values())} of {len(errors)}", "strong")
        )
    return Board(picture, [_controls(state)], working)


def _guess_react(state: State, key: str, value: str) -> State | None:
    if key == "check":
        return _answered(state, state.values["round"], state.values["guess"])
    if key in STEPS:
        return state.with_values(round=min(max(state.number("round") + STEPS[key], 1), ROUNDS))
    return _restart(state, key, value)


def _marking_board(state: State) -> Board:
    puzzle, answers = marking(int(state.number("number"))), _answers(state)
    evaluation, predictions = puzzle.scene.judged(THRESHOLD), puzzle.scene.predictions
    missed = judged.misses(evaluation)
    truth = {f"P{row + 1}": "TP" if row in evaluation.matches.hits.pred else "FP" for row in range(len(predictions))}
    titles = {name: f"{name}, score {score_text(item.score)}" for name, item in zip(truth, predictions, strict=True)}
    truth["misses"], titles["misses"] = str(len(missed)), "Misses"
    rows: list[list[Part | str]] = []
    for name, right in truth.items():
        choices = map(str, range(len(puzzle.scene.objects) + 1)) if name == "misses" else ("TP", "FP")
        buttons = Row([Button(choice, f"answer {name}", choice, answers.get(name) == choice) for choice in choices])
        why = Button("Why?", "shown", name, state.values["shown"] == name)
        rows.append([titles[name], buttons, *([_grade(answers[name] == right), why] if name in answers else ["", ""])])
    working: list[Part] = [Table("Questions", rows)]
    if (last := state.values["shown"]) == "misses":
        working += missed or [Text("Every object is taken, so nothing is missed.", "sentence")]
    elif last:
        working.append(judged.sentence(evaluation, int(last[1:]) - 1))
    if answers:
        tally = f"{sum(answer == truth[name] for name, answer in answers.items())} of {len(answers)} right"
        working.append(Text(tally, "result") if len(answers) == len(truth) else Text(f"{tally} so far", "strong"))
    waiting = [row for row in range(len(predictions)) if f"P{row + 1}" not in answers]
    boxes = judged.drawn(evaluation, waiting=waiting, done="misses" in answers)
    return Board(puzzle.backdrop.picture(boxes), [_controls(state)], working)


def _marking_react(state: State, key: str, value: str) -> State | None:
    verb, _, question = key.partition(" ")
    return (
        _answered(state, question, value).with_values(shown=question)
        if verb == "answer"
        else _restart(state, key, value)
    )


GUESS = Lesson(
    "guess",
    "Guess the IoU",
    "What is the IoU of these two boxes?",
    "The eye sees what two boxes share, and forgets that the rest of both counts against them.",
    _PRESETS,
    {
        "number": _NUMBER,
        "round": Slider("Pair", 1, 1, ROUNDS, 1),
        "guess": Slider("Your guess", 0.5, 0, 1, in_link=False),
        "answers": _ANSWERS,
    },
    _guess_board,
    _guess_react,
)
MARK = Lesson(
    "mark",
    "Mark the boxes",
    f"At IoU {threshold_text(THRESHOLD)}, is each box from P1 to P5 a TP or an FP? Then count the misses.",
    "Go by score, not by number: the most confident box chooses first.",
    _PRESETS,
    {"number": _NUMBER, "answers": _ANSWERS, "shown": Choice("Explained", "", in_link=False)},
    _marking_board,
    _marking_react,
)
