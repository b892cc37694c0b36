"""A doubt about a label, or about a place that has none."""

import hashlib
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

from boxlens.core.dataset import Dataset
from boxlens.core.images import ImageInfo
from boxlens.features.review.shape import Shape


class SuspectKind(StrEnum):
    """The values are stored with each decision."""

    MISSING = "missing"
    WRONG_CLASS = "wrong_class"
    LOOSE = "loose"
    TWICE = "twice"
    UNSUPPORTED = "unsupported"
    SENT = "sent"
    CHECKED = "checked"
    DRAWN = "drawn"


class Verdict(StrEnum):
    """The values are stored."""

    LABEL_WRONG = "label_wrong"
    LABEL_RIGHT = "label_right"
    UNSURE = "unsure"
    OPEN = "open"


UNSUSPECTED = (SuspectKind.SENT, SuspectKind.CHECKED, SuspectKind.DRAWN)
"""What a reviewer came to unasked. It is decided like a suspect, though no evidence doubts it."""


_TITLES = {
    SuspectKind.MISSING: "Missing label",
    SuspectKind.WRONG_CLASS: "Wrong class",
    SuspectKind.LOOSE: "Loose box",
    SuspectKind.TWICE: "Labelled twice",
    SuspectKind.UNSUPPORTED: "No prediction near this label",
    SuspectKind.SENT: "Sent for review",
    SuspectKind.CHECKED: "Check by eye",
    SuspectKind.DRAWN: "New box",
}


def title_of(kind: SuspectKind, against_second_set: bool) -> str:
    """A second set of labels makes no predictions."""
    return "Not in the other set" if against_second_set and kind == SuspectKind.UNSUPPORTED else _TITLES[kind]


Subject = int | tuple[str, str]


@dataclass(frozen=True)
class Addition:
    """A box that a person added."""

    id: str
    """From the browser, which can so go on editing the box before the server has answered."""
    is_apart: bool = False
    """The person saw another added box at this place, so this one is a further object."""


@dataclass(frozen=True)
class Suspect:
    kind: SuspectKind
    image: ImageInfo
    label: int | None
    """The label's `row` in the input. None where a label may be missing."""
    offered: Shape | None
    """What speaks against the label: a prediction, the other set's label, or its twin."""
    evidence: str
    likelihood: float = 1.0
    """Orders the queue. It is a rough guess, and is never shown as a probability."""
    addition: Addition | None = None

    @cached_property
    def subject(self) -> Subject:
        """What a decision is about: a label's row, or an image's name and the id of a box that it lacks."""
        if self.label is not None:
            return self.label
        if self.offered is None:
            raise ValueError("A suspect needs a label or a box.")
        if self.addition:
            return self.image.name, self.addition.id
        return self.image.name, hashlib.sha256(repr((self.offered.name, self.offered.box)).encode()).hexdigest()[:10]

    def usual_fix(self, label: Shape | None) -> Shape | None:
        """What the label becomes if it is wrong in the way suspected. None deletes it."""
        if self.offered is None and self.kind in UNSUSPECTED:
            return label
        if self.offered is None or self.kind == SuspectKind.TWICE:
            return None
        if label and label.name != self.offered.name:
            return replace(label, name=self.offered.name)
        return replace(self.offered, crowd=bool(label and label.crowd))


def label_text(data: Dataset, row: int) -> str:
    return f"“{data.classes[data.gt.class_index[row]]}” (G{data.gt.number[row]})"


def about_label(
    data: Dataset, row: int, kind: SuspectKind, offered: Shape | None, text: str, likelihood: float
) -> Suspect:
    return Suspect(kind, data.images[data.gt.image[row]], int(data.gt.row[row]), offered, text, float(likelihood))


def about_place(data: Dataset, row: int, text: str, likelihood: float) -> Suspect:
    """Where the prediction `row` is."""
    offered = Shape.of(data, data.pred, row)
    return Suspect(SuspectKind.MISSING, data.images[data.pred.image[row]], None, offered, text, float(likelihood))
