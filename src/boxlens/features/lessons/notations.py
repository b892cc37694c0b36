"""One box in each notation, and what reading one as another does."""

from dataclasses import replace

import numpy as np

from boxlens.core import geometry
from boxlens.core.arrays import Floats
from boxlens.core.geometry import Convention
from boxlens.features.lessons.board import Board, Drawn, Field, Part, Row, Table, Text, measure_text, number_text
from boxlens.features.lessons.lesson import Choice, Lesson, Preset, State
from boxlens.features.lessons.overlap import PASTURE
from boxlens.features.lessons.scene import as_box, scene_of
from boxlens.io.parsing.numbers import number_in
from boxlens.render.drawing.marks import STYLES, Box

_TITLES = {"xyxy": "xyxy", "ltwh": "ltwh", "cxcywh": "cxcywh", "yolo": "YOLO"}
_NUMBERS = {
    "xyxy": "left, top, right, bottom",
    "ltwh": "left, top, width, height",
    "cxcywh": "centre x, centre y, width, height",
    "yolo": "centre x, centre y, width, height",
}
_USERS = {"xyxy": "Pascal VOC", "ltwh": "COCO", "cxcywh": "in pixels", "yolo": "in fractions of the image"}
_CONVENTIONS: dict[str, Convention] = {"xyxy": "xyxy", "ltwh": "ltwh", "cxcywh": "cxcywh", "yolo": "cxcywh"}


def _unit(notation: str) -> Floats:
    return np.tile(PASTURE.frame, 2).astype(float) if notation == "yolo" else np.ones(4)


def _written(box: Box, notation: str) -> Floats:
    return geometry.from_xyxy(box, _CONVENTIONS[notation]) / _unit(notation)


def _read(numbers: Floats, notation: str) -> Box:
    return as_box(geometry.to_xyxy(numbers * _unit(notation), _CONVENTIONS[notation]))


def _fields(box: Box, notation: str) -> list[Field]:
    decimals, step = (6, 0.01) if notation == "yolo" else (2, 1)
    names, numbers = _NUMBERS[notation].split(", "), _written(box, notation)
    return [
        Field(f"{_TITLES[notation]} {name}", f"{notation} {index}", f"{numbers[index]:.{decimals}f}", step)
        for index, name in enumerate(names)
    ]


def _outcome(box: Box, misread: Box) -> str:
    iou = f"IoU with the true box: {measure_text(float(geometry.iou(box, misread)))}."
    if np.allclose(box, misread, rtol=0, atol=1e-3):
        return f"By luck, this box stays as it is. {iou}"
    if misread[2] < misread[0] or misread[3] < misread[1]:
        return f"The box turns inside out. {iou}"
    if not np.allclose(geometry.sides(box), geometry.sides(misread), rtol=0, atol=1e-3):
        return f"The box becomes {' × '.join(map(number_text, geometry.sides(misread)))} px. {iou}"
    shift = np.abs(np.subtract(misread[:2], box[:2]))
    across, down = map(number_text, shift)
    how_far = " by half its size" * np.allclose(shift, geometry.sides(box) / 2, rtol=0, atol=1e-3)
    return f"The box slides{how_far}: {across} px across and {down} px up or down. {iou}"


def _board(state: State) -> Board:
    box, written, read = state.scene.objects[0].box, state.values["written"], state.values["read"]
    misread, rows = _read(_written(box, written), read), list[list[Part | str]]()
    for notation, title in _TITLES.items():
        rows.append([Row([Text(title, "strong"), Text(f"{_NUMBERS[notation]} ({_USERS[notation]})", "faint")])])
        rows.append([Row(_fields(box, notation))])
    if written == read:
        size = " × ".join(map(number_text, PASTURE.frame))
        outcome = Text(f"The image is {size} px, with its origin at the top left, and y points down.", "sentence")
    else:
        outcome = Text(_outcome(box, misread), "sentence", STYLES["fp"].colour)
    boxes = [
        Drawn("read", misread, "found" if written == read else "fp", f"Read as {_TITLES[read]}" * (written != read)),
        Drawn("G1", box, "label", "The box", "resize"),
    ]
    controls = [state.control("written"), state.control("read")]
    return Board(PASTURE.picture(boxes), controls, [Table("Notations", rows), outcome])


def _react(state: State, key: str, value: str) -> State | None:
    notation, _, index = key.partition(" ")
    if notation not in _TITLES:
        return None
    numbers = _written(state.scene.objects[0].box, notation)
    numbers[int(index)] = number_in(value, -1e4, 1e4)
    return replace(state, scene=state.scene.with_box("G1", _read(numbers, notation)))


_SCENE = scene_of([_read(np.array([0.615020, 0.359036, 0.277402, 0.303614]), "yolo")])
LESSON = Lesson(
    "notations",
    "Notations",
    "Four numbers, but which four? Change one, or read them the wrong way.",
    "Both ltwh and cxcywh get called “xywh”, and mixing them up moves every box by half its size.",
    [
        Preset("right", "Read rightly", PASTURE, _SCENE),
        Preset("mix-up", "The “xywh” mix-up", PASTURE, _SCENE, values={"read": "cxcywh"}),
        Preset("corners", "Corners taken for sizes", PASTURE, _SCENE, values={"written": "xyxy"}),
    ],
    {"written": Choice("Written as", "ltwh", _TITLES), "read": Choice("Read as", "ltwh", _TITLES)},
    _board,
    _react,
)
