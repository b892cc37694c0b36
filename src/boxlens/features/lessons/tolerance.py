"""How much error a threshold allows."""

import numpy as np

from boxlens.core import geometry
from boxlens.core.arrays import Floats
from boxlens.core.wording import precise_text, threshold_text
from boxlens.engine.matcher import reaches
from boxlens.features.lessons.backdrops import pasture, sample_objects, whole_photo
from boxlens.features.lessons.board import LOOKS, Board, Drawn, Line, Part, Plot, Table, Text, number_text
from boxlens.features.lessons.lesson import MATCHING_IOU, Choice, Lesson, Preset, Slider, State
from boxlens.features.lessons.scene import Scene, as_box, box_in, scene_of
from boxlens.render.charts.figure import GUIDE, SERIES
from boxlens.render.drawing.marks import Box

_OBJECT = (330, 205, 624, 388)
_RUNGS = (0.9, 0.75, 0.5, 0.2, 0)
_MOVES = {"sideways": "Sideways", "down": "Down", "diagonal": "Diagonal", "scale": "Scale"}
_DIRECTIONS = {"sideways": (1, 0), "down": (0, 1), "diagonal": (1, 1)}
_SHIFT = Slider("Shift", 70, 0, 350, 1, " px")
_SCALE = Slider("Scale", 1.2, 0.2, 3.2, unit="×")


def _moved(box: Box, move: str, amount: Floats | float) -> Floats:
    if move == "scale":
        factor = np.where([False, False, True, True], np.expand_dims(amount, -1), 1)
        return geometry.to_xyxy(geometry.from_xyxy(box, "cxcywh") * factor, "cxcywh")
    return geometry.shifted(box, *(np.multiply(amount, part) for part in _DIRECTIONS[move]))


def _allowed(box: Box, move: str, threshold: float) -> float:
    """The shift, or the growth, at which the IoU falls to `threshold`. NaN for a box of no area, whose IoU is 0."""
    if not geometry.area(box):
        return np.nan
    if move == "scale":
        return float(threshold**-0.5) if threshold else np.inf
    farthest = geometry.sides(box)[np.array(_DIRECTIONS[move]) > 0].min()
    shifts = np.linspace(farthest, 0, 2001)
    return float(np.interp(threshold, geometry.iou(box, _moved(box, move, shifts)), shifts))


def _ladder(box: Box, move: str) -> list[Drawn]:
    """A box at each IoU of `_RUNGS`. Shifted sideways or down they would hide each other, so only one edge shows."""
    rungs = []
    for place, rung in enumerate(_RUNGS):
        if (amount := _allowed(box, move, rung)) < np.inf:
            left, top, right, bottom = whole = as_box(_moved(box, move, amount))
            lines = {
                "sideways": (left, top - 160 + 40 * min(place, 2), left, bottom + 30),
                "down": (left - 310 + 110 * min(place, 2), top, right + 30, top),
            }
            rungs.append(Drawn(f"rung {rung}", lines.get(move, whole), "ghost", f"{rung:g}"))
    return rungs


def _amount_text(amount: float, move: str) -> str:
    if np.isnan(amount):
        return "–"
    if amount == np.inf:
        return "never"
    return f"{number_text(amount)}×" if move == "scale" else f"{number_text(amount, 1)} px"


def _formula(box: Box, move: str, amount: float, iou: float) -> str:
    (width, height), d = (number_text(side) for side in geometry.sides(box)), number_text(amount, 6)
    if not geometry.area(box):
        return f"no area, so {precise_text(iou)}"
    if move == "scale":
        working = f"1 / {d}²" if amount >= 1 else f"{d}²"
    elif not iou or move == "diagonal":
        areas = (area(box, _moved(box, move, amount)) for area in (geometry.intersection_area, geometry.union_area))
        working = " / ".join(number_text(float(area)) for area in areas)
    else:
        side = width if move == "sideways" else height
        working = f"({side} − {d}) / ({side} + {d})"
    return f"{working} = {precise_text(iou)}"


def _names(objects: list[Box]) -> list[str]:
    if len(objects) == 1:
        return ["IoU"]
    first, second = geometry.area(objects)
    return ["First", "Second"] if first == second else ["Large", "Small"][:: 1 if first > second else -1]


