"""Each box's colour, line and caption. Pillow and the viewer both paint what is decided here."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from boxlens.core.arrays import Ints, group_starts
from boxlens.core.boxes import Boxes
from boxlens.core.dataset import Dataset
from boxlens.core.settings import Settings
from boxlens.core.wording import score_text
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.reasons import REASONS, Findings, Reason
from boxlens.render.drawing.outlines import Rings, rings_of

Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class Style:
    key: str
    title: str
    help: str
    colour: str
    dash: tuple[int, ...]
    """Lengths of line and gap, in line widths; empty for a solid line."""
    width: float
    prefix: str | None
    """How the caption starts; None for a caption only when the box is asked about."""
    priority: int = 0
    """Where captions would collide, a higher priority keeps its own, and then a higher `Mark.rank`."""


# Hues after Okabe and Ito, which colour-blind eyes can tell apart. Later styles are painted on top.
STYLES = {
    style.key: style
    for style in (
        Style("below", "Below confidence", "Predictions that are not counted", "#B8A99A", (1, 3), 1, None),
        Style("suppressed", "Suppressed", "Predictions that NMS took out", "#C9B6FF", (2, 2), 1, None),
        Style("outside", "Outside the slice", "Boxes that the slice leaves out", "#8A94A0", (2, 3), 1, None),
        Style("ignored", "Ignored", "Neither right nor wrong, as on a crowd", "#B4BCC6", (2, 2), 1.5, ""),
        Style("found", "Label, found", "Labelled objects that a prediction took", "#56B4E9", (), 1, None),
        Style("tp", "Correct (TP)", "Predictions that took an object", "#00C08B", (), 2.5, "✓ "),
        Style(
            "fp",
            "Other wrong (FP)",
            "Predictions that took no object and are no duplicates",
            "#FF6B35",
            (6, 1, 1, 1),
            2.5,
            "✗ ",
            1,
        ),
        Style(
            "missed", "Missed (FN)", "Labelled objects that no prediction took", "#F0E442", (3, 2), 2.5, "Missed ", 1
        ),
        Style("duplicate", "Duplicate (FP)", "A second box on a taken object", "#F07AE0", (1, 1), 3, "Duplicate ", 1),
    )
}
DENSE_ABOVE = 12
"""With more captions than this in view, small boxes go without, and the rest cover at most `CAPTION_SHARE`."""
CAPTION_SHARE = 0.12
"""Of the picture's area. The stage has the same two numbers."""
_LABEL_RANK = 0.5
_LONGEST_NAME = 30
_MIX_UPS = {Reason.WRONG_CLASS: "labelled", Reason.MISS_WRONG_CLASS: "called"}
HIDDEN_AT_FIRST = frozenset({"below", "suppressed"})
UNJUDGED = Style("unjudged", "Prediction", "No labels judge it", STYLES["found"].colour, (), 2.5, "")
# Light enough for dark captions. The first are furthest from each other, and from the verdicts' colours.
_CLASS_COLOURS = (
    *("#56B4E9", "#FFB000", "#B79CFF", "#FFFFFF", "#FF8FA3", "#B5E853", "#4DE8E0", "#D9A679", "#7C9CFF", "#FFE9A8"),
    *("#E36BFF", "#7FD6A4", "#FF7A59", "#C4E4FF", "#C9C93A", "#FFC9F0", "#2FB5A8", "#D98CB3", "#9FB86B", "#FFCBA4"),
)
CLASS_STYLES = tuple(replace(UNJUDGED, key=f"class{n}", colour=colour) for n, colour in enumerate(_CLASS_COLOURS))
"""Where no labels give verdicts, a box's colour says its class."""
ALL_STYLES = (*STYLES.values(), UNJUDGED, *CLASS_STYLES)
_STYLE_OF_VERDICT = {"fn": "missed", "below_conf": "below"}


def style_of(reason: Reason) -> Style:
    if reason == Reason.UNJUDGED:
        return UNJUDGED
    special = {Reason.DUPLICATE: "duplicate", Reason.FOUND: "found"}
    return STYLES[special.get(reason) or _STYLE_OF_VERDICT.get(reason.verdict, reason.verdict)]


STYLE_OF_CODE = tuple(map(style_of, REASONS))


def class_style(class_index: int) -> Style:
    return CLASS_STYLES[class_index % len(CLASS_STYLES)]


@dataclass(frozen=True)
class Mark:
    """A box as it is drawn. Its `id` is the one that users see, such as P3 or G1, and `box` is xyxy round its shape."""

    id: str
    box: Box
    class_index: int
    style: Style
    caption: str
    related: tuple[str, ...]
    """The ids of its partner and of its rival, where it has them."""
    rank: float = _LABEL_RANK
    """A prediction's score. A label ranks as a middling prediction does."""
    table: Boxes | None = field(default=None, compare=False, repr=False)
    row: int = field(default=0, compare=False)
    """Where its shape is found, once that is wanted."""
    mix_up: str = ""
    """How the caption ends, if it names the class of a partner that fits."""

    @cached_property
    def rings(self) -> Rings:
        """The outline of a rotated box or a mask; none for an upright box."""
        return [] if self.table is None else rings_of(self.table, self.row)

    @property
    def title(self) -> str:
        """The caption without the other class of a mix-up, for a heading whose sentence gives that."""
        return self.caption.removesuffix(self.mix_up)

    @property
    def is_mask(self) -> bool:
        return self.table is not None and self.table.iou_type == "segm"


