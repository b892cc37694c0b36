"""GIoU, DIoU and CIoU, which still change when IoU no longer does."""

import numpy as np

from boxlens.core import geometry
from boxlens.features.lessons.board import LOOKS, Board, Drawn, Line, Part, Plot, Table, Text, measure_text, number_text
from boxlens.features.lessons.lesson import Lesson, Preset, State
from boxlens.features.lessons.overlap import OBJECT, PASTURE
from boxlens.features.lessons.scene import scene_of
from boxlens.render.charts.figure import SERIES
from boxlens.render.drawing.marks import Box

_MEASURES = {"IoU": geometry.iou, "GIoU": geometry.giou, "DIoU": geometry.diou, "CIoU": geometry.ciou}
_FARTHEST = 700


def _plot(label: Box, box: Box) -> Plot:
    """The box slides along the line through both centres."""
    offset = (geometry.from_xyxy(box, "cxcywh") - geometry.from_xyxy(label, "cxcywh"))[:2]
    now = float(np.hypot(*offset))
    direction, x = offset / now if now else np.array([-1, 0]), np.linspace(0, max(_FARTHEST, now), 120)
    path = geometry.shifted(box, *np.outer(direction, x - now))
    lines = [
        Line(name, x.tolist(), measure(label, path).tolist(), colour, look)
        for (name, measure), colour, look in zip(_MEASURES.items(), SERIES, LOOKS, strict=False)
    ]
    ring = Line("", [now] * len(_MEASURES), [float(measure(label, box)) for measure in _MEASURES.values()], "", "ring")
    return Plot("Distance between the centres, in pixels", "", (0, x[-1].item()), (-1, 1), [*lines, ring])


def _workings(label: Box, box: Box) -> list[str]:
    union, around = float(geometry.union_area(label, box)), float(geometry.area(geometry.enclosure(label, box)))
    apart, diagonal = (float(np.sqrt(squared)) for squared in geometry.squared_distances(label, box))
    weight, shape = (measure_text(float(part)) for part in geometry.aspect_penalty(label, box))
    common = float(geometry.intersection_area(label, box))
    return [
        f"{_short(common)} / {_short(union)}" if union else "no area, so 0",
        f"IoU − empty {_short(around - union)} / C {_short(around)}" if around else "IoU, as C has no area",
        f"IoU − ρ² / c² = IoU − {_short(apart)}² / {_short(diagonal)}²" if diagonal else "IoU, as c is 0",
        f"DIoU − α v = DIoU − {weight} × {shape}",
    ]


def _short(value: float) -> str:
    return number_text(value, 0 if value >= 30 else 2)


def _board(state: State) -> Board:
    label, (box, twin) = state.scene.objects[0].box, (item.box for item in state.scene.predictions)
    rows: list[list[Part | str]] = []
    for (name, measure), working, colour in zip(_MEASURES.items(), _workings(label, box), SERIES, strict=False):
        for_box, for_twin = (measure_text(float(measure(label, each))) for each in (box, twin))
        rows.append(
            [
                Text(name, "strong", colour),
                working,
                Text(for_box, "strong"),
                "the same" if for_box == for_twin else for_twin,
            ]
        )
    boxes = [
        Drawn("G1", label, "label", "Label"),
        Drawn("P1", box, "prediction", "A", "resize"),
        Drawn("P2", twin, "ghost", "B", "resize"),
    ]
    picture = PASTURE.picture(boxes, overlays=[("enclosure", "G1", "P1"), ("centres", "G1", "P1")])
    key = Text("C encloses both boxes, c is its diagonal, and ρ joins the centres. v compares the shapes.", "faint")
    return Board(picture, [key], [_plot(label, box), Table("Arithmetic", rows, ["", "", "A", "B"]), *state.note])


def _preset(name: str, box: Box, twin: Box, note: str) -> Preset:
    return Preset(name.lower(), f"{name}'s blind spot", PASTURE, scene_of([OBJECT], (box, 1), (twin, 1)), note)


LESSON = Lesson(
    "past-zero",
    "Past zero",
    "Which box is nearer to the label, A or B?",
    "Training losses add a penalty to tell a near miss from a far one; thresholds and reports use plain IoU.",
    [
        _preset("IoU", (230, 200, 450, 350), (20, 400, 240, 550), "Once a box is apart, IoU cannot tell how far."),
        _preset("GIoU", (498, 129, 598, 191), (580, 175, 680, 237), "For a nested box, GIoU is IoU, wherever it lies."),
        _preset(
            "DIoU",
            (594.5, 119, 665.5, 294),
            (559, 162.75, 701, 250.25),
            "Once the centres meet, DIoU is IoU, whatever the shape.",
        ),
        _preset(
            "CIoU",
            (346, 31.5, 914, 381.5),
            (559, 162.75, 701, 250.25),
            "With the right centre and shape, CIoU cannot tell too large from too small.",
        ),
    ],
    {},
    _board,
)
