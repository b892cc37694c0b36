"""The lessons in order, and a place in them as a link."""

from collections.abc import Mapping
from dataclasses import replace

from boxlens.engine.evaluation import Evaluation
from boxlens.features.lessons import (
    curves,
    exercises,
    matching,
    notations,
    overlap,
    past_zero,
    rules,
    stages,
    tolerance,
)
from boxlens.features.lessons.lesson import State
from boxlens.features.lessons.scene import Scene, items_in, items_text

LESSONS = {
    lesson.key: lesson
    for lesson in (
        *(module.LESSON for module in (overlap, notations, tolerance, past_zero, matching, curves, rules, stages)),
        exercises.GUESS,
        exercises.MARK,
    )
}
FIRST = overlap.LESSON
_SIDES = ("objects", "predictions")


def link_of(state: State) -> dict[str, str]:
    """The lesson, its preset, and what has been changed since."""
    start, options = state.lesson.start(state.preset.key), state.lesson.options
    link = {"lesson": state.lesson.key} | ({"scene": state.preset.key} if len(state.lesson.presets) > 1 else {})
    for side in _SIDES:
        if (items := getattr(state.scene, side)) != getattr(start.scene, side):
            link[side] = items_text(items)
    changed = {key: value for key, value in state.values.items() if value != start.values[key] or key == "number"}
    return link | {key: value for key, value in changed.items() if options[key].in_link}


def state_at(link: Mapping[str, str], own: Evaluation | None = None) -> tuple[State, str | None]:
    """Where a link leads. A damaged one leads to the start of its lesson, with a notice."""
    lesson, part = FIRST, "lesson"
    try:
        lesson, part = LESSONS[link.get("lesson", FIRST.key)], "scene"
        state = replace(lesson.start(link.get("scene")), own=own)
        sides = []
        for part in _SIDES:
            start = getattr(state.scene, part)
            sides.append(items_in(link[part]) if part in link else start)
            if len(sides[-1]) != len(start) and not lesson.can_add_boxes:
                raise ValueError(part)
        state = replace(state, scene=Scene(*sides))
        for part, option in lesson.options.items():
            if part in link and option.in_link:
                state = state.with_values(**{part: link[part]})
        if own and state.preset.key == matching.OWN and state.values[part := "image"]:
            own.data.images.find(state.values["image"])
    except (KeyError, ValueError):
        return lesson.start(), f"The link's “{part}” cannot be used here, so this is the start of the lesson."
    return state, None