def _description(box_id: str, class_name: str, score: float) -> str:
    """As in "P3 cat 0.91" or "G1 cat". The id is there because sentences name boxes by it."""
    text = f"{box_id} {class_name[:_LONGEST_NAME]}"
    return f"{text} {score_text(score)}" if box_id[0] == "P" else text


def bare_mark(data: Dataset, letter: str, row: int, style: Style) -> Mark:
    """A mark in a chosen style, whatever its verdict, for a row of the predictions ("P") or the labels ("G")."""
    return _unjudged_mark(data, letter, data.pred if letter == "P" else data.gt, row, style)


def _unjudged_mark(data: Dataset, letter: str, boxes: Boxes, row: int, style: Style) -> Mark:
    box_id, class_index, score = f"{letter}{boxes.number[row]}", boxes.class_index.item(row), boxes.score.item(row)
    caption, rank = _description(box_id, data.classes[class_index], score), score if letter == "P" else _LABEL_RANK
    return Mark(box_id, tuple(boxes.judged_bounds[row].tolist()), class_index, style, caption, (), rank, boxes, row)


def marks(data: Dataset, findings: Findings) -> Iterator[Mark]:
    """One mark for each finding, in the same order. The findings may mix labels and predictions."""
    of_objects = findings.reason >= Reason.FOUND
    for start, stop in pairwise([*np.flatnonzero(group_starts(of_objects)).tolist(), len(findings)]):
        yield from _marks_of_one_role(data, findings[start:stop], bool(of_objects[start]))


def _marks_of_one_role(data: Dataset, findings: Findings, of_objects: bool) -> Iterator[Mark]:
    (letter, boxes), (other_letter, others) = [("P", data.pred), ("G", data.gt)][:: -1 if of_objects else 1]

    def at(column: Ints, rows: Ints) -> Ints:
        return np.where(rows < 0, 0, column[rows] if len(column) else 0)

    box_columns = (
        column[findings.box] for column in (boxes.number, boxes.class_index, boxes.score, boxes.judged_bounds)
    )
    partners = (at(column, findings.partner) for column in (others.number, others.class_index))
    columns = (findings.box, *box_columns, findings.reason, *partners, at(boxes.number, findings.rival))
    for row, number, class_index, score, box, code, partner, partner_class, rival in zip(
        *(column.tolist() for column in columns), strict=True
    ):
        style = class_style(class_index) if code == Reason.UNJUDGED else STYLE_OF_CODE[code]
        box_id = f"{letter}{number}"
        related = (f"{other_letter}{partner}",) * (partner > 0) + (f"{letter}{rival}",) * (rival > 0)
        caption = (style.prefix or "") + _description(box_id, data.classes[class_index], score)
        mix_up = f", {_MIX_UPS[code]} {data.classes[partner_class][:_LONGEST_NAME]}" if code in _MIX_UPS else ""
        caption += " crowd" if code == Reason.CROWD else mix_up
        rank = _LABEL_RANK if of_objects else score
        yield Mark(box_id, tuple(box), class_index, style, caption, related, rank, boxes, row, mix_up)


def suppressed_marks(data: Dataset, image: int) -> Iterator[Mark]:
    """Marks for the predictions that suppression removed from an image, each related to its suppressor."""
    if suppressed := data.suppressed:
        span = suppressed.boxes.span(image)
        for row in range(span.start, span.stop):
            mark = _unjudged_mark(data, "P", suppressed.boxes, row, STYLES["suppressed"])
            by = f"P{data.pred.number[suppressed.by[row]]}"
            yield replace(mark, caption=f"Suppressed {mark.caption}", related=(by,))


def for_stage(mark: Mark) -> dict[str, Any]:
    """What the browser's stage needs of a box, whatever its verdict."""
    box = {"id": mark.id, "xyxy": mark.box, "rank": mark.rank}
    if not mark.rings:
        return box
    return box | {"rings": [ring.round(2).ravel().tolist() for ring in mark.rings], "filled": mark.is_mask}


def marks_on(evaluation: Evaluation, image: int) -> list[Mark]:
    """All marks of one image: predictions, then suppressed predictions, then labels."""
    data = evaluation.data
    pred, gt = evaluation.pred[data.pred.span(image)], evaluation.gt[data.gt.span(image)]
    return [*marks(data, pred), *suppressed_marks(data, image), *marks(data, gt)]


def image_marks(evaluation: Evaluation, image: int) -> list[Mark]:
    """As `marks_on`, but it evaluates only that image and caches the result. Faster in a large data set."""
    return evaluation.evaluator.recent(64, _image_marks, image, evaluation.settings)


def _image_marks(evaluator: Evaluator, image: int, settings: Settings) -> list[Mark]:
    return marks_on(Evaluation(evaluator.on_image(image), settings), 0)


def frame_of(data: Dataset, image: int) -> tuple[float, float]:
    """The image's width and height or, where they are unknown, those of a canvas that holds its boxes."""
    if size := data.images[image].size:
        return size
    tables = (data.gt, data.pred, *([data.suppressed.boxes] if data.suppressed else []))
    corners = [boxes.judged_bounds[boxes.span(image)].reshape(-1, 2).max(axis=0, initial=0) for boxes in tables]
    width, height = (1.05 * float(max(axis)) for axis in zip(*corners, strict=True))
    return (max(width, height / 4), max(height, width / 4)) if width or height else (640, 480)