def _board(state: State) -> Board:
    move, threshold, objects = state.values["move"], state.number("iou"), [item.box for item in state.scene.objects]
    key, slider = ("scale", _SCALE) if move == "scale" else ("shift", _SHIFT)
    amount, names = state.number(key), _names(objects)
    boxes, sums, rings = list[Drawn](), list[list[Part | str]](), []
    for number, (name, box) in enumerate(zip(names, objects, strict=False), 1):
        moved = as_box(_moved(box, move, amount))
        iou = float(geometry.iou(box, moved))
        style, verdict = ("tp", "✓") if reaches(np.array(iou), threshold) else ("fp", "✗")
        boxes += [Drawn(f"G{number}", box, "label", "")]
        boxes += [
            Drawn(f"P{number}", moved, style, f"{verdict} {precise_text(iou)}", "resize" if key == "scale" else "move")
        ]
        sums.append([Text(name, "strong"), Text(f"{_formula(box, move, amount, iou)} {verdict}", "strong")])
        rings.append(iou)
    if len(objects) == 1:
        boxes += _ladder(objects[0], move)
        curves = [(_MOVES[each], objects[0], each) for each in (["scale"] if key == "scale" else _DIRECTIONS)]
    else:
        curves = [(name, box, move) for name, box in zip(names, objects, strict=False)]
    x = np.linspace(slider.low, slider.high, 151)
    lines = [
        Line(name, x.tolist(), geometry.iou(box, _moved(box, how, x)).tolist(), colour, look)
        for (name, box, how), colour, look in zip(curves, SERIES, LOOKS, strict=False)
    ]
    lines += [Line("", [slider.low, slider.high], [threshold] * 2, GUIDE, "dotted")]
    lines += [Line("", [amount] * len(rings), rings, "", "ring")]
    plot = Plot("Scale" if key == "scale" else "Shift in pixels", "IoU", (slider.low, slider.high), (0, 1), lines)

    levels = sorted({*_RUNGS, threshold}, reverse=True)
    ladder = [
        [name if len(objects) > 1 else "allows", *(_amount_text(_allowed(box, move, level), move) for level in levels)]
        for name, box in zip(names, objects, strict=False)
    ]
    header = ["IoU", *(threshold_text(level) for level in levels)]
    working = [plot, Table("Arithmetic", sums), Table("Ladder", ladder, header), *state.note]
    return Board(state.preset.backdrop.picture(boxes), [state.control(name) for name in ("move", key, "iou")], working)


def _react(state: State, key: str, value: str) -> State | None:
    """Turns a drag into the chosen kind of error: a shift in its direction, or a scale."""
    if key not in ("P1", "P2"):
        return None
    box, dragged, move = state.scene.by_id[f"G{key[1]}"].box, box_in(value), state.values["move"]
    if move == "scale":
        scale = float(geometry.ratio(geometry.sides(dragged).sum(), geometry.sides(box).sum()))
        return state.with_values(scale=round(min(max(scale, _SCALE.low), _SCALE.high), 2))
    direction = np.array(_DIRECTIONS[move])
    shift = np.subtract(dragged[:2], box[:2]) @ direction / direction.sum()
    return state.with_values(shift=min(max(shift, _SHIFT.low), _SHIFT.high))


_LARGE, _, _SMALL = sample_objects("cow.jpg")
LESSON = Lesson(
    "threshold",
    "Threshold",
    "How far may a box move and still count?",
    "A threshold allows a share of the object's size, so the same few pixels cost a small object far more.",
    [
        Preset(
            "ladder",
            "The ladder",
            pasture(_OBJECT),
            scene_of([_OBJECT]),
            "Counting can live with 0.3; cropping a number plate needs 0.75 or 0.9. COCO averages 0.50 to 0.95.",
        ),
        Preset("sizes", "Small beside large", whole_photo("cow.jpg"), Scene((_LARGE, _SMALL))),
    ],
    {"move": Choice("Error", "sideways", _MOVES), "shift": _SHIFT, "scale": _SCALE, "iou": MATCHING_IOU},
    _board,
    _react,
)
