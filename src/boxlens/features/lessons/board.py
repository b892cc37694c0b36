"""What one screen of a lesson holds. It is sent to the browser, where a control sends back its `key` and a value."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from msgspec import Struct

from boxlens.render.drawing.marks import ALL_STYLES, STYLES, Box, Style

LABEL = replace(STYLES["found"], key="label", title="Label", width=3, prefix="")
PREDICTION = Style("prediction", "Prediction", "", "#FFFFFF", (), 2.5, "")
GHOST = replace(STYLES["suppressed"], key="ghost", width=2, dash=(4, 1))
ASKED = (
    PREDICTION,
    replace(PREDICTION, key="prediction2", colour="#C39BFF", dash=(10, 1)),
    replace(PREDICTION, key="prediction3", colour="#FFCF8F", dash=(4, 1)),
    replace(PREDICTION, key="prediction4", colour="#DFFF70", dash=(8, 1, 2, 1)),
    replace(PREDICTION, key="prediction5", colour="#FF9FB0", dash=(2, 1)),
)
"""For predictions that wait for a verdict. They often share an object, so each has a look of its own."""
BOARD_STYLES = (LABEL, GHOST, *(replace(style, width=max(style.width, 2)) for style in ALL_STYLES), *ASKED)
Look = Literal["solid", "dashed", "dotted", "area", "dots", "ring"]
LOOKS: tuple[Look, ...] = ("solid", "dashed", "solid", "dotted")


def number_text(value: float, decimals: int = 2) -> str:
    """No more decimals than it needs, with thousands marked and a true minus sign."""
    if decimals and 1e-13 < abs(value) < 0.1:
        # Or a tiny box would seem to have no area.
        decimals = max(decimals, 1 - math.floor(math.log10(abs(value))))
    text = f"{round(float(value), decimals) + 0.0:,.{decimals}f}"
    return (text.rstrip("0").removesuffix(".") if decimals else text).replace("-", "−")


def measure_text(value: float, decimals: int = 3) -> str:
    return f"{round(float(value), decimals) + 0.0:.{decimals}f}".replace("-", "−")


def percent_text(share: float | None) -> str:
    return "–" if share is None else f"{share:.0%}"


class Part(Struct, tag=True, omit_defaults=True):
    """An element of a board. The browser picks how to draw it by the name of its class."""

    pass


class Text(Part):
    text: str
    look: Literal["", "strong", "faint", "result", "sentence"] = ""
    colour: str = ""
    heat: float | None = None
    """A value from 0 to 1 that shades the cell, as in the IoU matrix."""


class Button(Part):
    text: str
    key: str
    value: str = ""
    pressed: bool | None = None
    disabled: bool = False


class Range(Part):
    title: str
    key: str
    value: float
    low: float
    high: float
    step: float
    text: str


class Field(Part):
    title: str
    key: str
    value: str
    step: float = 1


class Select(Part):
    title: str
    key: str
    value: str
    choices: Sequence[str]


class Download(Part):
    text: str
    file_name: str
    content: bytes | str
    """HTML, which the page replaces with a URL that serves it."""


class Row(Part):
    parts: Sequence[Part | str]


class Table(Part):
    name: str
    rows: Sequence[Sequence[Part | str]]
    header: Sequence[Part | str] = ()
    marked: int | None = None
    """The row to highlight."""


class Line(Struct):
    name: str
    x: Sequence[float]
    y: Sequence[float]
    colour: str
    look: Look = "solid"


class Plot(Part):
    x_title: str
    y_title: str
    x_range: tuple[float, float]
    y_range: tuple[float, float]
    lines: Sequence[Line]


class Drawn(Struct):
    id: str
    xyxy: Box
    style: str
    caption: str
    grip: Literal["", "move", "resize"] = ""
    """What dragging may do to the box."""
    rings: Sequence[Sequence[float]] | None = None
    """The outline of a rotated box or a mask in the user's own data."""
    filled: bool = False


class Picture(Struct):
    name: str
    frame: tuple[float, float]
    photo: bytes | str | None
    """A JPEG, which the page replaces with a URL that serves it."""
    boxes: Sequence[Drawn]
    overlays: Sequence[tuple[Literal["union", "intersection", "enclosure", "centres"], str, str]] = ()
    focus: Sequence[str] = ()
    margin: float = 0
    snap: float = 1
    remark: str = ""


class Board(Struct):
    picture: Picture
    controls: Sequence[Part]
    """Shown under the picture."""
    working: Sequence[Part]
    """The calculation and its results, shown beside the picture."""
    prompt: str = ""
    """Shown in place of the lesson's takeaway while that would give the answer away."""
