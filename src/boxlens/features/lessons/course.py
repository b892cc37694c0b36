"""The lessons in order, and converting a lesson's state to and from a link."""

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
_SCENE_FIELDS = ("objects", "predictions")


def link_of(state: State) -> dict[str, str]:
    """The query for a state: the lesson, its preset, and what has been changed since."""
    start, options = state.lesson.start(state.preset.key), state.lesson.options
    link = {"lesson": state.lesson.key} | ({"scene": state.preset.key} if len(state.lesson.presets) > 1 else {})
    for scene_field in _SCENE_FIELDS:
        if (items := getattr(state.scene, scene_field)) != getattr(start.scene, scene_field):
            link[scene_field] = items_text(items)
    changed = {key: value for key, value in state.values.items() if value != start.values[key] or key == "number"}
    return link | {key: value for key, value in changed.items() if options[key].in_link}


def state_at(link: Mapping[str, str], own: Evaluation | None = None) -> tuple[State, str | None]:
    """The state that a link describes.

    Args:
        link: The query, as `link_of` writes it.
        own: The evaluation of the user's open data, for the preset "Your data".

    Returns:
        The state and None or, for a damaged link, the start of its lesson and a message for the user.
    """
    lesson, part = FIRST, "lesson"
    try:
        lesson, part = LESSONS[link.get("lesson", FIRST.key)], "scene"
        state = replace(lesson.start(link.get("scene")), own=own)
        item_lists = []
        for part in _SCENE_FIELDS:
            start = getattr(state.scene, part)
            item_lists.append(items_in(link[part]) if part in link else start)
            if len(item_lists[-1]) != len(start) and not lesson.can_add_boxes:
                raise ValueError(part)
        state = replace(state, scene=Scene(*item_lists))
        for part, option in lesson.options.items():
            if part in link and option.in_link:
                state = state.with_values(**{part: link[part]})
        if own and state.preset.key == matching.OWN and state.values[part := "image"]:
            own.data.images.find(state.values["image"])
    except (KeyError, ValueError):
        return lesson.start(), f"The link's “{part}” cannot be used here, so this is the start of the lesson."
    return state, None
