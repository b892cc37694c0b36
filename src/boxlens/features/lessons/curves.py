"""Precision against recall, built one prediction at a time, and the areas called AP."""

import math

import numpy as np

from boxlens.core.arrays import Floats
from boxlens.core.wording import threshold_text
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.metrics.average_precision import RECALL_GRIDS, area_under, envelope
from boxlens.engine.metrics.counts import count
from boxlens.features.lessons import judged
from boxlens.features.lessons.backdrops import street
from boxlens.features.lessons.board import Board, Line, Part, Plot, Row, Table, Text, measure_text
from boxlens.features.lessons.lesson import STEPS, Choice, Lesson, Preset, Slider, State, stepper
from boxlens.features.lessons.scene import Item, Scene
from boxlens.render.charts.figure import SERIES
from boxlens.render.drawing.marks import marks

_IOU, _STRICT, _LENIENT = 0.5, 0.8, 0.25
_POINTS = {"11": 11, "all": None, "101": 101}
_AREA = Choice("AP", "all", {key: f"{key}-point" for key in _POINTS})
_PEOPLE = ((130, 70, 200, 250), (470, 80, 536, 255), (820, 65, 892, 250))
_CARS = ((30, 360, 330, 520), (370, 350, 670, 510), (705, 365, 1005, 525))
_SCENE = Scene(
    (*(Item(box, 1, "person") for box in _PEOPLE), *(Item(box, 1, "car") for box in _CARS)),
    (
        Item((126, 66, 202, 254), 0.98, "person"),
        Item((474, 76, 542, 252), 0.95, "person"),
        Item((814, 70, 890, 256), 0.91, "person"),
        Item((38, 352, 338, 516), 0.86, "car"),
        Item((380, 408, 550, 504), 0.71, "car"),
        Item((716, 356, 1012, 518), 0.64, "car"),
        Item((80, 372, 210, 430), 0.58, "car"),
        Item((880, 440, 996, 512), 0.47, "car"),
        Item((360, 340, 660, 520), 0.42, "car"),
        Item((232, 452, 312, 510), 0.36, "car"),
        Item((590, 450, 650, 500), 0.31, "car"),
        Item((748, 482, 780, 512), 0.27, "car"),
    ),
)


def _running_rates(evaluation: Evaluation) -> tuple[Floats, Floats, Floats]:
    """Recall and precision after each counted prediction, and the precision at the true positives."""
    right = np.isin(judged.by_score(evaluation), evaluation.matches.hits.pred)
    precision = np.cumsum(right) / np.arange(1, len(right) + 1)
    return np.cumsum(right) / len(evaluation.data.gt), precision, precision[right]


def _plot(evaluation: Evaluation, points: int | None) -> Plot:
    recall, precision, at_hits = _running_rates(evaluation)
    best, edges = envelope(at_hits), np.arange(len(at_hits) + 1) / len(evaluation.data.gt)
    lines = [
        Line("Envelope", np.repeat(edges, 2)[1:-1].tolist(), np.repeat(best, 2).tolist(), SERIES[1], "area"),
        Line("Curve", recall.tolist(), precision.tolist(), SERIES[0]),
        Line("", recall.tolist(), precision.tolist(), SERIES[0], "dots"),
    ]
    if points:
        heights = np.append(best, 0)[np.searchsorted(edges[1:], RECALL_GRIDS[points])]
        lines.append(Line(f"{points} samples", RECALL_GRIDS[points].tolist(), heights.tolist(), SERIES[4], "dots"))
    ring = Line("", recall[-1:].tolist(), precision[-1:].tolist(), "", "ring")
    return Plot("Recall", "Precision", (0, 1), (0, 1), [*lines, ring])


def _counts_row(evaluation: Evaluation, conf: float) -> list[Part | str]:
    counts = count(evaluation.at_confidence(conf))
    fractions = (
        f"{counts.tp}/{counts.tp + other} = {share:.2f}" if share is not None else "–"
        for other, share in ((counts.fp, counts.precision), (counts.fn, counts.recall))
    )
    return [threshold_text(conf), *map(str, (counts.tp + counts.fp, counts.tp, counts.fp, counts.fn)), *fractions]


def _board(state: State) -> Board:
    conf, scene = state.number("conf"), state.scene
    evaluation, objects = scene.judged(_IOU).at(conf=conf), len(scene.objects)
    order, levels = judged.by_score(evaluation), sorted({_STRICT, _LENIENT, conf}, reverse=True)
    header = ["Confidence", "Kept", "TP", "FP", "FN", "Precision", "Recall"]
    counts = Table("Counts", [_counts_row(evaluation, level) for level in levels], header, levels.index(conf))
    areas = [
        [name, *(measure_text(area_under(_running_rates(each)[2], objects, points)) for points in _POINTS.values())]
        for name, each in (("Area so far", evaluation), ("AP: all scores, classes pooled", scene.judged(_IOU)))
    ]
    width, height = state.preset.backdrop.frame
    possible = math.comb(int(width) + 1, 2) * math.comb(int(height) + 1, 2)
    negatives = (
        f"The IoU matrix is {objects} × {len(scene.predictions)}. There are no true negatives: this picture has "
        f"{possible / 1e9:.0f} billion possible boxes, and leaving them undrawn earns nothing."
    )
    # The sentence is about the newest prediction, and names the boxes that decided its verdict.
    newest = [name for mark in marks(evaluation.data, evaluation.pred[order[-1:]]) for name in (mark.id, *mark.related)]
    boxes = judged.drawn(evaluation, "resize")
    for box in boxes:
        box.caption = box.caption if box.id in newest or box.style == "missed" else ""
    controls = [
        Row(
            [
                *stepper(
                    f"{len(order)} of {len(scene.predictions)}",
                    len(order) > 0 and conf < 1,
                    len(order) < len(scene.predictions),
                ),
                state.control("conf"),
            ]
        ),
        judged.sentence(evaluation, int(order[-1])) if len(order) else Text(negatives, "sentence"),
    ]
    working = [
        _plot(evaluation, _POINTS[state.values["points"]]),
        counts,
        Table("Average precision", areas, ["", *_AREA.buttons("points", state.values["points"])]),
        *([Text(negatives, "faint")] if len(order) else []),
    ]
    return Board(state.preset.backdrop.picture(boxes), controls, working)


def _react(state: State, key: str, value: str) -> State | None:
    if key not in STEPS:
        return None
    scores = sorted({item.score for item in state.scene.predictions}, reverse=True)
    kept = min(max(sum(score >= state.number("conf") for score in scores) + STEPS[key], 0), len(scores))
    return state.with_values(conf=[1, *scores][kept])


_STREET = street(_SCENE.objects)
LESSON = Lesson(
    "ap",
    "Precision and AP",
    "Keep more boxes, or fewer? Let them in one at a time.",
    "A lower confidence buys recall with precision, and AP sums up the whole trade as the area under the envelope.",
    [
        Preset("strict", "Confidence 0.80", _STREET, _SCENE),
        Preset("lenient", "Confidence 0.25", _STREET, _SCENE, values={"conf": str(_LENIENT)}),
        Preset("empty", "Build the curve from nothing", _STREET, _SCENE, values={"conf": "1"}),
    ],
    {
        "conf": Slider("Confidence threshold", _STRICT, 0, 1),
        "points": _AREA,
    },
    _board,
    _react,
    lasting=["points"],
)
