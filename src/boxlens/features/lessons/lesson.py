"""A lesson, and one user's state in it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from boxlens.core.wording import threshold_text
from boxlens.engine.evaluation import Evaluation
from boxlens.features.lessons.backdrops import Backdrop
from boxlens.features.lessons.board import Board, Button, Range, Row, Text, number_text
from boxlens.features.lessons.scene import Scene, box_in, link_number
from boxlens.io.parsing.numbers import number_in


@dataclass(frozen=True)
class Slider:
    title: str
    start: float
    low: float
    high: float
    step: float = 0.01
    unit: str = ""
    in_link: bool = True

    def checked(self, text: str) -> str:
        number = number_in(text, self.low, self.high)
        return link_number(round(number) if self.step == 1 else number)


@dataclass(frozen=True)
class Choice:
    title: str
    start: str
    choices: Mapping[str, str] | None = None
    """Keys and their titles; None takes any text."""
    in_link: bool = True

    def checked(self, text: str) -> str:
        if self.choices and text not in self.choices:
            raise ValueError(f"expected one of {', '.join(self.choices)}")
        return text

    def buttons(self, key: str, chosen: str) -> list[Button]:
        return [Button(title, key, name, name == chosen) for name, title in (self.choices or {}).items()]


MATCHING_IOU = Slider("IoU threshold", 0.5, 0.05, 0.95)


@dataclass(frozen=True, eq=False)
class Preset:
    key: str
    title: str
    backdrop: Backdrop
    scene: Scene = field(default_factory=Scene)
    note: str = ""
    """Shown until the boxes are edited, after which it may no longer be true."""
    values: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Lesson:
    key: str
    title: str
    question: str
    takeaway: str
    presets: Sequence[Preset]
    options: Mapping[str, Slider | Choice]
    board: Callable[["State"], Board]
    react: Callable[["State", str, str], "State | None"] = lambda state, key, value: None
    """Handles the lesson's own controls: given the state, a key and a value. Returns None for other keys."""
    can_add_boxes: bool = False
    lasting: Sequence[str] = ()
    """The options that choosing a preset leaves as they are."""

    def start(self, preset_key: str | None = None) -> "State":
        preset = {each.key: each for each in self.presets}[preset_key or self.presets[0].key]
        values = {key: option.checked(str(option.start)) for key, option in self.options.items()}
        return State(self, preset, preset.scene, {**values, **preset.values})


@dataclass(frozen=True)
class State:
    lesson: Lesson
    preset: Preset
    scene: Scene
    values: Mapping[str, str]
    own: Evaluation | None = field(default=None, compare=False)
    """The evaluation of the user's open data, for the preset "Your data"."""

    def number(self, key: str) -> float:
        return float(self.values[key])

    def with_values(self, **values: str | float) -> "State":
        checked = {key: self.lesson.options[key].checked(str(value)) for key, value in values.items()}
        return replace(self, values={**self.values, **checked})

    def after(self, key: str, value: str) -> "State":
        """The state after the control `key` has sent `value`.

        Raises:
            ValueError: The value is not valid for the control.
            KeyError: The lesson has no such control.
        """
        if changed := self.lesson.react(self, key, value):
            return changed
        if key == "scene":
            return self.lesson.start(value).with_values(**{name: self.values[name] for name in self.lesson.lasting})
        if key in self.scene.by_id:
            return replace(self, scene=self.scene.with_box(key, box_in(value)))
        return self.with_values(**{key: value})

    def control(self, key: str) -> Range | Row:
        """The slider, or the row of buttons, for one of the lesson's options."""
        option, value = self.lesson.options[key], self.values[key]
        if isinstance(option, Choice):
            return Row([option.title, *option.buttons(key, value)])
        text = (
            f"{number_text(float(value), 0)}{option.unit}"
            if option.step == 1
            else threshold_text(float(value)) + option.unit
        )
        return Range(option.title, key, float(value), option.low, option.high, option.step, text)

    @property
    def note(self) -> list[Text]:
        return [Text(self.preset.note, "faint")] if self.preset.note and self.scene == self.preset.scene else []


def stepper(title: str, can_go_back: bool, can_go_on: bool) -> list[Button | Text]:
    return [
        Button("← Back", "back", disabled=not can_go_back),
        Button("Next →", "next", disabled=not can_go_on),
        Text(title),
    ]


STEPS = {"next": 1, "back": -1}
