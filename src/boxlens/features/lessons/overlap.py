"""What IoU is, and three ways to get it wrong."""

import numpy as np

from boxlens.core import geometry
from boxlens.features.lessons.backdrops import grid, pasture
from boxlens.features.lessons.board import LABEL, Board, Drawn, Part, Table, Text, measure_text, number_text
from boxlens.features.lessons.lesson import Choice, Lesson, Preset, State
from boxlens.features.lessons.scene import scene_of
from boxlens.render.drawing.marks import STYLES, Box

OBJECT = (488, 119, 772, 294)
PASTURE = pasture(OBJECT)
_BUGS = {"none": "None", "no-clip": "No clipping", "no-subtraction": "Counted twice", "plus-one": "+1 pixel"}
_CAUSES = {
    "no-clip": ("The sides are not clipped at zero, so boxes that are apart seem to share an area.", "Apart"),
    "no-subtraction": ("The intersection is not taken off, so the union counts it twice.", "Identical"),
    "plus-one": ("The intersection counts pixels inclusively, but the areas do not.", "Tiny"),
}


def _product(sides: np.ndarray) -> str:
    return f"{' × '.join(map(number_text, sides))} = {number_text(sides.prod())}"


def arithmetic(label: Box, prediction: Box, bug: str = "none") -> tuple[Table, float]:
    """The IoU calculation as a table, and its result, as a program with this bug (a key of `_BUGS`) would do it."""
    shared = geometry.intersection(label, prediction)
    sides = shared[2:] - shared[:2] + (bug == "plus-one")
    sides = sides if bug == "no-clip" else np.maximum(sides, 0)
    common, areas = sides.prod(), geometry.area([label, prediction])
    union = areas.sum() - common * (bug != "no-subtraction")
    iou = float(geometry.iou(label, prediction)) if bug == "none" else common / (union or np.inf)
    taken_off = f"({number_text(common)})" if common < 0 else number_text(common)
    total = " + ".join(map(number_text, areas)) + f" − {taken_off}" * (bug != "no-subtraction")
    division = f"{number_text(common)} / {number_text(union)} =" if union else "nothing to divide by, so"
    rows: list[list[Part | str]] = [
        [Text("Label", colour=LABEL.colour), _product(geometry.sides(label))],
        [Text("Prediction", colour="#C8CDD4"), _product(geometry.sides(prediction))],
        [Text("Intersection", colour=STYLES["missed"].colour), _product(sides)],
        [Text("Union", colour="#3B5BDB"), f"{total} = {number_text(union)}"],
        [Text("IoU", "result"), Text(f"{division} {measure_text(iou, 4)}", "result")],
    ]
    return Table("Arithmetic", rows), iou


def _board(state: State) -> Board:
    label, prediction, bug = state.scene.objects[0].box, state.scene.predictions[0].box, state.values["bug"]
    (table, answer), right = arithmetic(label, prediction, bug), float(geometry.iou(label, prediction))
    if bug == "none":
        same = measure_text(float(geometry.iou(np.multiply(prediction, 10), np.multiply(label, 10))), 4)
        remarks = [*state.note, Text(f"With the boxes swapped and ten times as large, it is still {same}.", "faint")]
    else:
        cause, preset = _CAUSES[bug]
        wrong = measure_text(answer, 4) != measure_text(right, 4)
        verdict = f"Wrong: the IoU is {measure_text(right, 4)}." if wrong else f"Right here, by luck. Try “{preset}”."
        remarks = [Text(f"{verdict} {cause}", "sentence", STYLES["fp"].colour)]
    boxes = [Drawn("G1", label, "label", "Label"), Drawn("P1", prediction, "prediction", "Prediction", "resize")]
    picture = state.preset.backdrop.picture(boxes, overlays=[("union", "G1", "P1"), ("intersection", "G1", "P1")])
    return Board(picture, [], [table, state.control("bug"), *remarks])


def _preset(key: str, title: str, box: Box, note: str = "") -> Preset:
    return Preset(key, title, PASTURE, scene_of([OBJECT], (box, 1)), note)


LESSON = Lesson(
    "iou",
    "IoU",
    "How well does this box fit? Drag it, or pull a corner.",
    "IoU is the area that two boxes share, divided by the area that they cover together.",
    [
        _preset("close", "A close fit", (511, 118, 770, 295)),
        _preset("identical", "Identical", OBJECT, "Only identical boxes reach the top of the scale."),
        _preset("nested", "Nested", (540, 150, 682, 262), "For a box inside another, IoU is the ratio of the areas."),
        _preset("touching", "Touching", (228, 119, 488, 294), "A shared edge has no area."),
        _preset("apart", "Apart", (40, 400, 300, 570), "Near or far, boxes that are apart share nothing."),
        Preset(
            "tiny", "Tiny", grid(20, 14), scene_of([(4, 1, 14, 11)], ((6, 3, 16, 13), 1)), "Each square is a pixel."
        ),
        Preset("empty", "Empty", grid(8, 5), scene_of([(4, 2, 4, 2)], ((4, 2, 4, 2), 1)), "The answer is never NaN."),
    ],
    {"bug": Choice("A common bug in IoU code", "none", _BUGS)},
    _board,
    lasting=["bug"],
)
