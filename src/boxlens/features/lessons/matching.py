"""Matching, one prediction at a time, beside a naive count that judges each box alone."""

import numpy as np

from boxlens.core.arrays import Ints, argsort_desc
from boxlens.core.wording import number_of, score_text
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.matcher import reaches
from boxlens.features.lessons import judged
from boxlens.features.lessons.backdrops import grid
from boxlens.features.lessons.board import Board, Field, Part, Picture, Row, Select, Table, Text, percent_text
from boxlens.features.lessons.editing import EDITED, edit, editor, score_field
from boxlens.features.lessons.lesson import MATCHING_IOU, STEPS, Choice, Lesson, Preset, Slider, State, stepper
from boxlens.features.lessons.scene import Item, Scene, scene_of
from boxlens.render.drawing.marks import Box, frame_of

OWN = "own"
_ROWS, _COLUMNS, _LISTED_IMAGES = 6, 4, 500
_NO_LABELS = "This image has no labels to match its boxes to. Add some on the Data page, or choose another scene."


def _evaluation(state: State) -> Evaluation:
    if state.preset.key != OWN or not state.own:
        return state.scene.judged(state.number("iou"))
    single = state.own.unsliced.on_image(state.own.data.images.find(state.values["image"]))
    # Only a rule that goes by score has steps to show.
    if not single.protocol.rule.by_score:
        single = single.at(rule=None)
    return single.at(iou=state.number("iou"), conf=state.number("conf"))


def _fits_something(evaluation: Evaluation, rows: Ints) -> np.ndarray:
    pairs = evaluation.matcher.ranked
    return np.isin(rows, pairs.pred[reaches(pairs.iou, evaluation.iou) & ~evaluation.data.gt.ignored[pairs.gt]])


def _objects_of_step(evaluation: Evaluation, order: Ints, step: int) -> Ints:
    """The row of the label, if any, that this step's explanation is about."""
    if step > len(order):
        return judged.missed_rows(evaluation)[:1]
    partner = evaluation.pred.partner[order[step - 1 : step]]
    return partner[partner >= 0]


def _matrix(state: State, evaluation: Evaluation, order: Ints, step: int) -> Table:
    """The part of the IoU matrix round this step, with the objects that its predictions overlap most."""
    data, pairs = evaluation.data, evaluation.matcher.ranked
    first = max(0, min(step - _ROWS + 1, len(order) - _ROWS))
    rows, closeness = order[first : first + _ROWS], np.zeros(len(data.gt))
    pairs = pairs[np.isin(pairs.pred, rows)]
    np.maximum.at(closeness, pairs.gt, pairs.iou + np.isin(pairs.pred, order[step - 1 : step]))
    closeness[_objects_of_step(evaluation, order, step)] = np.inf
    objects = np.sort(argsort_desc(closeness)[:_COLUMNS])
    taken = evaluation.matches.hits.gt[np.isin(evaluation.matches.hits.pred, order[:step])]
    body: list[list[Part | str]] = []
    for place, (row, fits) in enumerate(zip(rows.tolist(), _fits_something(evaluation, rows), strict=True), first):
        name = f"P{data.pred.number[row]}"
        score = score_text(data.pred.score[row]) if state.preset.key == OWN else score_field(state, name)
        verdicts: list[Part | str] = (
            [judged.verdict(evaluation, row), "TP" if fits else "FP"] if place < step else ["", ""]
        )
        body.append([Text(name, "strong"), score, *judged.heat_cells(evaluation, row, objects), *verdicts])
    names = [f"G{data.gt.number[gt]}" + " ✓" * (gt in taken) for gt in objects]
    marked = step - 1 - first if 0 < step <= len(order) else None
    return Table("IoU matrix and trace", body, ["", "Score", *names, "Matched", "Naive"], marked)


def _legend(evaluation: Evaluation, matrix: Table) -> list[Text]:
    objects, has_dash = len(evaluation.data.gt), any(judged.OTHER_CLASS in row for row in matrix.rows)
    notes = [f"{_COLUMNS} of the {objects} objects are listed."] * (objects > _COLUMNS)
    notes += [f"{judged.OTHER_CLASS} is another class, which a box cannot take."] * has_dash
    return [Text(" ".join(notes), "faint")] if notes else []


def _totals(evaluation: Evaluation, seen: Ints, done: bool) -> list[Part]:
    matches, objects = evaluation.matches, int((~evaluation.data.gt.ignored).sum())
    tp, ignored = (int(np.isin(pairs.pred, seen).sum()) for pairs in (matches.hits, matches.on_ignored))
    total, naive = len(seen) - ignored, int(_fits_something(evaluation, seen).sum())

    def line(name: str, right: int) -> list[Part | str]:
        shares = (percent_text(right / whole if whole else None) for whole in (total, objects))
        return [name, str(right), str(total - right), *(Text(share, "strong") for share in shares)]

    sums = [
        [f"TP {tp} + FP {total - tp} = {number_of(total, 'prediction')}" + f", with {ignored} ignored" * bool(ignored)],
        [f"TP {tp} + {'FN' if done else 'still free'} {objects - tp} = {number_of(objects, 'object')}"],
    ]
    lines = [line("Matched", tp), line("Naive: each box alone", naive)]
    return [Table("Sums", sums), Table("Counts", lines, ["", "TP", "FP", "Precision", "Recall"])]


