"""Typing a box's numbers, and adding or removing one."""

from dataclasses import replace

from boxlens.core import geometry
from boxlens.features.lessons.board import Button, Field, Part, Row, Text
from boxlens.features.lessons.lesson import Choice, State
from boxlens.features.lessons.scene import MOST_BOXES, Item, as_box, link_number
from boxlens.io.parsing.numbers import number_in

EDITED = Choice("Edited box", "P1", in_link=False)
_EDGES = ("left", "top", "right", "bottom")


def score_field(state: State, name: str) -> Field:
    return Field(f"Score of {name}", f"{name} score", link_number(state.scene.by_id[name].score), 0.05)


def editor(state: State) -> Row:
    """For the box that was last touched."""
    scene, name, parts = state.scene, state.values["box"], list[Part]()
    if item := scene.by_id.get(name):
        edges = zip(_EDGES, map(link_number, item.box), strict=True)
        fields = [Field(f"{name} {edge}", f"{name} {edge}", text, state.preset.backdrop.snap) for edge, text in edges]
        parts += [Text(name, "strong"), Text("xyxy", "faint"), *fields, Button("Remove", "remove", name)]
    sides = (("+ Prediction", "P", scene.predictions), ("+ Object", "G", scene.objects))
    return Row([*parts, *(Button(text, "add", side, disabled=len(items) >= MOST_BOXES) for text, side, items in sides)])


def edit(state: State, key: str, value: str) -> State | None:
    scene, (name, _, part) = state.scene, key.partition(" ")
    if key == "remove":
        return replace(state, scene=scene.with_item(value, None))
    if key == "add":
        count, (width, height) = len(scene.predictions if value == "P" else scene.objects), state.preset.backdrop.frame
        box = geometry.to_xyxy((width // 2 + count / 2, height / 2, height, height), "cxcywh")
        name, item = f"{value}{count + 1}", Item(as_box(box), 0.5 if value == "P" else 1)
        return replace(state, scene=scene.with_item(name, item)).with_values(box=name) if count < MOST_BOXES else state
    if part == "score":
        return replace(state, scene=scene.with_item(name, replace(scene.by_id[name], score=number_in(value, 0, 1))))
    if part in _EDGES:
        edges = dict(zip(_EDGES, scene.by_id[name].box, strict=True)) | {part: number_in(value, -1e4, 1e4)}
        return replace(state, scene=scene.with_box(name, as_box([*edges.values()])))
    return None
