"""The same boxes under each matching rule."""

from dataclasses import replace

import numpy as np

from boxlens.core.protocols import RULES
from boxlens.core.wording import ratio_text, threshold_text
from boxlens.engine.metrics.average_precision import averages, mean_of_known
from boxlens.engine.metrics.counts import count
from boxlens.features.lessons import judged
from boxlens.features.lessons.backdrops import grid
from boxlens.features.lessons.board import Board, Button, Part, Table, Text
from boxlens.features.lessons.editing import EDITED, edit, editor, score_field
from boxlens.features.lessons.lesson import MATCHING_IOU, Choice, Lesson, Preset, State
from boxlens.features.lessons.scene import scene_of

_TITLES = {
    "best_free": "COCO",
    "best_any": "VOC",
    "best_any_file_order": "Tutorial: file order",
    "max_iou_wins": "Tutorial: tightest wins",
    "optimal_count": "Optimal: most pairs",
    "optimal_iou_sum": "Optimal: most IoU",
}


def _board(state: State) -> Board:
    chosen, iou, rows = state.values["rule"], state.number("iou"), list[list[Part | str]]()
    # The rest of the protocol (box edges, AP averaging) stays the same, so that only the rule differs.
    outcomes = {name: state.scene.judged(iou, name) for name in _TITLES}
    for name, evaluation in outcomes.items():
        hits, counts = evaluation.matches.hits, count(evaluation)
        pairs = " ".join(f"P{pred + 1}→G{gt + 1}" for pred, gt in sorted(zip(hits.pred, hits.gt, strict=True)))
        all_point = replace(evaluation.protocol, recall_points=None)
        ap = ratio_text(mean_of_known(averages(evaluation.evaluator, all_point, np.array([iou])).ap))
        button = Button(_TITLES[name], "rule", name, name == chosen)
        rows.append([button, pairs or "none", f"{counts.tp}/{counts.fp}/{counts.fn}", ap])
    agree = all(row[1] == rows[0][1] for row in rows)
    shown, objects = outcomes[chosen], np.arange(len(state.scene.objects))
    matrix = [
        [
            Text(f"P{row + 1}", "strong"),
            score_field(state, f"P{row + 1}"),
            *judged.heat_cells(shown, row, objects),
            judged.verdict(shown, row),
        ]
        for row in range(len(state.scene.predictions))
    ]
    working = [
        Table("Rules", rows, [f"Rule, at IoU {threshold_text(iou)}", "Pairs", "TP/FP/FN", "AP"]),
        Text(f"{RULES[chosen].summary}." + " Here, all the rules give the same pairs." * agree, "sentence"),
        Table("IoU matrix", matrix, ["", "Score", *(f"G{gt + 1}" for gt in objects), _TITLES[chosen]]),
    ]
    # A link can set another threshold than the one that the notes were written for.
    note = state.note if iou == MATCHING_IOU.start else []
    return Board(state.preset.backdrop.picture(judged.drawn(shown, "resize")), [editor(state), *note], working)


def _preset(key: str, title: str, objects: list[int], predictions: dict[int, float], note: str) -> Preset:
    """Every box is a 10 by 10 square, given by its left edge. `predictions` maps that to a score."""
    squares = {left: (left, 0, left + 10, 10) for left in (*objects, *predictions)}
    scene = scene_of([squares[left] for left in objects], *((squares[left], s) for left, s in predictions.items()))
    return Preset(key, title, grid(max(squares) + 10, 10), scene, note)


LESSON = Lesson(
    "rules",
    "Rules",
    "Same boxes, same threshold. Why can two tools disagree?",
    "A result means little without its rule, and none of these rules is NMS: matching removes no box.",
    [
        _preset(
            "free_vs_taken", "A second choice", [0, 4], {0: 0.9, 1: 0.8}, "P2 likes the taken G1 best, but fits G2 too."
        ),
        _preset("score_vs_iou", "Score or fit", [0], {2: 0.9, 0: 0.8}, "Equal counts, but another winner changes AP."),
        _preset("score_vs_file_order", "File order", [0], {0: 0.6, 2: 0.9}, "The less confident box is listed first."),
        _preset(
            "equal_iou", "A tie", [0, 4], {2: 0.9, 0: 0.8}, "P1 fits both alike. COCO takes the last, VOC the first."
        ),
        _preset(
            "optimal_beats_greedy", "Greed costs", [2, 5], {3: 0.9, 0: 0.8}, "P1 takes the only object that P2 fits."
        ),
        _preset(
            "count_vs_iou_sum",
            "Two optima",
            [3, 6, 9],
            {3: 0.9, 6: 0.8, 0: 0.7},
            "Two perfect pairs hold more IoU than three loose ones.",
        ),
    ],
    {"rule": Choice("Rule", "best_free", _TITLES), "iou": MATCHING_IOU, "box": EDITED},
    _board,
    edit,
    lasting=["rule"],
    can_add_boxes=True,
)