def _rule_in_words(evaluation: Evaluation, order: Ints) -> str:
    if not len(order):
        return "There is no prediction, so no object can be taken."
    scores = evaluation.data.pred.score[order]
    turns = "by score" if len(set(scores.tolist())) == len(scores) else "by score, and equal scores by number"
    if evaluation.protocol.rule.second_choice:
        choice = "the free object of its class that it fits best, if their IoU reaches the threshold"
    else:
        choice = "the object of its class that it fits best, if that is free and their IoU reaches the threshold"
    return f"Predictions choose {turns}. Each takes {choice}."


def _explanation(evaluation: Evaluation, order: Ints, step: int) -> Text:
    if step == 0:
        return Text(_rule_in_words(evaluation, order), "sentence")
    if step <= len(order):
        return judged.sentence(evaluation, int(order[step - 1]))
    missed = judged.misses(evaluation)
    if not missed:
        return Text("No object is left over, so nothing is missed.", "sentence")
    more = f" Left over in all: {len(missed)}." * (len(missed) > 1)
    return Text(missed[0].text + more, "sentence", missed[0].colour)


def _own_controls(state: State, evaluation: Evaluation) -> Row:
    assert state.own
    names = state.own.data.images.name.tolist()
    first = max(0, names.index(evaluation.data.images.name[0]) - _LISTED_IMAGES // 2)
    picker = Select("Image", "image", evaluation.data.images.name[0], names[first : first + _LISTED_IMAGES])
    confidence = Field("Confidence threshold", "conf", state.values["conf"], 0.05)
    return Row([picker, "Confidence", confidence, Text(evaluation.protocol.title, "faint")])


def _board(state: State) -> Board:
    evaluation, is_own = _evaluation(state), state.preset.key == OWN
    data, order = evaluation.data, judged.by_score(evaluation)
    if not data.has_labels:
        picture = Picture(data.images.name[0], frame_of(data, 0), None, judged.drawn(evaluation))
        return Board(picture, [_own_controls(state, evaluation)], [Text(_NO_LABELS, "sentence")])
    step = min(int(state.number("step")), len(order) + 1)
    done = step > len(order)
    boxes = judged.drawn(evaluation, "" if is_own else "resize", order[step:].tolist(), done)
    focus = [f"P{data.pred.number[row]}" for row in order[step - 1 : step]]
    if is_own or not done:
        focus += [f"G{data.gt.number[gt]}" for gt in _objects_of_step(evaluation, order, step)]
    if is_own:
        picture = Picture(data.images.name[0], frame_of(data, 0), None, boxes, focus=focus)
    else:
        picture = state.preset.backdrop.picture(boxes, focus=focus)
    title = "The objects left over" if done else f"{step} of {len(order)}"
    controls = [
        Row([*stepper(title, step > 0, not done), state.control("iou")]),
        _own_controls(state, evaluation) if is_own else editor(state),
    ]
    matrix = _matrix(state, evaluation, order, step)
    working = [
        matrix,
        *_legend(evaluation, matrix),
        _explanation(evaluation, order, step),
        *_totals(evaluation, order[:step], done),
    ]
    return Board(picture, controls, working, prompt="" if step else "Count first, and take a vote. Then press Next.")


def _react(state: State, key: str, value: str) -> State | None:
    if key in STEPS:
        last = len(judged.by_score(_evaluation(state))) + 1
        return state.with_values(step=min(max(min(state.number("step"), last) + STEPS[key], 0), last))
    if key == "image":
        return state.with_values(image=value, step=0)
    return edit(state, key, value)


def _variation(key: str, title: str, objects: list[Box], *predictions: tuple[Box, float]) -> Preset:
    return Preset(key, title, _GRID, scene_of(objects, *predictions))


_GRID, _G1, _G2, _P2 = grid(14, 4), (0, 0, 4, 4), (10, 0, 14, 4), (0.5, 0, 4.5, 4)
_A1, _A2 = (0, 0, 10, 10), (20, 0, 30, 10)
LESSON = Lesson(
    "matching",
    "Matching",
    "How many of these boxes are correct? Take them one at a time.",
    "One object confirms one prediction: a second box on it is a false positive, however well it fits.",
    [
        _variation("b", "Three boxes", [_G1, _G2], (_G1, 0.9), (_P2, 0.8), (_G2, 0.7)),
        _variation("p2-first", "P2 scores highest", [_G1, _G2], (_G1, 0.9), (_P2, 0.95), (_G2, 0.7)),
        _variation("no-p3", "Without P3", [_G1, _G2], (_G1, 0.9), (_P2, 0.8)),
        _variation("p2-moved", "P2 on G2", [_G1, _G2], (_G1, 0.9), (_G2, 0.8), (_G2, 0.7)),
        Preset("a", "Larger", grid(30, 10), scene_of([_A1, _A2], (_A1, 0.95), ((1, 0, 11, 10), 0.9), (_A2, 0.8))),
        Preset("wrong-class", "Wrong class", _GRID, Scene((Item(_G1),), (Item(_G1, 0.9, "dog"),))),
        _variation("at-threshold", "At the threshold", [_G1], ((0, 0, 4, 2), 0.9)),
        _variation("no-predictions", "No predictions", [_G1, _G2]),
        _variation("no-objects", "No objects", [], (_G1, 0.9)),
        Preset(OWN, "Your data", _GRID),
    ],
    {
        "step": Slider("Step", 0, 0, 1e6, 1),
        "iou": MATCHING_IOU,
        "box": EDITED,
        "image": Choice("Image", ""),
        "conf": Slider("Confidence threshold", 0, -1e9, 1e9),
    },
    _board,
    _react,
    can_add_boxes=True,
)
