"""Each box's colour, line and caption. Pillow and the viewer both paint what is decided here."""

from collections.abc import Iterator
from dataclasses import dataclass

from boxlens.data import Dataset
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
HIDDEN_AT_FIRST = frozenset({"below"})
_STYLE_OF_VERDICT = {"tp": "tp", "fp": "fp", "fn": "missed", "ignored": "ignored", "below_conf": "below"}


def style_of(reason: Reason) -> Style:
    special = {Reason.DUPLICATE: "duplicate", Reason.FOUND: "found"}
    return STYLES[special.get(reason) or _STYLE_OF_VERDICT[reason.verdict]]


@dataclass(frozen=True)
class Mark:
    id: str
    box: Box
    label: int
    style: Style
    caption: str
    related: tuple[str, ...]
    """The ids of its partner and of its rival, where it has them."""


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


def marks_on(diagnosis: Diagnosis, image: int) -> list[Mark]:
    data = diagnosis.data
    return [*marks(data, diagnosis.pred[data.pred.span(image)]), *marks(data, diagnosis.gt[data.gt.span(image)])]


def frame_of(data: Dataset, image: int) -> tuple[float, float]:
    """The image's size or, where nothing states it, a canvas that holds its boxes."""
    if size := data.images[image].size:
        return size
    corners = [boxes.xyxy[boxes.span(image)].reshape(-1, 2).max(axis=0, initial=0) for boxes in (data.gt, data.pred)]
    width, height = (1.05 * float(max(axis)) for axis in zip(*corners, strict=True))
    return (max(width, height / 4), max(height, width / 4)) if width or height else (640, 480)
