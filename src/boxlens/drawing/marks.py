"""Each box's colour, line and caption. Pillow and the viewer both paint what is decided here."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from boxlens.data import Boxes, Dataset
from boxlens.diagnosis.reasons import Diagnosis, Findings, Reason
from boxlens.wording import score_text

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
    """How the caption starts; None for no caption."""


# Hues after Okabe and Ito, which colour-blind eyes can tell apart. Later styles are painted on top.
STYLES = {
    style.key: style
    for style in (
        Style("below", "Below confidence", "Predictions that are not counted", "#B8A99A", (1, 3), 1, None),
        Style("suppressed", "Suppressed", "Predictions that NMS took out", "#C9B6FF", (2, 2), 1, None),
        Style("ignored", "Ignored", "Crowds, difficult objects and boxes on them", "#B4BCC6", (2, 2), 1.5, ""),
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
        ),
        Style("missed", "Missed (FN)", "Labelled objects that no prediction took", "#F0E442", (3, 2), 2.5, "Missed "),
        Style("duplicate", "Duplicate (FP)", "A second box on a taken object", "#F07AE0", (1, 1), 3, "Duplicate "),
    )
}
DENSE_ABOVE = 12
"""With more captions than this in sight, each keeps only its prefix and id."""
HIDDEN_AT_FIRST = frozenset({"below", "suppressed"})
UNJUDGED = replace(STYLES["found"], title="Prediction", help="No labels judge it", width=2.5, prefix="")
_STYLE_OF_VERDICT = {"fn": "missed", "below_conf": "below"}


def style_of(reason: Reason) -> Style:
    special = {Reason.DUPLICATE: "duplicate", Reason.FOUND: "found"}
    return STYLES[special.get(reason) or _STYLE_OF_VERDICT.get(reason.verdict, reason.verdict)]


@dataclass(frozen=True)
class Mark:
    id: str
    box: Box
    label: int
    style: Style
    caption: str
    related: tuple[str, ...]
    """The ids of its partner and of its rival, where it has them."""


def bare_mark(letter: str, boxes: Boxes, row: int, style: Style) -> Mark:
    """A box in a chosen style, whatever its verdict."""
    name = f"{letter}{boxes.number[row]}"
    return Mark(name, tuple(boxes.xyxy[row].tolist()), int(boxes.label[row]), style, name, ())


def marks(data: Dataset, findings: Findings) -> Iterator[Mark]:
    columns = (findings.box, findings.reason, findings.partner, findings.rival)
    for row, code, partner, rival in zip(*(column.tolist() for column in columns), strict=True):
        reason = Reason(code)
        sides = [("P", data.pred), ("G", data.gt)]
        (letter, boxes), (other_letter, others) = sides[::-1] if reason.of_object else sides
        style, name, label = style_of(reason), f"{letter}{boxes.number[row]}", int(boxes.label[row])
        detail = " crowd" * (reason == Reason.CROWD) if reason.of_object else f" {score_text(boxes.score[row])}"
        related = [f"{other_letter}{others.number[partner]}"] if partner >= 0 else []
        related += [f"{letter}{boxes.number[rival]}"] if rival >= 0 else []
        caption = f"{style.prefix or ''}{name} {data.classes[label][:30]}{detail}"
        yield Mark(name, tuple(boxes.xyxy[row].tolist()), label, style, caption, tuple(related))


def suppressed_marks(data: Dataset, image: int) -> Iterator[Mark]:
    if gone := data.suppressed:
        boxes, span = gone.boxes, gone.boxes.span(image)
        for row in range(span.start, span.stop):
            name, label, by = f"P{boxes.number[row]}", int(boxes.label[row]), f"P{data.pred.number[gone.by[row]]}"
            caption = f"Suppressed {name} {data.classes[label][:30]} {score_text(boxes.score[row])}"
            yield Mark(name, tuple(boxes.xyxy[row].tolist()), label, STYLES["suppressed"], caption, (by,))


def marks_on(diagnosis: Diagnosis, image: int) -> list[Mark]:
    data = diagnosis.data
    pred, gt = diagnosis.pred[data.pred.span(image)], diagnosis.gt[data.gt.span(image)]
    return [*marks(data, pred), *suppressed_marks(data, image), *marks(data, gt)]


def frame_of(data: Dataset, image: int) -> tuple[float, float]:
    """The image's size or, where nothing states it, a canvas that holds its boxes."""
    if size := data.images[image].size:
        return size
    sides = (data.gt, data.pred, *([data.suppressed.boxes] if data.suppressed else []))
    corners = [boxes.xyxy[boxes.span(image)].reshape(-1, 2).max(axis=0, initial=0) for boxes in sides]
    width, height = (1.05 * float(max(axis)) for axis in zip(*corners, strict=True))
    return (max(width, height / 4), max(height, width / 4)) if width or height else (640, 480)
