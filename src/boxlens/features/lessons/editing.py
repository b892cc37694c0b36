"""Typing a box's numbers, and adding or removing one."""

from dataclasses import replace

from boxlens.core import geometry
from boxlens.features.lessons.board import Button, Field, Part, Row, Text
from boxlens.features.lessons.lesson import Choice, State
from boxlens.features.lessons.scene import MOST_BOXES, Item, as_box, link_number, score_in
from boxlens.io.parsing.numbers import number_in

EDITED = Choice("Edited box", "P1", in_link=False)
_EDGES = ("left", "top", "right", "bottom")


def score_field(state: State, box_id: str) -> Field:
    return Field(f"Score of {box_id}", f"{box_id} score", link_number(state.scene.by_id[box_id].score), 0.05)


def editor(state: State) -> Row:
    """The controls for the box that was last touched, and the buttons that add a box."""
    scene, box_id, parts = state.scene, state.values["box"], list[Part]()
    if item := scene.by_id.get(box_id):
        edges = zip(_EDGES, map(link_number, item.box), strict=True)
        fields = [
            Field(f"{box_id} {edge}", f"{box_id} {edge}", text, state.preset.backdrop.snap) for edge, text in edges
        ]
        parts += [Text(box_id, "strong"), Text("xyxy", "faint"), *fields, Button("Remove", "remove", box_id)]
    kinds = (("+ Prediction", "P", scene.predictions), ("+ Object", "G", scene.objects))
    return Row(
        [*parts, *(Button(text, "add", letter, disabled=len(items) >= MOST_BOXES) for text, letter, items in kinds)]
    )


def edit(state: State, key: str, value: str) -> State | None:
    """Handles the controls of `editor` and `score_field`. Returns None for any other key."""
    scene, (box_id, _, part) = state.scene, key.partition(" ")
    if key == "remove":
        return replace(state, scene=scene.with_item(value, None))
    if key == "add":
        count, (width, height) = len(scene.predictions if value == "P" else scene.objects), state.preset.backdrop.frame
        box = geometry.to_xyxy((width // 2 + count / 2, height / 2, height, height), "cxcywh")
        box_id, item = f"{value}{count + 1}", Item(as_box(box), 0.5 if value == "P" else 1)
        return (
            replace(state, scene=scene.with_item(box_id, item)).with_values(box=box_id) if count < MOST_BOXES else state
        )
    if part == "score":
        return replace(state, scene=scene.with_item(box_id, replace(scene.by_id[box_id], score=score_in(value))))
    if part in _EDGES:
        edges = dict(zip(_EDGES, scene.by_id[box_id].box, strict=True)) | {part: number_in(value, -1e4, 1e4)}
        return replace(state, scene=scene.with_box(box_id, as_box([*edges.values()])))
    return None
